//! A campaign's config file.

use std::collections::BTreeSet;
use std::fmt;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use serde::Deserialize;
use serde::de::{self, Deserializer, Visitor};
use warpsmith_generator::optional_constructs;
use warpsmith_reports::Tracker;
use warpsmith_toolchains::{Arch, Limits};

/// Far more than a config needs, and little enough that no nesting or aliasing in it is slow.
const MAX_BYTES: usize = 64 << 10;

/// Every key is optional, and the command line overrides it.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub compilers: Vec<String>,
    /// Each compiler whose spec names no level runs every kernel at each of these.
    pub levels: Vec<Text<Level>>,
    pub archs: Vec<Text<Arch>>,
    pub time: Option<Text<humantime::Duration>>,
    pub kernels: Option<Text<u64>>,
    pub seed: Option<Text<u64>>,
    pub jobs: Option<Text<NonZeroUsize>>,
    pub out: Option<PathBuf>,
    pub reduce: Option<bool>,
    pub steering: Option<bool>,
    pub limits: CompilerLimits,
    pub generator: Generator,
    /// The ids of findings, or the passes or crash sites, that are counted and never reported.
    pub ignore: BTreeSet<String>,
    pub tracker: Option<Tracker>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct CompilerLimits {
    time: Option<Text<humantime::Duration>>,
    memory_mib: Option<Text<u32>>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Generator {
    pub disable: Vec<Text<Construct>>,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}{problem}", line.map(|line| format!("line {line}: ")).unwrap_or_default())]
pub struct ConfigError {
    pub line: Option<usize>,
    pub problem: String,
}

impl Config {
    pub fn from_yaml(text: &str) -> Result<Self, ConfigError> {
        if text.len() > MAX_BYTES {
            return Err(ConfigError {
                line: None,
                problem: format!("a config may have at most {MAX_BYTES} bytes"),
            });
        }
        // YAML would take a no-break space, which comes with text from the web, as part of a key.
        let config: Option<Self> =
            serde_yaml::from_str(&text.replace('\u{a0}', " ")).map_err(|error| {
                let message = error.to_string();
                let message =
                    message.rsplit_once(" at line ").map_or(&*message, |(message, _)| message);
                let line = error.location().map(|location| location.line());
                let written = line.and_then(|line| text.lines().nth(line - 1)).unwrap_or_default();
                let problem = stray_text(written).or_else(|| misspelt_key(message));
                ConfigError { line, problem: problem.unwrap_or_else(|| message.to_owned()) }
            })?;
        Ok(config.unwrap_or_default())
    }

    /// What the `generator` fuzz target does, for so many of its inputs.
    pub fn for_replay(inputs: usize) -> Self {
        Self {
            compilers: (0..=3).map(|level| format!("builtin -O{level} --verify-each")).collect(),
            seed: Some(Text(0)),
            kernels: Some(Text(inputs as u64)),
            steering: Some(false),
            ..Self::default()
        }
    }

    pub fn limits(&self) -> Limits {
        // A batch takes a compiler about a second.
        let time = self.limits.time.as_ref().map_or(Duration::from_secs(20), |time| *time.0);
        let memory = self.limits.memory_mib.map(|mib| u64::from(mib.0) << 20);
        Limits { time, memory: memory.unwrap_or(Limits::default().memory), ..Limits::default() }
    }
}

/// What YAML's own message would only call an unexpected character.
fn stray_text(line: &str) -> Option<String> {
    let problem = match line.trim_start_matches(' ').chars().next()? {
        '\t' => "YAML is indented with spaces, and this line has a tab",
        '`' => "this is a Markdown fence; remove it and its partner",
        _ => return None,
    };
    Some(problem.to_owned())
}

/// Rewords serde's "unknown field `a`, expected one of `b`, `c`".
fn misspelt_key(message: &str) -> Option<String> {
    let (key, expected) = message.split_once("unknown field `")?.1.split_once('`')?;
    let nearest = nearest(key, expected.split('`').skip(1).step_by(2))?;
    Some(format!("there is no key `{key}` here; the nearest is `{nearest}`"))
}

fn nearest<'a>(word: &str, candidates: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let likeness = |candidate: &&str| strsim::jaro_winkler(&word.to_lowercase(), candidate);
    candidates.max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
}

