//! A job's read position in the previous cut. It only moves forward.

use super::stored_cut::{BlockResults, GroupResult, JobOutput, SelectionKey};

/// Picks either the top blocks' results or the subtrees' results from a job's output.
type Kind = fn(&JobOutput) -> &BlockResults;

#[derive(Clone, Copy)]
pub(super) struct PreviousCutCursor<'a> {
    pub(super) block_results: &'a BlockResults,
    pub(super) next: usize,
    later: &'a [JobOutput],
    kind: Kind,
}

impl<'a> PreviousCutCursor<'a> {
    pub(super) fn new(outputs: &'a [JobOutput], key: SelectionKey, kind: Kind) -> Self {
        let (block_results, later) = outputs
            .split_first()
            .map_or((BlockResults::NONE, outputs), |(it, later)| (kind(it), later));
        let is_first =
            block_results.list.first().is_none_or(|block_result| block_result.label.key >= key);
        let next =
            if is_first { 0 } else { block_results.list.partition_point(|it| it.label.key < key) };
        Self { block_results, next, later, kind }
    }

    #[inline(always)]
    pub(super) fn is_at(&self, key: SelectionKey) -> bool {
        self.block_results
            .list
            .get(self.next)
            .is_some_and(|block_result| block_result.label.key == key)
    }

    /// Advances to the first block result whose key is not less than `key`.
    pub(super) fn seek(&mut self, key: SelectionKey) {
        loop {
            match (self.block_results.list.get(self.next), self.later) {
                (Some(block_result), _) if block_result.label.key < key => self.next += 1,
                (None, [output, later @ ..]) => {
                    (self.block_results, self.next, self.later) = ((self.kind)(output), 0, later);
                }
                _ => return,
            }
        }
    }

    /// Advances to the block result with this key. If there is one, returns its list and its index
    /// in that list.
    #[inline(always)]
    pub(super) fn find(&mut self, key: SelectionKey) -> Option<(&'a BlockResults, usize)> {
        self.seek(key);
        self.is_at(key).then_some((self.block_results, self.next))
    }

    /// The group results at the cursor, if they are known to cover the whole top block of the
    /// placement in `slot`.
    #[inline(always)]
    pub(super) fn whole_placement(&self, slot: u32) -> Option<&'a [GroupResult]> {
        let following = self.block_results.list.get(self.next + 1)?;
        (self.is_at(SelectionKey::new(slot, 0)) && following.label.key.slot() > slot)
            .then(|| self.block_results.groups_of(self.next))
    }
}
