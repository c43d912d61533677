use glam::{DAffine3, DVec3, UVec2, Vec2, Vec3, Vec4};

use super::mirror::{Changes, Mirror, Snapshot};
use super::*;
use crate::asset::{Material, TextureSlot, TextureUse};

fn cube() -> ModelPart {
    ModelPart::cuboid(Vec3::splat(2.0), Material::default())
}

fn at(x: f64) -> DAffine3 {
    DAffine3::from_translation(DVec3::X * x)
}

/// A cube as a model of this many pieces.
fn in_pieces(count: usize) -> Model {
    let whole = Model::new(&[cube()]).unwrap();
    let piece = |_| Piece { mesh: whole.pieces[0].mesh.clone(), model_from_mesh: None };
    Model::from_pieces((0..count).map(piece).collect())
}

#[test]
fn parts_become_one_mesh_with_flat_normals_and_the_streams_that_any_has() {
    let corners = vec![Vec3::ZERO, Vec3::Z * 3.0, Vec3::X * 3.0];
    let mut floor = ModelPart::new(corners, vec![0, 1, 2], Material::default());
    (floor.colors, floor.material.roughness) = (vec![Vec4::new(0.5, 0.0, 1.0, 0.5); 3], 0.5);
    let coarse = [ModelLod::new(0.5, vec![cube()]), ModelLod::new(2.0, Vec::new())];
    let model = Model::with_lods(&[floor, cube(), cube()], &coarse).unwrap();
    assert_eq!(model.bounds().min, DVec3::splat(-1.0));
    assert_eq!(model.bounds().max, DVec3::new(3.0, 1.0, 3.0));

    let (mesh, _) = model.meshes().next().unwrap();
    let lods = mesh.lods.iter().map(|lod| (lod.error, lod.parts.len(), lod.triangles()));
    assert_eq!(Vec::from_iter(lods), [(0.0, 2, 25), (0.5, 1, 12), (2.0, 0, 0)]);
    assert_eq!((mesh.materials.len(), mesh.uvs[0].len(), mesh.uvs[1].len()), (2, 75, 0));
    assert!(mesh.vertices[1].normal().abs_diff_eq(Vec3::Y, 1e-3));
    assert_eq!(mesh.position(&mesh.vertices[1]), Vec3::Z * 3.0);
    assert_eq!(mesh.vertices[1].color(), [188, 0, 255, 128]);
}

#[test]
fn a_normal_texture_gets_tangents_along_u_with_the_bitangent_up() {
    let flat = ModelTexture::from_linear_rgba(UVec2::ONE, &[128, 128, 255, 255]).unwrap();
    let mut part = cube();
    part.material.set_texture(TextureSlot::Normal, TextureUse::new(flat));
    let tangent_of_front = |part: &ModelPart| {
        let model = Model::new(std::slice::from_ref(part)).unwrap();
        let (mesh, _) = model.meshes().next().unwrap();
        let front = mesh.vertices.iter().position(|it| it.normal().z > 0.9).unwrap();
        Vec4::from(mesh.tangents[front])
    };
    assert_eq!(tangent_of_front(&part), Vec4::new(1.0, 0.0, 0.0, 1.0));
    part.uvs[0].iter_mut().for_each(|uv| uv.x = 1.0 - uv.x);
    assert_eq!(tangent_of_front(&part), Vec4::new(-1.0, 0.0, 0.0, -1.0));
}

#[test]
fn mipmaps_average_light_and_leave_out_what_is_transparent() {
    let last = |texture: ModelTexture| *texture.texture().texels.last_chunk::<4>().unwrap();
    let black_and_white = [[0, 0, 0, 255], [255; 4]].concat();
    let size = UVec2::new(2, 1);
    assert_eq!(
        last(ModelTexture::from_srgba(size, &black_and_white).unwrap()),
        [188, 188, 188, 255]
    );
    assert_eq!(last(ModelTexture::from_linear_rgba(size, &black_and_white).unwrap())[0], 128);
    let leaf = [[0, 200, 0, 255], [255, 0, 0, 0], [255, 0, 0, 0]].concat();
    assert_eq!(last(ModelTexture::from_srgba(UVec2::new(1, 3), &leaf).unwrap()), [0, 200, 0, 85]);
}

