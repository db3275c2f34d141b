//! What a finding says beyond its symptom: the pass at fault, other releases, and lit tests.

mod pin;
mod trials;

use warpsmith_corpus::{self as corpus, Blame, Files, Finding, names};
use warpsmith_judge::blame::{Culprit, Inquiry, Stage};
use warpsmith_judge::{Compiler, Failure, Family, Outside, Subject};
use warpsmith_reports::lit;
use warpsmith_toolchains::Language;

use crate::investigation::Exhibit;
use crate::{Error, Lab};

/// Where bisection points for a hit that is not reduced, if the compiler can be bisected.
pub fn suspect(
    lab: &Lab,
    compiler: &dyn Compiler,
    subject: &Subject,
    failure: &Failure,
) -> Result<Option<String>, Error> {
    // The failure's own source may hold a whole batch.
    let source = subject.case.program.to_string();
    Ok(Inquiry { source: &source, ..inquiry(lab, compiler, subject, failure) }.suspect()?)
}

pub fn blame(
    lab: &Lab,
    compiler: &dyn Compiler,
    exhibit: &Exhibit,
) -> Result<Option<Blame>, Error> {
    blame_text(&inquiry(lab, compiler, &exhibit.subject, &exhibit.failure))
}

/// Like [`blame`], for a program that may lie outside the subset.
pub fn blame_text(inquiry: &Inquiry) -> Result<Option<Blame>, Error> {
    Ok(inquiry.culprit()?.map(|Culprit { stage, pass, is_confirmed, .. }| {
        let stage = match stage {
            Stage::FrontEnd => corpus::Stage::FrontEnd,
            Stage::Optimizer => corpus::Stage::Optimizer,
            Stage::CodeGenerator => corpus::Stage::CodeGenerator,
            Stage::Assembler => corpus::Stage::Assembler,
        };
        Blame { stage, pass: pass.map(|pass| pass.name), is_confirmed }
    }))
}

/// Adds the trials on other releases and levels to `finding`, and the lit tests and SASS to `files`.
pub fn document(
    lab: &Lab,
    compiler: &dyn Compiler,
    exhibit: &Exhibit,
    finding: &mut Finding,
    files: &mut Files,
) -> Result<(), Error> {
    document_text(&inquiry(lab, compiler, &exhibit.subject, &exhibit.failure), finding, files)
}

/// Like [`document`], for a program that may lie outside the subset. `finding` has its blame.
pub fn document_text(
    inquiry: &Inquiry,
    finding: &mut Finding,
    files: &mut Files,
) -> Result<(), Error> {
    finding.trials = trials::trials(inquiry)?;
    let outside = Outside::of(inquiry.compiler);
    let mut tests = vec![(names::LIT_CONFIG, lit::CONFIG.to_owned())];
    if outside.is_none_or(|outside| outside.options.language == Language::Cuda) {
        tests
            .push((names::CUDA_TEST, lit::behaviour_test(finding, inquiry.source, inquiry.launch)));
    }
    if let Failure { ptx: Some(ptx), ptxas_level: Some(level), .. } = inquiry.failure
        && let Some(gpu) = inquiry.judge.gpu()
    {
        files.extend(gpu.sass(ptx, *level)?.map(|sass| (names::SASS.to_owned(), sass)));
    }
    let llvm =
        outside.filter(|it| it.description().family == Family::Clang && finding.gpu.is_none());
    // Each try at a compile that never ends would take the whole time limit.
    if let (Some(llvm), Some(blame)) = (llvm, &finding.blame)
        && finding.kind != corpus::Kind::CompileTimeout
        && let Some(pin) = pin::pin(inquiry, llvm, blame)?
    {
        let name =
            if pin.output.is_of_front_end() { names::FRONT_END_TEST } else { names::IR_TEST };
        tests.extend(lit::pinned_test(finding, inquiry.launch, &pin).map(|test| (name, test)));
    }
    files.extend(tests.into_iter().map(|(name, text)| (name.to_owned(), text)));
    Ok(())
}

/// The reference has run the subject to its end, so the host may run it too.
fn inquiry<'a>(
    lab: &'a Lab,
    compiler: &'a dyn Compiler,
    subject: &'a Subject,
    failure: &'a Failure,
) -> Inquiry<'a> {
    Inquiry {
        judge: &lab.judge,
        toolchains: &lab.toolchains,
        compiler,
        source: &failure.source,
        launch: &subject.case.launch,
        steps: subject.steps,
        failure,
        is_trusted: true,
    }
}
