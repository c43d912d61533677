//! Makes a cell's proxy from the coarse content that came with the input.

use glam::DAffine3;
use serde::{Deserialize, Serialize};

use super::branch::{Branch, Proxy};
use super::materials::MaterialList;
use super::{PlacedShape, SourceMaterial, TriangleOwners};
use crate::proxy::ProxyContents;
use crate::surface::{Corner, Level, Surface};
use crate::workspace::Handle;
use crate::{BakeError, MaterialId};

#[derive(Serialize, Deserialize)]
pub(crate) struct AuthoredProxy {
    /// Each with the materials of its primitives.
    pub(crate) shapes: Vec<(PlacedShape, Vec<Handle<SourceMaterial>>)>,
    pub(crate) owners: Handle<TriangleOwners>,
    pub(crate) error: f32,
}

impl AuthoredProxy {
    /// Enters its materials in a step's list, and returns their ids for each shape.
    pub(super) fn material_ids(&self, list: &mut MaterialList) -> Vec<Vec<MaterialId>> {
        let ids = |(_, own): &(_, Vec<_>)| own.iter().map(|&material| list.id(material)).collect();
        self.shapes.iter().map(ids).collect()
    }
}

impl Branch<'_> {
    /// The contents are replaced by the proxy, so that the baker's own proxies above start from it.
    pub(super) fn adopt_proxy(
        &mut self,
        authored: &AuthoredProxy,
        material_ids: &[Vec<MaterialId>],
    ) -> Result<Proxy, BakeError> {
        let (mut all, origin) = (Surface::default(), self.contents.origin);
        for ((placed, _), ids) in authored.shapes.iter().zip(material_ids) {
            let levels = self.graph.get(placed.shape.geometry)?.into_levels(|at| ids[at]);
            let transform = DAffine3::from_translation(-origin) * placed.world_from_mesh;
            let surface = Surface::from_primitives(&levels[0], &self.materials.table);
            all.append(&surface, transform.as_affine3a());
        }
        let owned = all.triangles.iter().zip(self.graph.get(authored.owners)?.0);
        let corners = owned.flat_map(|(triangle, owners)| {
            triangle.map(|at| Corner { owners, ..all.corners[at as usize] })
        });
        let level =
            Level { surface: Surface::from_corners(corners.collect()), error: authored.error };
        let (limit, triangles) = (level.error, level.triangles());
        let packed = self.pack_unchanged(level.clone())?;
        self.contents = ProxyContents {
            patches: vec![level],
            error: limit,
            ..ProxyContents::new(origin, Vec::new())
        };
        Ok(Proxy { packed, limit, triangles })
    }
}