#[test]
fn bad_models_and_textures_are_refused() {
    let spoilers: [fn(&mut ModelPart); 8] = [
        |part| part.indices.clear(),
        |part| part.indices[0] = 24,
        |part| _ = part.indices.pop(),
        |part| part.positions[3].x = f32::NAN,
        |part| part.colors.push(Vec4::ONE),
        |part| part.uvs[0][0] = Vec2::INFINITY,
        |part| part.material.roughness = f32::NAN,
        |part| part.material.is_impostor = true,
    ];
    for (index, spoil) in spoilers.into_iter().enumerate() {
        let mut part = cube();
        spoil(&mut part);
        assert!(matches!(Model::new(&[part]), Err(DynamicError::BadModel(_))), "{index}");
    }
    for errors in [&[2.0, 1.0][..], &[f32::NAN], &[1.0; 8]] {
        let lods = Vec::from_iter(errors.iter().map(|&error| ModelLod::new(error, vec![cube()])));
        assert!(Model::with_lods(&[cube()], &lods).is_err(), "{errors:?}");
    }
    assert!(in_pieces(1).with_materials(|it| it.emission.x = f32::NAN).is_err());
    for (side, bytes) in [(0, 0), (2, 15), (u32::MAX, 4)] {
        assert!(ModelTexture::from_srgba(UVec2::splat(side), &vec![0; bytes]).is_err());
    }
}

#[test]
fn stale_ids_and_bad_numbers_are_refused_and_change_nothing() {
    let mut objects = DynamicObjects::new();
    let model = objects.add_model(in_pieces(1));
    let old = objects.add(model, at(1.0)).unwrap();
    objects.set_tint(old, Vec4::X).unwrap();
    assert!(objects.remove(old) && !objects.remove(old));
    let new = objects.add(model, at(2.0)).unwrap();
    assert_eq!((new.index(), objects.tint(new)), (old.index(), Some(Vec4::ONE)));
    assert_eq!(objects.set_transform(old, at(3.0)), Err(DynamicError::UnknownObject));
    assert_eq!(objects.set_value(old, Vec4::ONE), Err(DynamicError::UnknownObject));
    assert_eq!(objects.remove_lifted(new), Err(DynamicError::NotLifted));

    for bad in [at(f64::NAN), at(1e19), DAffine3::from_scale(DVec3::NAN)] {
        assert!(objects.teleport(new, bad).is_err() && objects.add(model, bad).is_err());
    }
    assert!(objects.set_tint(new, Vec4::NAN).is_err() && objects.set_tint(new, -Vec4::X).is_err());
    assert!(objects.set_value(new, Vec4::INFINITY).is_err());
    assert_eq!((objects.len(), objects.transform(new)), (1, Some(at(2.0))));

    assert_eq!(objects.remove_model(model).err(), Some(DynamicError::ModelInUse(1)));
    objects.clear();
    objects.remove_model(model).unwrap();
    let huge = objects.add_model(in_pieces(DynamicObjects::MAX + 1));
    assert_eq!(objects.add(model, at(0.0)), Err(DynamicError::UnknownModel));
    assert_eq!(objects.add(huge, at(0.0)), Err(DynamicError::TooManyObjects));
}

#[test]
fn motion_spans_one_update_and_a_jump_has_none() {
    let (mut objects, mut known) = (DynamicObjects::new(), Snapshot::default());
    let mut offset = |objects: &mut DynamicObjects| {
        known = Mirror::take_changes(objects, known, &mut Changes::default());
        Mirror(objects).instance(0).unwrap().motion.map(|motion| motion.offset.x)
    };
    let model = objects.add_model(in_pieces(1));
    let id = objects.add(model, at(0.0)).unwrap();
    objects.set_transform(id, at(1e9)).unwrap();
    assert_eq!(offset(&mut objects), None);
    objects.set_transform(id, at(1e9 + 0.25)).unwrap();
    objects.set_transform(id, at(1e9 + 0.75)).unwrap();
    assert_eq!(offset(&mut objects), Some(-0.75));
    assert_eq!(offset(&mut objects), None);
    objects.teleport(id, at(5.0)).unwrap();
    objects.set_transform(id, at(6.0)).unwrap();
    assert_eq!(offset(&mut objects), None);
}

