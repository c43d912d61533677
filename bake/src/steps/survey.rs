//! A first look at a mesh, for what the plan must know of it.

use farfield_core::asset::{Material, TextureSlot};
use glam::{DMat3, Vec3};
use serde::{Deserialize, Serialize};

use super::Parts;
use super::image_cache::ImageKey;
use crate::scene::{SceneImage, Shape};
use crate::surface::{Probe, is_open_sheet};
use crate::tasks::{Estimate, Graph};
use crate::texture::{Content, PaletteSurvey, Pyramid};
use crate::workspace::codec::{self, material, pods};
use crate::{BakeError, Primitive};

/// An open sheet may be an overlay, and so may a closed mesh that is no thicker than this share of
/// its width, such as a board.
const MAX_THICKNESS_SHARE: f64 = 1.0 / 16.0;

/// A mesh is ground if its footprint has at least this share of its area.
const MIN_UPWARD_SHARE: f64 = 0.5;

/// Its one part is a [`Survey`].
#[derive(Serialize, Deserialize)]
pub(crate) struct SurveyStep {
    pub(crate) shape: Shape,
    /// The primitives that have textures, by their numbers.
    pub(crate) textured: Vec<(usize, SurveyedMaterial)>,
    /// How the mesh is turned and scaled, as columns, if it could be a chunk of ground.
    pub(crate) world_from_mesh: Option<[f64; 9]>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct SurveyedMaterial(#[serde(with = "material")] pub(crate) Material<SceneImage>);

#[derive(Serialize, Deserialize)]
pub(crate) struct Survey {
    /// Rays towards what may be beneath the mesh. None if it has the wrong shape for an overlay.
    #[serde(with = "pods")]
    pub(crate) probes: Vec<Probe>,
    pub(crate) is_ground: bool,
    /// How the primitives read their images.
    pub(crate) images: Vec<(SceneImage, Content, PaletteSurvey)>,
}

impl SurveyStep {
    pub(crate) fn estimate(&self) -> Estimate {
        let microseconds = 5 + self.shape.triangles / 40 + 100 * self.textured.len();
        let uses = self.textured.iter().flat_map(|(_, it)| it.0.textures.iter().flatten());
        let read = uses.map(|used| used.texture).filter(|image| image.traits.may_have_swatches);
        let image = read.map(SceneImage::bytes).max().unwrap_or(0);
        Estimate {
            microseconds: microseconds as u64,
            memory_bytes: 2 * self.shape.bytes as u64 + image,
        }
    }

    pub(super) fn run(&self, graph: &Graph) -> Result<Parts, BakeError> {
        let levels = graph.get(self.shape.geometry)?.into_levels(|_| crate::MaterialId(0));
        let (primitives, mut images) = (Vec::from_iter(levels.iter().flatten()), Vec::new());
        for (number, SurveyedMaterial(material)) in &self.textured {
            for &slot in TextureSlot::ALL {
                let Some(used) = material.texture(slot) else { continue };
                let (image, content) = (used.texture, Content::of(material, slot));
                let load =
                    || Ok(Pyramid::owned(image.load(graph.workspace)?, Content::Data, false));
                let swatches = (image.traits.may_have_swatches)
                    .then(|| graph.images.get(ImageKey::Source(image), load))
                    .transpose()?;
                let survey = PaletteSurvey::of(
                    primitives[*number],
                    slot,
                    used,
                    image.size,
                    swatches.as_deref(),
                );
                images.push((image, content, survey));
            }
        }
        let triangles = levels[0].iter().flat_map(Primitive::triangles);
        let linear = self.world_from_mesh.as_ref().map(DMat3::from_cols_array);
        let is_ground = linear.is_some_and(|linear| is_ground(triangles.clone(), linear));
        Ok(vec![codec::encode(&Survey { probes: self.probes(triangles), is_ground, images })])
    }

    fn probes(&self, triangles: impl Iterator<Item = [Vec3; 3]> + Clone) -> Vec<Probe> {
        let size = self.shape.bounds.size();
        let width = size.element_sum() - size.max_element() - size.min_element();
        let areas = triangles.clone().map(|[a, b, c]| (b - a).cross(c - a));
        if size.min_element() > width * MAX_THICKNESS_SHARE && !is_open_sheet(areas) {
            return Vec::new();
        }
        Probe::spread_over(triangles, size.max_element() as f32)
    }
}

fn is_ground(triangles: impl Iterator<Item = [Vec3; 3]>, world_from_mesh: DMat3) -> bool {
    let (mut upward, mut all) = (0.0, 0.0);
    for triangle in triangles {
        let [a, b, c] = triangle.map(|point| world_from_mesh * point.as_dvec3());
        let area = (b - a).cross(c - a);
        (upward, all) = (upward + area.y, all + area.length());
    }
    // A mirroring transform reverses the winding.
    upward * world_from_mesh.determinant().signum() > all * MIN_UPWARD_SHARE
}
