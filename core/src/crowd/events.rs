//! Clip events. Each unit is queued by the time of its next event, so the cost depends on the
//! number of events and not on the number of units.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::character_table::{CharacterEntry, Marker};
use super::edit::set_slots;
use super::playback::{Playback, WHOLE_CLIP};
use super::{CharacterId, Crowd, CrowdError, Unit, UnitId};
use crate::ClipId;

/// Reports that a unit has passed a marked time in a clip.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ClipEvent {
    /// The unit that is playing the clip.
    pub unit: UnitId,
    /// The clip that has the event.
    pub clip: ClipId,
    /// The tag that was given to [`Crowd::add_event`].
    pub tag: u32,
}

#[derive(Clone, Debug, Default)]
pub(super) struct EventQueue {
    /// The next events, with the earliest first. An entry is stale unless `due` agrees with it.
    queue: BinaryHeap<Reverse<QueuedEvent>>,
    /// The tick of each slot's next event.
    due: Vec<Option<u64>>,
    passed: Vec<ClipEvent>,
    is_used: bool,
}

/// The tick of the next event of the unit in a slot. Entries sort by tick first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct QueuedEvent {
    tick: u64,
    slot: u32,
}

/// A time at which a unit crosses a marker.
struct Crossing {
    /// The unit's age at that time, in ticks.
    age: u64,
    clip: ClipId,
    tag: u32,
}

impl EventQueue {
    fn set(&mut self, slot: usize, tick: Option<u64>) {
        self.due.resize(self.due.len().max(slot + 1), None);
        if std::mem::replace(&mut self.due[slot], tick) != tick {
            self.queue.extend(tick.map(|tick| Reverse(QueuedEvent { tick, slot: slot as u32 })));
        }
        if self.queue.len() > 2 * self.due.len() {
            let queued = |(slot, due): (u32, &Option<u64>)| {
                Some(Reverse(QueuedEvent { tick: (*due)?, slot }))
            };
            self.queue.clear();
            self.queue.extend((0..).zip(&self.due).filter_map(queued));
        }
    }

    fn pop(&mut self, until: u64) -> Option<QueuedEvent> {
        while let Some(&Reverse(event)) = self.queue.peek().filter(|next| next.0.tick <= until) {
            self.queue.pop();
            if self.due[event.slot as usize].take_if(|due| *due == event.tick).is_some() {
                return Some(event);
            }
        }
        None
    }
}

/// The next time that a unit crosses each of its markers, at an age of `from` or later. Loops that
/// end before the age `horizon` are skipped.
fn marker_crossings(
    unit: &Unit,
    entry: &CharacterEntry,
    from: u64,
    horizon: u64,
) -> impl Iterator<Item = Crossing> {
    let end = unit.current.end().filter(|_| unit.current.returns());
    let afterwards = end.map(|end| (unit.previous, from.max(end)));
    [(unit.current, from)].into_iter().chain(afterwards).flat_map(
        move |(playback, from): (Playback, _)| {
            let from = playback.period().map_or(from, |it| from.max(horizon.saturating_sub(it)));
            entry.markers[playback.clip().index()].iter().filter_map(move |marker| {
                let age = playback.next_crossing(marker.place, from)?;
                Some(Crossing { age, clip: playback.clip(), tag: marker.tag })
            })
        },
    )
}

impl Crowd {
    /// Makes the crowd report a [`ClipEvent`] with this tag whenever a unit passes the time
    /// `seconds` in a clip.
    ///
    /// # Errors
    /// If there is no such character or clip, or the time is not within the clip.
    pub fn add_event(
        &mut self,
        character: CharacterId,
        clip: ClipId,
        seconds: f32,
        tag: u32,
    ) -> Result<(), CrowdError> {
        let clips = &self.character_table.find(character)?.character.clips;
        let length = clips.get(clip.index()).ok_or(CrowdError::UnknownClip(clip))?.seconds;
        if !(0.0..=length).contains(&seconds) {
            return Err(CrowdError::OutOfRange("an event must be within its clip"));
        }
        let place = (f64::from(seconds) / f64::from(length) * WHOLE_CLIP) as u32;
        if let Some(entry) = &mut self.character_table.slots[usize::from(character.slot)] {
            entry.markers[clip.index()].push(Marker { place, tag });
        }
        self.event_queue.is_used = true;
        let now = self.now();
        (0..self.units.len()).for_each(|slot| self.queue_next_event(slot, now + 1, 0));
        Ok(())
    }

    /// The events that were passed in the last [`advance`](Self::advance), in order of time. If a
    /// unit loops many times in one advance, only its first event and those of its last loop are
    /// reported.
    pub fn events(&self) -> &[ClipEvent] {
        &self.event_queue.passed
    }

    /// Finds the events up to a tick that the clock is about to reach.
    pub(super) fn collect_events(&mut self, until: u64) {
        self.event_queue.passed.clear();
        let now = self.now();
        for group in 0..self.dirty.len() {
            let restarted = std::mem::take(&mut self.dirty[group].restarted);
            if self.event_queue.is_used {
                set_slots(group, restarted).for_each(|slot| self.queue_next_event(slot, now, 0));
            }
        }
        while let Some(QueuedEvent { tick, slot }) = self.event_queue.pop(until) {
            let slot = slot as usize;
            let (unit, id) = (&self.units[slot], self.id_of(slot));
            let age = unit.age(now) + (tick - now);
            let passed = marker_crossings(unit, self.character_table.entry(unit.character), age, 0)
                .filter(|crossing| crossing.age == age)
                .map(|Crossing { clip, tag, .. }| ClipEvent { unit: id, clip, tag });
            self.event_queue.passed.extend(passed);
            self.queue_next_event(slot, tick + 1, until);
        }
    }

    /// Queues a slot for its first event at or after the tick `from`.
    fn queue_next_event(&mut self, slot: usize, from: u64, horizon: u64) {
        let (unit, now) = (&self.units[slot], self.now());
        let start = now - unit.age(now).min(now);
        let next = unit.is_alive().then(|| {
            let entry = self.character_table.entry(unit.character);
            let ages = marker_crossings(unit, entry, from - start, horizon.saturating_sub(start));
            ages.map(|crossing| start.saturating_add(crossing.age)).min()
        });
        self.event_queue.set(slot, next.flatten());
    }
}
