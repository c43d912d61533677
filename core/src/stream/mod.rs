//! Streaming: which nodes' detail is in memory, under a hard budget and without holes.
//!
//! ```text
//! cameras ─► Streamer ─► Read ─► Loader (background threads) ─► Completion ─► Streamer ─► Store
//! ```
//!
//! The [`Streamer`] is a deterministic state machine with no I/O and no clock. A [`Loader`] runs
//! its reads, and a [`Store`] holds what they bring: GPU memory, or a game's own.
//!
//! A node's *detail* is what replaces its proxy: its own objects and all its children's proxies.
//! It becomes resident whole, and only while its parent's is, so there is always something to draw.

mod admission;
mod budget;
mod demand;
mod error;
mod events;
mod holdings;
mod light_reach;
mod lights;
mod loader;
mod options;
mod proxies;
mod rank;
mod read;
mod residency;
mod store;
mod streamer;
mod world;

pub use error::{LoadFailure, StreamError};
pub use events::StreamEvent;
pub use lights::BakedLights;
pub use loader::Loader;
pub use options::{PriorityWeights, StreamMode, StreamOptions, StreamStats};
pub use read::{Completion, Read};
pub use store::{AssetKey, MemoryStore, Reservation, Store, Uploaded, WorldId};
pub use streamer::Streamer;
pub use world::{Drawn, StreamedWorld};
