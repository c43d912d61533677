//! Baked objects become dynamic ones, and go back.

use farfield_core::dynamic::DynamicError;
use farfield_core::file::World;
use farfield_core::{ObjectId, Placement, PlacementId};
use farfield_vk::{Error, OptionalFeature};
use glam::{DAffine3, DVec3, Quat};

use crate::dynamic::{add, block, next_frame};
use crate::night::lit_channels;
use crate::studio::*;
use crate::worlds::*;

fn first_placement(studio: &Studio) -> PlacementId {
    studio.scene.streamer().worlds().next().unwrap().first_placement()
}

#[test]
fn no_frame_shows_the_lifting_or_the_putting_back_and_other_placements_keep_the_object() {
    let mut studio = Studio::of(terrace(AS_OBJECTS));
    let (translation, rotation) = (DVec3::new(6.4e6, 0.0, 50.0), Quat::from_rotation_y(0.5));
    let placement = Placement { translation, rotation, scale: 1.5 };
    let second = studio.scene.add_placement(studio.world(), placement).unwrap();
    let above = camera((translation + DVec3::new(0.0, 12.0, 4.0)).into(), translation.into());
    let before = studio.shoot(&above);
    let assert_unchanged = |studio: &mut Studio| {
        let picture = next_frame(studio, &above);
        assert_eq!((picture.differences(&before), picture.stats.triangles), (0, 5 * 12));
    };

    let lifted = studio.scene.lift(second, ObjectId(1)).unwrap();
    assert_eq!(studio.scene.lift(second, ObjectId(1)).unwrap(), lifted);
    assert_eq!(studio.scene.objects.lifted_from(lifted), Some((second, ObjectId(1))));
    assert!(!studio.scene.is_hidden_in(first_placement(&studio), ObjectId(1)));
    assert_unchanged(&mut studio);

    let place = studio.scene.objects.transform(lifted).unwrap();
    assert!(place.abs_diff_eq(placement.to_affine() * house(1), 1e-6));
    let moved = DAffine3::from_translation(DVec3::Z * 4.0) * place;
    studio.scene.objects.set_transform(lifted, moved).unwrap();
    let picture = next_frame(&mut studio, &above);
    let is_red = |at: DAffine3| picture.at(at.transform_point3(DVec3::Y * 0.5).into())[1] < 100;
    assert_eq!([place, moved].map(is_red), [false, true]);

    studio.scene.put_back(lifted).unwrap();
    assert_unchanged(&mut studio);
    assert_eq!((studio.scene.objects.models().count(), studio.scene.dynamic_bytes()), (0, 0));
    studio.close();
}

#[test]
fn an_object_that_is_not_in_memory_leaves_its_proxy_in_the_same_frame() {
    let (mut studio, above) = (Studio::of(terrace(AS_PROXY)), camera([0.0, 8.0, 0.1], [0.0; 3]));
    let roofs = |picture: Picture| [-3.0, -1.0].map(|x| picture.at([x, 1.0, 0.0])[0] > 100);
    assert_eq!(roofs(studio.shoot(&above)), [false, false]);
    let lifted = studio.scene.lift(first_placement(&studio), ObjectId(1)).unwrap();
    assert_eq!(roofs(next_frame(&mut studio, &above)), [false, true]);

    // Removing it leaves the floor.
    studio.scene.objects.remove(lifted);
    assert_eq!(lit_channels(next_frame(&mut studio, &above).at([-1.0, 1.0, 0.0])), [true; 3]);
    studio.close();
}

#[test]
fn all_of_a_version_1_file_can_be_lifted_with_its_textures_and_pieces() {
    let file = include_bytes!("../../../core/tests/fixtures/1/camp.ffworld");
    let middle = DVec3::new(6_400_000.25, 0.0, -1000.0);
    let view = camera((middle + DVec3::new(9.0, 14.0, 22.0)).into(), middle.into());
    for disabled_features in [vec![], vec![OptionalFeature::BcTextures]] {
        let mut options = validated();
        options.disabled_features.extend(disabled_features);
        let mut studio = Studio::empty(&options);
        let mut select = *studio.scene.streamer().select_options();
        select.full_detail = true;
        studio.scene.set_select_options(select).unwrap();
        let world = World::from_source(&file[..]).unwrap();
        studio.scene.add_world(world, Placement::default()).unwrap();
        let (before, placement) = (studio.shoot(&view), first_placement(&studio));
        (0..258).for_each(|object| _ = studio.scene.lift(placement, ObjectId(object)).unwrap());
        let after = next_frame(&mut studio, &view);
        assert!(after.differences(&before) <= 3, "{}", after.differences(&before));
        assert_eq!(after.stats.triangles, before.stats.triangles);
        assert!(studio.scene.objects.models().count() < 9);
        // The tents share one mesh and its textures.
        assert!(after.stats.upload_bytes < 300 << 10, "{}", after.stats.upload_bytes);
        studio.close();
    }
}

#[test]
fn what_cannot_be_lifted_or_put_back_is_refused() {
    let mut studio = Studio::of(terrace(AS_OBJECTS));
    let added = add(&mut studio, block(matt([1.0; 3])), DAffine3::IDENTITY);
    let (placement, scene) = (first_placement(&studio), &mut studio.scene);
    assert!(matches!(scene.lift(placement, ObjectId(5)), Err(Error::UnknownObject(_))));
    assert!(matches!(scene.put_back(added), Err(Error::Dynamic(DynamicError::NotLifted))));

    let lifted = scene.lift(placement, ObjectId(0)).unwrap();
    scene.remove_placement(placement);
    assert!(matches!(scene.lift(placement, ObjectId(0)), Err(Error::Stream(_))));
    scene.put_back(lifted).unwrap();
    assert!(matches!(scene.put_back(lifted), Err(Error::Dynamic(DynamicError::UnknownObject))));
    studio.close();
}
