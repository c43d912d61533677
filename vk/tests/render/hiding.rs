//! Hidden objects are gone from pictures and shadows, as objects and from proxies.

use farfield_core::collision::{Body, CollisionError, Ray, Shape, Target, Walkable};
use farfield_core::crowd::Spawn;
use farfield_core::stream::StreamError;
use farfield_core::stream::StreamOptions;
use farfield_core::{Camera, ObjectId, Placement};
use farfield_jobs::Jobs;
use farfield_vk::{Error, Scene};
use glam::{DAffine3, DVec3, Quat, Vec3};

use crate::characters::prop;
use crate::night::PIXEL_PATHS;
use crate::studio::*;
use crate::worlds::*;

fn overhead() -> Camera {
    camera([0.0, 8.0, 0.1], [0.0; 3])
}

/// Its shadows fall a metre or so towards +Z.
fn sunny_terrace(error: f32) -> Studio {
    let mut studio = Studio::of(terrace(error));
    studio.scene.environment.to_sun = Vec3::new(0.0, 1.0, -1.5);
    studio
}

fn set_hidden(studio: &mut Studio, objects: &[u32], hidden: bool) {
    let world = studio.world();
    objects.iter().for_each(|&id| studio.scene.set_hidden(world, ObjectId(id), hidden).unwrap());
}

/// Which of the four houses show, and which cast a shadow.
fn standing(picture: &Picture) -> [[bool; 4]; 2] {
    let lit = picture.at([0.0, 0.0, -2.0])[1];
    let each = |y, z| [-3.0, -1.0, 1.0, 3.0].map(|x| picture.at([x, y, z])[1] < lit - 40);
    [each(1.0, 0.0), each(0.0, 1.4)]
}

#[test]
fn an_object_and_its_shadow_go_and_come_back_in_every_path() {
    for error in [AS_OBJECTS, AS_PROXY] {
        let mut studio = sunny_terrace(error);
        for path in PIXEL_PATHS {
            studio.set(|options| (options.path, options.occlusion) = (path, true));
            let before = studio.shoot(&overhead());
            assert_eq!(before.at([-3.0, 1.0, 0.0])[2] > 100, error == AS_PROXY);
            assert_eq!(standing(&before), [[true; 4]; 2]);

            set_hidden(&mut studio, &[1], true);
            let without = studio.shoot(&overhead());
            assert_eq!(standing(&without), [[true, false, true, true]; 2], "{path}, {error}");
            assert!(without.stats.triangles <= before.stats.triangles);

            set_hidden(&mut studio, &[1], false);
            assert_eq!(studio.shoot(&overhead()).differences(&before), 0);
        }
        studio.close();
    }
}

#[test]
fn shared_triangles_go_with_the_last_of_their_owners() {
    let mut studio = sunny_terrace(AS_PROXY);
    set_hidden(&mut studio, &[2], true);
    assert_eq!(standing(&studio.shoot(&overhead())), [[true; 4]; 2]);
    set_hidden(&mut studio, &[3], true);
    assert_eq!(standing(&studio.shoot(&overhead())), [[true, true, false, false]; 2]);
    studio.close();
}

#[test]
fn an_object_stays_hidden_through_an_eviction() {
    let mut studio = sunny_terrace(AS_OBJECTS);
    let mut options = StreamOptions::default();
    options.unload_delay_seconds = 0.0;
    studio.scene.set_stream_options(options).unwrap();
    set_hidden(&mut studio, &[0], true);
    let before = studio.shoot(&overhead());
    let loads = studio.scene.streamer().stats().loads;
    (0..10).for_each(|_| studio.step(&camera([0.0, 9e4, 0.1], [0.0; 3])));

    let after = studio.shoot(&overhead());
    assert!(studio.scene.streamer().stats().loads > loads, "nothing was evicted");
    assert_eq!(standing(&after), [[false, true, true, true]; 2]);
    assert_eq!(after.differences(&before), 0);
    studio.close();
}

#[test]
fn each_world_hides_its_own_and_an_unknown_object_is_refused() {
    let mut studio = sunny_terrace(AS_PROXY);
    let (first, scene) = (studio.world(), &mut studio.scene);
    let second = scene.add_world(terrace(AS_PROXY), Placement::default()).unwrap();
    scene.set_hidden(first, ObjectId(0), true).unwrap();
    assert!(scene.is_hidden(first, ObjectId(0)) && !scene.is_hidden(second, ObjectId(0)));
    assert!(matches!(scene.set_hidden(first, ObjectId(5), true), Err(Error::UnknownObject(_))));
    assert_eq!(standing(&studio.shoot(&overhead())), [[true; 4]; 2]);

    studio.scene.remove_world(second);
    let removed = studio.scene.set_hidden(second, ObjectId(0), true);
    assert!(matches!(removed, Err(Error::Stream(StreamError::UnknownWorld))));
    assert_eq!(standing(&studio.shoot(&overhead())), [[false, true, true, true]; 2]);
    studio.close();
}

