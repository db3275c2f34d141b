//! What threads know about each other: their numbers, barriers and warp operations.

use warpsmith_kernel::{Axis, Operation, Pos, Shuffle, Special, Type, Vote, arith};

use super::Interpreter;
use crate::lanes::Lanes;
use crate::{Fault, Reason};

const WARP: usize = 32;

impl Interpreter<'_> {
    pub(super) fn special(&self, special: Special, axis: Axis) -> Lanes {
        let (machine, axis) = (&*self.machine, axis as usize);
        let coordinate = |linear: u64, shape: [u32; 3]| {
            shape[..axis].iter().fold(linear, |rest, &size| rest / u64::from(size))
                % u64::from(shape[axis])
        };
        match special {
            Special::ThreadIdx if machine.block_shape[axis] == 1 => 0.into(),
            Special::ThreadIdx => Lanes::from_fn(machine.width, &self.active(), |lane| {
                coordinate(lane as u64, machine.block_shape)
            }),
            Special::BlockIdx => coordinate(machine.block.into(), machine.grid).into(),
            Special::BlockDim => u64::from(machine.block_shape[axis]).into(),
            Special::GridDim => u64::from(machine.grid[axis]).into(),
        }
    }

    /// A barrier, a fence or a warp operation, whose result has type `ty`.
    pub(super) fn cooperate(
        &mut self,
        operation: Operation,
        ty: &Type,
        arguments: [&Lanes; 4],
        pos: Pos,
    ) -> Lanes {
        let [masks, values, ..] = arguments;
        if let Operation::Barrier(vote) = operation {
            self.barrier(pos);
            let (everyone, [predicates, ..]) = (self.active(), arguments);
            let ayes = (everyone - predicates.equal_to(0)).count();
            return vote.map_or(0, |vote| outcome(vote, ayes, everyone.count())).into();
        }
        self.machine.has_fences |= matches!(operation, Operation::Fence | Operation::WarpBarrier);
        if operation != Operation::Fence {
            self.gather_warps(masks, pos);
        }
        let here = self.active();
        let partners = |lane| members(lane, masks).filter(|&member| here.contains(member));
        let as_bits = |lanes: &mut dyn Iterator<Item = usize>| {
            lanes.map(|lane| 1 << (lane % WARP)).sum::<u64>()
        };
        self.each_lane(pos, |machine, lane| {
            Ok(match operation {
                Operation::Vote(vote) => {
                    let ayes =
                        as_bits(&mut partners(lane).filter(|&member| values.get(member) != 0));
                    match vote {
                        Vote::Ballot => ayes,
                        _ => outcome(vote, ayes.count_ones(), partners(lane).count() as u32),
                    }
                }
                Operation::Match => as_bits(
                    &mut partners(lane).filter(|&member| values.get(member) == values.get(lane)),
                ),
                Operation::ReduceWarp(fold) => {
                    let int = ty.as_int().expect("only integers are reduced");
                    let all = partners(lane).map(|member| values.get(member));
                    all.reduce(|a, b| arith::fold(fold, int, a, b))
                        .expect("a thread is in its own mask")
                }
                Operation::Shuffle(shuffle) => {
                    let source = source_of(shuffle, lane, arguments)?;
                    match (machine.threads.contains(source) && names(masks, lane, source), shuffle)
                    {
                        (true, _) => values.get(source),
                        // The usual reduction does this, and does not use what it gets.
                        (false, Shuffle::Up | Shuffle::Down) => {
                            return Err(Fault::Unspecified(
                                "a shuffle from a thread that takes no part",
                            ));
                        }
                        (false, _) => return Err(left_out(masks, lane, source)),
                    }
                }
                _ => 0,
            })
        })
    }

    fn barrier(&mut self, pos: Pos) {
        let state = &mut self.machine.state;
        let missing = state.alive - state.active;
        if self.machine.footprints.is_watching() {
            // The other operand may be evaluated on either side of the barrier.
            self.machine.give_up(Reason::NotModelled("a barrier inside an unordered operand"));
        } else if missing.is_empty() {
            state.phase += 1;
        } else if (missing - state.frames[0].returned).is_empty() {
            // The hardware allows it, and CUDA's manual says both that it is and is not allowed.
            self.machine.give_up(Reason::NotModelled("a barrier after some threads have returned"));
        } else {
            self.machine.violate_all(pos, Fault::BarrierDivergence);
        }
    }

    /// Checks that each thread is in its own mask, and that those it names are here with that mask.
    fn gather_warps(&mut self, masks: &Lanes, pos: Pos) {
        self.each_lane(pos, |_, lane| {
            if names(masks, lane, lane) { Ok(0) } else { Err(left_out(masks, lane, lane)) }
        });
        let (active, threads) = (self.active(), self.machine.state.alive);
        let is_complete = |lane| {
            let mut members = members(lane, masks).filter(|&member| threads.contains(member));
            members.all(|member| active.contains(member) && masks.get(member) == masks.get(lane))
        };
        // The others may meet these at another call, which lockstep cannot show.
        if !active.iter().all(is_complete) {
            self.machine
                .give_up(Reason::NotModelled("a warp operation that its threads reach apart"));
        }
    }
}

fn outcome(vote: Vote, ayes: u32, voters: u32) -> u64 {
    match vote {
        Vote::All => (ayes == voters).into(),
        Vote::Any => (ayes > 0).into(),
        Vote::Count | Vote::Ballot => ayes.into(),
    }
}

/// The thread whose value `lane` gets. Each segment of `width` threads acts as a warp of its own.
fn source_of(
    shuffle: Shuffle,
    lane: usize,
    [_, _, selectors, widths]: [&Lanes; 4],
) -> Result<usize, Fault> {
    let (selector, width) = (selectors.get(lane), widths.get(lane) as usize);
    if !width.is_power_of_two()
        || width > WARP
        || (shuffle != Shuffle::Index && selector >= WARP as u64)
    {
        return Err(Fault::Unspecified("a shuffle with such a width or distance"));
    }
    let (first, selector) = (lane - lane % width, selector as usize);
    let source = match shuffle {
        Shuffle::Index => Some(first + selector % width),
        Shuffle::Up => lane.checked_sub(selector).filter(|&source| source >= first),
        Shuffle::Down => Some(lane + selector),
        Shuffle::Xor => Some(lane ^ selector),
    };
    Ok(source.filter(|&source| source < first + width).unwrap_or(lane))
}

fn names(masks: &Lanes, lane: usize, other: usize) -> bool {
    masks.get(lane) >> (other % WARP) & 1 != 0
}

fn members(lane: usize, masks: &Lanes) -> impl Iterator<Item = usize> {
    (lane - lane % WARP..).take(WARP).filter(move |&other| names(masks, lane, other))
}

fn left_out(masks: &Lanes, lane: usize, other: usize) -> Fault {
    Fault::BadWarpMask { mask: masks.get(lane) as u32, lane: (other % WARP) as u32 }
}
