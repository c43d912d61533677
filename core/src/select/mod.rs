//! HLOD selection: which nodes show their proxy, and which open to show what is beneath them.
//!
//! A [`Selector`] finds the [`Cut`] through a [`Forest`] for some [`View`]s. [`PlacedForests`] does
//! the same for many placements and many [`Viewer`]s at once. Neither needs a file, a baker or a
//! GPU.
//!
//! ```
//! use farfield_core::glam::{DVec3, UVec2};
//! use farfield_core::select::{Forest, Node, SelectOptions, Selector, View};
//! use farfield_core::{Bounds, Camera, NodeId, Placement};
//!
//! let house = |x| Bounds { min: DVec3::new(x, 0.0, 0.0), max: DVec3::new(x + 10.0, 8.0, 10.0) };
//! let forest = Forest::new(&[
//!     Node::new(None, Bounds::EMPTY, 1.0), // a street, whose proxy is off by up to 1 m
//!     Node::new(Some(NodeId(0)), house(0.0), 0.1),
//!     Node::new(Some(NodeId(0)), house(20.0), 0.1),
//! ])?;
//!
//! let camera = Camera::looking_at(DVec3::new(0.0, 2.0, 300.0), DVec3::ZERO, UVec2::new(1920, 1080));
//! let (jobs, mut selector) = (farfield_jobs::Jobs::default(), Selector::new());
//! let views = [View::camera(&camera)];
//! let cut = selector.select(&jobs, &forest, &Placement::default(), &views, &SelectOptions::default())?;
//!
//! assert!(cut.opened().eq([NodeId(0)]));
//! assert!(cut.proxies().eq([NodeId(1), NodeId(2)]));
//! # Ok::<(), farfield_core::select::SelectError>(())
//! ```

mod block;
mod build;
mod bvh;
mod coarsest;
mod coherence;
mod cursor;
mod cut;
mod forest;
mod job;
mod kernel;
mod mask;
mod objects;
mod options;
mod placed_forests;
mod placed_view;
mod placements;
mod plan;
pub(crate) mod prefetch;
#[doc(hidden)]
pub mod reference;
mod rounding;
mod scene;
mod selector;
mod single_node;
mod stats;
mod stored_cut;
mod view;
mod viewer;
mod visible;
mod walk;

pub use build::Node;
pub(crate) use cut::Switch;
pub use cut::{Cut, IdLists, PlacedCut};
pub use forest::Forest;
pub use objects::{Object, ObjectTable};
pub use options::{Hysteresis, Metric, ObjectDetail, Policy, SelectOptions};
pub use placed_forests::{ForestId, PlacedForests};
pub(crate) use placements::{NearQuery, Placements};
pub(crate) use scene::{Forests, Scene, Scope};
pub use selector::Selector;
pub(crate) use single_node::SingleNodeTest;
pub use stats::{CutStats, SelectionCost};
pub use view::View;
pub use viewer::Viewer;
pub(crate) use viewer::select_viewers;
pub use visible::{VisibleObject, VisibleObjects};

pub use crate::select_error::SelectError;
