//! Misuse, and the end of things.

use farfield_vk::{Error, Gpu, Offscreen};
use glam::{DAffine3, UVec2, Vec3};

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
fn closing_the_gpu_reports_what_is_still_allocated_and_leaves_it_usable() {
    let (mut studio, camera) = (one_cube(), camera([0.0, 1.0, 2.0], [0.0; 3]));
    studio.shoot(&camera);
    let Studio { gpu, scene, mut renderer, mut target } = studio;
    assert!(matches!(gpu.close(), Err(Error::StillInUse(1..))));
    renderer.render(&scene, &camera, &mut target).unwrap();
    drop(scene);
    assert_eq!(renderer.finish().unwrap().unwrap().triangles, 12);
}
