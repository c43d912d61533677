//! Dynamic objects look like baked ones, and cost only what changes.

use farfield_core::asset::{AlphaMode, Material, TextureSlot, TextureUse};
use farfield_core::dynamic::*;
use farfield_core::{Camera, Placement};
use farfield_vk::{Picked, Shadows};
use glam::{DAffine3, DQuat, DVec3, UVec2, Vec3, Vec4};

use crate::devices::on_discrete_card;
use crate::game_shader_files::compiled;
use crate::night::{PATHS, lamp, lit_channels};
use crate::studio::*;
use crate::worlds::*;

/// The bytes that an update sends for an object that has moved, in a run of its own or among many.
const MOVED_BYTES: u64 = 128;
const SCATTERED_BYTES: u64 = MOVED_BYTES + 8;

fn block_part(material: &Material) -> ModelPart {
    ModelPart::cuboid(Vec3::ONE, material.map_textures(|_, _| unreachable!()))
}

/// A cube of side 1 with a material that has no textures.
pub(crate) fn block(material: Material) -> Model {
    Model::new(&[block_part(&material)]).unwrap()
}

/// An unlit cube with a texture of one colour.
pub(crate) fn painted_block(side: u32, color: [u8; 3]) -> Model {
    let texels = [color[0], color[1], color[2], 255].repeat((side * side) as usize);
    let texture = ModelTexture::from_srgba(UVec2::splat(side), &texels).unwrap();
    let mut part = block_part(&unlit([1.0; 3]));
    part.material.set_texture(TextureSlot::BaseColor, TextureUse::new(texture));
    Model::new(&[part]).unwrap()
}

pub(crate) fn add(studio: &mut Studio, model: Model, transform: DAffine3) -> DynamicId {
    let model = studio.scene.objects.add_model(model);
    studio.scene.objects.add(model, transform).unwrap()
}

pub(crate) fn next_frame(studio: &mut Studio, camera: &Camera) -> Picture {
    studio.step(camera);
    studio.picture(camera)
}

fn at(position: [f64; 3]) -> DAffine3 {
    DAffine3::from_translation(position.into())
}

/// A floor, a wall, a mirrored and turned box, a sheared box behind the wall, and a pane of glass.
fn yard() -> [(Material, DAffine3); 5] {
    let mut glass = matt([0.1, 0.3, 1.0]);
    (glass.alpha_mode, glass.base_color.w) = (AlphaMode::Blend, 0.5);
    let turned = |scale: [f64; 3], position: [f64; 3]| {
        let turn = DQuat::from_rotation_y(0.6) * DQuat::from_rotation_z(0.3);
        DAffine3::from_scale_rotation_translation(scale.into(), turn, position.into())
    };
    let sheared = boxed([-2.0, 0.5, -3.0], [2.0, 0.5, 1.0]) * turned([1.0; 3], [0.0; 3]);
    [
        (matt([0.6; 3]), boxed([0.0, -0.5, 0.0], [16.0, 1.0, 16.0])),
        (matt([0.8, 0.1, 0.1]), boxed([-2.0, 1.5, -1.0], [4.0, 3.0, 0.5])),
        (matt([0.1, 0.8, 0.1]), turned([-1.0, 2.0, 0.5], [2.0, 1.2, 0.0])),
        (matt([0.8, 0.8, 0.1]), sheared),
        (glass, boxed([0.5, 1.0, 2.0], [3.0, 2.0, 0.1])),
    ]
}

