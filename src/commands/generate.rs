//! `warpsmith gen`: kernels and their launches, as files.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use anyhow::{Context, bail};
use rayon::prelude::*;
use warpsmith_campaign::{Config, Construct, Health, probe};
use warpsmith_corpus::names;
use warpsmith_generator::{Profile, from_seed};

use crate::compilers::CompilerArgs;
use crate::output::{count, print_text};
use crate::status::Status;

#[derive(clap::Args)]
pub struct Args {
    /// The first seed.
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,

    /// How many kernels to write.
    #[arg(long, value_name = "N", default_value_t = 1)]
    count: u64,

    /// Each kernel goes to DIR/SEED/kernel.cu, with launch.yaml beside it.
    #[arg(long, value_name = "DIR")]
    out: PathBuf,

    /// Constructs to leave out, such as those under `origin` in a finding.
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    disable: Vec<Construct>,

    #[command(flatten)]
    compilers: CompilerArgs,

    /// Print one JSON object.
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> anyhow::Result<Status> {
    let end =
        args.seed.checked_add(args.count).context("the seeds would pass the largest, 2^64 - 1")?;
    let disabled =
        args.disable.iter().map(|construct| construct.0).chain(refused(&args.compilers)?);
    let profile = Profile { disabled: disabled.collect(), is_probe: false };
    (args.seed..end).into_par_iter().try_for_each(|seed| {
        let (case, folder) =
            (from_seed(seed, &profile).subject.case, args.out.join(seed.to_string()));
        fs::create_dir_all(&folder)
            .and_then(|()| fs::write(folder.join(names::KERNEL), case.program.to_string()))
            .and_then(|()| fs::write(folder.join(names::LAUNCH), case.launch.to_yaml()))
            .with_context(|| format!("cannot write to {}", folder.display()))
    })?;
    let out = args.out.display().to_string();
    print_text(&match args.json {
        true => format!(
            "{}\n",
            serde_json::json!({ "seed": args.seed, "kernels": args.count, "dir": out })
        ),
        false => format!("wrote {} to {out}\n", count(args.count, "kernel")),
    })?;
    Ok(Status::Ok)
}

/// The constructs that any named compiler refuses, or else those that are not plain CUDA.
fn refused(compilers: &CompilerArgs) -> anyhow::Result<BTreeSet<&'static str>> {
    if compilers.specs.is_empty() {
        return Ok(Profile::plain_cuda().disabled);
    }
    let ((lab, targets), mut all) = (compilers.resolve(&Config::default())?, BTreeSet::new());
    for target in targets {
        match probe(&lab.judge, &*target.compiler)? {
            Health::Working { refused } => all.extend(refused),
            Health::Broken(why) => {
                bail!("`{}` is broken: {why}", target.compiler.description().spec)
            }
        }
    }
    Ok(all)
}
