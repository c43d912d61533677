//! Misuse, and the end of things.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};

use farfield_core::Placement;
use farfield_core::crowd::{Crowd, Spawn};
use farfield_core::select::SelectOptions;
use farfield_core::stream::StreamError;
use farfield_jobs::Jobs;
use farfield_vk::{Error, Gpu, HostFrame, Offscreen, Renderer, Scene, Shadows, Swapchain};
use glam::{DAffine3, Quat, UVec2, Vec3};

use crate::characters::{figure, prop};
use crate::studio::*;
use crate::worlds::*;

fn one_cube() -> Studio {
    Studio::of(Builder::new().with(cube(matt([0.5; 3])), DAffine3::IDENTITY).finish())
}

#[test]
fn bad_arguments_are_errors_and_the_next_frame_is_whole() {
    let (mut studio, good) = (one_cube(), camera([0.0, 1.0, 2.0], [0.0; 3]));
    assert!(studio.target.read_pixels().is_err());
    let before = studio.shoot(&good);

    let mut vast = good;
    vast.viewport = UVec2::splat(1 << 20);
    for bad in [camera([f64::NAN; 3], [0.0; 3]), camera([1.0; 3], [1.0; 3]), vast] {
        assert!(studio.renderer.render(&studio.scene, &bad, &mut studio.target).is_err());
    }
    let to_sun = std::mem::replace(&mut studio.scene.environment.to_sun, Vec3::ZERO);
    assert!(matches!(
        studio.renderer.render(&studio.scene, &good, &mut studio.target),
        Err(Error::OutOfRange(_))
    ));
    studio.scene.environment.to_sun = to_sun;

    assert!(Offscreen::new(&studio.gpu, UVec2::new(0, 5)).is_err());
    let mut foreign = Offscreen::new(&Gpu::new(&validated()).unwrap(), SIZE).unwrap();
    assert!(matches!(
        studio.renderer.render(&studio.scene, &good, &mut foreign),
        Err(Error::DifferentGpus)
    ));

    assert_eq!(before.differences(&studio.shoot(&good)), 0);
    studio.close();
}

#[test]
fn a_bad_setting_is_refused_at_once_and_changes_nothing() {
    let (mut studio, good) = (one_cube(), camera([0.0, 1.0, 2.0], [0.0; 3]));
    let (before, world, scene) = (studio.shoot(&good), studio.world(), &mut studio.scene);
    let flat = Placement { scale: 0.0, ..Placement::default() };
    let mut select = SelectOptions::default();
    select.bias = f32::NAN;
    assert!(scene.add_world(terrace(AS_OBJECTS), flat).is_err());
    assert!(scene.set_placement(world, flat).is_err());
    assert!(scene.set_priority_bias(world, f32::NAN).is_err());
    assert!(scene.set_select_options(select).is_err());
    assert!(scene.set_preload(Some(camera([1.0; 3], [1.0; 3]))).is_err());
    assert_eq!(before.differences(&studio.shoot(&good)), 0);

    assert_eq!([(); 2].map(|()| studio.scene.remove_world(world)), [true, false]);
    let moved = studio.scene.set_placement(world, Placement::default());
    assert!(matches!(moved, Err(Error::Stream(StreamError::UnknownWorld))));
    // Even with no update between, nothing of it is read.
    studio.renderer.render(&studio.scene, &good, &mut studio.target).unwrap();
    assert_eq!(studio.picture(&good).stats.triangles, 0);
    studio.close();
}

#[test]
fn closing_the_gpu_reports_what_is_still_allocated_and_leaves_it_usable() {
    let (mut studio, camera) = (one_cube(), camera([0.0, 1.0, 2.0], [0.0; 3]));
    studio.shoot(&camera);
    let Studio { gpu, scene, mut renderer, mut target } = studio;
    assert!(matches!(gpu.close(), Err(Error::StillInUse(1..))));
    renderer.render(&scene, &camera, &mut target).unwrap();
    drop(scene);
    assert_eq!(renderer.finish().unwrap().unwrap().triangles, 12);
}

#[test]
fn whichever_part_is_dropped_last_outlasts_the_frames_in_flight() {
    let (stage, camera) = (crate::embedding::Stage::new(), camera([0.0, 1.0, 2.0], [0.0; 3]));
    for last in 0..4 {
        let mut studio = stage.studio();
        studio.set(|options| options.shadows = Shadows::Off);
        studio.scene.settle(&[camera]).unwrap();
        studio.step(&camera);
        stage.draw(&mut studio.renderer, &studio.scene, &camera).unwrap();
        let Studio { gpu, scene, renderer, target } = studio;
        let mut parts: [Box<dyn Any>; 4] =
            [Box::new(gpu), Box::new(scene), Box::new(renderer), Box::new(target)];
        parts.rotate_left(last + 1);
    }
    stage.close();
}