#[test]
fn they_look_as_the_same_objects_do_baked_in_every_path_and_far_from_the_origin() {
    let world = yard().into_iter().fold(Builder::new(), |world, it| world.with(cube(it.0), it.1));
    let (mut studio, world) = (Studio::empty(&validated()), world.finish());
    let far = DVec3::new(6.4e8 + 0.3, -3.1e7, 5.5e6);
    let camera = camera((far + DVec3::new(1.0, 4.0, 8.0)).into(), far.into());
    let mut light = lamp((far + DVec3::new(4.0, 3.0, 1.0)).into(), 20.0, 12.0);
    light.casts_shadows = true;
    studio.scene.lights.push(light);
    let shoot_all = |studio: &mut Studio| {
        PATHS.map(|path| {
            studio.set(|it| (it.path, it.occlusion, it.local_shadow_size) = (path, true, 128));
            // Occlusion culling goes by the frame before.
            studio.shoot(&camera);
            studio.shoot(&camera)
        })
    };
    let placement = Placement { translation: far, ..Placement::default() };
    let world = studio.scene.add_world(world, placement).unwrap();
    let baked = shoot_all(&mut studio);

    // The floor stays baked, so that the cascades are fitted to the same box.
    for (object, (material, transform)) in (0..).zip(yard()).skip(1) {
        studio.scene.set_hidden(world, farfield_core::ObjectId(object), true).unwrap();
        add(&mut studio, block(material), at(far.into()) * transform);
    }
    for (dynamic, baked) in shoot_all(&mut studio).iter().zip(&baked) {
        assert!(dynamic.differences(baked) <= 2, "{}", baked.stats.path);
        assert_eq!(dynamic.stats.triangles, baked.stats.triangles);
    }
    assert_eq!(baked[1].stats.triangles, 4 * 12, "the wall hides one box");
    assert_eq!(baked[1].stats.shadowed_lights, 1);
    studio.close();
}

#[test]
fn a_scene_with_no_world_has_shadows_that_follow_a_move_within_the_step() {
    let (mut studio, camera) = (Studio::empty(&validated()), camera([0.0, 12.0, 0.1], [0.0; 3]));
    studio.scene.environment.to_sun = Vec3::new(0.0, 1.0, -1.0);
    add(&mut studio, block(matt([0.5; 3])), boxed([0.0, -0.5, 0.0], [30.0, 1.0, 30.0]));
    let caster = add(&mut studio, block(matt([0.5; 3])), at([-3.0, 3.0, 0.0]));
    let shaded = |picture: Picture| {
        [-3.0, 3.0].map(|x| picture.at([x, 0.0, 3.0])[0] + 40 < picture.at([0.0, 0.0, 3.0])[0])
    };
    assert_eq!(shaded(studio.shoot(&camera)), [true, false]);

    let Studio { scene, renderer, target, .. } = &mut studio;
    let to = at([3.0, 3.0, 0.0]);
    scene.update_with(&[camera], 0.1, |it| it.objects.set_transform(caster, to).unwrap()).unwrap();
    renderer.render(scene, &camera, target).unwrap();
    assert_eq!(shaded(studio.picture(&camera)), [false, true]);

    studio.scene.objects.remove(caster);
    assert_eq!(shaded(next_frame(&mut studio, &camera)), [false, false]);
    studio.close();
}

#[test]
fn kept_cascades_stay_kept_and_show_no_stale_shadow_while_an_object_flies() {
    let world = Builder::new()
        .with(cube(matt([0.5; 3])), boxed([0.0, -0.5, 0.0], [600.0, 1.0, 600.0]))
        .with(cube(matt([0.5; 3])), boxed([-40.0, 25.0, -20.0], [15.0, 50.0, 15.0]));
    let (mut studio, camera) = (Studio::of(world.finish()), camera([0.0, 90.0, 90.0], [0.0; 3]));
    let flying = |frame: u32| boxed([f64::from(frame) * 8.0, 40.0, -10.0], [15.0; 3]);
    let [fresh, kept] = [false, true].map(|keeps| {
        studio.set(|it| it.keep_far_shadows = keeps);
        studio.scene.settle(&[camera]).unwrap();
        let flier = add(&mut studio, block(matt([0.5; 3])), flying(0));
        Vec::from_iter((0..8).map(|frame| {
            match frame {
                ..6 => studio.scene.objects.set_transform(flier, flying(frame)).unwrap(),
                _ => studio.scene.objects.clear(),
            }
            next_frame(&mut studio, &camera)
        }))
    });
    assert!(fresh.iter().zip(&kept).all(|(fresh, kept)| kept.differences(fresh) == 0));
    let counts = Vec::from_iter(kept.iter().map(|it| it.stats.kept_cascades));
    assert_eq!(counts, [0, 0, 2, 2, 2, 2, 2, 2]);
    // Its shadow is there to be missed: it lies where the sun's ray through the object lands.
    let to_sun = studio.scene.environment.to_sun.as_dvec3();
    let shadow = (flying(5).translation - to_sun * 40.0 / to_sun.y).into();
    assert!(kept[5].at(shadow)[0] + 40 < kept[6].at(shadow)[0]);
    studio.close();
}

