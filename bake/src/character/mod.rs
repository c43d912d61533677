//! The character baker: a [`Rig`] in, a [`Character`] out.

mod body;
mod bounds;
mod encode;
mod frames;
mod lod;
mod materials;
mod morphs;
mod options;
mod parts;
mod reach;
pub(crate) mod retarget;
mod rig;
mod root_motion;
mod shadow;
mod silhouette;
mod skeleton;
mod tint;

use std::collections::BTreeSet;
use std::io::Write;
use std::path::Path;

use farfield_core::AssetId;
use farfield_core::character::Character;
use farfield_core::file::FileError;
use farfield_jobs::Jobs;

use self::frames::Frames;
use self::lod::{Chain, ChainBuilder, Paint};
use self::morphs::MorphTable;
pub use self::options::CharacterOptions;
use self::options::choose;
use self::parts::{ChosenMeshes, Part};
use self::reach::Reach;
pub(crate) use self::rig::RigNode;
pub use self::rig::{
    Binding, Channel, Interpolation, MorphTarget, Property, Rig, RigClip, RigMesh, RigNodeId,
    RigPrimitive, Transform,
};
use self::shadow::CapsuleSets;
use self::skeleton::Skeleton;
use self::tint::TintedParts;
use crate::save::save;
use crate::surface::MaterialTable;
use crate::{BakeError, InputError};

/// Bakes a rig. The same rig and options give the same character, whatever the number of threads.
///
/// A rig without clips becomes a rigid character, with one clip named `rest` that stands still.
///
/// # Errors
/// If an option is out of range or names something that the rig lacks, or the rig has no mesh
/// or is beyond the limits in `docs/characters.md`.
pub fn bake_character(
    rig: &Rig,
    options: &CharacterOptions,
    jobs: &Jobs,
) -> Result<Character, BakeError> {
    options.check()?;
    let chosen = ChosenMeshes::new(rig, options)?;
    let (meshes, tinted) = (&chosen.meshes, TintedParts::new(rig, &options.tinted)?);
    let rest = [RigClip::new("rest", Vec::new())];
    let clips = choose("clip", &rig.clips, |clip| &clip.name, &options.clips)?;
    let clips = if clips.is_empty() { vec![&rest[0]] } else { clips };
    let primitives = meshes.iter().flat_map(|mesh| mesh.levels().flatten());
    let primitives = primitives.map(|it| &it.primitive);
    let mut material_table = materials::table(&rig.scene, primitives.clone())?;
    check_size(meshes, &material_table)?;
    let mut character = Character::default();
    character.has_tint_mask = tint::mark_masks(rig, &mut material_table);

    let (mut skeleton, mut morphs) = (Skeleton::new(&rig.nodes, &clips), MorphTable::new());
    let parts = chosen.bind(&mut skeleton, &mut morphs, &tinted, &material_table)?;
    check_materials(&parts)?;
    character.joints = skeleton.joints()?;
    character.bone_joints = skeleton.bone_joints();
    let sources = Vec::from_iter(parts.iter().map(|part| &part.levels[0]));
    let reach = Reach::new(&sources, &morphs, skeleton.bone_count());
    let roots =
        if options.root_motion { root_motion::candidates(&skeleton, meshes) } else { vec![] };
    let in_place = match &options.in_place[..] {
        [] => Vec::new(),
        names => choose("clip", &rig.clips, |clip| &clip.name, names)?,
    };
    let roots_of = |clip: &RigClip| {
        if in_place.iter().any(|&it| std::ptr::eq(it, clip)) { &[] } else { &roots[..] }
    };
    let frames = Frames::sample(&skeleton, &clips, &reach, roots_of, options.max_frame_rate, jobs)?;

    let mut chains = Vec::new();
    for Part { variant, levels } in main_first(parts, &frames) {
        let reach = Reach::new(&[&levels[0]], &morphs, frames.bones);
        let views = &silhouette::views(&levels[0], &frames, &reach, &morphs, &material_table, jobs);
        let (capsule_sets, paint) = (&CapsuleSets::new(&levels[0], views), Paint::new(views));
        if chains.is_empty() && options.casts_shadows {
            character.shadow_proxies = capsule_sets.proxies(views);
        }
        let (authored, width) = (levels.len() - 1, silhouette::width(views));
        let builder = ChainBuilder { views, material_table: &material_table, capsule_sets, paint };
        chains.push(Chain {
            levels: builder.levels(levels, jobs),
            authored,
            variant,
            width,
            paint,
        });
    }
    let shared_shader = materials::shared_shader(&rig.scene, primitives);
    encode::encode(&mut character, &lod::join(&chains), &morphs, |key| {
        let own =
            material_table.material(key).map(|it| it.map_textures(|_, &at| AssetId(at as u32)));
        let paint =
            || chains.iter().find(|it| it.paint.kind() == key).map(|it| it.paint.material());
        let mut material = own.or_else(paint).expect("paint comes from a chain");
        material.shader = material.shader.or_else(|| shared_shader.map(Into::into));
        material.casts_shadows &= options.casts_shadows;
        material
    });
    character.variants = chosen.variant_names;
    let (textures, storage) = (&material_table.textures, options.storage());
    character.textures = tint::encode_textures(textures, character.has_tint_mask, storage, jobs);
    character.bounds = bounds::bounds(&character, &frames);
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

/// One material is kept free for paint.
fn check_materials(parts: &[Part]) -> Result<(), InputError> {
    let keys = parts.iter().flat_map(|part| part.levels[0].surface.material_keys());
    let most = Character::MAX_MATERIALS - 1;
    if BTreeSet::from_iter(keys).len() > most {
        let cause = format!("it has more than {most} materials; choose fewer meshes");
        return Err(InputError::new("the model", cause));
    }
    Ok(())
}

/// Puts first the part that casts the shadow and never vanishes: the common body or, if there is
/// none, the variant with the largest surface.
fn main_first(mut parts: Vec<Part>, frames: &Frames) -> Vec<Part> {
    let pose = &frames.matrices[..frames.bones];
    let area = |part: &Part| {
        let body = &part.levels[0];
        let points = Vec::from_iter(body.vertices().map(|(at, it)| body::skin(at, it.bones, pose)));
        let triangles = body.surface.triangles.iter().map(|it| it.map(|at| points[at as usize]));
        triangles.map(|[a, b, c]| (b - a).cross(c - a).length()).sum::<f32>()
    };
    if parts[0].variant != 0 {
        let areas = parts.iter().map(area).enumerate();
        let largest = areas.max_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(at, _)| at);
        parts.swap(0, largest);
    }
    parts
}
