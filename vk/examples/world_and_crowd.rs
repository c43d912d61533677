//! Marches a crowd down a street for half a second, and saves the last frame.
//!
//! Run it with `cargo run -p farfield-vk --example world_and_crowd`.

mod content;

use std::error::Error;
use std::time::Duration;

use farfield_core::crowd::{Play, Spawn};
use farfield_core::glam::{DVec3, Quat, UVec2, Vec3};
use farfield_core::{Camera, Placement};
use farfield_jobs::Jobs;
use farfield_vk::{FrameStats, Gpu, GpuOptions, Offscreen, RenderOptions, Renderer, Scene};

fn main() -> Result<(), Box<dyn Error>> {
    let size = UVec2::new(1280, 720);
    let (pixels, stats) = march(size, 15)?;
    image::save_buffer("farfield-crowd.png", &pixels, size.x, size.y, image::ColorType::Rgba8)?;
    println!("farfield-crowd.png: {} units in {} draws", stats.units_visible, stats.draw_calls);
    Ok(())
}

fn march(size: UVec2, frames: u32) -> Result<(Vec<u8>, FrameStats), Box<dyn Error>> {
    let (gpu, jobs) = (Gpu::new(&GpuOptions::default())?, Jobs::default());
    let mut scene = Scene::new(&gpu, &jobs)?;
    // With files: `World::open("town.ffworld")?` and `Character::open("knight.ffchar")?`.
    scene.add_world(content::street()?, Placement::default())?;
    let walker = content::walker();
    let walk = walker.clip_named("Walk").ok_or("it cannot walk")?;
    let walker = scene.crowd.add_character(walker)?;
    for index in 0..500_u16 {
        let place = Vec3::new(f32::from(index % 10) - 4.5, 0.0, -1.5 * f32::from(index / 10));
        let mut unit = Spawn::new(walker, place);
        unit.play = Play::looped(walk).skipping(f32::from(index) * 0.37);
        unit.tint = [[220, 70, 50], [70, 120, 220]][usize::from(index / 50 % 2)];
        scene.crowd.spawn(unit)?;
    }

    let camera = Camera::looking_at(DVec3::new(5.0, 6.0, 14.0), DVec3::NEG_Z * 8.0, size);
    let mut renderer = Renderer::new(&gpu, &jobs, RenderOptions::default())?;
    // A game draws to a `Swapchain` instead.
    let mut picture = Offscreen::new(&gpu, size)?;
    // This is the loading screen. Without it, the first frames show only what has loaded so far.
    scene.settle(&[camera])?;
    for _ in 0..frames {
        let step = Duration::from_secs(1) / 30;
        scene.crowd.advance(step);
        scene.crowd.write_all(&jobs, |unit| {
            unit.move_to(unit.position() + Vec3::Z * 1.6 * step.as_secs_f32(), Quat::IDENTITY);
        });
        scene.update(&[camera], step.as_secs_f32())?;
        renderer.render(&scene, &camera, &mut picture)?;
    }
    let stats = renderer.finish()?.ok_or("no frame was drawn")?.clone();
    Ok((picture.read_pixels()?, stats))
}

#[test]
fn the_street_and_the_whole_crowd_are_drawn() {
    let (pixels, stats) = march(UVec2::new(160, 90), 2).unwrap();
    assert_eq!((stats.units_visible, stats.triangles), (500, 12 * (17 + 4 * 500)));
    assert!(pixels.as_chunks().0.iter().any(|&[red, green, _, _]| red / 2 > green));
}