#[test]
fn lods_follow_distance_and_fade_but_a_successor_does_not_inherit_a_fade() {
    let (mut studio, camera) = (Studio::empty(&validated()), camera([0.0; 3], [0.0, 0.0, -1.0]));
    let mut options = *studio.scene.streamer().options();
    options.cross_fade_seconds = 0.1;
    studio.scene.set_stream_options(options).unwrap();
    let green = [ModelLod::new(0.01, vec![block_part(&unlit([0.0, 0.5, 0.0]))])];
    let model = Model::with_lods(&[block_part(&unlit([0.5, 0.0, 0.0]))], &green).unwrap();
    let (near, far) = (at([0.0, 0.0, -1.0]), at([0.0, 0.0, -5.0]));
    let id = add(&mut studio, model, near);
    // Whether the middle of the picture has any red, and any green.
    let colors = |picture: Picture| {
        let middle = || (0..64).map(|at| lit_channels(picture.pixel(60 + at % 8, 44 + at / 8)));
        [0, 1].map(|channel| middle().any(|lit| lit[channel]))
    };
    assert_eq!(colors(studio.shoot(&camera)), [true, false]);
    studio.scene.objects.set_transform(id, far).unwrap();
    let frames = [(); 8].map(|()| colors(next_frame(&mut studio, &camera)));
    assert_eq!([frames[2], frames[7]], [[true, true], [false, true]]);

    let model = studio.scene.objects.model_of(id).unwrap();
    studio.scene.objects.remove(id);
    assert_eq!(studio.scene.objects.add(model, near).unwrap().index(), id.index());
    assert_eq!(colors(next_frame(&mut studio, &camera)), [true, false]);
    studio.close();
}

#[test]
fn layers_tints_and_models_can_change_and_a_ghost_blends() {
    let (mut studio, mut camera) = (Studio::empty(&validated()), camera([0.0, 0.0, 6.0], [0.0; 3]));
    let grey = block(unlit([0.5; 3]));
    let ghost = grey.with_materials(|it| it.alpha_mode = AlphaMode::Blend).unwrap();
    add(&mut studio, block(unlit([0.0; 3])), boxed([0.0, 0.0, -2.0], [9.0, 9.0, 1.0]));
    let [left, right] = [-1.0, 1.0].map(|x| add(&mut studio, grey.clone(), at([x, 0.0, 0.0])));
    let mut colors = |studio: &mut Studio, layers, expected: [[u8; 3]; 2]| {
        camera.layers = layers;
        let picture = next_frame(studio, &camera);
        assert_color(picture.at([-1.0, 0.0, 0.5]), expected[0]);
        assert_color(picture.at([1.0, 0.0, 0.5]), expected[1]);
    };
    colors(&mut studio, !0, [[188; 3]; 2]);
    studio.scene.objects.set_tint(right, Vec4::new(1.0, 0.5, 0.0, 0.5)).unwrap();
    studio.scene.objects.set_layers(left, 2).unwrap();
    colors(&mut studio, !0, [[188; 3], [188, 137, 0]]);
    let ghost = studio.scene.objects.add_model(ghost);
    studio.scene.objects.set_model(right, ghost).unwrap();
    colors(&mut studio, 1, [[0; 3], [137, 99, 0]]);
    studio.close();
}

#[test]
fn a_games_shader_reads_each_objects_own_value() {
    let mut material = unlit([1.0; 3]);
    material.shader = Some("team".into());
    let baked = Builder::new().with(cube(material.clone()), DAffine3::IDENTITY);
    let (mut studio, camera) = (Studio::of(baked.finish()), camera([0.0, 0.0, 6.0], [0.0; 3]));
    let code =
        "void shade_surface(inout MaterialSurface it) { it.color = it.value.rgb * it.value.a; }";
    studio.scene.shaders.set_material("team", &compiled(code), 0.0).unwrap();
    for (x, value) in [(-2.0, [1.0, 0.0, 0.0, 0.5]), (2.0, [0.0, 0.0, 2.0, 0.125])] {
        let id = add(&mut studio, block(material.clone()), at([x, 0.0, 0.0]));
        studio.scene.objects.set_value(id, value.into()).unwrap();
    }
    let picture = studio.shoot(&camera);
    for (x, color) in [(-2.0, [188, 0, 0]), (0.0, [0; 3]), (2.0, [0, 0, 137])] {
        assert_color(picture.at([x, 0.0, 0.5]), color);
    }
    studio.close();
}

