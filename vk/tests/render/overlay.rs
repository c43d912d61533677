//! A program's own commands in a frame.

use std::panic::{AssertUnwindSafe, catch_unwind};

use farfield_vk::ash::{self, vk};
use farfield_vk::{Offscreen, Overlay, clip_from_world};
use glam::{DAffine3, DVec2, DVec3};

use crate::studio::*;
use crate::worlds::*;

/// Paints a green square of four pixels around a point of the picture.
fn dot(device: &ash::Device, overlay: Overlay, pixel: DVec2) {
    let color = vk::ClearColorValue { float32: [0.0, 1.0, 0.0, 1.0] };
    let green = vk::ClearAttachment::default()
        .aspect_mask(vk::ImageAspectFlags::COLOR)
        .clear_value(vk::ClearValue { color });
    let offset = vk::Offset2D { x: pixel.x.round() as i32 - 1, y: pixel.y.round() as i32 - 1 };
    let rect = vk::Rect2D { offset, extent: vk::Extent2D { width: 2, height: 2 } };
    let rects = [vk::ClearRect::default().rect(rect).layer_count(1)];
    // SAFETY: rendering has begun, and the square is inside the attachment.
    unsafe { device.cmd_clear_attachments(overlay.command_buffer, &[green], &rects) };
}

#[test]
fn an_overlay_marks_a_point_of_the_world_and_a_panic_in_it_loses_only_that_frame() {
    let world = Builder::new().with(cube(matt([0.5; 3])), DAffine3::IDENTITY).finish();
    let (mut studio, camera) = (Studio::of(world), camera([1.0, 1.0, 2.0], [0.0; 3]));
    studio.scene.settle(&[camera]).unwrap();

    // Before any frame has run, so that the lost one holds the images' first changes of layout.
    let Studio { scene, renderer, target, .. } = &mut studio;
    let fails = || renderer.render_with_overlay(scene, &camera, target, |_| panic!("on purpose"));
    assert!(catch_unwind(AssertUnwindSafe(fails)).is_err());
    assert!(studio.target.read_pixels().is_err());
    let plain = studio.shoot(&camera);

    let (Studio { gpu, scene, renderer, target }, corner) = (&mut studio, [-0.5, 0.5, 0.5]);
    let clip = clip_from_world(&camera).project_point3(DVec3::from(corner));
    let mark = |overlay: Overlay| {
        assert_eq!((overlay.format, overlay.size), (Offscreen::FORMAT, SIZE));
        dot(gpu.device(), overlay, (clip.truncate() + 1.0) / 2.0 * SIZE.as_dvec2());
    };
    // The queue's lock lets its holder back in.
    gpu.with_queue(|_| renderer.render_with_overlay(scene, &camera, target, mark)).unwrap();
    let marked = studio.picture(&camera);
    assert_eq!((marked.at(corner), marked.differences(&plain)), ([0, 255, 0], 4));
    studio.close();
}
