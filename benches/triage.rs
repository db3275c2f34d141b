//! The CPU time of `warpsmith triage` on each file named, and the medians with and without the CUDA
//! headers: `cargo bench --profile dev --bench triage -- FILE...`

use std::process::Command;

use serde_json::Value;

fn main() {
    let out = tempfile::tempdir().unwrap();
    let mut times = Vec::new();
    for file in std::env::args().skip(1).filter(|argument| argument != "--bench") {
        let mut command = Command::new(env!("CARGO_BIN_EXE_warpsmith"));
        let output =
            command.args(["triage", "--json", &file, "--out"]).arg(out.path()).output().unwrap();
        let report: Value = serde_json::from_slice(&output.stdout).expect("the file has a verdict");
        let [total, others] =
            ["total", "compilers"].map(|key| report["cpu_seconds"][key].as_f64().unwrap());
        println!("{total:6.2} s, {:5.2} s ours  {}  {file}", total - others, report["verdict"]);
        let text = std::fs::read_to_string(&file).unwrap();
        times.push((text.contains("#include") || text.contains("<<<"), total, total - others));
    }
    for (has_headers, label) in [(false, "without"), (true, "with")] {
        let group = times.iter().filter(|it| it.0 == has_headers);
        let (total, ours): (Vec<f64>, Vec<f64>) = group.map(|it| (it.1, it.2)).unzip();
        if let (count, Some(total), Some(ours)) = (total.len(), median(total), median(ours)) {
            println!("median of {count} {label} headers: {total:.2} s, of which ours {ours:.2} s");
        }
    }
}

fn median(mut values: Vec<f64>) -> Option<f64> {
    values.sort_by(f64::total_cmp);
    values.get(values.len() / 2).copied()
}
