//! Farfield's offline baker: scenes in, streamable worlds out.
//!
//! Fill a [`Scene`] from glTF files or from code, and [`bake`] it:
//!
//! ```no_run
//! use farfield_bake::{BakeOptions, Scene, bake};
//!
//! let mut scene = Scene::new();
//! scene.import_gltf("town.glb")?;
//! let jobs = farfield_jobs::Jobs::default();
//! let report = bake(&scene, &BakeOptions::default(), &jobs, "town.ffworld", |_progress| {})?;
//! println!("{} nodes", report.info.nodes);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Space is right-handed with +Y up and lengths in metres, as in glTF.

#![forbid(unsafe_code)]

mod aggregate;
mod atlas;
mod character;
mod ellipsoid;
mod error;
mod export;
mod import;
mod lod;
mod options;
mod partition;
mod pipeline;
mod proxy;
mod report;
mod sampling;
mod save;
mod scene;
mod steps;
mod surface;
mod tasks;
mod terrain;
mod texture;
mod whole;
mod workspace;

pub use character::{
    Binding, Channel, CharacterOptions, Interpolation, MorphTarget, Property, Rig, RigClip,
    RigMesh, RigNodeId, RigPrimitive, Transform, bake_character, save_character,
};
pub use error::{BakeError, ImportError, InputError};
pub use export::{ExportError, ExportOptions, ExportReport, export_tiles};
pub use import::{ImportOptions, ImportReport, TilesetReport};
pub use options::{BakeOptions, Batcher, Compression};
pub use partition::{Assignment, Cell, PartitionOptions, Tree, partition};
pub use pipeline::{Plan, bake};
pub use report::{BakeReport, LevelReport, LodReport, Progress, Stage};
pub use save::check_writable;
pub use scene::{Image, ImageId, MaterialId, MeshId, Object, Primitive, Scene, SourceMesh};
pub use tasks::run_tasks;
pub use terrain::{Heightmap, TerrainLayer, TerrainOptions, WeightMap};
pub use workspace::{WorkspaceError, WorkspaceOptions};
