//! The character baker: a [`Rig`] in, a [`Character`] out.

mod body;
mod encode;
mod frames;
mod lod;
mod options;
mod rig;
mod shadow;
mod silhouette;
mod skeleton;

use std::io::Write;
use std::path::Path;

use farfield_core::AssetId;
use farfield_core::character::{Character, Influences};
use farfield_core::file::FileError;
use farfield_jobs::Jobs;

use self::body::SkinnedSurface;
use self::frames::Frames;
use self::lod::{ChainBuilder, Paint};
pub use self::options::CharacterOptions;
use self::options::choose;
pub(crate) use self::rig::RigNode;
pub use self::rig::{
    Binding, Channel, Interpolation, Property, Rig, RigClip, RigMesh, RigNodeId, RigPrimitive,
    Transform,
};
use self::shadow::CapsuleSets;
use self::skeleton::Skeleton;
use crate::save::save;
use crate::scene::Distinct;
use crate::surface::MaterialTable;
use crate::{BakeError, InputError, Primitive};

/// Bakes a rig. The same rig and options give the same character, whatever the number of threads.
///
/// A rig without clips becomes a rigid character, with one clip named `rest` that stands still.
///
/// # Errors
/// If an option is out of range or names a clip or mesh that the rig lacks, or the rig has no mesh
/// or is beyond the limits in `docs/characters.md`.
pub fn bake_character(
    rig: &Rig,
    options: &CharacterOptions,
    jobs: &Jobs,
) -> Result<Character, BakeError> {
    options.check()?;
    let mut meshes = choose("mesh", &rig.meshes, |mesh| &mesh.name, &options.meshes)?;
    meshes.retain(|mesh| mesh.is_drawn);
    let rest = [RigClip::new("rest", Vec::new())];
    let clips = choose("clip", &rig.clips, |clip| &clip.name, &options.clips)?;
    let clips = if clips.is_empty() { vec![&rest[0]] } else { clips };
    let distinct = Distinct::new(&rig.scene);
    let primitives = meshes.iter().flat_map(|mesh| mesh.levels().flatten());
    let material_table =
        MaterialTable::new(&rig.scene, &distinct, primitives.map(|it| &it.primitive));
    check_size(&meshes, &material_table)?;

    let mut skeleton = Skeleton::new(&rig.nodes, &clips);
    let bodies = bind(&meshes, &mut skeleton, &material_table)?;
    if bodies[0].surface.material_keys().len() >= Character::MAX_MATERIALS {
        let most = Character::MAX_MATERIALS - 1;
        let cause = format!("it has more than {most} materials; choose fewer meshes");
        return Err(InputError::new("the model", cause).into());
    }
    let mut character = Character::default();
    character.joints = skeleton.joints()?;
    let bone_bounds = body::bone_bounds(bodies[0].vertices(), skeleton.bone_count());
    let frames = Frames::sample(&skeleton, &clips, &bone_bounds, options.max_frame_rate, jobs)?;

    let views = silhouette::views(&bodies[0], &frames, &bone_bounds, &material_table, jobs);
    let (capsule_sets, paint) = (CapsuleSets::new(&bodies[0], &views), Paint::new(&views));
    character.shadow_proxies = capsule_sets.proxies(&views);
    let levels = ChainBuilder {
        views: &views,
        material_table: &material_table,
        capsule_sets: &capsule_sets,
        paint,
    }
    .levels(bodies, jobs);
    (character.mesh, character.influences) = encode::encode(&levels, |key| {
        let own =
            material_table.material(key).map(|it| it.map_textures(|_, &at| AssetId(at as u32)));
        own.unwrap_or_else(|| paint.material())
    });
    let storage = options.storage();
    character.textures = jobs.map(&material_table.textures, |it| storage.encode_source(it));
    character.bounds = encode::bounds(&character, &frames);
    character.poses = frames.matrices.iter().map(|&matrix| matrix.into()).collect();
    (character.bones, character.clips) = (frames.bones as u32, frames.clips);
    character.check().map_err(|cause| InputError::new("the model", cause))?;
    Ok(character)
}

/// Writes a character file. It appears at `path` only once it is whole.
///
/// # Errors
/// If the character is beyond the format's limits, or the file cannot be written.
pub fn save_character(character: &Character, path: impl AsRef<Path>) -> Result<(), FileError> {
    let bytes = character.to_bytes()?;
    save(path.as_ref(), |mut file| file.write_all(&bytes).map_err(FileError::Io))
}

fn check_size(meshes: &[&RigMesh], material_table: &MaterialTable) -> Result<(), InputError> {
    let triangles: usize = meshes.iter().map(|mesh| mesh.triangle_count()).sum();
    let cause = if triangles == 0 {
        "it has nothing to draw".to_owned()
    } else if triangles > Rig::MAX_TRIANGLES {
        let most = Rig::MAX_TRIANGLES;
        format!("it has {triangles} triangles, and the limit is {most}; choose fewer meshes")
    } else if material_table.textures.len() > Character::MAX_MATERIALS {
        format!("it has more than {} textures; choose fewer meshes", Character::MAX_MATERIALS)
    } else {
        return Ok(());
    };
    Err(InputError::new("the model", cause))
}

/// Returns the finest level and each authored one. Each holds all the meshes together, in bind
/// space.
fn bind<'a>(
    meshes: &[&'a RigMesh],
    skeleton: &mut Skeleton<'a>,
    material_table: &MaterialTable,
) -> Result<Vec<SkinnedSurface>, InputError> {
    let authored = meshes.iter().map(|mesh| mesh.authored_lods.len()).max().unwrap_or(0);
    let level = |level: usize| {
        let own = meshes.iter().filter_map(|mesh| mesh.levels().take(level + 1).last());
        let mut primitives = Vec::from_iter(own.flatten());
        primitives.sort_by_key(|primitive| matches!(primitive.binding, Binding::Rigid(_)));
        let bound: Result<Vec<(Primitive, Vec<Influences>)>, _> =
            primitives.into_iter().map(|primitive| skeleton.bind(primitive)).collect();
        Ok(SkinnedSurface::from_primitives(&bound?, material_table))
    };
    (0..=authored).map(level).collect()
}
