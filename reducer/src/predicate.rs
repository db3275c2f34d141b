//! What the reducer asks of whoever knows the failure.

/// Tells the candidates that still fail from those that do not.
pub trait Predicate<T> {
    /// Answers for the candidates, in order.
    ///
    /// Where each answer has a price of its own, it may leave out all that follow the first
    /// [`Answer::Fails`]. If it always does, the result does not depend on the capacity.
    fn test(&mut self, candidates: &[&T]) -> Result<Vec<Answer>, Stop>;

    /// How much to bring to one call of [`Self::test`].
    fn capacity(&self) -> Capacity;

    /// A closer and dearer look than [`Self::test`], at two subjects that both fail.
    ///
    /// It is asked of the result. After a no, the search goes back to the last step that gets a
    /// yes, asks before the next few steps, and then of the new result.
    fn is_same_bug(&mut self, _original: &T, _reduced: &T) -> Result<bool, Stop> {
        Ok(true)
    }
}

/// A batch is full as soon as it reaches either number.
#[derive(Clone, Copy, Debug)]
pub struct Capacity {
    pub candidates: usize,
    pub tokens: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    /// It fails as the original does.
    Fails(Clue),
    /// It works, fails in another way, or proves nothing.
    Differs,
}

/// Where a failure shows. It saves the search for the thread and the value that matter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Clue {
    None,
    /// This element of this buffer argument misses its `expect`.
    Element {
        arg: usize,
        index: usize,
    },
    /// This thread, counted across the whole grid, goes wrong.
    Thread(u64),
}

/// Ends the reduction, which returns the best so far.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stop;
