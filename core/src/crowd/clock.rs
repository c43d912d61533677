//! The crowd's time, and the steps of a simulation that is slower than the frames.

use std::ops::Range;
use std::time::Duration;

use super::Crowd;
use super::edit::{GROUP, set_slots};
use super::playback::TICKS_PER_SECOND;
use super::side::TrackKind;

/// A unit stores only 32 bits of its start time. Once in this many ticks, about 15 hours, the start
/// times that are older than this are moved forward, so that no unit's age ever wraps.
const REBASE_PERIOD: u64 = 1 << 29;

/// The clock stops here, after about 136 years.
pub(super) const END: Duration = Duration::from_secs(1 << 32);

pub(super) fn ticks(time: Duration) -> u64 {
    (time.min(END).as_micros() as u64) / (1_000_000 / TICKS_PER_SECOND)
}

impl Crowd {
    /// The crowd's time, which is the sum of all calls of [`advance`](Self::advance).
    pub fn time(&self) -> Duration {
        self.time
    }

    /// Moves the clock forward, and collects the [events](Self::events) that are passed. It changes
    /// no unit.
    pub fn advance(&mut self, by: Duration) {
        let time = self.time.saturating_add(by).min(END);
        let (before, after) = (self.now(), ticks(time));
        self.collect_events(after);
        if before / REBASE_PERIOD != after / REBASE_PERIOD {
            for (slot, unit) in self.units.iter_mut().enumerate() {
                let side = &mut self.sides[slot / GROUP];
                for kind in TrackKind::ALL {
                    let Some(mut track) = side.track(unit, slot, kind) else { continue };
                    let age = track.age(before) + (after - before);
                    if age > REBASE_PERIOD {
                        track.rebase((age - REBASE_PERIOD / 2) & !0xffff);
                        side.set_track(unit, slot, kind, track);
                        self.dirty[slot / GROUP].changed |= 1 << (slot % GROUP);
                    }
                }
            }
        }
        self.time = time;
    }

    /// Begins a step of the game's simulation, over a span of the crowd's [time](Self::time).
    ///
    /// Units that are then [moved](super::UnitMut::move_to) are interpolated to their new
    /// transforms during that span, on the GPU. So a simulation at 10 or 20 Hz looks smooth, and
    /// uploads nothing between its steps.
    pub fn begin_step(&mut self, span: Range<Duration>) {
        self.step = span;
        for (group, dirty) in self.dirty.iter_mut().enumerate() {
            let interpolating = std::mem::take(&mut dirty.interpolating);
            set_slots(group, interpolating).for_each(|slot| self.units[slot].stop_interpolating());
            dirty.changed |= interpolating;
        }
    }

    pub(super) fn now(&self) -> u64 {
        ticks(self.time)
    }

    pub(super) fn is_stepping(&self) -> bool {
        self.lag() > 0.0
    }

    /// The fraction of the simulation step that remains, from 1 at its start to 0 at its end.
    pub(super) fn lag(&self) -> f32 {
        let left = self.step.end.saturating_sub(self.time.max(self.step.start));
        if left.is_zero() { 0.0 } else { left.div_duration_f32(self.step.end - self.step.start) }
    }
}