#[test]
fn a_pick_names_the_object_and_never_its_successor() {
    let (mut studio, camera) = (Studio::of(terrace(AS_OBJECTS)), camera([0.0, 8.0, 0.1], [0.0; 3]));
    let [_, cart] = [-2.0, 2.0].map(|x| add(&mut studio, block(matt([1.0; 3])), at([x, 0.5, 2.0])));
    let (model, top) = (studio.scene.objects.model_of(cart).unwrap(), [2.0, 1.0, 2.0]);
    let ask = |studio: &mut Studio, layers| {
        studio.renderer.pick_in_layers(pixel_of(&camera, top), layers);
        studio.shoot(&camera);
    };
    let answer = |studio: &mut Studio| studio.renderer.take_picks(&studio.scene).pop().unwrap().1;
    studio.scene.objects.set_layers(cart, 2).unwrap();
    ask(&mut studio, !0);
    let Picked::Dynamic { object, position, .. } = answer(&mut studio) else { panic!() };
    assert!(object == cart && position.distance(top.into()) < 0.1, "{position}");
    ask(&mut studio, 1);
    assert!(matches!(answer(&mut studio), Picked::Object { object, .. } if object.0 == 4));

    ask(&mut studio, !0);
    studio.scene.objects.remove(cart);
    let next = studio.scene.objects.add(model, at([2.0, 0.5, 2.0])).unwrap();
    assert_eq!((next.index(), answer(&mut studio)), (cart.index(), Picked::Nothing));
    studio.close();
}

#[test]
fn a_hundred_thousand_take_the_draw_calls_of_a_hundred_and_upload_only_what_changed() {
    let (mut studio, camera) = (Studio::empty(&validated()), camera([0.0, 8.0, 0.0], [0.0; 3]));
    studio.set(|it| it.shadow_distance = 16.0);
    let models = [block(matt([0.5; 3])), block(unlit([0.5; 3])), painted_block(4, [9; 3])];
    let models = models.map(|model| studio.scene.objects.add_model(model));
    let place = |index: usize, y| at([(index % 400) as f64 * 2.0, y, (index / 400) as f64 * 2.0]);
    let mut ids = Vec::new();
    let [few, many] = [100, 100_000].map(|count| {
        let add = |index: usize| studio.scene.objects.add(models[index % 3], place(index, 0.0));
        ids.extend((ids.len()..count).map(add).map(Result::unwrap));
        studio.step(&camera);
        next_frame(&mut studio, &camera).stats
    });
    assert_eq!((few.instances, many.instances), (100, 100_000));
    assert_eq!((many.draw_calls, many.upload_bytes), (few.draw_calls, few.upload_bytes));
    assert!(many.upload_bytes < 4096 && many.triangles > 0, "{many:?}");

    let mut sent_after = |change: &dyn Fn(&mut DynamicObjects, usize), step| {
        (0..ids.len()).step_by(step).for_each(|index| change(&mut studio.scene.objects, index));
        next_frame(&mut studio, &camera).stats.upload_bytes - many.upload_bytes
    };
    let raise = |objects: &mut DynamicObjects, index: usize| {
        objects.set_transform(ids[index], place(index, 1.0)).unwrap();
    };
    assert_eq!(sent_after(&raise, 50_000), 2 * MOVED_BYTES);
    // Two of these are there already.
    assert_eq!(sent_after(&raise, 100), 998 * SCATTERED_BYTES);
    assert_eq!(sent_after(&raise, 100), 0);
    assert_eq!(
        sent_after(&|objects, index| _ = objects.remove(ids[index]), 50_000),
        2 * MOVED_BYTES
    );
    studio.close();
}

#[test]
fn scattered_moves_reach_their_own_objects() {
    let (mut studio, camera) = (Studio::empty(&validated()), camera([0.0, 0.0, 12.0], [0.0; 3]));
    let model = studio.scene.objects.add_model(block(unlit([0.5, 0.0, 0.0])));
    let place = |index: usize| [(index % 12) as f64 - 5.5, (index / 12) as f64 - 4.5, 0.0];
    let away = at([0.0, 0.0, 99.0]);
    let ids = Vec::from_iter((0..120).map(|_| studio.scene.objects.add(model, away).unwrap()));
    studio.step(&camera);
    for index in (0..120).step_by(3) {
        studio
            .scene
            .objects
            .set_transform(ids[index], boxed(place(index), [0.6, 0.6, 0.1]))
            .unwrap();
    }
    let picture = next_frame(&mut studio, &camera);
    assert!((0..120).all(|index| (picture.at(place(index))[2] == 0) == (index % 3 == 0)));
    studio.close();
}

