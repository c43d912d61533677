//! Writes the heights that games query, which it takes from a terrain's chunks a tile at a time.

use std::io::{Seek, Write};

use farfield_core::ObjectId;
use farfield_core::file::WorldWriter;
use glam::{DVec3, USizeVec2};

use super::chunk::Layout;
use crate::scene::Geometry;
use crate::{BakeError, MeshId, Scene, WorkspaceError};

/// A terrain of a scene. Its heights are in the shapes of its mesh.
#[derive(Clone, Debug)]
pub(crate) struct SceneTerrain {
    pub(super) object: ObjectId,
    pub(super) mesh: MeshId,
    pub(super) layout: Layout,
    pub(super) origin: DVec3,
}

impl SceneTerrain {
    pub(crate) fn write_ground(
        &self,
        scene: &Scene,
        writer: &mut WorldWriter<impl Write + Seek>,
    ) -> Result<(), BakeError> {
        let mut grid = self.layout.grid(USizeVec2::ZERO, self.layout.cells());
        grid.origin = self.origin;
        let shapes = &scene.meshes[self.mesh.index()].shapes;
        writer.add_terrain_in_tiles(self.object, &grid, |first, size| {
            let (first, size) = (first.as_usizevec2(), size.as_usizevec2());
            let mut heights = vec![0.0; size.element_product()];
            for number in self.layout.chunks_in(first, size) {
                let Geometry::Chunk(chunk) = scene.workspace.get(shapes[number].geometry)? else {
                    return Err(WorkspaceError::damaged().into());
                };
                let index = |at: USizeVec2| (at - first).dot(USizeVec2::new(1, size.x));
                chunk.heights().for_each(|(at, height)| heights[index(at)] = height);
            }
            Ok(heights)
        })
    }
}
