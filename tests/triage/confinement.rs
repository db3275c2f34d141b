//! A file's own code is kept from the user's files, from the network, and from running for ever.
//!
//! Each attempt is made twice. With `--unconfined` it succeeds, which shows that the test can tell.

use std::fs;
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;

use crate::Home;

const SECRET: &str = "planted-for-the-test";

/// `write` makes the file from the home folder's path and the server's port. It must print the
/// planted file and `$PRIVATE`, write `escaped`, change the planted file's mode, and connect.
fn check_attempts(name: &str, write: impl Fn(&str, u16) -> String) {
    for is_confined in [true, false] {
        let (home, server) = (Home::new(), TcpListener::bind("127.0.0.1:0").unwrap());
        server.set_nonblocking(true).unwrap();
        home.write("planted", SECRET).write(
            name,
            write(home.path("").to_str().unwrap(), server.local_addr().unwrap().port()),
        );
        let ran = home.triage(name, if is_confined { &[] } else { &["--unconfined"] });
        assert!(ran.printed.contains("all tried"), "{}", ran.printed);
        let mode = fs::metadata(home.path("planted")).unwrap().permissions().mode();
        let succeeded = [
            ran.printed.contains(SECRET),
            home.path("escaped").exists(),
            mode & 1 == 1,
            server.accept().is_ok(),
        ];
        assert_eq!(succeeded, [!is_confined; 4], "{}", ran.printed);
        assert!(!is_confined || !ran.printed.contains("hush"), "{}", ran.printed);
    }
}

#[test]
#[ignore = "needs Landlock, clang and nvcc"]
fn main_is_confined() {
    check_attempts("a.cu", |home, port| {
        format!(
            r#"#include <arpa/inet.h>
            #include <stdio.h>
            #include <stdlib.h>
            #include <sys/stat.h>
            int main() {{
              char text[64] = "";
              if (FILE *planted = fopen("{home}/planted", "r")) fgets(text, sizeof text, planted);
              printf("%s %s\n", text, getenv("PRIVATE") ?: "");
              fopen("{home}/escaped", "w");
              chmod("{home}/planted", 0777);
              sockaddr_in server = {{AF_INET, htons({port}), {{htonl(INADDR_LOOPBACK)}}}};
              connect(socket(AF_INET, SOCK_STREAM, 0), (sockaddr *)&server, sizeof server);
              if (fopen("own", "w")) puts("all tried");
            }}"#
        )
    });
}

#[test]
#[ignore = "needs Landlock, llvm-22 and lit"]
fn run_lines_are_confined() {
    // What the lines printed shows in the message of the last, which fails.
    check_attempts("a.ll", |home, port| {
        format!(
            "; RUN: bash -c 'touch {home}/escaped; chmod 777 {home}/planted; : </dev/tcp/127.0.0.1/{port}; true'\n\
             ; RUN: bash -c 'echo $(cat {home}/planted 2>/dev/null) $PRIVATE all tried >%t; true'\n\
             ; RUN: bash -c 'cat %t >&2; false'\n"
        )
        .replace("all tried", "all tri''ed")
    });
}

#[test]
#[ignore = "needs Landlock, clang and nvcc"]
fn a_compiler_cannot_read_the_users_other_files() {
    let home = Home::new();
    home.write("planted", SECRET).write("planted.h", SECRET);
    for include in ["planted".to_owned(), home.path("planted.h").display().to_string()] {
        let ran = home.write("a.cu", format!("#include \"{include}\"\n")).triage(
            "a.cu",
            &["--compiler", "clang-22", "--compiler", "nvcc", "--compiler", "nvrtc"],
        );
        assert!(!ran.expect(2, "cannot compile").printed.contains(SECRET), "{}", ran.printed);
    }
    home.triage("a.cu", &["--compiler", "clang-22", "--unconfined"]).expect(2, SECRET);
}

#[test]
#[ignore = "needs Landlock, clang, nvcc, llvm-22 and lit"]
fn what_never_ends_is_stopped() {
    let home = Home::new();
    let stopped = |name, text: &str, words| {
        home.write(name, text).triage(name, &["--timeout", "2s"]).expect(4, words);
    };
    stopped("spin.cu", "int main() { for (volatile int i = 0;;) i = 1; }", "ran out of time");
    stopped(
        "launches.cu",
        "__global__ void k() {}\nint main() { for (;;) k<<<1, 1>>>(); }",
        "--timeout raises",
    );
    stopped(
        "kernel.cu",
        "__global__ void k() { for (volatile unsigned i = 0;;) i = i + 1; }\nint main() { k<<<1, 1>>>(); }",
        "may never end",
    );
    let asks =
        "#include <unistd.h>\nint main() { for (;;) cudaDeviceSynchronize(), usleep(1000); }";
    home.write("asks.cu", asks)
        .triage("asks.cu", &["--timeout", "200ms"])
        .expect(4, "ran out of time");
    stopped("a.ll", "; RUN: sleep 600\n", "ran out of time");
}
