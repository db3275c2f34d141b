//! A Compiler Explorer link that carries the source, so that nothing has to be uploaded.
//!
//! The form is `/clientstate/` and then the site's state as JSON, deflated and in Base64. The ids
//! are those of the site's `cuda.amazon.properties`.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use flate2::Compression;
use flate2::bufread::ZlibEncoder;
use serde_json::json;
use warpsmith_corpus::{Build, Outcome};

use super::{Issue, packed};
use crate::wording::PLANT_FLAG;

/// Servers commonly refuse an address of more than 8 KiB.
const LONGEST_LINK: usize = 8_000;

/// A compiler on the site.
struct Hosted {
    /// What a [`Build`]'s version starts with.
    release: &'static str,
    id: &'static str,
}

/// The newest comes last.
const CLANG: &[Hosted] = &[
    Hosted { release: "16", id: "cuclang1600" },
    Hosted { release: "17", id: "cuclang1701" },
    Hosted { release: "18", id: "cuclang1810" },
    Hosted { release: "19", id: "cuclang1910" },
    Hosted { release: "20", id: "cuclang2010-1281" },
    Hosted { release: "trunk", id: "cltrunk" },
];
const NVCC: &[Hosted] = &[
    Hosted { release: "11.8", id: "nvcc118" },
    Hosted { release: "12.0", id: "nvcc120u1" },
    Hosted { release: "12.1", id: "nvcc121" },
    Hosted { release: "12.2", id: "nvcc122u1" },
    Hosted { release: "12.3", id: "nvcc123u1" },
    Hosted { release: "12.4", id: "nvcc124u1" },
    Hosted { release: "12.5", id: "nvcc125u1" },
    Hosted { release: "12.6", id: "nvcc126u2" },
    Hosted { release: "12.8", id: "nvcc128u1" },
    Hosted { release: "12.9", id: "nvcc129u1" },
    Hosted { release: "13.0", id: "nvcc130u2" },
    Hosted { release: "13.1", id: "nvcc131u1" },
    Hosted { release: "13.2", id: "nvcc132" },
    Hosted { release: "13.3", id: "nvcc133" },
    Hosted { release: "13.4", id: "nvcc134u2" },
];

/// The link opens a release that fails, if the site has one, beside the newest.
pub fn section(issue: &Issue) -> Option<String> {
    let finding = Some(issue.finding).filter(|finding| finding.gpu.is_none())?;
    let is_nvcc = finding.identity.family == "nvcc";
    let (tool, hosted) = if is_nvcc { ("nvcc", NVCC) } else { ("clang", CLANG) };
    let trials = finding.trials.iter().rev().filter(|trial| trial.outcome == Outcome::Fails);
    let failing = [&finding.compiler].into_iter().chain(trials.map(|trial| &trial.compiler));
    let failing = failing.filter(|build| build.name.starts_with(tool)).find_map(|build| {
        let is_same =
            |it: &&Hosted| format!("{}.", build.version).starts_with(&format!("{}.", it.release));
        Some((hosted.iter().find(is_same)?, build))
    });
    let mut panes: Vec<_> =
        failing.into_iter().chain([(hosted.last()?, &finding.compiler)]).collect();
    panes.dedup_by_key(|(hosted, _)| hosted.id);

    let pane = |(hosted, build): &(&Hosted, &Build)| json!({"id": hosted.id, "options": options(build, is_nvcc)});
    let compilers: Vec<_> = panes.iter().map(pane).collect();
    let session =
        json!({"id": 1, "language": "cuda", "source": issue.kernel(), "compilers": compilers});
    let state = json!({"sessions": [session]}).to_string();
    let state = packed(ZlibEncoder::new(state.as_bytes(), Compression::best()));
    let link = format!("https://godbolt.org/clientstate/{}", URL_SAFE_NO_PAD.encode(state));

    let names: Vec<_> = panes.iter().map(|(it, _)| format!("{tool} {}", it.release)).collect();
    let caveat = if failing.is_some() { "" } else { " The site lacks the compiler that failed." };
    (link.len() <= LONGEST_LINK).then(|| {
        format!("[Open it in Compiler Explorer]({link}), with {}.{caveat}\n", names.join(" and "))
    })
}

/// The rules that every kernel is compiled under, and then the user's flags.
fn options(build: &Build, is_nvcc: bool) -> String {
    let arch = &build.arch;
    let ours = if is_nvcc {
        format!("-arch={arch} -std=c++17 --fmad=false -w")
    } else {
        // The site names a GPU of its own for clang, and a second one would be added to it.
        format!("--no-offload-arch=all --offload-arch={arch} -std=c++17 -ffp-contract=off -w")
    };
    let is_portable = |flag: &&str| !flag.contains('/') && !flag.starts_with(PLANT_FLAG);
    let theirs = build.name.split(' ').skip(1).filter(is_portable);
    [&*ours].into_iter().chain(theirs).collect::<Vec<_>>().join(" ")
}
