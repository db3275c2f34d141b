//! The passes, which only propose. An edit may be nonsense: it is checked before anyone sees it.

mod aggregates;
mod arguments;
mod calls;
mod constants;
mod control;
mod expressions;
mod extract;
mod intrinsics;
mod jumps;
mod pointers;
mod results;
mod signatures;
mod statements;
mod threads;
mod types;
mod values;
mod variables;
mod vectors;

use super::draft::{Draft, Edit};
use super::survey::Survey;

/// Past this product of edits and nodes, weighing every edit costs more than it saves.
const MAX_WEIGHING: usize = 2_000_000;

type Pass = fn(&Survey, &mut Edits);

pub struct Stage {
    passes: &'static [Pass],
    /// Whether the edits that leave least go first, rather than all in the order of the passes.
    is_weighed: bool,
}

/// Cuts that often work, and make every later candidate cheap.
pub const OPENING: &[Stage] = &[
    Stage { passes: &[statements::one_definition], is_weighed: true },
    Stage { passes: &[threads::keep_suspect], is_weighed: false },
    Stage { passes: &[threads::fewer], is_weighed: false },
    Stage { passes: &[results::keep_one, statements::unused], is_weighed: false },
];

/// From large cuts to small ones, repeated until none works.
pub const CYCLE: &[Stage] = &[
    Stage {
        passes: &[
            threads::fewer,
            statements::unused,
            statements::inert,
            statements::remove_runs,
            results::look_earlier,
            results::look_at_memory,
            values::whole,
            control::unwrap,
            control::one_iteration,
            calls::make_direct,
            calls::inline,
        ],
        is_weighed: true,
    },
    Stage {
        passes: &[
            extract::operations,
            values::parts,
            vectors::from_inputs,
            expressions::hoist,
            expressions::rewrite,
            variables::substitute,
            variables::drop_initializers,
            variables::merge_parameters,
            control::trim,
            jumps::structure,
            intrinsics::to_operators,
            pointers::redirect,
            pointers::absorb_casts,
            vectors::fewer_lanes,
            calls::merge_functions,
            signatures::drop_parameters,
            signatures::drop_results,
            signatures::pass_by_value,
            aggregates::unwrap,
            aggregates::drop_fields,
            aggregates::drop_parts,
            arguments::one_element,
            arguments::flatten,
            arguments::by_pointer,
            types::drop_qualifiers,
            pointers::drop_qualifiers,
        ],
        is_weighed: true,
    },
    Stage {
        passes: &[
            arguments::reorder,
            vectors::plainer_kinds,
            intrinsics::simplify,
            types::simplify,
            constants::simplify,
            constants::simplify_floats,
            expressions::simplify_operators,
            aggregates::shorten,
            statements::remove_alone,
        ],
        is_weighed: false,
    },
];

/// Plain data comes last: once most of it is zero, few other cuts keep a value wrong.
pub const DATA: Stage =
    Stage { passes: &[arguments::shorten, arguments::simplify], is_weighed: false };

#[derive(Default)]
pub struct Edits(Vec<Edit>);

impl Edits {
    fn add(&mut self, edit: impl Fn(&mut Draft) -> Option<()> + 'static) {
        self.0.push(Box::new(edit));
    }
}

impl Stage {
    pub fn propose(&self, survey: &Survey) -> Vec<Edit> {
        let mut edits = Edits::default();
        self.passes.iter().for_each(|pass| pass(survey, &mut edits));
        let Edits(mut edits) = edits;
        if self.is_weighed && edits.len() * weight(&survey.draft) <= MAX_WEIGHING {
            edits.sort_by_cached_key(|edit| {
                survey.draft.after(edit).map(|it| (it.threads(), weight(&it)))
            });
        }
        edits
    }
}

/// A stand-in for the tokens that needs no printing.
fn weight(draft: &Draft) -> usize {
    let functions = draft.program.functions.iter().zip(&draft.parameters);
    let heads = functions.filter(|(function, _)| !function.body.is_empty());
    draft.exprs().len() + draft.stmts().len() + heads.map(|f| 5 + 2 * f.1.len()).sum::<usize>()
}
