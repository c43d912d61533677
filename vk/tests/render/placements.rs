//! Placements of one world share its memory and its draws, and each is hidden and picked alone.

use farfield_core::light::{Light, LightingPath};
use farfield_core::stream::BakedLights;
use farfield_core::{ObjectId, Placement, PlacementId};
use farfield_vk::{Error, Picked};
use glam::{DVec3, Quat, Vec3};

use crate::night::*;
use crate::studio::*;
use crate::worlds::*;

fn at(x: f64, z: f64) -> Placement {
    Placement { translation: DVec3::new(x, 0.0, z), ..Placement::default() }
}

/// Fills a square around the first placement, which stays in its middle.
fn spread(studio: &mut Studio, side: i32, metres: f64) -> Vec<PlacementId> {
    let cells = (0..side * side).map(|cell| [cell % side - side / 2, cell / side - side / 2]);
    let others =
        cells.filter(|&cell| cell != [0, 0]).map(|cell| cell.map(|it| f64::from(it) * metres));
    let world = studio.world();
    others.map(|[x, z]| studio.scene.add_placement(world, at(x, z)).unwrap()).collect()
}

#[test]
fn a_shared_placement_looks_like_a_world_of_its_own_and_takes_no_more_memory() {
    let (translation, rotation) = (DVec3::new(2.0, 0.2, 7.0), Quat::from_rotation_y(1.0));
    let turned = Placement { translation, rotation, scale: 0.5 };
    let above = camera([0.0, 14.0, 12.0], [0.0, 0.0, 3.0]);
    let [alone, copied, shared] = [0, 1, 2].map(|way| {
        let mut studio = Studio::of(terrace(AS_OBJECTS));
        match way {
            1 => _ = studio.scene.add_world(terrace(AS_OBJECTS), turned).unwrap(),
            2 => _ = studio.scene.add_placement(studio.world(), turned).unwrap(),
            _ => {}
        }
        let shot = (studio.shoot(&above), *studio.scene.streamer().stats());
        studio.close();
        shot
    });
    assert_eq!(shared.0.differences(&copied.0), 0);
    assert!(shared.0.differences(&alone.0) > 100);
    assert_eq!((shared.1.used_bytes, shared.1.loads), (alone.1.used_bytes, alone.1.loads));
    assert_eq!(shared.0.stats.draw_calls, alone.0.stats.draw_calls);
}

#[test]
fn each_placement_hides_and_picks_its_own_objects() {
    let above = camera([0.0, 22.0, 6.1], [0.0, 0.0, 6.0]);
    for error in [AS_OBJECTS, AS_PROXY] {
        let mut studio = Studio::of(terrace(error));
        let (world, house) = (studio.world(), ObjectId(1));
        let first = studio.scene.streamer().world(world).unwrap().first_placement();
        // Its floor is a little higher, and so is what a hidden house of either gives way to.
        let raised = Placement { translation: DVec3::new(0.0, 0.1, 12.0), ..Placement::default() };
        let second = studio.scene.add_placement(world, raised).unwrap();
        let pick_both = |studio: &mut Studio| {
            for z in [0.0, 12.0] {
                studio.renderer.pick(pixel_of(&above, [-1.0, 1.0, z]));
            }
            studio.shoot(&above);
            let picks = studio.renderer.take_picks(&studio.scene).into_iter();
            Vec::from_iter(picks.map(|(_, picked)| match picked {
                Picked::Object { placement, object, .. } => Some((placement, object.0)),
                _ => None,
            }))
        };
        assert_eq!(pick_both(&mut studio), [Some((first, 1)), Some((second, 1))]);

        studio.scene.set_hidden_in(second, house, true).unwrap();
        assert_eq!(pick_both(&mut studio), [Some((first, 1)), Some((second, 4))]);
        studio
            .scene
            .update_with(&[above], 0.0, |state| {
                state.set_hidden(second, house, false);
                state.set_hidden(first, house, true);
            })
            .unwrap();
        assert!(studio.scene.is_hidden(world, house) && !studio.scene.is_hidden_in(second, house));
        assert_eq!(pick_both(&mut studio), [Some((second, 4)), Some((second, 1))]);

        // The next placement gets the same index, and must not inherit what was hidden.
        assert!(studio.scene.remove_placement(first));
        assert_eq!(pick_both(&mut studio), [Some((second, 4)), Some((second, 1))]);
        let third = studio.scene.add_placement(world, at(0.0, 0.0)).unwrap();
        assert_eq!(pick_both(&mut studio), [Some((third, 1)), Some((second, 1))]);
        assert!(matches!(studio.scene.set_hidden_in(first, house, true), Err(Error::Stream(_))));
        let unknown =
            studio.scene.update_with(&[above], 0.0, |it| it.set_hidden(third, ObjectId(9), true));
        assert!(matches!(unknown, Err(Error::UnknownObject(ObjectId(9)))));
        studio.close();
    }
}

#[test]
fn a_steady_frame_allocates_and_draws_no_more_for_more_placements() {
    let [few, many] = [3, 48].map(|side| {
        let mut studio = Studio::on_threads(&validated(), 1);
        studio.scene.add_world(terrace(AS_PROXY), Placement::default()).unwrap();
        spread(&mut studio, side, 12.0);
        let from = |x: i32| camera([x.into(), 600.0, 1.0], [0.0; 3]);
        let drift = |studio: &mut Studio| (0..4).for_each(|x| studio.step(&from(x)));
        studio.shoot(&from(0));
        drift(&mut studio);
        let allocations = allocation_counter::measure(|| drift(&mut studio)).count_total;
        let stats = studio.picture(&from(0)).stats;
        assert_eq!(stats.instances, 2 * (side * side) as u32);
        studio.close();
        (allocations, stats.draw_calls)
    });
    assert_eq!(few, many);
}

#[test]
fn baked_lights_shine_in_the_placements_in_view_however_many_there_are() {
    let lamps = (0..17).map(|index| lamp([2.0, 1.0, 0.01 * f64::from(index)], 0.04, 3.0));
    let moon = Light::directional(Vec3::NEG_Y, Vec3::splat(0.002));
    let mut studio = night(lamps.fold(white_floor(1).light(moon), Builder::light).finish());
    let alone = shoot_in(&mut studio, LightingPath::Deferred, &overhead());
    assert!(alone.at([2.0, 0.0, 0.0])[0] > 100);

    // That is 69,632 lamps, and still one moon.
    spread(&mut studio, 64, 100.0);
    for cell in [0.0, -32.0, 31.0] {
        let mut over = overhead();
        over.eye += DVec3::new(cell, 0.0, cell) * 100.0;
        assert_eq!(shoot_in(&mut studio, LightingPath::Deferred, &over).differences(&alone), 0);
    }
    // The moon stays when the placement that brought it goes.
    let mut over = overhead();
    over.eye.x += 100.0;
    let first = studio.scene.streamer().worlds().next().unwrap().first_placement();
    assert!(studio.scene.remove_placement(first));
    assert_eq!(shoot_in(&mut studio, LightingPath::Deferred, &over).differences(&alone), 0);

    // With room for three placements' lamps, those are the nearest three.
    let (mut lights, from) = (BakedLights::default(), camera([60.0, 10.0, 0.0], [900.0, 0.0, 0.0]));
    studio.scene.streamer().gather_lights(&[from], 1 + 3 * 17, &mut lights).unwrap();
    let lamps = &lights.lights()[1..];
    assert!(
        lamps.len() == 3 * 17 && lamps.iter().all(|it| (100.0..210.0).contains(&it.position.x))
    );
    studio.close();
}
