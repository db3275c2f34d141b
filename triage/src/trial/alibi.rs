//! What explains a difference without any compiler's being wrong.

use warpsmith_campaign::reduction::Format;
use warpsmith_judge::{Compiler, Family};
use warpsmith_toolchains::SupportFile;

use super::{Footing, Hearing, Standing, Trial};
use crate::aliasing::{self, Conflicts};
use crate::compare::{Comparison, Leeway, compare};
use crate::contender::{Contender, Engine};
use crate::diagnosis::Diagnosis;
use crate::report::{Report, Row, Verdict};
use crate::workshop::needs_sdk;

const WITHOUT_RESTRICT: &[&str] = &["-D__restrict__=", "-D__restrict="];
const WITHOUT_STRICT_ALIASING: &[&str] = &["-fno-strict-aliasing"];

const FUSION: &str = "a fused multiply-add rounds once instead of twice. nvcc and clang fuse by default, \
    and `--fmad=false` or `-ffp-contract=off` stops them";

impl Trial<'_> {
    /// A fault of the source that only shows in optimized code. Where one is likely and is not
    /// found, the suspect is let off.
    pub(super) fn alibi(&self, hearings: &mut [Hearing]) -> Option<Diagnosis> {
        let source = &self.workshop.tools.source;
        let differs =
            |it: &Hearing| matches!(it.standing, Standing::Suspect | Standing::Unproven(_));
        let mut suspects: Vec<_> = hearings.iter_mut().filter(|it| differs(it)).collect();
        if let Some(suspicion) = self
            .suspicion
            .as_ref()
            .filter(|_| suspects.iter().any(|it| it.standing == Standing::Suspect))
        {
            return Some(suspicion.clone());
        }
        let restricts = source.uses("__restrict__") + source.uses("__restrict");
        let may_overlap = restricts > 0 && self.workload.shares_an_allocation();
        if source.format != Format::Cuda
            || matches!(self.footing, Footing::Reference(_))
            || suspects.is_empty() && !may_overlap
        {
            return None;
        }
        let checker =
            self.checker.as_ref().map(|(checker, _)| checker).filter(|it| it.is_instrumented);
        let Conflicts { restrict, types, garbage, is_complete } = checker
            .map(|it| aliasing::search(self.workshop, &it.contender, &self.workload))
            .unwrap_or_default();
        let cure = |suspect: &Hearing, flags| {
            let lenient = suspect.contender.with_flags(flags)?;
            let is_cured =
                matches!(self.hear(&lenient).standing, Standing::Right | Standing::Excused(_));
            is_cured
                .then(|| format!("`{}` gives the same results as unoptimized code", lenient.spec))
        };
        if let Some(mut diagnosis) = restrict {
            diagnosis
                .notes
                .extend(suspects.first().and_then(|suspect| cure(suspect, WITHOUT_RESTRICT)));
            return Some(diagnosis);
        }
        if garbage.is_some() && !suspects.is_empty() {
            return garbage;
        }
        // Pointers into different allocations cannot overlap, so a kernel's own promise is then kept.
        let are_promises_kept = !may_overlap
            && restricts <= checker.map_or(0, |it| it.build.facts.restricted_in_kernels);
        for suspect in &mut suspects {
            let is_clang = suspect.contender.family() == Family::Clang;
            let hint = (is_clang && (types.is_some() || !is_complete))
                .then(|| cure(suspect, WITHOUT_STRICT_ALIASING))
                .flatten();
            // nvcc goes by types too, and has no flag against it.
            if let Some(mut diagnosis) = types
                .clone()
                .filter(|_| hint.is_some() || !is_clang && suspect.standing == Standing::Suspect)
            {
                diagnosis.notes.extend(hint);
                return Some(diagnosis);
            }
            if let Some(hint) = hint
                .or_else(|| (!are_promises_kept).then(|| cure(suspect, WITHOUT_RESTRICT)).flatten())
            {
                suspect.standing = Standing::Unproven(format!(
                    "{hint}, which points to aliasing in the source, though no two accesses were found to conflict"
                ));
            }
        }
        None
    }

    /// Our stand-ins for the SDK's functions could be what is wrong.
    pub(super) fn doubt_the_prelude(&self, hearings: &mut [Hearing]) {
        let Some(sdk) = &self.workshop.tools.sdk else { return };
        for suspect in hearings.iter_mut().filter(|it| it.standing == Standing::Suspect) {
            let mut with_sdk = Contender {
                spec: format!("{} with the SDK", suspect.contender.spec),
                ..suspect.contender.clone()
            };
            let Engine::Outside(outside) = &mut with_sdk.engine else { continue };
            let has_stand_ins =
                |file: &SupportFile| (file.text)(self.workshop.text) != (file.text)("");
            if needs_sdk(self.workshop.text) || !outside.support_files().iter().any(has_stand_ins) {
                continue;
            }
            outside.options.sdk = Some(sdk.clone());
            if self.hear(&with_sdk).standing == Standing::Right {
                let why = "it goes wrong with Warpsmith's prelude, but not with the CUDA headers";
                suspect.standing = Standing::Unproven(why.to_owned());
            }
        }
    }

    /// An `expect` that the reference contradicts is the user's mistake, and no compiler's.
    pub(super) fn mind_expect(&self, report: &mut Report) {
        let (Footing::Reference(right), Some(expected)) = (&self.footing, self.expected()) else {
            return;
        };
        if let Comparison::Different(how) = compare(&expected, right, Leeway::default()) {
            let message = format!(
                "the source is defined, but does not compute what the launch expects: {how}"
            );
            match report.verdict {
                Verdict::Ok => (report.verdict, report.message) = (Verdict::Inconclusive, message),
                _ => report.notes.push(message),
            }
        }
    }

    /// All builds are made without fusion, which is not what the user's own build does.
    pub(super) fn explain_fusion(&self, hearings: &[Hearing], report: &mut Report) {
        let tools = self.workshop.tools;
        let Some(plain) = hearings
            .iter()
            .find(|it| !it.contender.relaxes_floats())
            .and_then(|it| it.outcome.results())
        else {
            return;
        };
        let is_float = |opcode: &str| opcode.ends_with(".f32") || opcode.ends_with(".f64");
        let has = |names: &[&str]| {
            plain.has_run(|opcode| {
                is_float(opcode) && names.iter().any(|name| opcode.starts_with(name))
            })
        };
        if report.verdict == Verdict::CompilerBug
            || tools.source.format != Format::Cuda
            || !has(&["mul"])
            || !has(&["add", "sub"])
        {
            return;
        }
        let spec =
            tools.newest_clang().map(|clang| format!("{} -O2 -ffp-contract=fast", clang.name()));
        let Some(fusing) = spec.and_then(|spec| Contender::witness(tools, &spec)) else { return };
        let Some(fused) = self.run(&fusing).results().cloned() else { return };
        let (Comparison::Different(how) | Comparison::Unproven(how, _)) =
            compare(plain, &fused, Leeway { floats: None, ..self.leeway })
        else {
            return;
        };
        report.witnesses.push(Row::new(&fusing.spec, format!("differs legitimately: {how}")));
        report.notes.push(format!("the difference is legitimate: {FUSION}"));

        let all_agree = hearings.iter().filter(|it| it.standing != Standing::Absent).all(|it| {
            it.outcome
                .results()
                .is_some_and(|results| compare(plain, results, self.leeway) == Comparison::Same)
        });
        let rounding = Leeway { floats: Some(FUSION), ..self.leeway };
        let is_explained = |stated: &_| {
            compare(stated, &fused, self.leeway) == Comparison::Same
                || matches!(compare(stated, plain, rounding), Comparison::Legitimate(..))
        };
        if all_agree
            && matches!(self.footing, Footing::Checked | Footing::Reference(_))
            && report.verdict == Verdict::Inconclusive
            && self.expected().is_some_and(|it| is_explained(&it))
        {
            report.verdict = Verdict::Ok;
            report.message = "the source passes every check, and the results differ from `expect` only by fused multiply-adds".to_owned();
        }
    }
}
