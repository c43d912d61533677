//! Crowds on the CPU: handles, playback, steps, events, saves and change tracking.

mod events;
mod mixing;
mod playback;
mod saving;
mod slider;
mod travel;
mod units;
