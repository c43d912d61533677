//! Bakes a small world and a character from code, into the folder that is named or the current one.
//!
//! Run it with `cargo run -p farfield-bake --example from_code`. Between them, its two files have
//! every section of the formats, so they are also the fixtures in `core/tests/fixtures`.

use std::error::Error;
use std::f32::consts::FRAC_PI_2;
use std::path::{Path, PathBuf};

use farfield_bake::*;
use farfield_core::asset::{AlphaMode, Material, ShaderVariant, TextureSlot, TextureUse};
use farfield_core::glam::{DAffine3, DVec3, Quat, Vec2, Vec3, Vec4};
use farfield_core::light::Light;
use farfield_jobs::Jobs;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// Far enough out that `f32` would not do.
const MIDDLE: DVec3 = DVec3::new(6_400_000.25, 0.0, -1000.0);

fn main() -> Result<()> {
    write(&PathBuf::from(std::env::args_os().nth(1).unwrap_or_default()))
}

fn write(folder: &Path) -> Result<()> {
    let (jobs, mut options) = (Jobs::default(), BakeOptions::default());
    (options.partition.cell_objects, options.proxy_resolution) = (4, 8);
    let report = bake(&camp()?, &options, &jobs, folder.join("camp.ffworld"), |_| {})?;
    println!("camp.ffworld: {} objects in {} nodes", report.info.objects, report.info.nodes);

    let character = bake_character(&signal()?, &CharacterOptions::default(), &jobs)?;
    save_character(&character, folder.join("signal.ffchar"))?;
    println!("signal.ffchar: {} LODs", character.mesh.lods.len());
    Ok(())
}

/// A pyramid with no floor, 2 m wide and 1 m tall.
fn pyramid(material: MaterialId) -> Primitive {
    let base =
        [[-1.0, -1.0], [-1.0, 1.0], [1.0, 1.0], [1.0, -1.0]].map(|[x, z]| Vec3::new(x, 0.0, z));
    let points = Vec::from_iter(base.into_iter().chain([Vec3::Y]));
    let uvs = Vec::from_iter(points.iter().map(|point| Vec2::new(point.x, point.z) / 2.0 + 0.5));
    let mut pyramid = Primitive::new(points, vec![0, 1, 4, 1, 2, 4, 2, 3, 4, 3, 0, 4], material);
    pyramid.uvs = [uvs.clone(), uvs];
    pyramid
}

fn plain(side: u32, texel: [u8; 4]) -> Result<Image> {
    Ok(Image::new(side, side, vec![texel; (side * side) as usize])?)
}

/// 256 tents and a glass one, over a slope that rises by 1 m in 16 towards +X.
fn camp() -> Result<Scene> {
    let (mut scene, mut canvas, mut glass) =
        (Scene::new(), Material::default(), Material::default());
    (canvas.metallic, canvas.roughness, canvas.lightmap_intensity) = (0.0, 0.75, 2.0);
    for (slot, side, texel) in [
        (TextureSlot::BaseColor, 64, [255, 130, 0, 255]),
        (TextureSlot::Normal, 64, [128, 128, 255, 255]),
        (TextureSlot::Lightmap, 4, [90, 100, 110, 255]),
    ] {
        let mut used = TextureUse::new(scene.add_image(plain(side, texel)?));
        used.second_uv_set = slot == TextureSlot::Lightmap;
        canvas.set_texture(slot, used);
    }
    (glass.base_color, glass.alpha_mode) = (Vec4::new(0.25, 0.5, 1.0, 0.5), AlphaMode::Blend);
    (glass.receives_shadows, glass.variants) = (false, ShaderVariant::STANDARD[1..].into());
    let (canvas, glass) = (scene.add_material(canvas)?, scene.add_material(glass)?);
    let tent = scene.add_mesh(SourceMesh::new("tent", vec![pyramid(canvas)]))?;
    let dome = scene.add_mesh(SourceMesh::new("dome", vec![pyramid(glass)]))?;

    for index in 0..256 {
        let [x, z] = [index % 16, index / 16].map(|at| f64::from(at) * 4.0 - 30.0);
        let place = DAffine3::from_translation(MIDDLE + DVec3::new(x, x / 16.0 + 2.0, z));
        let mut object = Object::new(tent, place).named(format!("Tent {}", index / 2));
        object.user_data = u64::MAX - u64::from(index as u32);
        scene.add_object(object)?;
    }
    let mut mirrored = Object::new(dome, DAffine3::from_scale(DVec3::new(-2.0, 6.0, 2.0)));
    (mirrored.world_from_mesh.translation, mirrored.layers) = (MIDDLE + DVec3::Y * 2.0, 0b110);
    scene.add_object(mirrored.named("Kuppel über dem Lager"))?;
    scene.add_light(Light::spot(
        MIDDLE + DVec3::Y * 9.0,
        Vec3::NEG_Y,
        Vec3::splat(50.0),
        20.0,
        0.5,
    ))?;

    let mut options = TerrainOptions::default();
    (options.sample_metres, options.chunk_cells, options.origin) = (Some(8.0), 4, MIDDLE);
    let heights = (0..81_u8).map(|at| f32::from(at % 9) / 2.0).collect();
    scene.add_terrain(&Heightmap::new(9, 9, heights)?, &options)?;
    Ok(scene)
}

/// A pyramid whose tip, 1 m up, swings a quarter turn about a hinge at half its height.
fn signal() -> Result<Rig> {
    let (mut rig, mut paint) = (Rig::new(), Material::default());
    let green = rig.add_image(plain(4, [0, 200, 50, 255])?);
    paint.set_texture(TextureSlot::BaseColor, TextureUse::new(green));
    let body = pyramid(rig.add_material(paint)?);
    let foot = rig.add_node("foot", None, Transform::IDENTITY)?;
    let hinge = rig.add_node("hinge", Some(foot), Transform::at(Vec3::Y * 0.5))?;
    let weights = [foot, foot, foot, foot, hinge].map(|node| vec![(node, 1.0)]).into();
    rig.add_mesh(RigMesh::new("body", vec![RigPrimitive::skinned(body, weights)]))?;
    for (name, seconds, angle) in [("Rest", 0.5, 0.0), ("Swing", 2.0, FRAC_PI_2)] {
        let keys = [(0.0, Quat::IDENTITY), (seconds, Quat::from_rotation_z(angle))];
        rig.add_clip(RigClip::new(name, vec![Channel::rotation(hinge, keys)]))?;
    }
    Ok(rig)
}

#[test]
fn both_files_open() {
    let folder = tempfile::tempdir().unwrap();
    write(folder.path()).unwrap();
    let world = farfield_core::file::World::open(folder.path().join("camp.ffworld")).unwrap();
    let signal = farfield_core::character::Character::open(folder.path().join("signal.ffchar"));
    assert_eq!((world.info().objects, signal.unwrap().clips.len()), (258, 2));
}
