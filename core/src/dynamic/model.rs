//! Models: meshes with their LODs and textures, apart from any world.

use std::fmt;
use std::sync::Arc;

use glam::DAffine3;

use super::error::require;
use super::part::{self, ModelLod, ModelPart};
use super::{DynamicError, ModelTexture};
use crate::asset::{AlphaMode, Material, Mesh, Part};
use crate::{AssetId, Bounds};

/// What a dynamic object looks like: a mesh with its LODs, materials and textures. A model from a
/// world file has several meshes, its *pieces*, if the baker split it.
///
/// A model never changes. Its clones share their memory, in main memory and on the GPU.
#[derive(Clone)]
pub struct Model {
    pub(super) pieces: Arc<[Piece]>,
    bounds: Bounds,
}

/// One mesh of a model.
#[derive(Debug)]
pub struct Piece {
    /// Other models may share it.
    pub mesh: Arc<ModelMesh>,
    /// `None` if the mesh is in the model's own space.
    pub model_from_mesh: Option<DAffine3>,
}

/// A mesh whose materials name their textures by their indices in `textures`.
#[derive(Debug)]
pub struct ModelMesh {
    /// It has passed its [check](Mesh::check).
    pub mesh: Mesh,
    /// No texture is listed twice.
    pub textures: Vec<ModelTexture>,
    bounds: Bounds,
}

impl Model {
    /// A model with one level of detail. Positions are rounded to 1/32,000 of its longest side or
    /// finer.
    ///
    /// # Errors
    /// If there is no triangle, a part is inconsistent or holds something that is not a number, or
    /// the model is beyond the limits of a [`Mesh`].
    pub fn new(parts: &[ModelPart]) -> Result<Self, DynamicError> {
        Self::with_lods(parts, &[])
    }

    /// Like [`new`](Self::new), with up to seven coarser levels, from fine to coarse.
    ///
    /// # Errors
    /// As for [`new`](Self::new), or if the levels' errors are negative or out of order.
    pub fn with_lods(parts: &[ModelPart], coarser: &[ModelLod]) -> Result<Self, DynamicError> {
        let (mesh, materials) = part::encode(parts, coarser)?;
        let mesh = ModelMesh::checked(mesh, &materials)?.into();
        Ok(Self::from_pieces(vec![Piece { mesh, model_from_mesh: None }]))
    }

    /// A copy in which `edit` has changed each material: to make a blended preview of a building,
    /// for example. The copy shares the textures, but not the vertices.
    ///
    /// # Errors
    /// If a material then holds something that is not a number, or has too many variants.
    pub fn with_materials(
        &self,
        mut edit: impl FnMut(&mut Material<ModelTexture>),
    ) -> Result<Self, DynamicError> {
        let edited = |piece: &Piece| {
            let ModelMesh { mesh, textures, .. } = &*piece.mesh;
            let own = |it: &Material| it.map_textures(|_, id| textures[id.index()].clone());
            let mut materials = Vec::from_iter(mesh.materials.iter().map(own));
            materials.iter_mut().for_each(&mut edit);
            // An impostor is turned to the view only as a cut-out, so otherwise its LOD goes.
            let is_spoilt = |part: &Part| {
                let material = &materials[part.material as usize];
                material.is_impostor && !matches!(material.alpha_mode, AlphaMode::Mask(_))
            };
            let mut mesh = mesh.clone();
            if mesh.lods.len() > 1 {
                mesh.lods.pop_if(|lod| lod.parts.iter().any(is_spoilt));
            }
            Ok(Piece { mesh: ModelMesh::checked(mesh, &materials)?.into(), ..*piece })
        };
        Ok(Self::from_pieces(self.pieces.iter().map(edited).collect::<Result<_, DynamicError>>()?))
    }

    /// The box around the model, in its own space.
    pub fn bounds(&self) -> Bounds {
        self.bounds
    }

    /// Each piece's mesh, with the transform from the mesh's space to the model's: for a physics
    /// library, for example. The ids of textures in these meshes mean nothing outside the model.
    pub fn meshes(&self) -> impl ExactSizeIterator<Item = (&Mesh, DAffine3)> {
        self.pieces.iter().map(|it| (&it.mesh.mesh, it.model_from_mesh.unwrap_or_default()))
    }

    /// Whether two models have the very same meshes in the same places.
    pub(super) fn is_same(&self, other: &Self) -> bool {
        let identity = |piece: &Piece| (Arc::as_ptr(&piece.mesh), piece.model_from_mesh);
        self.pieces.iter().map(identity).eq(other.pieces.iter().map(identity))
    }

    /// There must be at least one piece.
    pub(crate) fn from_pieces(pieces: Vec<Piece>) -> Self {
        let boxes = pieces.iter().map(|Piece { mesh, model_from_mesh }| {
            model_from_mesh.map_or(mesh.bounds, |transform| mesh.bounds.transformed(transform))
        });
        Self { bounds: boxes.fold(Bounds::EMPTY, Bounds::union), pieces: pieces.into() }
    }
}

impl fmt::Debug for Model {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        (formatter.debug_struct("Model"))
            .field("pieces", &self.pieces.len())
            .field("bounds", &self.bounds)
            .finish_non_exhaustive()
    }
}

impl ModelMesh {
    /// Replaces a mesh's materials. Neither is checked.
    pub(crate) fn new(mut mesh: Mesh, materials: &[Material<ModelTexture>]) -> Self {
        let mut textures = Vec::new();
        let mut number = |texture: &ModelTexture| {
            let known = textures.iter().position(|known| known == texture);
            AssetId(known.unwrap_or_else(|| {
                textures.push(texture.clone());
                textures.len() - 1
            }) as u32)
        };
        mesh.materials =
            materials.iter().map(|it| it.map_textures(|_, texture| number(texture))).collect();
        Self { bounds: mesh.bounds(), mesh, textures }
    }

    fn checked(mesh: Mesh, materials: &[Material<ModelTexture>]) -> Result<Self, DynamicError> {
        require(
            materials.iter().all(Material::is_finite),
            "a material holds something that is not a number",
        )?;
        let made = Self::new(mesh, materials);
        made.mesh.check().map_err(DynamicError::BadModel)?;
        Ok(made)
    }
}
