//! Turns the replay test on once `samples/` holds a recording.

fn main() {
    println!("cargo::rerun-if-changed=samples");
    println!("cargo::rustc-check-cfg=cfg(has_samples)");
    let mut files = std::fs::read_dir("samples").into_iter().flatten().flatten();
    if files.any(|file| file.path().extension() == Some("txt".as_ref())) {
        println!("cargo::rustc-cfg=has_samples");
    }
}
