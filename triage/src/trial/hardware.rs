//! What a real GPU adds to a trial: it can clear a compiler, and it can convict ptxas.

use super::{Conviction, Footing, Hearing, Standing, Trial};
use crate::gpu::{self, Word};
use crate::outcome::Outcome;
use crate::report::{Report, Verdict};
use crate::workload::{Purpose, Workload};

impl Trial<'_> {
    /// If the GPU gets the right results from a suspect's PTX, it is the simulator that is wrong.
    pub(super) fn doubt_the_simulator(&self, hearings: &mut [Hearing]) {
        let (Some(gpu), Some(launch)) =
            (self.workshop.tools.lab.judge.gpu(), self.workload.launch())
        else {
            return;
        };
        for suspect in hearings.iter_mut().filter(|it| it.standing == Standing::Suspect) {
            let (Ok(build), Some(right)) = (
                self.workshop.build(&suspect.contender),
                self.stated().or_else(|| self.baseline()),
            ) else {
                continue;
            };
            let words =
                gpu::hear(gpu, &build, launch, &right, None, self.leeway_of(&suspect.contender));
            if words.iter().all(|word| matches!(word, Word::Agrees)) {
                let why = "the GPU gets the right results from this PTX, so Warpsmith's simulator is the suspect";
                suspect.standing = Standing::Unproven(why.to_owned());
            }
        }
    }

    pub(super) fn try_ptxas(&self, hearings: &[Hearing], report: &mut Report) {
        let work = self.workshop.tools.work();
        let Some(gpu) = self
            .workshop
            .tools
            .lab
            .judge
            .gpu()
            .filter(|_| !matches!(self.footing, Footing::Open(_)))
        else {
            return;
        };
        for Hearing { contender, .. } in hearings.iter().filter(|it| it.standing == Standing::Right)
        {
            let Ok(build) = self.workshop.build(contender) else { continue };
            let (launches, all) =
                (self.workload.launches(&build.module, work), self.workload.launch_count());
            let gap = format!(
                "{} of {all} launches did not run on the GPU. Only one that needs nothing but its arguments can",
                all - launches.len()
            );
            if launches.is_empty() && all > 0 {
                gpu::add_to(report, &contender.spec, [(); 2].map(|()| Word::None(gap.clone())));
            } else if launches.len() < all && !report.notes.contains(&gap) {
                report.notes.push(gap);
            }
            for launch in launches {
                let workload = Workload::Launch(launch.clone());
                let outcome = workload.run(&Ok(build.clone()), Purpose::Comparing, work);
                let Outcome::Finished(results) = &outcome else { continue };
                gpu::add_to(
                    report,
                    &contender.spec,
                    gpu::hear(
                        gpu,
                        &build,
                        &launch,
                        results,
                        Some(results),
                        self.leeway_of(contender),
                    ),
                );
                if report.verdict == Verdict::CompilerBug && report.conviction.is_none() {
                    report.conviction = Some(Conviction {
                        contender: contender.clone(),
                        workload,
                        witness: None,
                        is_checked: true,
                    });
                }
            }
        }
    }
}
