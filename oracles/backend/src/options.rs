//! What the flags of a `builtin` spec ask for.

use crate::{PLANTED_FAULTS, PlantedFault};

#[derive(Clone, Debug)]
pub struct Options {
    pub level: Level,
    /// The faults to plant, which make this a wrong compiler on purpose.
    pub planted: Vec<&'static PlantedFault>,
    /// How many runs of passes to allow. All later ones are skipped.
    pub bisect_limit: Option<usize>,
    /// Whether to verify the IR after every pass, and not only after the last.
    pub verify_each: bool,
    /// Whether each local is an allocation of its own, and not a part of one depot. An overrun
    /// then shows at once, whatever lies next to it, which blame needs.
    pub separates_locals: bool,
    /// The target, such as `sm_80`.
    pub arch: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    O0,
    O1,
    O2,
    O3,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum FlagError {
    #[error(
        "builtin has no flag `{0}`; it takes -O0, -O1, -O2, -O3, --plant=NAME, --bisect-limit=N \
         and --verify-each"
    )]
    UnknownFlag(String),
    #[error("there is no planted fault `{0}`; the faults are: {names}", names = fault_names())]
    UnknownFault(String),
    #[error("--bisect-limit takes a number of passes, such as 0 or 12, and not `{0}`")]
    BadLimit(String),
}

impl Level {
    pub const ALL: [Self; 4] = [Self::O0, Self::O1, Self::O2, Self::O3];

    pub fn flag(self) -> &'static str {
        ["-O0", "-O1", "-O2", "-O3"][self as usize]
    }
}

impl Default for Options {
    fn default() -> Self {
        Self {
            level: Level::O2,
            planted: Vec::new(),
            bisect_limit: None,
            verify_each: false,
            separates_locals: false,
            arch: "sm_80".to_owned(),
        }
    }
}

impl Options {
    /// Reads the words after `builtin`. Of several levels or limits, the last counts.
    pub fn from_flags(flags: &[String]) -> Result<Self, FlagError> {
        let mut options = Self::default();
        for flag in flags {
            if let Some(level) = Level::ALL.into_iter().find(|level| level.flag() == flag) {
                options.level = level;
            } else if let Some(name) = flag.strip_prefix("--plant=") {
                let fault = PLANTED_FAULTS.iter().find(|fault| fault.name == name);
                let fault = fault.ok_or_else(|| FlagError::UnknownFault(name.to_owned()))?;
                if options.planted.iter().all(|planted| planted.name != name) {
                    options.planted.push(fault);
                }
            } else if let Some(limit) = flag.strip_prefix("--bisect-limit=") {
                let number = limit.parse().map_err(|_| FlagError::BadLimit(limit.to_owned()))?;
                options.bisect_limit = Some(number);
            } else if flag == "--verify-each" {
                options.verify_each = true;
            } else {
                return Err(FlagError::UnknownFlag(flag.clone()));
            }
        }
        Ok(options)
    }

    /// The number in the target's name.
    pub(crate) fn sm(&self) -> u32 {
        self.arch.trim_matches(|c: char| !c.is_ascii_digit()).parse().unwrap_or(u32::MAX)
    }
}

fn fault_names() -> String {
    PLANTED_FAULTS.iter().map(|fault| fault.name).collect::<Vec<_>>().join(", ")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(flags: &str) -> Result<Options, FlagError> {
        Options::from_flags(&flags.split_whitespace().map(str::to_owned).collect::<Vec<_>>())
    }

    #[test]
    fn the_last_level_counts_and_the_default_is_o2() {
        assert_eq!(read("").unwrap().level, Level::O2);
        let options = read("-O3 --bisect-limit=7 -O1").unwrap();
        assert_eq!((options.level, options.bisect_limit), (Level::O1, Some(7)));
    }

    #[test]
    fn mistakes_are_named() {
        assert_eq!(read("-O4").unwrap_err(), FlagError::UnknownFlag("-O4".into()));
        assert_eq!(read("--plant=oak").unwrap_err(), FlagError::UnknownFault("oak".into()));
        assert_eq!(read("--bisect-limit=-1").unwrap_err(), FlagError::BadLimit("-1".into()));
    }
}