/// A value that is written as on the command line.
#[derive(Clone, Copy, Debug)]
pub struct Text<T>(pub T);

impl<'de, T: FromStr<Err: fmt::Display>> Deserialize<'de> for Text<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        // An error raised inside a visitor is the only kind that gets the value's own line.
        struct Parser<T>(std::marker::PhantomData<T>);

        impl<T: FromStr<Err: fmt::Display>> Visitor<'_> for Parser<T> {
            type Value = T;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a single value")
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<T, E> {
                text.parse().map_err(E::custom)
            }
        }

        deserializer.deserialize_str(Parser(std::marker::PhantomData)).map(Self)
    }
}

/// An optimization level, from 0 to 3.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Level(pub u8);

impl FromStr for Level {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.trim_start_matches('-').trim_start_matches(['O', 'o']).parse() {
            Ok(level @ 0..=3) => Ok(Self(level)),
            _ => Err(format!("`{text}` is not a level; write one of -O0, -O1, -O2 and -O3")),
        }
    }
}

/// The name of a construct that the generator can leave out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Construct(pub &'static str);

impl FromStr for Construct {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        optional_constructs().find(|name| *name == text).map(Self).ok_or_else(|| {
            let nearest = nearest(text, optional_constructs()).unwrap_or_default();
            format!("there is no construct `{text}` to turn off; the nearest is `{nearest}`")
        })
    }
}

/// One of several parts of a campaign. It takes the seeds that leave `index` when divided by `count`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    pub index: u64,
    pub count: u64,
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.split_once('/').map(|(index, count)| (index.parse(), count.parse())) {
            Some((Ok(index), Ok(count))) if index < count => Ok(Self { index, count }),
            _ => Err("write I/N, where I counts from 0 and is less than N, as in 0/4"),
        }
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn mistakes_are_named_with_their_line() {
        for (text, expected) in [
            (
                "time: 1h\ncompiler: [nvcc]",
                "line 2: there is no key `compiler` here; the nearest is `compilers`",
            ),
            (
                "generator:\n  disabel: []",
                "line 2: there is no key `disabel` here; the nearest is `disable`",
            ),
            (
                "generator:\n  disable:\n    - if\n    - swich",
                "line 4: generator.disable[1]: there is no construct `swich` to turn off; the nearest is `switch`",
            ),
            (
                "\nlevels: [O2, Os]",
                "line 2: levels[1]: `Os` is not a level; write one of -O0, -O1, -O2 and -O3",
            ),
            (
                "limits:\n\ttime: 1s",
                "line 2: YAML is indented with spaces, and this line has a tab",
            ),
            ("seed: '1'\ntime: 10", "line 2: time: time unit needed, for example 10sec or 10ms"),
        ] {
            assert_eq!(Config::from_yaml(text).unwrap_err().to_string(), expected);
        }
    }

    #[test]
    fn values_may_be_typed_as_people_do() {
        let config = Config::from_yaml(
            "levels:\u{a0}[0, -O1, O3]\r\narchs: [80, 9.0, sm_75]\r\ntime: 1h 30m",
        )
        .unwrap();
        assert_eq!(config.levels.iter().map(|level| level.0.0).collect::<Vec<_>>(), [0, 1, 3]);
        assert_eq!(
            config.archs.iter().map(|arch| arch.0.to_string()).collect::<Vec<_>>(),
            ["sm_80", "sm_90", "sm_75"]
        );
        assert_eq!(config.time.unwrap().0.as_secs(), 5400);
        assert!(Config::from_yaml("# nothing yet\n").unwrap().compilers.is_empty());
    }
}
