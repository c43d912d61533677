//! Sorts a rig's meshes into the common body and the variants, and brings them into bind space.

use std::collections::BTreeMap;

use super::body::{SkinnedCorner, SkinnedSurface};
use super::morphs::MorphTable;
use super::options::choose;
use super::skeleton::Skeleton;
use super::tint::TintedParts;
use super::{Binding, CharacterOptions, Rig, RigMesh};
use crate::InputError;
use crate::surface::MaterialTable;

/// The meshes that are baked.
pub(super) struct ChosenMeshes<'a> {
    pub(super) meshes: Vec<&'a RigMesh>,
    /// For each mesh, one more than the index of its variant, or zero.
    variants: Vec<u8>,
    pub(super) variant_names: Vec<String>,
}

/// The common body or one variant.
pub(super) struct Part {
    /// One more than the index of the variant, or zero for the common body.
    pub(super) variant: u8,
    /// The finest level and each authored one.
    pub(super) levels: Vec<SkinnedSurface>,
}

impl<'a> ChosenMeshes<'a> {
    pub(super) fn new(rig: &'a Rig, options: &CharacterOptions) -> Result<Self, InputError> {
        let named = |kind, wanted| choose(kind, &rig.meshes, |mesh| &mesh.name, wanted);
        let address = |mesh: &RigMesh| std::ptr::from_ref(mesh);
        let common = named("mesh", &options.meshes)?;
        let mut variant_of = BTreeMap::from_iter(common.into_iter().map(|mesh| (address(mesh), 0)));
        let mut variant_names = Vec::new();
        for wanted in &options.variants {
            let mut meshes = named("variant", std::slice::from_ref(wanted))?;
            meshes.retain(|mesh| mesh.is_drawn);
            if meshes.is_empty() {
                let cause = "its mesh is invisible, excluded or named as a collision mesh";
                return Err(InputError::new(format_args!("variant {wanted:?}"), cause));
            }
            meshes.retain(|mesh| variant_of.get(&address(mesh)).is_none_or(|&it| it == 0));
            variant_names.extend(meshes.first().map(|mesh| mesh.name.clone()));
            variant_of.extend(meshes.iter().map(|mesh| (address(mesh), variant_names.len() as u8)));
        }
        let drawn = rig.meshes.iter().filter(|mesh| mesh.is_drawn);
        let (meshes, variants) =
            drawn.filter_map(|mesh| Some((mesh, *variant_of.get(&address(mesh))?))).unzip();
        Ok(Self { meshes, variants, variant_names })
    }

    /// Returns the parts that have triangles, the common body first.
    pub(super) fn bind(
        &self,
        skeleton: &mut Skeleton<'a>,
        morphs: &mut MorphTable,
        tinted: &TintedParts,
        material_table: &MaterialTable,
    ) -> Result<Vec<Part>, InputError> {
        let meshes = || self.meshes.iter().copied().zip(self.variants.iter().copied());
        let mut level_counts = BTreeMap::<u8, usize>::new();
        for (mesh, variant) in meshes() {
            let count = level_counts.entry(variant).or_default();
            *count = mesh.levels().count().max(*count);
        }
        let part = |&variant: &u8| Part { variant, levels: Vec::new() };
        let mut parts = Vec::from_iter(level_counts.keys().map(part));
        for level in 0..level_counts.values().copied().max().unwrap_or(0) {
            let mut sources = Vec::new();
            for (mesh, variant) in meshes().filter(|(_, variant)| level < level_counts[variant]) {
                let own = mesh.levels().take(level + 1).last().into_iter().flatten();
                sources.extend(own.map(|source| (source, variant, tinted.has(mesh, source))));
            }
            sources.sort_by_key(|(source, ..)| matches!(source.binding, Binding::Rigid(_)));
            let mut corners = BTreeMap::<u8, Vec<SkinnedCorner>>::new();
            for (source, variant, is_tinted) in sources {
                let own = SkinnedCorner::all_of(
                    &skeleton.bind(source)?,
                    is_tinted,
                    morphs,
                    material_table,
                );
                corners.entry(variant).or_default().extend(own);
            }
            for part in &mut parts {
                part.levels.extend(corners.remove(&part.variant).map(SkinnedSurface::from_corners));
            }
        }
        Ok(parts)
    }
}
