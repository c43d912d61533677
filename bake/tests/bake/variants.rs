//! Meshes that each unit may show or hide, and characters without a shadow.

use std::collections::BTreeMap;

use farfield_bake::*;
use farfield_core::asset::Material;
use farfield_core::character::Character;
use farfield_jobs::Jobs;
use glam::{Vec3, Vec4};

use crate::characters::{assert_bounds_hold, corners, matt, spindle, triangle_counts};

/// A body 2 m tall at x = 0, an iron shield 1.2 m tall at x = 2, and a pin of 2 cm at x = 4.
fn bake(sides: u32, change: impl FnOnce(&mut CharacterOptions)) -> Result<Character, BakeError> {
    let mut rig = Rig::new();
    let node = rig.add_node("root", None, Transform::IDENTITY).unwrap();
    let (skin, iron) = (matt(&mut rig, Vec4::ONE), rig.add_material(Material::default()).unwrap());
    for (name, mesh) in [
        ("body", spindle(Vec3::ZERO, Vec3::new(0.4, 1.0, 0.3), sides * 2, skin)),
        ("shield", spindle(Vec3::X * 2.0, Vec3::new(0.4, 0.6, 0.1), sides, iron)),
        ("pin", spindle(Vec3::X * 4.0, Vec3::splat(0.01), 3, skin)),
    ] {
        rig.add_mesh(RigMesh::new(name, vec![RigPrimitive::rigid(mesh, node)])).unwrap();
    }
    let mut options = CharacterOptions::default();
    change(&mut options);
    bake_character(&rig, &options, &Jobs::new(2))
}

/// The triangles of each variant in a LOD, given the x at which each variant lies.
fn triangles_by_variant(character: &Character, lod: usize, places: &[f32]) -> BTreeMap<u8, usize> {
    let mut counts = BTreeMap::new();
    for at in corners(character, &character.mesh.lods[lod]).step_by(3) {
        let (variant, vertex) = (character.styles[at].variant, &character.mesh.vertices[at]);
        assert!((character.mesh.position(vertex).x - places[usize::from(variant)]).abs() < 0.9);
        *counts.entry(variant).or_default() += 1;
    }
    counts
}

#[test]
fn variants_stay_apart_at_every_lod_and_a_small_one_vanishes() {
    let knight =
        bake(9, |it| it.variants = vec!["2".into(), "shield".into(), "pin".into()]).unwrap();
    assert_eq!(knight.variants, ["pin", "shield"]);
    assert_eq!(knight.variant_named("shield"), Some(2));
    let lods = Vec::from_iter(
        (0..knight.mesh.lods.len()).map(|lod| triangles_by_variant(&knight, lod, &[0.0, 4.0, 2.0])),
    );
    assert_eq!(lods[0], [(0, 648), (1, 18), (2, 162)].into());
    let last = &lods[lods.len() - 1];
    assert!(lods.len() >= 4 && last.keys().eq(&[0, 2]) && last[&0].max(last[&2]) <= 40, "{lods:?}");
    assert!(triangle_counts(&knight).is_sorted_by(|finer, coarser| finer > coarser));
    assert_bounds_hold(&knight, 2);

    // Both are one part at the end, and only the shield is metal.
    let far = knight.mesh.lods.last().unwrap();
    assert_eq!(far.parts.len(), 1);
    for at in corners(&knight, far) {
        let metallic = knight.mesh.finishes[at].metallic().unwrap();
        assert!((metallic - f32::from(knight.styles[at].variant / 2)).abs() < 0.1, "{metallic}");
    }
    let mut ends = knight.shadow_proxies.iter().flat_map(|it| &it.capsules).flat_map(|it| it.ends);
    assert!(ends.all(|end| end.x.abs() < 0.5));
}

#[test]
fn if_every_mesh_is_a_variant_the_largest_casts_the_shadow() {
    let all = bake(3, |it| it.variants = ["pin", "shield", "body"].map(Into::into).into()).unwrap();
    let last = triangles_by_variant(&all, all.mesh.lods.len() - 1, &[f32::NAN, 4.0, 2.0, 0.0]);
    assert!(last.contains_key(&3) && all.shadow_proxies[0].capsules[0].ends[0].x.abs() < 0.5);
}

#[test]
fn a_character_may_cast_no_shadow_and_a_variant_is_kept_beside_the_chosen_meshes() {
    let ghost = bake(2, |options| {
        (options.meshes, options.variants) = (vec!["pin".into()], vec!["shield".into()]);
        options.casts_shadows = false;
    });
    let ghost = ghost.unwrap();
    assert!(
        ghost.shadow_proxies.is_empty() && ghost.mesh.materials.iter().all(|it| !it.casts_shadows)
    );
    assert_eq!(triangles_by_variant(&ghost, 0, &[4.0, 2.0]), [(0, 18), (1, 8)].into());
}

#[test]
fn an_unknown_variant_and_too_many_are_refused() {
    let message = |variants| bake(2, |it| it.variants = variants).unwrap_err().to_string();
    assert!(message(vec!["hat".into()]).starts_with("variant \"hat\": there is no such name"));
    assert!(message(vec!["pin".into(); 33]).contains("at most 32 variants"));
}
