//! Crowds on the CPU: handles, playback, steps, events, saves and change tracking.

mod events;
mod mixing;
mod on_ground;
mod playback;
mod saving;
mod slider;
mod travel;
mod units;
