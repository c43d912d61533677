//! How `farfield-vk` keeps a copy of a crowd. This is no part of the API, and changes with the layout.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::edit::GROUP;
use super::{Crowd, Unit};
use crate::character::Character;

/// Copying this many unchanged units costs less than one more region.
const MAX_GAP: usize = 2;

/// The state of a crowd that a copy has. A default one has nothing.
#[derive(Debug, Default)]
pub struct Version(u64);

/// A copy of a crowd is in no copy of the GPU's.
impl Clone for Version {
    fn clone(&self) -> Self {
        Self::default()
    }
}

/// A crowd, for a renderer.
pub struct Mirror<'a>(pub &'a mut Crowd);

impl Mirror<'_> {
    /// Every slot. Free ones are zero.
    pub fn units(&self) -> &[Unit] {
        &self.0.units
    }

    /// By the slots that units name.
    pub fn characters(&self) -> impl ExactSizeIterator<Item = Option<&Arc<Character>>> {
        self.0.cast.slots.iter().map(|slot| slot.as_ref().map(|member| &member.character))
    }

    /// The low bits of the clock, in ticks.
    pub fn now(&self) -> u32 {
        self.0.now() as u32
    }

    /// The share of the step that is still to go.
    pub fn lag(&self) -> f32 {
        self.0.lag()
    }

    /// Lists the slots in which a copy differs, and counts it as up to date.
    pub fn take_changes(&mut self, copy: &mut Version, ranges: &mut Vec<Range<usize>>) {
        // Versions are never reused, so a copy of another crowd is replaced whole.
        static NEXT: AtomicU64 = AtomicU64::new(1);
        let (is_ours, count) = (copy.0 != 0 && copy.0 == self.0.version.0, self.0.units.len());
        copy.0 = NEXT.fetch_add(1, Ordering::Relaxed);
        self.0.version.0 = copy.0;

        ranges.clear();
        ranges.extend((!is_ours && count > 0).then_some(0..count));
        for (group, marks) in self.0.marks.iter_mut().enumerate() {
            let mut bits = std::mem::take(&mut marks.changed);
            while is_ours && bits != 0 {
                let first = bits.trailing_zeros();
                let start = group * GROUP + first as usize;
                let end = start + (bits >> first).trailing_ones() as usize;
                match ranges.last_mut() {
                    Some(last) if start <= last.end + MAX_GAP => last.end = end,
                    _ => ranges.push(start..end),
                }
                // The carry runs through the lowest run of ones, and clears it.
                bits &= bits.wrapping_add(1 << first);
            }
        }
    }
}
