//! A construct is a row in a table, and each kernel draws its own mix of rows.

use std::collections::BTreeSet;

use crate::builder::Builder;
use crate::constructs::TABLES;
use crate::{Choices, Tally};

/// How often a choice is made again after its construct was given up.
const ATTEMPTS: usize = 4;

pub struct Rule<T> {
    pub row: Row,
    pub allowed: fn(&Builder) -> bool,
    /// Gives up with `None` when the values at hand do not suit the construct.
    pub build: fn(&mut Builder) -> Option<T>,
}

#[derive(Clone, Copy)]
pub struct Row {
    pub name: &'static str,
    pub weight: u32,
    pub family: Family,
    pub extension: Option<Extension>,
}

/// Rows that a kernel favours, or leaves out, together.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Family {
    /// Every kernel and every compiler has these.
    Essential,
    Basic,
    Idioms,
    Wide,
    Floats,
    Vectors,
    Aggregates,
    Addresses,
    Memory,
    Threads,
    Control,
}

/// Something that a correct compiler may lack.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Extension {
    /// Statements that use it, on a `long *p`.
    sample: &'static str,
    pub is_clang_only: bool,
}

/// A table of rules. The first must be essential, always allowed and never given up.
pub struct Table<T: 'static> {
    /// Its place in [`TABLES`].
    pub number: usize,
    pub rules: &'static [Rule<T>],
}

/// A table, whatever its rules build.
pub trait Rows: Sync {
    fn rows(&self) -> Vec<Row>;
}

impl<T> Rows for Table<T> {
    fn rows(&self) -> Vec<Row> {
        self.rules.iter().map(|rule| rule.row).collect()
    }
}

impl Family {
    pub const fn rule<T>(
        self,
        name: &'static str,
        weight: u32,
        build: fn(&mut Builder) -> Option<T>,
    ) -> Rule<T> {
        Rule { row: Row { name, weight, family: self, extension: None }, allowed: |_| true, build }
    }
}

impl<T> Rule<T> {
    pub const fn when(self, allowed: fn(&Builder) -> bool) -> Self {
        Self { allowed, ..self }
    }

    pub const fn needs(mut self, extension: Extension) -> Self {
        self.row.extension = Some(extension);
        self
    }
}

impl Extension {
    pub(crate) const fn of_clang(sample: &'static str) -> Self {
        Self { sample, is_clang_only: true }
    }

    /// Something that only older compilers or targets lack.
    pub(crate) const fn recent(sample: &'static str) -> Self {
        Self { sample, is_clang_only: false }
    }

    /// A kernel, with `number` in its name, that compiles if the compiler has the extension.
    pub fn probe(self, number: usize) -> String {
        format!("extern \"C\" __global__ void k{number}(long *p) {{ {} }}\n", self.sample)
    }
}

/// Which constructs a campaign may use.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Profile {
    /// Names from [`optional_constructs`].
    pub disabled: BTreeSet<&'static str>,
    /// Makes small kernels that hold every construct that is not disabled in equal measure.
    pub is_probe: bool,
}

impl Profile {
    /// All that nvcc and `builtin` accept.
    pub fn plain_cuda() -> Self {
        let of_clang = extensions().filter(|(_, extension)| extension.is_clang_only);
        Self { disabled: of_clang.map(|(name, _)| name).collect(), is_probe: false }
    }
}

/// The names of the constructs that a profile can disable.
pub fn optional_constructs() -> impl Iterator<Item = &'static str> {
    rows().filter(|row| row.family != Family::Essential).map(|row| row.name)
}

/// The constructs that a correct compiler may refuse, each with what it needs.
pub fn extensions() -> impl Iterator<Item = (&'static str, Extension)> {
    rows().filter_map(|row| Some((row.name, row.extension?)))
}

fn rows() -> impl Iterator<Item = Row> {
    TABLES.iter().flat_map(|table| table.rows())
}

/// One kernel's weights, and how often it used each row.
pub struct Mix(Vec<Vec<Use>>);

struct Use {
    row: Row,
    built: u64,
    discarded: u64,
}

impl Mix {
    /// Leaving constructs out lets the others pile up, which an even mix never does.
    pub fn draw(choices: &mut Choices, profile: &Profile) -> Self {
        let favour = [(); Family::Control as usize + 1].map(|()| choices.pick(&[0, 0, 0, 1, 1, 3]));
        let mut draw = |mut row: Row| {
            let factor = choices.pick(&[2, 2, 2, 1, 4, 6, 0, 0]);
            row.weight = match row.family {
                Family::Essential => row.weight * factor.max(2),
                _ if profile.disabled.contains(row.name) => 0,
                _ if profile.is_probe => row.weight.max(10) * 2,
                Family::Basic => row.weight * factor,
                family => row.weight * factor * favour[family as usize],
            };
            Use { row, built: 0, discarded: 0 }
        };
        Self(TABLES.iter().map(|table| table.rows().into_iter().map(&mut draw).collect()).collect())
    }

    pub fn count_into(&self, tally: &mut Tally) {
        for Use { row, built, discarded } in self.0.iter().flatten() {
            tally.constructs.extend((*built > 0).then_some((row.name, *built)));
            tally.discards.extend((*discarded > 0).then_some((row.name, *discarded)));
        }
    }
}

impl Builder<'_, '_> {
    /// Builds one construct from `table`.
    pub fn draw<T>(&mut self, table: &Table<T>) -> T {
        self.draw_checked(table, |builder, build| build(builder))
            .or_else(|| (table.rules[0].build)(self))
            .expect("the first rule of a table is never given up")
    }

    /// Tries a few rules of `table`, each through `attempt`, until one succeeds.
    pub fn draw_checked<T>(
        &mut self,
        table: &Table<T>,
        attempt: impl Fn(&mut Self, fn(&mut Builder) -> Option<T>) -> Option<T>,
    ) -> Option<T> {
        let weight = |(rule, used): (&Rule<T>, &Use)| {
            if used.row.weight > 0 && (rule.allowed)(self) { used.row.weight } else { 0 }
        };
        let weights: Vec<u32> =
            table.rules.iter().zip(&self.mix.0[table.number]).map(weight).collect();
        (0..ATTEMPTS).find_map(|_| {
            let index = self.choices.weighted(&weights)?;
            let built = attempt(self, table.rules[index].build);
            let used = &mut self.mix.0[table.number][index];
            *(if built.is_some() { &mut used.built } else { &mut used.discarded }) += 1;
            built
        })
    }
}
