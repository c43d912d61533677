//! Has each placed mesh looked at once, and sums up what that finds.

use ahash::AHashMap;

use super::Planner;
use super::usage::{self, Usage};
use crate::scene::SceneImage;
use crate::steps::{Step, Survey, SurveyStep, SurveyedMaterial};
use crate::surface::Probe;
use crate::texture::{Content, PaletteSurvey};
use crate::{BakeError, MaterialId};

/// A terrain's chunks all read its images alike, so about this many of them are looked at.
const CHUNKS_SURVEYED: usize = 16;

pub(super) struct Surveys {
    /// For each mesh.
    pub(super) probes: Vec<Vec<Probe>>,
    /// The meshes that may be chunks of one ground.
    pub(super) ground: Vec<usize>,
    pub(super) images: AHashMap<(SceneImage, Content), PaletteSurvey>,
}

impl Planner<'_, '_> {
    pub(super) fn survey(&mut self, usages: &[Usage]) -> Result<Surveys, BakeError> {
        let meshes = &self.scene.meshes;
        let shapes = Vec::from_iter(usage::placed(usages).flat_map(|mesh| {
            let count = meshes[mesh].shapes.len();
            (0..count).step_by(count.div_ceil(CHUNKS_SURVEYED) | 1).map(move |shape| (mesh, shape))
        }));
        let steps = self.jobs.map(&shapes, |&(index, shape)| {
            let (mesh, usage) = (&meshes[index], &usages[index]);
            let is_free = usage.count == 1 && !mesh.is_chunked && !mesh.has_authored_lods;
            let materials = mesh.materials_of(shape).iter().enumerate();
            let step = SurveyStep {
                shape: mesh.shapes[shape],
                textured: materials
                    .filter_map(|(at, &id)| Some((at, self.surveyed(id)?)))
                    .collect(),
                world_from_mesh: is_free.then(|| usage.world_from_mesh.matrix3.to_cols_array()),
            };
            self.mesh_step(index, step.estimate(), Step::Survey(step))
        });
        let probes = vec![Vec::new(); meshes.len()];
        let mut all = Surveys { probes, ground: Vec::new(), images: AHashMap::new() };
        for ((mesh, _), survey) in shapes.into_iter().zip(self.results::<Survey>(steps)?) {
            if !meshes[mesh].is_chunked {
                all.probes[mesh] = survey.probes;
            }
            all.ground.extend(survey.is_ground.then_some(mesh));
            for (image, content, found) in &survey.images {
                all.images.entry((*image, *content)).or_default().add(found);
            }
        }
        Ok(all)
    }

    /// A material with its images, if it has any.
    fn surveyed(&self, id: MaterialId) -> Option<SurveyedMaterial> {
        let material = &self.scene.materials[id.index()];
        material.textures.iter().flatten().next()?;
        Some(SurveyedMaterial(material.map_textures(|_, image| self.scene.images[image.index()])))
    }
}
