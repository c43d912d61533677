//! A box around all dynamic objects, for fitting the shadow cascades.
//!
//! The cascades' texels are laid out from the scene's box, so a box that followed the objects closely
//! would make all shadows shimmer, and no cascade could be kept. This one changes only in jumps.

use std::ops::Range;

use farfield_core::Bounds;
use glam::DVec3;

/// The number of slots that one update measures afresh, so that the box also shrinks.
const SWEPT_SLOTS: usize = 1024;

/// A side that the objects pass moves out by this share of the scene's size along that axis.
const MARGIN: f64 = 0.25;

/// Baked objects are rounded, and may stick out of their world's box by this share of its size.
const ROUNDING: f64 = 1e-6;

pub(super) struct Extent {
    /// It holds all objects, and perhaps places that they have left.
    loose: Bounds,
    /// It holds the objects in the slots before `next_slot`, and is going to replace `loose`.
    swept: Bounds,
    next_slot: usize,
    /// Whether any object has changed since the last sweep began.
    has_changed: bool,
    /// Together with the worlds' box, it holds `loose`.
    steady: Bounds,
}

impl Extent {
    pub(super) const EMPTY: Self = Self {
        loose: Bounds::EMPTY,
        swept: Bounds::EMPTY,
        next_slot: 0,
        has_changed: false,
        steady: Bounds::EMPTY,
    };

    /// Notes that objects have changed, and are now within `bounds`.
    pub(super) fn include(&mut self, bounds: Bounds) {
        (self.loose, self.swept) = (self.loose.union(bounds), self.swept.union(bounds));
        self.has_changed = true;
    }

    /// Ends an update. `measure` gives the box around some of the `slots`, and `worlds` is the box
    /// around all placements.
    pub(super) fn finish(
        &mut self,
        slots: usize,
        measure: impl FnOnce(Range<usize>) -> Bounds,
        worlds: Bounds,
    ) {
        if self.next_slot > 0 || std::mem::take(&mut self.has_changed) {
            let end = slots.min(self.next_slot + SWEPT_SLOTS);
            (self.swept, self.next_slot) = (self.swept.union(measure(self.next_slot..end)), end);
            if end == slots {
                (self.loose, self.swept, self.next_slot) = (self.swept, Bounds::EMPTY, 0);
            }
        }
        if !self.loose.is_valid() {
            self.steady = Bounds::EMPTY;
            return;
        }
        let (held, wanted) = (worlds.union(self.steady), self.padded(worlds));
        let (size, needed) = (held.size().length(), worlds.union(wanted).size().length());
        let slack = ROUNDING * size;
        let holds = held.is_valid()
            && (held.min - slack).cmple(self.loose.min).all()
            && (held.max + slack).cmpge(self.loose.max).all();
        if !holds || size > 2.0 * needed {
            self.steady = wanted;
        }
    }

    /// The box to join with the worlds'. It is not valid if theirs is enough.
    pub(super) fn steady(&self) -> Bounds {
        self.steady
    }

    /// The loose box, with a margin on the sides where it or the steady box sticks out of `worlds`.
    fn padded(&self, worlds: Bounds) -> Bounds {
        let (Bounds { min, max }, both) = (self.loose, self.loose.union(self.steady));
        let size = worlds.union(self.loose).size();
        let margin = MARGIN * size.max(DVec3::splat(size.max_element() / 64.0));
        Bounds {
            min: DVec3::select(both.min.cmplt(worlds.min), min - margin, min),
            max: DVec3::select(both.max.cmpgt(worlds.max), max + margin, max),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TOWN: Bounds = Bounds { min: DVec3::splat(-100.0), max: DVec3::new(100.0, 20.0, 100.0) };

    /// Moves the only object, and returns the scene's box.
    fn move_to(extent: &mut Extent, centre: DVec3) -> Bounds {
        let object = Bounds { min: centre - 1.0, max: centre + 1.0 };
        extent.include(object);
        extent.finish(1, |_| object, TOWN);
        let scene = TOWN.union(extent.steady());
        assert_eq!(scene.union(object), scene);
        scene
    }

    #[test]
    fn the_box_follows_an_arrow_in_few_jumps_and_shrinks_when_it_is_back() {
        let mut extent = Extent::EMPTY;
        assert_eq!(move_to(&mut extent, DVec3::ZERO), TOWN);
        let flight = (0..10_000).map(|height| move_to(&mut extent, DVec3::Y * f64::from(height)));
        let mut boxes = Vec::from_iter(flight);
        boxes.dedup();
        // Each jump adds a quarter, from a height of 120 m to one of 10,100 m.
        assert!(boxes.len() <= 22, "{}", boxes.len());
        assert!(move_to(&mut extent, DVec3::ZERO).max.y < 100.0);
    }
}
