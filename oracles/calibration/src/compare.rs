//! When the simulator's answer and the hardware's count as the same.
//!
//! They must be equal bit for bit, but for three things that the ISA leaves open: which NaN comes
//! out, the last bits of an approximation, and what the simulator itself calls unspecified.

use std::ops::{AddAssign, RangeInclusive};

use warpsmith_kernel::launch::Launch;
use warpsmith_simulator::{self as simulator, Doubt, Module, Options, Outcome};

use crate::form::Form;
use crate::kernel;
use crate::operands::Columns;
use crate::types::{Format, Type};

/// The magnitudes for which the ISA bounds the error of every approximation.
const BOUNDED: RangeInclusive<f64> = 1.0 / 64.0..=3.0;
const MAX_EXAMPLES: usize = 4;

/// What the simulator makes of a form.
pub struct Simulated {
    results: Columns,
    /// The cases that have no one right answer, such as a division by zero.
    is_open: Vec<bool>,
}

/// Cases, by how the two answers compare.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    pub same: u64,
    /// Both are NaNs, with other bits.
    pub other_nan: u64,
    /// An approximation is within the tolerance.
    pub close: u64,
    /// They differ, and the ISA allows anything.
    pub open: u64,
    pub different: u64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Example {
    pub operands: Vec<u64>,
    pub simulator: Vec<u64>,
    pub gpu: Vec<u64>,
}

/// From the best to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Agreement {
    Same,
    OtherNan,
    Close,
    Open,
    Different,
}

impl Simulated {
    /// Says why, if the simulator does not finish.
    pub fn new(module: &Module, form: &Form, launch: &Launch) -> Result<Self, String> {
        let run =
            simulator::run(module, launch, &Options::default()).map_err(|it| it.to_string())?;
        let results = match run.outcome {
            Outcome::Finished(buffers) => kernel::results(form, &buffers),
            Outcome::Undefined(violation) => return Err(violation.fault.to_string()),
            Outcome::Inconclusive(reason) => return Err(reason.to_string()),
        };
        let mut is_open = vec![false; results[0].len()];
        for part in run.unsettled.into_iter().filter(|part| part.why == Doubt::Undefined) {
            is_open[part.elements].fill(true);
        }
        Ok(Self { results, is_open })
    }

    /// Counts the cases, and gives the first few that differ.
    pub fn compare(&self, form: &Form, operands: &Columns, gpu: &Columns) -> (Tally, Vec<Example>) {
        let (mut tally, mut examples) = (Tally::default(), Vec::new());
        for case in 0..self.is_open.len() {
            let row = |columns: &Columns| Vec::from_iter(columns.iter().map(|column| column[case]));
            if self.results.iter().zip(gpu).all(|(ours, theirs)| ours[case] == theirs[case]) {
                tally.same += 1;
                continue;
            }
            let example =
                Example { operands: row(operands), simulator: row(&self.results), gpu: row(gpu) };
            match if self.is_open[case] { Agreement::Open } else { example.agreement(form) } {
                Agreement::Same => tally.same += 1,
                Agreement::OtherNan => tally.other_nan += 1,
                Agreement::Close => tally.close += 1,
                Agreement::Open => tally.open += 1,
                Agreement::Different => {
                    tally.different += 1;
                    examples.extend((examples.len() < MAX_EXAMPLES).then_some(example));
                }
            }
        }
        (tally, examples)
    }
}

impl Example {
    fn agreement(&self, form: &Form) -> Agreement {
        let mut worst = Agreement::Same;
        for (index, &ty) in form.signature.results.iter().enumerate() {
            let (ours, theirs) = (self.simulator[index], self.gpu[index]);
            if ours != theirs && !matches!(ty, Type::Float(..)) {
                return Agreement::Different;
            }
            for (half, ((format, ours), (_, theirs))) in
                ty.numbers(ours).zip(ty.numbers(theirs)).enumerate()
            {
                worst = worst.max(match () {
                    () if ours == theirs => Agreement::Same,
                    () if format.is_nan(ours) && format.is_nan(theirs) => Agreement::OtherNan,
                    () if !form.is_approximate() => Agreement::Different,
                    () if !self.is_bounded(form, half) => Agreement::Open,
                    () if is_close(format, ours, theirs) => Agreement::Close,
                    () => Agreement::Different,
                });
            }
        }
        worst
    }

    fn is_bounded(&self, form: &Form, half: usize) -> bool {
        let sources = form.signature.sources.iter().zip(&self.operands);
        let mut numbers = sources.filter_map(|(ty, &bits)| ty.numbers(bits).nth(half));
        numbers.all(|(format, bits)| BOUNDED.contains(&format.value(bits).abs()))
    }
}

/// The loosest bounds in the ISA are those of `tanh` and `ex2`: about 2^-10, and 2^-7 for bf16.
fn is_close(format: Format, ours: u64, theirs: u64) -> bool {
    let tolerance = if format.bits == 16 { 1.0 / 64.0 } else { 1.0 / 512.0 };
    let (ours, theirs) = (format.value(ours), format.value(theirs));
    (ours - theirs).abs() <= tolerance * ours.abs().clamp(1.0, 256.0)
}

impl Tally {
    pub fn cases(&self) -> u64 {
        self.same + self.other_nan + self.close + self.open + self.different
    }
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.same += other.same;
        self.other_nan += other.other_nan;
        self.close += other.close;
        self.open += other.open;
        self.different += other.different;
    }
}

#[cfg(test)]
mod tests {
    use super::Agreement::*;
    use super::Example;
    use crate::forms;

    #[test]
    fn only_what_the_isa_leaves_open_may_differ() {
        let bits = |number: f32| u64::from(number.to_bits());
        for (name, operand, ours, theirs, expected) in [
            ("neg.f32", 0, 0x7fff_ffff, 0xffc0_0000, OtherNan),
            ("neg.f32", 0, 0x7fff_ffff, 0x7f80_0000, Different),
            ("neg.f32", 0, 0x8000_0000, 0, Different),
            ("mov.f32", 0, 0x7fff_ffff, 0xffc0_0000, Different),
            ("neg.f16x2", 0, 0x7fff_3c00, 0xfe00_3c00, OtherNan),
            ("neg.f16x2", 0, 0x7fff_3c00, 0xfe00_3c01, Different),
            ("sqrt.rn.f32", bits(1.0), bits(1.0), bits(1.0) + 1, Different),
            ("sqrt.approx.f32", bits(1.0), bits(1.0), bits(1.0) + 1, Close),
            ("sqrt.approx.f32", bits(1.0), bits(1.0), bits(1.01), Different),
            ("sqrt.approx.f32", bits(-1.0), 0x7fff_ffff, bits(1.0), Different),
            ("sin.approx.f32", bits(1e9), bits(0.5), bits(-0.9), Open),
        ] {
            let form = forms().iter().find(|form| form.name == name).unwrap();
            let example =
                Example { operands: vec![operand], simulator: vec![ours], gpu: vec![theirs] };
            assert_eq!(example.agreement(form), expected, "{name}: {example:x?}");
        }
    }
}
