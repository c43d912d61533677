//! Drops a crate on a world with parry, whose casts take shapes that Farfield's do not.
//!
//! `cargo run --release --example drop_crate -- town.ffworld 120 -45`

use std::error::Error;

use farfield_core::collision::CollisionScene;
use farfield_core::file::World;
use farfield_core::glam::DVec3;
use farfield_core::{Bounds, Placement};
use farfield_jobs::Jobs;
use farfield_parry::parts_within;
use parry3d::math::{Pose, Vector};
use parry3d::query::{ShapeCastOptions, cast_shapes};
use parry3d::shape::Cuboid;

fn main() -> Result<(), Box<dyn Error>> {
    let [_, path, x, z] = &Vec::from_iter(std::env::args())[..] else {
        return Err("usage: drop_crate WORLD X Z".into());
    };
    let world = World::open(path)?;
    let heights = world.info().bounds.grown(2.0);
    let start = DVec3::new(x.parse()?, heights.max.y, z.parse()?);

    // Only the column beneath the crate is read from the file.
    let region = Bounds::around([start, start.with_y(heights.min.y)]).grown(1.0);
    let mut scene = CollisionScene::new();
    scene.add_placement(
        &world.read_collision_within(&Jobs::default(), region)?,
        Placement::default(),
    )?;
    let parts = parts_within(&scene, region, u32::MAX, start);

    let (cube, options) = (Cuboid::new(Vector::splat(0.5)), ShapeCastOptions::default());
    let mut landings = Vec::new();
    for part in &parts {
        let (falling, still) = (Vector::NEG_Y, Vector::ZERO);
        let hit =
            cast_shapes(&Pose::IDENTITY, falling, &cube, &part.pose, still, &*part.shape, options);
        let hit = hit.map_err(|_| "parry cannot cast a box at a mesh")?;
        landings.extend(hit.map(|hit| (f64::from(hit.time_of_impact), part.target)));
    }
    match landings.into_iter().min_by(|a, b| a.0.total_cmp(&b.0)) {
        Some((fall, target)) => {
            println!("It lands at y = {:.3}, on {target:?}", start.y - 0.5 - fall)
        }
        None => println!("Nothing is beneath it"),
    }
    Ok(())
}
