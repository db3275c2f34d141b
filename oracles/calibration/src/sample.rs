//! A sample of a GPU's answers, as text.
//!
//! It holds its own operands, so it stays good when calibration comes to choose others. Forms with
//! the same types share them. Each list has one warp of cases, in hexadecimal:
//!
//! ```text
//! hardware: NAME (sm_90), driver for CUDA 13.0, ptxas 13.0.88
//! b32,b32 -> b32: 1,2 ffffffff,1 ...
//!   add.s32: 3 0 ...
//! ```

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use crate::form::{Form, forms};
use crate::operands::{Columns, WARP};

pub struct Sample {
    /// The GPU, its driver and ptxas.
    pub hardware: String,
    pub(crate) warps: Vec<Warp>,
}

pub struct Warp {
    pub form: &'static Form,
    pub operands: Columns,
    pub answers: Columns,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {problem}")]
pub struct SampleError {
    pub line: usize,
    pub problem: &'static str,
}

impl Sample {
    pub(crate) fn new(hardware: String) -> Self {
        Self { hardware, warps: Vec::new() }
    }
}

impl FromStr for Sample {
    type Err = SampleError;

    fn from_str(text: &str) -> Result<Self, SampleError> {
        let known: BTreeMap<_, _> =
            forms().iter().map(|form| ((form.signature.to_string(), &*form.name), form)).collect();
        let mut lines = text.lines().zip(1..).filter(|(line, _)| !line.trim().is_empty());
        let hardware = lines.next().and_then(|(line, _)| line.strip_prefix("hardware: "));
        let hardware = hardware
            .ok_or(SampleError { line: 1, problem: "a sample starts with `hardware: `" })?;
        let (mut sample, mut group) = (Self::new(hardware.trim().to_owned()), ("", ""));
        for (text, line) in lines {
            let error = |problem| SampleError { line, problem };
            let (name, cases) = text.trim().split_once(": ").ok_or(error("it has no `: `"))?;
            if name.contains("->") {
                group = (name, cases);
                continue;
            }
            let form = known.get(&(group.0.to_owned(), name));
            let form = *form.ok_or(error("calibration has no such form with these types"))?;
            let operands = columns(group.1, form.signature.sources.len());
            sample.warps.push(Warp {
                form,
                operands: operands.ok_or(error("the operands above it are not 32 whole cases"))?,
                answers: columns(cases, form.signature.results.len())
                    .ok_or(error("the answers are not 32 whole cases"))?,
            });
        }
        match sample.warps.is_empty() {
            true => Err(SampleError { line: 1, problem: "no answers follow" }),
            false => Ok(sample),
        }
    }
}

fn columns(cases: &str, count: usize) -> Option<Columns> {
    let mut columns = vec![Vec::new(); count];
    for case in cases.split_whitespace() {
        for (index, value) in case.split(',').enumerate() {
            columns.get_mut(index)?.push(u64::from_str_radix(value, 16).ok()?);
        }
    }
    columns.iter().all(|column| column.len() == WARP).then_some(columns)
}

impl fmt::Display for Sample {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "hardware: {}", self.hardware)?;
        for group in self.warps.chunk_by(|a, b| a.form.signature == b.form.signature) {
            writeln!(f, "\n{}: {}", group[0].form.signature, cases(&group[0].operands))?;
            for Warp { form, answers, .. } in group {
                writeln!(f, "  {}: {}", form.name, cases(answers))?;
            }
        }
        Ok(())
    }
}

fn cases(columns: &Columns) -> String {
    let case =
        |lane: usize| Vec::from_iter(columns.iter().map(|it| format!("{:x}", it[lane]))).join(",");
    Vec::from_iter((0..WARP).map(case)).join(" ")
}