#[test]
fn models_share_textures_reuse_freed_room_and_give_all_memory_back() {
    let (mut studio, camera) = (Studio::empty(&validated()), camera([0.0, 0.0, 4.0], [0.0; 3]));
    studio.set(|it| it.shadows = Shadows::Off);
    studio.step(&camera);
    assert_eq!(studio.scene.dynamic_bytes(), 0);
    let (red, texture_bytes) = (painted_block(512, [200, 0, 0]), 512 * 512 * 4 * 4 / 3);
    add(&mut studio, red.clone(), at([-1.0, 0.0, 0.0]));
    studio.step(&camera);
    let with_one = studio.scene.dynamic_bytes();
    assert!((texture_bytes..texture_bytes + (2 << 20)).contains(&with_one), "{with_one}");
    studio.scene.objects.add_model(red.with_materials(|it| it.double_sided = true).unwrap());
    studio.step(&camera);
    assert_eq!(studio.scene.dynamic_bytes(), with_one);

    // Each takes the place of the last, while frames that draw that one are in flight.
    let mut sizes = Vec::new();
    for green in [50, 100, 150, 200] {
        let id = add(&mut studio, painted_block(16, [0, green, 0]), at([1.0, 0.0, 0.0]));
        studio.step(&camera);
        sizes.push(studio.scene.dynamic_bytes());
        let model = studio.scene.objects.model_of(id).unwrap();
        studio.scene.objects.remove(id);
        studio.scene.objects.remove_model(model).unwrap();
    }
    let picture = studio.picture(&camera);
    assert_color(picture.at([-1.0, 0.0, 0.5]), [200, 0, 0]);
    assert_color(picture.at([1.0, 0.0, 0.5]), [0, 200, 0]);
    assert_eq!(sizes[1], sizes[3]);

    let all = std::mem::take(&mut studio.scene.objects);
    assert_eq!(next_frame(&mut studio, &camera).stats.triangles, 0);
    assert_eq!(studio.scene.dynamic_bytes(), 0);
    studio.scene.objects = all;
    assert_color(next_frame(&mut studio, &camera).at([-1.0, 0.0, 0.5]), [200, 0, 0]);
    studio.close();
}

#[test]
fn a_model_larger_than_the_budget_stays_while_a_world_streams_on_a_discrete_card() {
    const BUDGET_BYTES: u64 = 1 << 20;
    let world = tiles(3, |world, centre| {
        let texture =
            texture(128, |_, _| [(centre.x + 50.0) as u8, (centre.z + 50.0) as u8, 0, 255]);
        world.textured(unlit([1.0; 3]), TextureSlot::BaseColor, texture)
    });
    on_discrete_card(|_, studio| {
        studio.set(|it| it.shadows = Shadows::Off);
        let mut options = *studio.scene.streamer().options();
        (options.budget_bytes, options.stream_mipmaps) = (BUDGET_BYTES, true);
        studio.scene.set_stream_options(options).unwrap();
        studio.scene.add_world(world, Placement::default()).unwrap();
        let kite = add(studio, painted_block(512, [200, 0, 200]), DAffine3::IDENTITY);
        for x in [-30.0, 30.0, -10.0] {
            studio.scene.objects.set_transform(kite, at([x, 3.0, x])).unwrap();
            let picture = studio.shoot(&camera([x, 8.0, x], [x, 0.0, x]));
            assert_color(picture.at([x, 3.5, x]), [200, 0, 200]);
            assert_color(
                picture.at([x + 3.0, 0.0, x + 3.0]),
                [(x + 55.0) as u8, (x + 55.0) as u8, 0],
            );
        }
        let stats = studio.scene.streamer().stats();
        assert!(stats.evictions > 0 && stats.peak_bytes <= BUDGET_BYTES, "{stats:?}");
        assert!(studio.scene.dynamic_bytes() > BUDGET_BYTES);
    });
}