#[test]
fn a_placement_lists_its_own_hidden_objects() {
    let row = (0..70).fold(Builder::new(), |row, at| row.with(cube(matt([1.0; 3])), house(at)));
    let mut studio = Studio::of(row.finish());
    let world = studio.world();
    let first = studio.scene.streamer().world(world).unwrap().first_placement();
    let second = studio.scene.add_placement(world, Placement::default()).unwrap();
    set_hidden(&mut studio, &[69, 0, 31, 32, 7], true);
    set_hidden(&mut studio, &[7], false);
    assert_eq!(Vec::from_iter(studio.scene.hidden_objects(first)), [0, 31, 32, 69].map(ObjectId));
    assert_eq!(studio.scene.hidden_objects(second).count(), 0);
    studio.scene.remove_placement(first);
    assert_eq!(studio.scene.hidden_objects(first).count(), 0);
    studio.close();
}

#[test]
fn collision_follows_the_scenes_placements_and_hidden_objects() {
    let solid = terrace(AS_PROXY).read_collision(&Jobs::new(1)).unwrap();
    let mut studio = Studio::of(terrace(AS_PROXY));
    set_hidden(&mut studio, &[0], true);
    let (world, scene) = (studio.world(), &mut studio.scene);
    // The houses are objects 0 to 3, at x = -3, -1, 1 and 3, and object 4 is the ground.
    let found = |scene: &Scene, x: f64| {
        let hit = scene.collision.cast(&Ray::new(DVec3::new(x, 9.0, 0.0), DVec3::NEG_Y))?;
        Some(hit.object()?.0)
    };
    let at = |x: f64| Placement { translation: DVec3::X * x, ..Placement::default() };
    assert_eq!(found(scene, -1.0), None);
    scene.set_collision(world, &solid).unwrap();
    let second = scene.add_placement(world, at(100.0)).unwrap();
    scene.set_hidden_in(second, ObjectId(1), true).unwrap();
    assert_eq!([-3.0, -1.0, 97.0, 99.0].map(|x| found(scene, x)), [4, 1, 0, 4].map(Some));

    scene.set_placement(world, at(-100.0)).unwrap();
    scene.move_placement(second, at(200.0)).unwrap();
    scene.set_hidden(world, ObjectId(0), false).unwrap();
    scene.lift(second, ObjectId(2)).unwrap();
    assert_eq!([-103.0, 199.0, 201.0, 203.0].map(|x| found(scene, x)), [0, 4, 4, 3].map(Some));
    scene.remove_placement(second);
    assert_eq!([-103.0, 203.0].map(|x| found(scene, x)), [Some(0), None]);
    scene.remove_world(world);
    assert_eq!(found(scene, -103.0), None);
    assert_eq!(scene.set_collision(world, &solid), Err(CollisionError::WrongWorld));
}

#[test]
fn a_step_casts_rays_moves_bodies_and_walks_on_them() {
    let (jobs, walkable) = (Jobs::new(1), Walkable::default());
    let mut studio = Studio::of(terrace(AS_PROXY));
    let (world, scene) = (studio.world(), &mut studio.scene);
    scene.set_collision(world, &terrace(AS_PROXY).read_collision(&jobs).unwrap()).unwrap();
    let placement = scene.streamer().world(world).unwrap().first_placement();
    let character = scene.crowd.add_character(prop(matt([0.5; 3]))).unwrap();
    let unit = scene.crowd.spawn(Spawn::new(character, Vec3::ZERO)).unwrap();
    let slab = Shape::cuboid(Vec3::NEG_ONE, Vec3::ONE).unwrap();
    let at_height = |y: f64| DAffine3::from_translation(DVec3::new(50.0, y, 0.0));
    let body = scene.collision.bodies_mut().add(Body::new(&slab, at_height(1.0))).unwrap();
    let above_slab = Some((DVec3::new(50.0, 9.0, 0.0), Quat::IDENTITY));
    let height = |scene: &Scene| scene.crowd.unit(unit).unwrap().position().y.round();
    scene.crowd.move_all_over(&jobs, &scene.collision, &walkable, |_| above_slab);
    assert_eq!(height(scene), 2.0);

    let (house, ground) = (ObjectId(1), ObjectId(4));
    let (ray, mut hits) = (Ray::new(DVec3::new(-1.0, 9.0, 0.0), DVec3::NEG_Y), Vec::new());
    let stepped = scene.update_with(&[overhead()], 0.0, |state| {
        state.collision.bodies_mut().set_transform(body, at_height(4.0)).unwrap();
        state.crowd.move_all_over(&jobs, state.collision, &walkable, |_| above_slab);
        hits.push(state.collision.cast(&ray));
        hits.push(state.collision.cast(&ray.ignoring(Target::Object(placement, house))));
        state.set_hidden(placement, house, true);
        hits.push(state.collision.cast(&ray));
    });
    stepped.unwrap();
    assert_eq!(height(scene), 5.0);
    assert_eq!(
        Vec::from_iter(hits.iter().flatten().flat_map(|it| it.object())),
        [house, ground, ground]
    );
    assert!(scene.is_hidden(world, house) && scene.collision.is_hidden_in(placement, house));
    studio.close();
}
