//! An array whose elements keep their indices, and a set of the indices that have changed.

use std::collections::BTreeSet;
use std::ops::Range;

/// It reuses its lowest free slot first and drops free slots from its end, which keeps it short.
#[derive(Debug)]
pub(super) struct Slots<T> {
    all: Vec<Option<T>>,
    free: BTreeSet<u32>,
}

impl<T> Default for Slots<T> {
    fn default() -> Self {
        Self { all: Vec::new(), free: BTreeSet::new() }
    }
}

impl<T> Slots<T> {
    /// The number of slots, including free ones.
    pub(super) fn len(&self) -> usize {
        self.all.len()
    }

    pub(super) fn used(&self) -> usize {
        self.all.len() - self.free.len()
    }

    pub(super) fn get(&self, slot: u32) -> Option<&T> {
        self.all.get(slot as usize)?.as_ref()
    }

    pub(super) fn get_mut(&mut self, slot: u32) -> Option<&mut T> {
        self.all.get_mut(slot as usize)?.as_mut()
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (u32, &T)> {
        (0..).zip(&self.all).filter_map(|(slot, value)| Some((slot, value.as_ref()?)))
    }

    pub(super) fn insert(&mut self, value: T) -> u32 {
        let slot = self.free.pop_first().unwrap_or_else(|| {
            self.all.push(None);
            self.all.len() as u32 - 1
        });
        self.all[slot as usize] = Some(value);
        slot
    }

    pub(super) fn remove(&mut self, slot: u32) -> Option<T> {
        let value = self.all.get_mut(slot as usize)?.take()?;
        self.free.insert(slot);
        while self.all.pop_if(|last| last.is_none()).is_some() {
            self.free.pop_last();
        }
        Some(value)
    }
}

/// A bit for each slot.
#[derive(Debug, Default)]
pub(super) struct DirtySlots(Vec<u64>);

impl DirtySlots {
    pub(super) fn mark(&mut self, slot: u32) {
        let word = slot as usize / 64;
        if word >= self.0.len() {
            self.0.resize(word + 1, 0);
        }
        self.0[word] |= 1 << (slot % 64);
    }

    /// Empties the set, and replaces `runs` with its runs of neighbouring slots below `end`.
    pub(super) fn take_runs(&mut self, end: usize, runs: &mut Vec<Range<usize>>) {
        runs.clear();
        for (first, mut word) in (0..).step_by(64).zip(self.0.drain(..)) {
            while word != 0 {
                let skipped = word.trailing_zeros() as usize;
                let length = (word >> skipped).trailing_ones() as usize;
                word &= u64::MAX.unbounded_shl((skipped + length) as u32);
                let run = first + skipped..end.min(first + skipped + length);
                match runs.last_mut() {
                    _ if run.is_empty() => {}
                    Some(last) if last.end == run.start => last.end = run.end,
                    _ => runs.push(run),
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_join_across_words_and_stop_at_the_end() {
        let (mut dirty, mut runs) = (DirtySlots::default(), Vec::new());
        [3, 5].into_iter().chain(60..200).chain([256, 257, 400]).for_each(|slot| dirty.mark(slot));
        dirty.take_runs(257, &mut runs);
        assert_eq!(runs, [3..4, 5..6, 60..200, 256..257]);
        dirty.take_runs(500, &mut runs);
        assert_eq!(runs, []);
    }
}
