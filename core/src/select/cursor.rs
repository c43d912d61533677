//! A job's read position in the previous cut. It only moves forward.

use super::record::{Chunk, Key, Parts, Visit};

/// Picks either the top blocks' results or the subtrees' results from a job's output.
type Kind = fn(&Chunk) -> &Parts;

#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    pub(super) parts: &'a Parts,
    pub(super) next: usize,
    later: &'a [Chunk],
    kind: Kind,
}

impl<'a> Cursor<'a> {
    pub(super) fn new(chunks: &'a [Chunk], key: Key, kind: Kind) -> Self {
        let (parts, later) =
            chunks.split_first().map_or((Parts::NONE, chunks), |(it, later)| (kind(it), later));
        let is_first = parts.list.first().is_none_or(|part| part.label.key >= key);
        let next = if is_first { 0 } else { parts.list.partition_point(|it| it.label.key < key) };
        Self { parts, next, later, kind }
    }

    #[inline(always)]
    pub(super) fn is_at(&self, key: Key) -> bool {
        self.parts.list.get(self.next).is_some_and(|part| part.label.key == key)
    }

    /// Advances to the first block result whose key is not less than `key`.
    pub(super) fn seek(&mut self, key: Key) {
        loop {
            match (self.parts.list.get(self.next), self.later) {
                (Some(part), _) if part.label.key < key => self.next += 1,
                (None, [chunk, later @ ..]) => {
                    (self.parts, self.next, self.later) = ((self.kind)(chunk), 0, later);
                }
                _ => return,
            }
        }
    }

    /// Advances to the block result with this key. If there is one, returns its list and its index
    /// in that list.
    #[inline(always)]
    pub(super) fn find(&mut self, key: Key) -> Option<(&'a Parts, usize)> {
        self.seek(key);
        self.is_at(key).then_some((self.parts, self.next))
    }

    /// The group results at the cursor, if they are known to cover the whole top block of the
    /// placement in `slot`.
    #[inline(always)]
    pub(super) fn whole_placement(&self, slot: u32) -> Option<&'a [Visit]> {
        let following = self.parts.list.get(self.next + 1)?;
        (self.is_at(Key::new(slot, 0)) && following.label.key.slot() > slot)
            .then(|| self.parts.visits_of(self.next))
    }
}
