//! Team colours: parts that take a unit's tint by their name, or through a mask.

use farfield_bake::*;
use farfield_core::asset::{AlphaMode, Material, TextureFormat, TextureSlot, TextureUse};
use farfield_core::character::Character;
use farfield_jobs::Jobs;
use glam::{Vec2, Vec3, Vec4};

use crate::baked::{decode, mip_texels};
use crate::characters::{corners, spindle};

fn bake(rig: &Rig, tinted: &[&str], compression: Compression) -> Result<Character, BakeError> {
    let mut options = CharacterOptions::default();
    options.tinted = tinted.iter().map(|&name| name.into()).collect();
    options.compression = compression;
    bake_character(rig, &options, &Jobs::new(2))
}

fn add_mesh(rig: &mut Rig, name: &str, primitives: impl IntoIterator<Item = Primitive>) {
    let node = rig.add_node(name, None, Transform::IDENTITY).unwrap();
    let primitives = primitives.into_iter().map(|it| RigPrimitive::rigid(it, node)).collect();
    rig.add_mesh(RigMesh::new(name, primitives)).unwrap();
}

/// A material whose texture is 64 by 64 texels of one colour.
fn textured(rig: &mut Rig, name: &str, texel: [u8; 4], alpha_mode: AlphaMode) -> MaterialId {
    let (image, mut material) =
        (Image::new(64, 64, vec![texel; 4096]).unwrap(), Material::default());
    material.set_texture(TextureSlot::BaseColor, TextureUse::new(rig.add_image(image)));
    material.alpha_mode = alpha_mode;
    rig.add_named_material(name, material).unwrap()
}

/// White in its first half of the rows, and black in the other.
fn half_mask() -> Image {
    Image::new(1, 2, vec![[255; 4], [0, 0, 0, 255]]).unwrap()
}

/// Checks that in each LOD without a texture the tint has about the upper half of the area.
#[track_caller]
fn assert_upper_half_is_tinted(character: &Character) {
    let (mesh, mut checked) = (&character.mesh, 0);
    for lod in &mesh.lods {
        if mesh.materials[lod.parts[0].material as usize].textures[0].is_some() {
            continue;
        }
        let (mut all, mut tinted, mut height) = (0.0, 0.0, 0.0);
        for triangle in Vec::from_iter(corners(character, lod)).as_chunks::<3>().0 {
            let [a, b, c] = triangle.map(|at| mesh.position(&mesh.vertices[at]));
            for (&at, point) in triangle.iter().zip([a, b, c]) {
                let light =
                    decode(mesh.vertices[at].color(), true).x * (b - a).cross(c - a).length();
                let own = light * f32::from(character.styles[at].tinted[0]) / 255.0;
                (all, tinted, height) = (all + light, tinted + own, height + own * point.y);
            }
        }
        let (share, height) = (tinted / all, height / tinted);
        assert!((share - 0.5).abs() < 0.15 && height > 0.25, "{share} at {height} in {lod:?}");
        checked += 1;
    }
    assert!(checked >= 2);
}

#[test]
fn a_named_material_keeps_its_tint_at_every_lod_though_it_looks_like_the_rest() {
    let mut rig = Rig::new();
    let halves = [("legs", 0), ("tunic", 1)].map(|(name, half)| {
        let material = rig.add_named_material(name, Material::default()).unwrap();
        let mut ball = spindle(Vec3::ZERO, Vec3::new(0.4, 1.0, 0.4), 16, material);
        ball.indices = ball.indices.chunks(ball.indices.len() / 2).nth(half).unwrap().to_vec();
        ball
    });
    add_mesh(&mut rig, "body", halves);
    let character = bake(&rig, &["tunic"], Compression::None).unwrap();
    assert_eq!((character.mesh.materials.len(), character.format_version()), (1, 2));
    assert_upper_half_is_tinted(&character);
}