#[test]
fn a_frame_shows_the_crowd_of_the_last_update_whatever_has_been_put_in_its_place() {
    let (mut studio, camera) = (one_cube(), camera([0.0, 1.0, 6.0], [0.0; 3]));
    let crowd_of = |character, count: u16| {
        let mut crowd = Crowd::new();
        let kind = crowd.add_character(character).unwrap();
        let spawn = |at| _ = crowd.spawn(Spawn::new(kind, Vec3::new(2.0, 0.0, -f32::from(at))));
        (0..count).for_each(spawn);
        crowd
    };
    studio.scene.crowd = crowd_of(figure(unlit([0.5, 0.0, 0.0])), 2);
    let before = studio.shoot(&camera);

    let props = crowd_of(prop(unlit([0.0, 0.5, 0.0])), 5);
    let figures = std::mem::replace(&mut studio.scene.crowd, props);
    studio.renderer.render(&studio.scene, &camera, &mut studio.target).unwrap();
    assert_eq!(studio.picture(&camera).differences(&before), 0);
    assert_eq!(studio.shoot(&camera).stats.triangles, 12 + 5 * 12);
    studio.scene.crowd = figures;
    assert_eq!(studio.shoot(&camera).differences(&before), 0);

    // What a writer changed before it panicked is uploaded all the same.
    let hide_one = || {
        studio.scene.crowd.write_all(&Jobs::new(1), |unit| {
            unit.teleport(Vec3::NAN, Quat::IDENTITY);
            panic!("on purpose");
        });
    };
    assert!(catch_unwind(AssertUnwindSafe(hide_one)).is_err());
    assert_eq!(studio.shoot(&camera).stats.units_visible, 1);
    studio.close();
}

#[test]
fn a_unit_takes_no_level_beyond_its_last_however_small_the_bias() {
    let (mut studio, camera) = (Studio::empty(&validated()), camera([0.0, 0.0, 6.0], [0.0; 3]));
    let kind = studio.scene.crowd.add_character(prop(unlit([0.5; 3]))).unwrap();
    studio.scene.crowd.spawn(Spawn::new(kind, Vec3::ZERO)).unwrap();
    let mut options = SelectOptions::default();
    options.metric = farfield_core::select::Metric::ScreenError { pixels: 1e30 };
    (options.bias, options.cull_fraction) = (1e-30, 0.0);
    studio.scene.set_select_options(options).unwrap();
    assert_eq!(studio.shoot(&camera).stats.triangles, 12);
    studio.close();
}

#[test]
fn threads_share_a_gpu_and_a_renderer_can_change_scenes() {
    fn is_sent<T: Send>() {}
    is_sent::<(HostFrame, Swapchain)>();
    let (mut studio, camera) = (one_cube(), camera([0.0, 1.0, 2.0], [0.0; 3]));
    studio.set(|options| options.shadows = Shadows::Off);
    let expected = studio.shoot(&camera).image.into_raw();
    let (Studio { gpu, scene, renderer, target }, jobs) = (&mut studio, Jobs::new(1));
    let mut second = Renderer::new(gpu, &jobs, *renderer.options()).unwrap();
    let worlds =
        [tiles(1, |_, _| matt([0.5; 3])), scene.streamer().worlds().next().unwrap().file().clone()];
    let mut others = worlds.map(|world| {
        let mut other = Scene::new(gpu, &jobs).unwrap();
        other.add_world(world, Placement::default()).unwrap();
        other
    });
    std::thread::scope(|threads| {
        threads.spawn(|| {
            for _ in 0..8 {
                scene.update(&[camera], 0.1).unwrap();
                renderer.render(scene, &camera, &mut *target).unwrap();
                assert!(target.read_pixels().unwrap() == expected);
            }
        });
        for _ in 0..4 {
            let mut target = Offscreen::new(gpu, SIZE).unwrap();
            for other in &mut others {
                other.settle(&[camera]).unwrap();
                second.render(other, &camera, &mut target).unwrap();
            }
            assert!(target.read_pixels().unwrap() == expected);
        }
    });
    let foreign = Scene::new(&Gpu::new(&validated()).unwrap(), &jobs).unwrap();
    assert!(matches!(second.render(&foreign, &camera, target), Err(Error::DifferentGpus)));
    drop((second, others));
    studio.close();
}

#[test]
fn two_threads_draw_one_scene_at_once() {
    fn is_error<T: std::error::Error + Send + Sync + 'static>() {}
    is_error::<Error>();
    let (mut studio, camera) = (one_cube(), camera([0.0, 1.0, 2.0], [0.0; 3]));
    let expected = studio.shoot(&camera).image.into_raw();
    let (gpu, scene) = (&studio.gpu, &studio.scene);
    let draw = || {
        let mut renderer = Renderer::new(gpu, &Jobs::new(1), small_shadows()).unwrap();
        let mut target = Offscreen::new(gpu, SIZE).unwrap();
        for _ in 0..4 {
            renderer.render(scene, &camera, &mut target).unwrap();
            assert!(target.read_pixels().unwrap() == expected);
        }
    };
    std::thread::scope(|threads| {
        threads.spawn(draw);
        draw();
    });
    studio.close();
}
