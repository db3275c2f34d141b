//! Decides which PTX is worth ptxas's time, which is half that of a compiler.

use std::hash::BuildHasher;
use std::sync::RwLock;

use rustc_hash::{FxBuildHasher, FxHashSet};
use warpsmith_simulator::Module;
use warpsmith_toolchains::{Limits, Ptxas, Validity};

use crate::Error;

/// Of PTX with nothing new in it, about one file in so many bytes is parsed, and one assembled.
const BYTES_PER_PARSE: u64 = 4 << 20;
const BYTES_PER_ASSEMBLY: u64 = 128 << 20;

/// Whether PTX that the simulator can read goes to ptxas too. With any but `Never`, it also runs
/// on the judge's GPU, if there is one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Scrutiny {
    Never,
    /// If it has an instruction form or a declaration that ptxas has not yet accepted, and now and
    /// then if not.
    Sampled,
    /// ptxas parses and type-checks it.
    Parse,
    /// ptxas assembles it.
    Always,
}

pub struct Validator {
    ptxas: Option<Ptxas>,
    accepted: RwLock<FxHashSet<String>>,
}

impl Validator {
    pub fn new(ptxas: Option<Ptxas>) -> Self {
        Self { ptxas, accepted: RwLock::default() }
    }

    pub fn ptxas(&self) -> Option<&Ptxas> {
        self.ptxas.as_ref()
    }

    /// What ptxas has against `ptx`, if it is asked and has anything.
    pub fn objection(
        &self,
        ptx: &str,
        module: Option<&Module>,
        scrutiny: Scrutiny,
    ) -> Result<Option<String>, Error> {
        let Some(ptxas) = self.ptxas.as_ref().filter(|_| scrutiny != Scrutiny::Never) else {
            return Ok(None);
        };
        let novelties = module.map(|module| self.novelties(module)).unwrap_or_default();
        let is_sampled = |bytes| FxBuildHasher.hash_one(ptx) % bytes < ptx.len() as u64;
        let check = match scrutiny {
            Scrutiny::Sampled if is_sampled(BYTES_PER_ASSEMBLY) => Ptxas::check,
            Scrutiny::Sampled if novelties.is_empty() && !is_sampled(BYTES_PER_PARSE) => {
                return Ok(None);
            }
            Scrutiny::Always => Ptxas::check,
            _ => Ptxas::check_text,
        };
        if let Validity::Rejected(objection) = check(ptxas, ptx, Limits::default())? {
            return Ok(Some(objection));
        }
        // What this ptxas cannot judge now, it cannot judge next time either.
        self.accepted.write().expect("no holder panics").extend(novelties);
        Ok(None)
    }

    fn novelties(&self, module: &Module) -> Vec<String> {
        let accepted = self.accepted.read().expect("no holder panics");
        let forms = module.forms().filter(|form| !accepted.contains(*form)).map(str::to_owned);
        forms.chain(module.shapes().into_iter().filter(|shape| !accepted.contains(shape))).collect()
    }
}