#[test]
fn a_mask_is_the_texture_s_alpha_and_painted_lods_keep_it_in_their_vertices() {
    let mut rig = Rig::new();
    let cloth = textured(&mut rig, "cloth", [200, 100, 50, 7], AlphaMode::Opaque);
    let mut ball = spindle(Vec3::ZERO, Vec3::new(0.4, 1.0, 0.4), 12, cloth);
    ball.uvs[0] =
        ball.positions.iter().map(|it| Vec2::new(it.x + 0.5, 0.5 - it.y * 0.49)).collect();
    add_mesh(&mut rig, "body", [ball]);
    rig.set_tint_mask(None, &half_mask()).unwrap();
    let character = bake(&rig, &[], Compression::None).unwrap();
    assert!(character.has_tint_mask);
    let texels = mip_texels(&character.textures[0], 1);
    assert_eq!([texels[0], texels[1023]], [[200, 100, 50, 255], [200, 100, 50, 0]]);
    assert_upper_half_is_tinted(&character);
}

/// One triangle for each mesh and material: cloth at x = 0 and 2, iron at 4, leaf at 6 and skin at 8.
fn patches() -> Rig {
    let mut rig = Rig::new();
    let cloth = textured(&mut rig, "cloth", [200, 100, 50, 255], AlphaMode::Opaque);
    let iron = textured(&mut rig, "iron", [90, 90, 90, 7], AlphaMode::Opaque);
    let leaf = textured(&mut rig, "leaf", [0, 90, 0, 255], AlphaMode::Mask(0.5));
    let mut skin = Material::default();
    skin.base_color = Vec4::new(0.8, 0.5, 0.4, 1.0);
    let skin = rig.add_named_material("skin", skin).unwrap();
    let meshes =
        [("cape", cloth), ("hood", cloth), ("helmet", iron), ("wreath", leaf), ("face", skin)];
    for (at, (name, material)) in meshes.into_iter().enumerate() {
        let points = [Vec3::ZERO, Vec3::X, Vec3::Y].map(|it| it + Vec3::X * 2.0 * at as f32);
        let mut patch = Primitive::new(points.into(), vec![0, 1, 2], material);
        patch.uvs[0] = vec![Vec2::ZERO, Vec2::X, Vec2::Y];
        add_mesh(&mut rig, name, [patch]);
    }
    rig
}

fn tinted_patches(character: &Character) -> [u8; 5] {
    let mut shares = [7; 5];
    for at in corners(character, &character.mesh.lods[0]) {
        let patch = (character.mesh.position(&character.mesh.vertices[at]).x + 0.1) as usize / 2;
        shares[patch] = character.styles[at].tinted[1];
    }
    shares
}

#[test]
fn names_and_masks_combine_and_other_opaque_textures_lose_their_alpha() {
    let mut rig = patches();
    assert!(bake(&rig, &[], Compression::None).unwrap().styles.is_empty());
    rig.set_tint_mask(Some("cloth"), &half_mask()).unwrap();
    let masked = bake(&rig, &["skin"], Compression::None).unwrap();
    assert_eq!(tinted_patches(&masked), [255, 255, 0, 0, 255]);
    assert_eq!(mip_texels(&masked.textures[1], 0)[0], [90, 90, 90, 255]);
    let hooded = bake(&rig, &["hood"], Compression::Compact).unwrap();
    assert_eq!(tinted_patches(&hooded), [0, 255, 0, 0, 0]);
    assert_eq!(hooded.textures[0].shape.format, TextureFormat::Bc3);
}

#[test]
fn a_name_or_a_mask_that_cannot_work_is_refused_with_the_cause() {
    let mut rig = patches();
    for (material, cause) in [
        (Some("leaf"), "not opaque"),
        (Some("skin"), "no base colour texture"),
        (Some("silk"), "\"cloth\", \"iron\", \"leaf\", \"skin\""),
        (None, "name one of them: \"cloth\", \"iron\""),
    ] {
        let message = rig.set_tint_mask(material, &half_mask()).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
    let message = bake(&rig, &["hat"], Compression::None).unwrap_err().to_string();
    assert!(["\"hat\"", "\"hood\"", "\"iron\""].iter().all(|it| message.contains(it)), "{message}");
}
