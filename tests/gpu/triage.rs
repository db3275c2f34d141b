//! `triage --gpu`.

use crate::Machine;

#[test]
fn triage_blames_ptxas_for_what_only_the_gpu_gets_wrong() {
    let machine = Machine::with_ptxas("");
    machine.write("a.cu", "__global__ void k(int *out, int x) { *out = x >> *out; }");
    machine.write(
        "launch.yaml",
        "{grid: 1, block: 1, args: [{buffer: i32, data: [2]}, {scalar: i32, value: -64}]}",
    );
    let triage = "warpsmith triage a.cu --gpu --compiler 'builtin -O2'";
    machine.run(triage).expect(0, "gives the simulator's results on the GPU");
    let ran = machine.run(&format!("STAND_IN_LEVEL=3 STAND_IN_REPLACE='shr.s32>shr.u32' {triage}"));
    ran.expect(1, "ptxas -O3 gets correct PTX wrong");
}
