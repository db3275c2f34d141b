//! A compiler at one level, as a row of the table.

use warpsmith_judge::{Builtin, Compiler, Family, Outside, Setup};
use warpsmith_toolchains::{Tool, shell_line};

use crate::Error;
use crate::tools::Tools;

/// Parts of the flags with which a compiler may round otherwise than the source says.
const RELAXING: &[&str] = &[
    "fast-math",
    "fast_math",
    "-Ofast",
    "fp-contract=fast",
    "fp-contract=on",
    "fmad",
    "ftz",
    "prec-div",
    "prec-sqrt",
    "flush-denormals",
    "approx",
    "unsafe-math",
    "unsafe-fp",
    "fp-model",
    "associative-math",
    "reciprocal-math",
    "finite-math",
];

/// The starts of the flags that change what a program means.
const REDEFINING: &[&str] = &["-funsigned-char", "-fno-signed-char", "-fpack-struct", "-fshort-"];

#[derive(Clone)]
pub struct Contender {
    pub spec: String,
    pub engine: Engine,
}

#[derive(Clone)]
pub enum Engine {
    Builtin(Builtin),
    Outside(Outside),
    /// `opt -O2`, and then llc.
    Optimized(Tool, Outside),
}

impl Contender {
    /// The compilers that the user named, or else `builtin`, the newest clang and nvcc.
    pub fn requested(tools: &Tools) -> Result<Vec<Self>, Error> {
        let specs = match &tools.request.specs[..] {
            [] => Setup::default_specs(tools.toolchains()),
            named => named.to_vec(),
        };
        specs.iter().map(|spec| Self::named(tools, spec)).collect()
    }

    pub fn named(tools: &Tools, spec: &str) -> Result<Self, Error> {
        let compiler = tools.setup().compiler(tools.toolchains(), spec)?;
        let engine = match Outside::of(&*compiler) {
            Some(outside) => Engine::Outside(outside.clone()),
            None => Engine::Builtin(Builtin::of(&*compiler).expect("it is one of the two").clone()),
        };
        Ok(Self { spec: compiler.description().spec.clone(), engine })
    }

    /// A compiler that we call on ourselves, if it is there.
    pub fn witness(tools: &Tools, spec: &str) -> Option<Self> {
        let mut witness = Self::named(tools, spec).ok()?;
        if let Engine::Outside(outside) = &mut witness.engine {
            *outside = outside.with_flags(&tools.inherited);
        }
        Some(witness)
    }

    pub fn compiler(&self) -> &dyn Compiler {
        match &self.engine {
            Engine::Builtin(builtin) => builtin,
            Engine::Outside(outside) | Engine::Optimized(_, outside) => outside,
        }
    }

    pub fn outside(&self) -> Option<&Outside> {
        Outside::of(self.compiler())
    }

    pub fn family(&self) -> Family {
        self.compiler().description().family
    }

    /// The same compiler and flags, with the optimizer off.
    pub fn unoptimized(&self, tools: &Tools) -> Option<Self> {
        let mut words = shlex::split(&self.compiler().description().spec)?;
        words.retain(|word| word != "-G" && !(word.starts_with("-O") && word.len() <= 3));
        words.push(if self.family() == Family::Nvcc { "-G" } else { "-O0" }.to_owned());
        Self::named(tools, &shell_line(&words)).ok()
    }

    pub fn is_unoptimized(&self) -> bool {
        let level = self.flags().filter(|flag| flag.starts_with("-O") || *flag == "-G").last();
        level.map_or(self.family() == Family::Clang, |level| level == "-O0" || level == "-G")
    }

    pub fn with_flags(&self, flags: &[&str]) -> Option<Self> {
        let engine = Engine::Outside(self.outside()?.with_flags(flags.iter().copied()));
        Some(Self { spec: format!("{} {}", self.spec, shell_line(flags)), engine })
    }

    pub fn relaxes_floats(&self) -> bool {
        let is_off = |flag: &str| flag.starts_with("-fno-") || flag.ends_with("fmad=false");
        self.flags().any(|flag| !is_off(flag) && RELAXING.iter().any(|part| flag.contains(part)))
    }

    pub fn redefines_the_language(&self) -> bool {
        self.flags().any(|flag| REDEFINING.iter().any(|start| flag.starts_with(start)))
    }

    fn flags(&self) -> impl Iterator<Item = &str> {
        self.spec.split_whitespace().filter(|word| word.starts_with('-'))
    }
}
