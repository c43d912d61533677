//! What the demos rely on in the town, and the faults that would spoil its pictures.

use farfield_core::glam::{Vec2, Vec3, Vec3Swizzles, vec3};

use super::noise::RandomChoice;
use super::outline::{Outline, heading};
use super::*;

fn triangles(model: &Model) -> impl Iterator<Item = [Vec3; 3]> {
    model.shape.parts.values().flat_map(|part| {
        let corners = part.indices.as_chunks::<3>().0.iter();
        corners.map(|corners| corners.map(|index| part.vertices[index as usize].position))
    })
}

/// The ground that an instance claims, less a margin.
fn claim(kit: &Kit, instance: &Instance, margin: f32) -> [Vec2; 4] {
    let size = kit.models[instance.model].shape.footprint;
    let corners = Outline::rectangle(size.x, size.y).grown(-margin).at(0.0);
    std::array::from_fn(|index| instance.world_from_model.transform_point3(corners[index]).xz())
}

/// Whether no edge of either parallelogram separates them.
fn overlap(a: &[Vec2; 4], b: &[Vec2; 4]) -> bool {
    [a[1] - a[0], a[2] - a[1], b[1] - b[0], b[2] - b[1]].iter().all(|edge| {
        let [a, b] = [a, b].map(|corners| corners.map(|corner| edge.perp_dot(corner)));
        let is_before = |a: [f32; 4], b: [f32; 4]| a.iter().all(|a| b.iter().all(|b| a < b));
        !is_before(a, b) && !is_before(b, a)
    })
}

#[test]
fn the_town_has_as_many_objects_as_asked() {
    let kit = Kit::new();
    for count in [1, 2, 17, 300, 5_000, 200_000] {
        assert_eq!(place(&kit, count, count.into()).0.len() + 1, count as usize);
    }
    assert_eq!(generate(DEFAULT_OBJECTS, 1).unwrap().objects().len(), 30_000);
}

#[test]
fn the_seed_alone_decides_the_town() {
    let [first, again, other] = [7, 7, 8].map(|seed| generate(2_000, seed).unwrap());
    assert!(first.objects() == again.objects());
    assert_eq!(first.triangle_count(), again.triangle_count());
    assert!(first.objects() != other.objects());
}

#[test]
fn nothing_stands_in_the_way_along_the_avenue() {
    let kit = Kit::new();
    for instance in (0..3).flat_map(|seed| place(&kit, 30_000, seed).0) {
        let (model, transform) = (&kit.models[instance.model], instance.world_from_model);
        for corners in triangles(model).take_while(|_| transform.translation.z.abs() < 200.0) {
            let [a, b, c] = corners.map(|corner| transform.transform_point3(corner));
            let (min, max) = (a.min(b).min(c), a.max(b).max(c));
            let is_clear = max.y < 2.0 || min.z > 4.0 || max.z < -4.0;
            assert!(is_clear, "a {} is in the way at {a}", model.name);
        }
    }
}

#[test]
fn level_fields_ring_the_town_and_hills_ring_the_fields() {
    let kit = Kit::new();
    for (objects, seed) in [(1, 0), (300, 1), (3_000, 2), (30_000, 1), (100_000, 3)] {
        let (instances, ground) = place(&kit, objects, seed);
        let is_of_town = |each: &&Instance| kit.models[each.model].name.ends_with("Block");
        let corners = instances.iter().filter(is_of_town).flat_map(|each| claim(&kit, each, 0.0));
        let (town, level) = (corners.map(Vec2::length).fold(0.0, f32::max), ground.level_radius());
        assert!(town <= ground.town_radius() && town + 400.0 <= level, "{town} and {level}");
        for way in (0..360).map(|degrees| heading(degrees as f32 / 360.0)) {
            assert!((0..=20).all(|step| ground.height(way * level * step as f32 / 20.0) == 0.0));
            assert!(ground.height(way * level * 2.0) > 10.0, "{objects}: no hill towards {way}");
        }
    }
}

