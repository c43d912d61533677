//! A job's place in the previous cut, which only moves forward.

use super::record::{Chunk, Key, Parts, Visit};

/// Chooses the top blocks or the subtrees.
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

    /// Goes to the first part that is not before `key`.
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

    /// Goes to the part with a key, and gives its place if there is one.
    #[inline(always)]
    pub(super) fn find(&mut self, key: Key) -> Option<(&'a Parts, usize)> {
        self.seek(key);
        self.is_at(key).then_some((self.parts, self.next))
    }

    /// The visits of the part that it is at, if that is known to be all of a placement's top block.
    #[inline(always)]
    pub(super) fn whole_placement(&self, slot: u32) -> Option<&'a [Visit]> {
        let following = self.parts.list.get(self.next + 1)?;
        (self.is_at(Key::new(slot, 0)) && following.label.key.slot() > slot)
            .then(|| self.parts.visits_of(self.next))
    }
}