#[test]
fn a_copy_that_follows_the_changes_has_every_piece_of_every_object() {
    let (mut objects, mut rng) = (DynamicObjects::new(), fastrand::Rng::with_seed(1));
    let models = [1, 1, 3].map(|pieces| (objects.add_model(in_pieces(pieces)), pieces));
    let (mut known, mut changes) = (Snapshot::default(), Changes::default());
    // For each object its id, its number of pieces, its place and its value.
    let mut expected = Vec::<(DynamicId, usize, f64, f32)>::new();
    let (mut instances, mut values) = (Vec::new(), Vec::new());
    for _ in 0..300 {
        for _ in 0..rng.usize(..8) {
            let ((model, pieces), x) = (rng.choice(models).unwrap(), rng.f64());
            let chosen = rng.usize(..=expected.len());
            match (expected.get_mut(chosen), rng.u8(..7)) {
                (None, _) | (_, 0 | 1) => {
                    expected.push((objects.add(model, at(x)).unwrap(), pieces, x, 0.0));
                }
                (Some(_), 2 | 3) => assert!(objects.remove(expected.remove(chosen).0)),
                (Some(it), 4) => it.1 = objects.set_model(it.0, model).map(|()| pieces).unwrap(),
                (Some(it), 5) => it.2 = objects.set_transform(it.0, at(x)).map(|()| x).unwrap(),
                (Some(it), _) => {
                    it.3 = x as f32;
                    objects.set_value(it.0, Vec4::splat(it.3)).unwrap();
                }
            }
        }
        known = Mirror::take_changes(&mut objects, known, &mut changes);
        let mirror = Mirror(&objects);
        instances.resize(mirror.slots(), None);
        values.resize(mirror.slots(), f32::NAN);
        for slot in changes.instances.iter().cloned().flatten() {
            let instance = mirror.instance(slot);
            instances[slot] = instance.map(|it| (it.object, it.piece, it.transform.translation.x));
        }
        for slot in changes.looks.iter().cloned().flatten() {
            values[slot] = mirror.instance(slot).map_or(f32::NAN, |it| mirror.look(&it).value.x);
        }
        let mut found = Vec::from_iter(instances.iter().zip(&values).filter_map(|(it, &value)| {
            it.map(|(object, piece, x)| (known.object(&objects, object).unwrap(), piece, x, value))
        }));
        found.sort_by_key(|&(id, piece, ..)| (id, piece));
        let all = expected.iter().flat_map(|&(id, pieces, x, value)| {
            (0..pieces).map(move |piece| (id, piece, x, value))
        });
        assert_eq!(found, Vec::from_iter(all));
    }
    objects.clear();
    assert_eq!(Mirror(&objects).slots(), 0);
}

#[test]
fn a_blended_copy_has_no_impostor() {
    use crate::asset::AlphaMode;
    let mut far = cube();
    far.material.alpha_mode = AlphaMode::Mask(0.5);
    let model = Model::with_lods(&[cube()], &[ModelLod::new(1.0, vec![far])]).unwrap();
    let model =
        model.with_materials(|it| it.is_impostor = it.alpha_mode != AlphaMode::Opaque).unwrap();
    let lods = |mode| {
        let copy = model.with_materials(|it| it.alpha_mode = mode).unwrap();
        copy.meshes().map(|(mesh, _)| mesh.lods.len()).sum::<usize>()
    };
    assert_eq!([AlphaMode::Mask(0.3), AlphaMode::Blend].map(lods), [2, 1]);
}
