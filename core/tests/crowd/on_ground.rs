//! Units that move over terrain.

use std::io::Cursor;
use std::time::Duration;

use farfield_core::asset::Asset;
use farfield_core::collision::{Body, CollisionScene, Shape, Walkable};
use farfield_core::crowd::{Crowd, Spawn, UnitId};
use farfield_core::file::{
    Hierarchy, HierarchyNode, ObjectInfo, PackedAsset, PlacedMesh, Role, World, WorldWriter,
};
use farfield_core::ground::{Ground, TerrainGrid};
use farfield_core::{ObjectId, Placement};
use farfield_jobs::Jobs;
use glam::{DAffine3, DVec3, Quat, Vec3, dvec3};

use crate::slider::{JOINT, character};

/// The corner of the slope, which is far from both the world's origin and the crowd's.
const CORNER: DVec3 = dvec3(50_000.0, 7.0, -20_000.0);

/// A square of 100 m that rises by a quarter along X, and by an eighth along Z.
fn slope() -> Ground {
    let mut grid = TerrainGrid::default();
    grid.xs = (0..=100_u8).map(f32::from).collect();
    grid.zs = grid.xs.clone();
    grid.heights =
        (0..101 * 101).map(|at| (at % 101) as f32 / 4.0 + (at / 101) as f32 / 8.0).collect();
    (grid.chunk_cells, grid.border_vertices) = (64, 65);

    let (mut file, mesh) = (Cursor::new(Vec::new()), character().mesh);
    let mut writer = WorldWriter::new(&mut file).unwrap();
    let mesh = writer.add(PackedAsset::new(&Asset::Mesh(mesh)).unwrap(), Role::Source).unwrap();
    writer.add_terrain(ObjectId(0), &grid).unwrap();
    let (mut hierarchy, mut root) = (Hierarchy::default(), HierarchyNode::default());
    root.objects = vec![(ObjectId(0), PlacedMesh::new(mesh, DAffine3::IDENTITY))];
    (hierarchy.nodes, hierarchy.objects) = (vec![root], vec![ObjectInfo::default()]);
    writer.finish(&hierarchy).unwrap();

    let mut ground = World::from_source(file.into_inner()).unwrap().read_ground().unwrap();
    ground.set_placement(Placement { translation: CORNER, ..Placement::default() }).unwrap();
    ground
}

fn place(crowd: &Crowd, unit: UnitId) -> DVec3 {
    crowd.world_from_unit(unit).unwrap().translation
}

#[test]
fn units_land_on_the_ground_or_stay_at_the_given_height_beyond_it() {
    let mut crowd = Crowd::new();
    crowd.origin = dvec3(1000.0, -3.0, 2000.0);
    let slider = crowd.add_character(character()).unwrap();
    let units =
        Vec::from_iter((0..2500).map(|_| crowd.spawn(Spawn::new(slider, Vec3::X)).unwrap()));
    crowd.remove(units[70]);
    crowd.remove(units[71]);
    let mut flag = Spawn::new(slider, Vec3::Y);
    flag.attachment = Some((units[5], JOINT));
    let flag = crowd.spawn(flag).unwrap();

    let goal = |index: usize| dvec3(index as f64 * 0.0451, 99.0, (index % 97) as f64 + 0.123);
    let turn = |index: usize| Quat::from_rotation_y(index as f32);
    crowd.move_all_on(&Jobs::new(3), &slope(), |unit| {
        assert!(![units[70], units[71], flag].iter().any(|id| id.index() == unit.id().index()));
        unit.set_tint([1, 2, 3]);
        let index = unit.id().index();
        (index % 7 != 0).then(|| (CORNER + goal(index), turn(index)))
    });
    for (id, unit) in crowd.units().filter(|(id, _)| *id != flag) {
        let (index, at) = (id.index(), goal(id.index()));
        let (position, rotation) = match (index % 7, at.x) {
            (0, _) => (crowd.origin + DVec3::X, Quat::IDENTITY),
            (_, 100.0..) => (CORNER + at, turn(index)),
            _ => (CORNER + at.with_y(at.x / 4.0 + at.z / 8.0), turn(index)),
        };
        assert!(place(&crowd, id).abs_diff_eq(position, 1e-5), "{index}: {}", place(&crowd, id));
        assert!(unit.rotation().abs_diff_eq(rotation, 1e-4), "{index}");
        assert_eq!(unit.tint(), [1, 2, 3]);
    }
    assert_eq!(crowd.unit(flag).unwrap().position(), Vec3::Y);
}

#[test]
fn within_a_step_a_unit_glides_up_the_slope_and_outside_one_it_jumps() {
    let (mut crowd, ground, jobs) = (Crowd::new(), slope(), Jobs::new(1));
    let slider = crowd.add_character(character()).unwrap();
    let unit = crowd.spawn(Spawn::precise(slider, CORNER)).unwrap();
    let go = |crowd: &mut Crowd, x: f64| {
        crowd.move_all_on(&jobs, &ground, |_| Some((CORNER + DVec3::X * x, Quat::IDENTITY)));
    };
    crowd.begin_step(Duration::ZERO..Duration::from_secs(1));
    go(&mut crowd, 4.0);
    crowd.advance(Duration::from_millis(250));
    assert!(place(&crowd, unit).abs_diff_eq(CORNER + dvec3(1.0, 0.25, 0.0), 1e-4));

    crowd.advance(Duration::from_secs(1));
    go(&mut crowd, 8.0);
    crowd.begin_step(crowd.time()..crowd.time() + Duration::from_secs(1));
    assert!(place(&crowd, unit).abs_diff_eq(CORNER + dvec3(8.0, 2.0, 0.0), 1e-5));
}

#[test]
fn units_walk_up_onto_a_bridge_or_pass_beneath_it() {
    let mut scene = CollisionScene::new();
    let mut add = |min: [f32; 3], max: [f32; 3], transform: DAffine3| {
        let shape = Shape::cuboid(min.into(), max.into()).unwrap();
        let body = Body::new(&shape, DAffine3::from_translation(CORNER) * transform);
        scene.bodies_mut().add(body).unwrap();
    };
    add([-1.0, -1.0, -1.0], [20.0, 0.0, 9.0], DAffine3::IDENTITY);
    add([8.0, 3.0, -1.0], [20.0, 4.0, 9.0], DAffine3::IDENTITY);
    // A ramp that rises by a half, which only the first unit meets.
    let mut sheared = DAffine3::IDENTITY;
    sheared.matrix3.x_axis.y = 0.5;
    add([0.0, -0.1, -1.0], [8.0, 0.0, 1.0], sheared);

    let mut crowd = Crowd::new();
    crowd.origin = CORNER;
    let slider = crowd.add_character(character()).unwrap();
    let units = [0.0, 5.0].map(|z| crowd.spawn(Spawn::new(slider, Vec3::Z * z)).unwrap());
    let jobs = Jobs::new(2);
    for _ in 0..24 {
        crowd.move_all_over(&jobs, &scene, &Walkable::default(), |unit| {
            Some((CORNER + unit.precise_position() + DVec3::X / 2.0, Quat::IDENTITY))
        });
    }
    for (unit, expected) in units.into_iter().zip([dvec3(12.0, 4.0, 0.0), dvec3(12.0, 0.0, 5.0)]) {
        assert!(place(&crowd, unit).distance(CORNER + expected) < 1e-3, "{}", place(&crowd, unit));
    }
}
