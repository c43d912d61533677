//! Clip events. Each track is queued by the time of its next event, so the cost depends on the
//! number of events and not on the number of units.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::character_table::{CharacterEntry, Marker};
use super::edit::set_slots;
use super::playback::{Playback, WHOLE_CLIP};
use super::side::TrackKind;
use super::track::Track;
use super::{CharacterId, Crowd, CrowdError, UnitId};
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
    /// For each kind of track, the tick of each slot's next event.
    due: [Vec<Option<u64>>; 2],
    passed: Vec<ClipEvent>,
    is_used: bool,
}

/// The tick of the next event in one track of the unit in a slot. Entries sort by tick first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct QueuedEvent {
    tick: u64,
    slot: u32,
    kind: TrackKind,
}

/// A time at which a unit crosses a marker.
struct Crossing {
    /// The track's age at that time, in ticks.
    age: u64,
    clip: ClipId,
    tag: u32,
}

impl EventQueue {
    fn set(&mut self, slot: usize, kind: TrackKind, tick: Option<u64>) {
        let due = &mut self.due[kind as usize];
        if due.get(slot).copied().flatten() == tick {
            return;
        }
        due.resize(due.len().max(slot + 1), None);
        due[slot] = tick;
        self.queue.extend(tick.map(|tick| Reverse(QueuedEvent { tick, slot: slot as u32, kind })));
        if self.queue.len() > 2 * (self.due[0].len() + self.due[1].len()) {
            self.queue.clear();
            for kind in TrackKind::ALL {
                self.queue.extend((0..).zip(&self.due[kind as usize]).filter_map(|(slot, due)| {
                    Some(Reverse(QueuedEvent { tick: (*due)?, slot, kind }))
                }));
            }
        }
    }

    fn pop(&mut self, until: u64) -> Option<QueuedEvent> {
        while let Some(&Reverse(event)) = self.queue.peek().filter(|next| next.0.tick <= until) {
            self.queue.pop();
            let due = &mut self.due[event.kind as usize][event.slot as usize];
            if due.take_if(|due| *due == event.tick).is_some() {
                return Some(event);
            }
        }
        None
    }
}

/// The next time that a track crosses each of its markers, at an age of `from` or later. Loops that
/// end before the age `horizon` are skipped.
fn marker_crossings(
    track: Track,
    entry: &CharacterEntry,
    from: u64,
    horizon: u64,
) -> impl Iterator<Item = Crossing> {
    let afterwards = track.return_age().map(|end| (track.previous, from.max(end)));
    [(track.current, from)].into_iter().chain(afterwards).filter(|it| !it.0.is_silent()).flat_map(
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
        self.requeue_events();
        Ok(())
    }

    /// Queues every track for its next event, after the markers have changed.
    pub(super) fn requeue_events(&mut self) {
        let mut markers = self.character_table.slots.iter().flatten().flat_map(|it| &it.markers);
        self.event_queue.is_used = markers.any(|markers| !markers.is_empty());
        let now = self.now();
        for kind in TrackKind::ALL {
            (0..self.units.len()).for_each(|slot| self.queue_next_event(slot, kind, now + 1, 0));
        }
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
                for (kind, bits) in TrackKind::ALL.into_iter().zip(restarted) {
                    set_slots(group, bits).for_each(|it| self.queue_next_event(it, kind, now, 0));
                }
            }
        }
        while let Some(QueuedEvent { tick, slot, kind }) = self.event_queue.pop(until) {
            let slot = slot as usize;
            let Some(track) = self.track(slot, kind) else { continue };
            let (unit, age) = (self.id_of(slot), track.age(now) + (tick - now));
            let entry = self.character_table.entry(self.units[slot].character);
            let passed = marker_crossings(track, entry, age, 0)
                .filter(|crossing| crossing.age == age)
                .map(|Crossing { clip, tag, .. }| ClipEvent { unit, clip, tag });
            self.event_queue.passed.extend(passed);
            self.queue_next_event(slot, kind, tick + 1, until);
        }
    }

    /// Queues a track for its first event at or after the tick `from`.
    fn queue_next_event(&mut self, slot: usize, kind: TrackKind, from: u64, horizon: u64) {
        let next = self.track(slot, kind).and_then(|track| {
            let (now, entry) = (self.now(), self.character_table.entry(self.units[slot].character));
            let start = now - track.age(now).min(now);
            let ages = marker_crossings(track, entry, from - start, horizon.saturating_sub(start));
            ages.map(|crossing| start.saturating_add(crossing.age)).min()
        });
        self.event_queue.set(slot, kind, next);
    }
}
