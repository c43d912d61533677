//! Crowds on the CPU: handles, playback, steps, events and change tracking.

mod events;
mod playback;
mod slider;
mod units;
