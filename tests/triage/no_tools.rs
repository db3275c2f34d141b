//! What works with nothing installed: the subset, and PTX.

use crate::Home;

const SUM: &str = "__global__ void k(const int *in, int *out) {\n  int window[4];\n  for (int i = 0; i < 4; i++) window[i] = in[i];\n  \
    out[threadIdx.x] = window[threadIdx.x] / 4;\n}\n";

fn launch(threads: u32, expect: &str) -> String {
    format!(
        "{{grid: 1, block: {threads}, args: [{{buffer: i32, data: [-9, 8, 7, 6]}}, {{buffer: i32, len: {threads}{expect}}}]}}"
    )
}

#[test]
fn the_reference_decides_in_the_subset() {
    let home = Home::without_tools();
    home.write("a.cu", SUM)
        .write("launch.yaml", launch(4, ""))
        .triage("a.cu", &[])
        .expect(0, "\"ok\"");
    let ran = home.write("launch.yaml", launch(5, "")).triage("a.cu", &[]);
    assert!(
        ran.expect(3, "thread (4, 0, 0)").json["kind"] == "out-of-bounds" && ran.json["line"] == 4
    );
    let ran = home
        .write("launch.yaml", launch(1, ", expect: [-3]"))
        .triage("a.cu", &["--compiler", "builtin"]);
    assert!(ran.expect(4, "does not compute what the launch expects").at_fault().is_empty());
}

#[test]
fn a_planted_fault_is_convicted_and_reduced() {
    let (home, planted) = (Home::without_tools(), "builtin -O2 --plant=division-as-shift");
    home.write("a.cu", SUM).write("launch.yaml", launch(4, ""));
    let ran =
        home.triage("a.cu", &["--compiler", "builtin -O2", "--compiler", planted, "--reduce"]);
    assert_eq!(ran.expect(1, "arg1[0] is -3 and should be -2").at_fault(), [planted]);
    assert!(
        home.read("warpsmith-triage/kernel.cu").len() < SUM.len()
            && home.path("warpsmith-triage/issue.md").exists()
    );
}

#[test]
fn text_gives_one_verdict_however_it_was_saved() {
    let home = Home::without_tools();
    let clean = home.write("a.cu", SUM).write("launch.yaml", launch(5, "")).text("a.cu", &[]);
    let pasted = SUM.replace("  ", "\u{a0}\u{a0}").replace('\n', "\r\n");
    let wide: Vec<u8> =
        format!("\u{feff}{pasted}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for saved in [format!("\u{feff}{pasted}").into_bytes(), wide] {
        assert_eq!(
            home.write("a.cu", saved).text("a.cu", &[]).printed,
            clean.expect(3, "a.cu:4:").printed
        );
    }
}

#[test]
fn a_race_shows_both_sides_unless_the_threads_store_one_value() {
    let home = Home::without_tools();
    home.write("launch.yaml", launch(4, "")).write("a.cu", "__global__ void k(int *in, int *out) {\n  out[threadIdx.x] = in[0];\n  if (threadIdx.x == 3) in[0] = 1;\n}\n");
    home.text("a.cu", &[]).expect(3, "2 |").expect(3, "3 |");
    let ran = home
        .write("a.cu", "__global__ void k(int *in, int *out) { out[0] = 1; }")
        .triage("a.cu", &[]);
    assert!(ran.status != 3 && ran.printed.contains("store the same value"), "{}", ran.printed);
}

#[test]
fn a_guess_is_saved_and_its_faults_are_not_the_kernels() {
    let home = Home::without_tools();
    let ran = home.write("a.cu", SUM).triage("a.cu", &[]);
    let saved = ran.expect(4, "may itself be the cause").json["guessed_launch"].as_str().unwrap();
    home.write(saved, home.read(saved).replace("block: [32,", "block: [4,"));
    home.triage("a.cu", &["--launch", saved]).expect(0, "\"ok\"");
    assert_ne!(home.triage("a.cu", &[]).json["guessed_launch"], saved);
    assert!(home.read(saved).contains("block: [4,"));
}

#[test]
fn bad_input_is_an_error() {
    let home = Home::without_tools();
    home.triage("absent.cu", &[]).expect(2, "cannot read absent.cu");
    home.write("a.cu", "__global__ void k( {").triage("a.cu", &[]).expect(2, "cannot compile a.cu");
    home.write("a.cu", [0, 159, 146, 27, 150]).triage("a.cu", &[]).expect(2, "cannot compile a.cu");
    home.write("a.cu", SUM)
        .write("launch.yaml", "{grid: 1, block: 1}")
        .triage("a.cu", &[])
        .expect(2, "takes 2 arguments");
}

#[test]
fn ptx_runs_in_the_simulator() {
    let ptx = |offset| {
        format!(
            ".version 7.0\n.target sm_80\n.address_size 64\n.entry k(.param .u64 out) {{\n.reg .b64 %p;\n\
             ld.param.u64 %p, [out];\nst.global.u32 [%p+{offset}], 1;\nret;\n}}\n"
        )
    };
    let home = Home::without_tools();
    home.write("launch.yaml", "{grid: 1, block: 1, args: [{buffer: i32, expect: [1]}]}");
    home.write("a.ptx", ptx(0)).triage("a.ptx", &[]).expect(0, "runs clean");
    assert_eq!(
        home.write("a.ptx", ptx(4)).triage("a.ptx", &[]).expect(3, "out-of-bounds").json["line"],
        7
    );
}