#[test]
fn buildings_overlap_neither_roads_nor_each_other() {
    let kit = Kit::new();
    let instances = place(&kit, 30_000, 1).0;
    let claims = |role| {
        let chosen = instances.iter().filter(|each| kit.models[each.model].role == role);
        Vec::from_iter(chosen.map(|each| claim(&kit, each, 0.05)))
    };
    let (buildings, roads) = (claims(Role::Building), claims(Role::Road));
    assert!(buildings.len() > 3_000 && roads.len() > 1_000);
    for (index, building) in buildings.iter().enumerate() {
        let others = buildings[..index].iter().chain(&roads);
        for other in others.filter(|other| other[0].distance(building[0]) < 300.0) {
            assert!(!overlap(building, other), "{building:?} overlaps {other:?}");
        }
    }
}

#[test]
fn the_ground_has_no_holes_and_no_two_tiles_at_one_level() {
    let kit = Kit::new();
    let (instances, ground) = place(&kit, 10_000, 2);
    let tiles = Vec::from_iter(instances.iter().filter_map(|each| {
        let model = &kit.models[each.model];
        (model.role <= Role::Land).then(|| (model, each.world_from_model.inverse()))
    }));
    let mut rng = Rng::with_seed(1);
    for _ in 0..20_000 {
        let point = vec3(rng.within(-1800.0..1800.0), 0.0, rng.within(-1800.0..1800.0));
        if ground.height(point.xz()) > 4.0 {
            continue;
        }
        // A point may lie on an edge, so each check allows a millimetre.
        let covering = |margin: f32| {
            let covering = tiles.iter().filter(|(model, model_from_world)| {
                let reach = model_from_world.transform_point3(point).xz().abs();
                reach.cmple(model.shape.footprint / 2.0 + margin).all()
            });
            Vec::from_iter(covering.map(|(model, _)| model.role))
        };
        let roles = covering(-1e-3);
        assert!(!roles.is_empty() || !covering(1e-3).is_empty(), "a hole at {point}");
        assert!(roles.len() < 2 || matches!(roles[..], [a, b] if a != b), "{point}: {roles:?}");
    }
}

/// How far along a ray it meets a triangle, and whether it meets the front (Möller and Trumbore).
fn hit([a, b, c]: [Vec3; 3], origin: Vec3, direction: Vec3) -> Option<(f32, bool)> {
    let (p, q) = (direction.cross(c - a), (origin - a).cross(b - a));
    let facing = p.dot(b - a);
    let [u, v, distance] = [p.dot(origin - a), q.dot(direction), q.dot(c - a)].map(|x| x / facing);
    (u >= 0.0 && v >= 0.0 && u + v <= 1.0 && distance > 0.0).then_some((distance, facing > 0.0))
}

#[test]
fn models_show_their_front_faces_from_the_street_and_from_the_air() {
    const RAYS: usize = 300;
    let mut rng = Rng::with_seed(1);
    for model in Kit::new().models {
        let triangles = Vec::from_iter(triangles(&model));
        let is_ground = model.role <= Role::Land;
        let backs = (0..RAYS).filter(|_| {
            let [a, b, c] = rng.pick(&triangles);
            let around = heading(rng.f32()) * (model.shape.footprint.length() + 10.0);
            let air = vec3(around.x, a.y + around.length(), around.y);
            let eye = if is_ground || rng.bool() { air } else { air.with_y(1.7) };
            let direction = ((a + b + c) / 3.0 - eye).normalize();
            // Fronts win near ties, as where a panel stands just off its wall.
            let hits = triangles.iter().filter_map(|&triangle| hit(triangle, eye, direction));
            let depth = |&(distance, is_front): &(f32, bool)| distance - 0.2 * f32::from(is_front);
            hits.min_by(|a, b| depth(a).total_cmp(&depth(b))).is_some_and(|(_, is_front)| !is_front)
        });
        // A ray that grazes such a panel can still meet its back.
        let backs = backs.count();
        assert!(backs <= RAYS / 50, "{backs} rays of {RAYS} met the back of a {}", model.name);
    }
}
