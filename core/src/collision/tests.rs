//! Queries against bodies, judged by plain geometry in double precision.

use std::f64::consts::FRAC_PI_2;

use farfield_jobs::Jobs;
use fastrand::Rng;
use glam::{DAffine3, DQuat, DVec3, Vec3, dvec3, vec3};

use super::*;
use crate::Bounds;

fn vector(rng: &mut Rng, reach: f64) -> DVec3 {
    (dvec3(rng.f64(), rng.f64(), rng.f64()) * 2.0 - 1.0) * reach
}

/// It turns, stretches, shears, and mirrors half the time.
fn transform(rng: &mut Rng, around: DVec3) -> DAffine3 {
    let mut turn = || DAffine3::from_quat(DQuat::from_scaled_axis(vector(rng, 3.0)));
    let (first, second) = (turn(), turn());
    let scale = (vector(rng, 0.8) + 1.2) * if rng.bool() { 1.0 } else { -1.0 };
    DAffine3::from_translation(around + vector(rng, 12.0))
        * first
        * DAffine3::from_scale(scale)
        * second
}

fn cube() -> Shape {
    Shape::cuboid(Vec3::NEG_ONE, Vec3::ONE).unwrap()
}

fn scene_of(shape: &Shape, transform: DAffine3) -> CollisionScene {
    let mut scene = CollisionScene::new();
    scene.bodies_mut().add(Body::new(shape, transform)).unwrap();
    scene
}

/// Solves for the two barycentric weights and the distance.
fn ray_distance([a, b, c]: [DVec3; 3], origin: DVec3, direction: DVec3) -> Option<f64> {
    let at = glam::DMat3::from_cols(b - a, c - a, -direction).inverse() * (origin - a);
    (at.min_element() >= 0.0 && at.x + at.y <= 1.0).then_some(at.z)
}

fn point_distance([a, b, c]: [DVec3; 3], point: DVec3) -> f64 {
    let normal = (b - a).cross(c - a).normalize();
    let to_face = [normal, -normal].into_iter().find_map(|it| ray_distance([a, b, c], point, it));
    let to_edges = [(a, b), (b, c), (c, a)].map(|(from, to)| {
        let share = (point - from).dot(to - from) / from.distance_squared(to);
        point.distance(from.lerp(to, share.clamp(0.0, 1.0)))
    });
    to_edges.into_iter().chain(to_face).fold(f64::INFINITY, f64::min)
}

/// Bodies of loose triangles, with a copy of what the scene should hold.
struct Heap {
    scene: CollisionScene,
    vertices: Vec<Vec3>,
    shape: Shape,
    bodies: Vec<(BodyId, DAffine3)>,
    middle: DVec3,
}

impl Heap {
    fn new(rng: &mut Rng, bodies: usize, middle: DVec3) -> Self {
        let corners = |_| {
            let near = vector(rng, 2.0);
            [0; 3].map(|_| (near + vector(rng, 1.0)).as_vec3())
        };
        let vertices = Vec::from_iter((0..21).flat_map(corners));
        let shape = Shape::new(&vertices, &Vec::from_iter(0..63)).unwrap();
        let (scene, none) = (CollisionScene::new(), Vec::new());
        let mut heap = Self { scene, vertices, shape, bodies: none, middle };
        (0..bodies).for_each(|_| heap.add(rng));
        heap
    }

    fn add(&mut self, rng: &mut Rng) {
        let transform = transform(rng, self.middle);
        let id = self.scene.bodies_mut().add(Body::new(&self.shape, transform)).unwrap();
        self.bodies.push((id, transform));
    }

    fn triangles(&self) -> Vec<(BodyId, [DVec3; 3])> {
        let of_body = |&(id, transform): &(BodyId, DAffine3)| {
            let place = move |corner: Vec3| transform.transform_point3(corner.as_dvec3());
            self.vertices.as_chunks::<3>().0.iter().map(move |corners| (id, corners.map(place)))
        };
        self.bodies.iter().flat_map(of_body).collect()
    }

    fn ray(&self, rng: &mut Rng) -> Ray {
        Ray::between(self.middle + vector(rng, 15.0), self.middle + vector(rng, 15.0))
    }

    /// Returns how many of the rays hit.
    fn check_rays(&self, rng: &mut Rng, count: usize) -> usize {
        let triangles = self.triangles();
        let mut check = || {
            let ray = self.ray(rng);
            let direction = ray.direction.normalize();
            let hits = (triangles.iter())
                .filter_map(|&(id, it)| Some((ray_distance(it, ray.origin, direction)?, id, it)));
            let first =
                hits.filter(|it| it.0 <= ray.max_distance).min_by(|a, b| a.0.total_cmp(&b.0));
            let found = self.scene.cast(&ray);
            assert_eq!(found.and_then(|hit| hit.body()), first.map(|it| it.1), "{ray:?}");
            assert_eq!(self.scene.is_blocked(&ray), first.is_some());
            if let Some((hit, (distance, _, [a, b, c]))) = found.zip(first) {
                let normal = (b - a).cross(c - a).normalize();
                let normal = normal * -normal.dot(direction).signum();
                assert!((hit.distance - distance).abs() < 1e-4, "{hit:?} and {distance}");
                assert!(hit.position.distance(ray.origin + direction * distance) < 1e-4);
                assert!(hit.normal.as_dvec3().distance(normal) < 1e-4);
            }
            first.is_some()
        };
        (0..count).filter(|_| check()).count()
    }
}

#[test]
fn rays_find_the_first_triangle_at_any_distance_from_the_origin() {
    for (seed, middle) in [(1, DVec3::ZERO), (2, dvec3(6.4e6, -2e5, 3e8))] {
        let rng = &mut Rng::with_seed(seed);
        let hits = Heap::new(rng, 40, middle).check_rays(rng, 300);
        assert!((60..280).contains(&hits), "{hits}");
    }
}

#[test]
fn queries_follow_bodies_that_come_move_and_go() {
    let rng = &mut Rng::with_seed(3);
    let (mut heap, mut hits) = (Heap::new(rng, 30, DVec3::ZERO), 0);
    for _ in 0..400 {
        let at = rng.usize(..heap.bodies.len());
        match rng.u8(..4) {
            0 => heap.add(rng),
            1 if heap.bodies.len() > 1 => {
                let (id, bodies) = (heap.bodies.swap_remove(at).0, heap.scene.bodies_mut());
                assert!(bodies.remove(id).is_some() && bodies.remove(id).is_none());
            }
            _ => {
                let away = if rng.u8(..20) == 0 { 1e7 } else { 0.0 };
                heap.bodies[at].1 = transform(rng, DVec3::X * away);
                heap.scene
                    .bodies_mut()
                    .set_transform(heap.bodies[at].0, heap.bodies[at].1)
                    .unwrap();
            }
        }
        hits += heap.check_rays(rng, 2);
        assert_eq!(heap.scene.bodies().len(), heap.bodies.len());
    }
    assert!(hits > 100, "{hits}");
}

#[test]
fn a_sphere_stops_where_it_first_touches() {
    let rng = &mut Rng::with_seed(4);
    let heap = Heap::new(rng, 10, dvec3(1e6, 0.0, 0.0));
    let triangles = heap.triangles();
    let clearance =
        |point| triangles.iter().map(|it| point_distance(it.1, point)).fold(f64::MAX, f64::min);
    let mut outcomes = [0; 3];
    for _ in 0..80 {
        let ray = heap.ray(rng).with_radius(0.05 + 3.0 * rng.f64().powi(2));
        let centre = |distance| ray.origin + ray.direction.normalize() * distance;
        // A sphere can always move by its clearance without touching anything.
        let (mut distance, mut gap) = (0.0, clearance(ray.origin) - ray.radius);
        while gap > 1e-5 && distance <= ray.max_distance {
            distance += gap;
            gap = clearance(centre(distance)) - ray.radius;
        }
        let hit = heap.scene.cast(&ray);
        assert_eq!(hit.is_some(), distance <= ray.max_distance, "{ray:?}");
        outcomes[hit.map_or(0, |hit| 1 + usize::from(hit.distance == 0.0))] += 1;
        if let Some(hit) = hit {
            assert!((hit.distance - distance).abs() < 1e-3, "{hit:?} and {distance}");
            assert!(clearance(hit.position) < 1e-4);
            let to_centre = centre(hit.distance) - hit.position;
            assert!(to_centre.distance(hit.normal.as_dvec3() * (ray.radius + gap)) < 1e-3);
        }
    }
    assert!(outcomes.iter().all(|&count| count >= 3), "{outcomes:?}");
}

#[test]
fn a_sphere_meets_faces_edges_and_corners_head_on() {
    let scene = scene_of(&cube(), DAffine3::IDENTITY);
    for (x, z, height) in [(0.0, 0.0, 1.5), (1.3, 0.0, 1.4), (1.24, -1.32, 1.3)] {
        let hit = scene.cast(&Ray::new(dvec3(x, 9.0, z), DVec3::NEG_Y).with_radius(0.5)).unwrap();
        assert!((9.0 - hit.distance - height).abs() < 1e-5, "{hit:?}");
    }
    let resting = |y| scene.cast(&Ray::between(DVec3::Y * y, DVec3::Y * y).with_radius(0.5));
    let overlap = resting(1.25).unwrap();
    assert!(overlap.position.distance(DVec3::Y) < 1e-6 && overlap.normal == Vec3::Y);
    assert_eq!((overlap.distance, resting(1.51)), (0.0, None));
}

#[test]
fn no_ray_escapes_through_an_edge_a_corner_or_the_joint_of_two_segments() {
    let rng = &mut Rng::with_seed(5);
    for _ in 0..60 {
        let transform = transform(rng, DVec3::X * 1e5);
        let scene = scene_of(&cube(), transform);
        for _ in 0..50 {
            let along = rng.f64() * 2.0 - 1.0;
            let seams = [dvec3(1.0, along, -1.0), dvec3(along, 1.0, along), dvec3(-1.0, 1.0, 1.0)];
            let seam = transform.transform_point3(rng.choice(seams).unwrap());
            let inside = transform.transform_point3(vector(rng, 0.5));
            let hit = scene.cast(&Ray::new(inside, seam - inside)).unwrap();
            assert!(hit.position.distance(seam) < 1e-4);
            let steps = [Ray::between(inside, seam), Ray::between(seam, 2.0 * seam - inside)];
            assert!(steps.iter().any(|step| scene.is_blocked(step)));
        }
    }
}

#[test]
fn ground_is_the_highest_front_face_within_a_step_and_a_slope() {
    let mut scene = CollisionScene::new();
    let slab = Shape::cuboid(vec3(-5.0, -1.0, -5.0), vec3(5.0, 0.0, 5.0)).unwrap();
    let mut add = |transform| scene.bodies_mut().add(Body::new(&slab, transform)).unwrap();
    let floor = add(DAffine3::from_scale(dvec3(9.0, 1.0, 9.0)));
    let mirrored = DAffine3::from_scale(dvec3(-1.0, 1.0, 1.0));
    let bridge = add(DAffine3::from_translation(DVec3::Y * 4.0) * mirrored);
    let tilt = DAffine3::from_rotation_z(FRAC_PI_2 / 2.0);
    let roof = add(DAffine3::from_translation(dvec3(20.0, 8.0, 0.0)) * tilt);

    let mut walkable = Walkable::default();
    let on = |x, y, walkable: &Walkable| scene.ground_below(dvec3(x, y, 0.0), walkable)?.body();
    let found = [9.0, 4.0, 3.6, 3.4, 1.0, -0.6].map(|y| on(1.0, y, &walkable));
    assert_eq!(
        found,
        [bridge, bridge, bridge, floor, floor]
            .map(Some)
            .into_iter()
            .chain([None])
            .collect::<Vec<_>>()[..]
    );
    let step = scene.ground_below(dvec3(1.0, 3.75, 2.0), &walkable).unwrap();
    assert!(step.position.distance(dvec3(1.0, 4.0, 2.0)) < 1e-5 && step.normal == Vec3::Y);
    assert!((step.distance + 0.25).abs() < 1e-5);

    for (degrees, expected) in [(45.0_f32, roof), (44.0, floor)] {
        walkable.max_slope = degrees.to_radians();
        assert_eq!(on(20.0, 20.0, &walkable), Some(expected));
    }
    walkable.max_drop = 2.0;
    assert_eq!([5.9, 6.1].map(|y| on(1.0, y, &walkable)), [Some(bridge), None]);
}

#[test]
fn layers_and_the_ignored_target_let_a_ray_pass() {
    let mut scene = CollisionScene::new();
    let [near, middle, far] = [(3.0, 1), (6.0, 2), (9.0, 6)].map(|(x, layers)| {
        let body = Body::new(&cube(), DAffine3::from_translation(DVec3::X * x));
        scene.bodies_mut().add(body.in_layers(layers)).unwrap()
    });
    let ray = Ray::new(DVec3::ZERO, DVec3::X * 1e-200);
    let rays = [ray, ray.ignoring(near), ray.in_layers(4), ray.in_layers(8), ray.up_to(1.9)];
    let (jobs, mut hits, mut blocked) = (Jobs::new(2), vec![None; 9], Vec::new());
    scene.cast_all(&jobs, &rays.repeat(20), &mut hits);
    scene.are_blocked(&jobs, &rays, &mut blocked);
    let bodies = Vec::from_iter(hits.iter().map(|hit| hit.and_then(|hit| hit.body())));
    assert_eq!(bodies, [Some(near), Some(middle), Some(far), None, None].repeat(20));
    assert_eq!(blocked, [true, true, true, false, false]);
    scene.bodies_mut().set_layers(near, 8).unwrap();
    assert_eq!(scene.cast(&ray.in_layers(8)).unwrap().body(), Some(near));
}

#[test]
fn a_flattened_body_is_hit_and_one_shrunk_to_nothing_is_not() {
    let down = Ray::new(dvec3(0.2, 5.0, 0.3), DVec3::NEG_Y);
    let scaled = |scale| scene_of(&cube(), DAffine3::from_scale(scale)).cast(&down);
    assert!((scaled(dvec3(1.0, 0.0, 1.0)).unwrap().distance - 5.0).abs() < 1e-5);
    assert!((scaled(dvec3(1.0, 1e-5, 1.0)).unwrap().distance - 4.99999).abs() < 2e-6);
    assert_eq!(scaled(DVec3::ZERO), None);
}

#[test]
fn a_regions_triangles_face_outwards_even_if_mirrored() {
    let middle = dvec3(1e9, 0.0, 0.0);
    let mirrored = DAffine3::from_translation(middle) * DAffine3::from_scale(dvec3(-2.0, 1.0, 3.0));
    let scene = scene_of(&cube(), mirrored);
    let RegionMesh { origin, vertices, triangles, .. } =
        scene.triangles_within(Bounds::EVERYWHERE, 1);
    let corners = triangles.iter().map(|it| it.map(|at| vertices[at as usize]));
    let volume = corners.map(|[a, b, c]| a.cross(b).dot(c) / 6.0).sum::<f32>();
    assert_eq!((origin, vertices.len(), triangles.len(), volume), (middle, 8, 12, 48.0));

    let around_top = Bounds::around([middle + DVec3::Y]).grown(0.1);
    assert_eq!(scene.triangles_within(around_top, 1).targets.len(), 2);
    assert!(scene.shapes_within(around_top, 2).is_empty());
    assert!(scene.shapes_within(Bounds::around([DVec3::ZERO]), 1).is_empty());
}

#[test]
fn bad_input_is_refused_or_finds_nothing() {
    let corners = Vec3::AXES;
    for (vertices, indices) in [
        (&corners, &[][..]),
        (&corners, &[0, 1]),
        (&corners, &[0, 1, 3]),
        (&[Vec3::NAN; 3], &[0, 1, 2]),
    ] {
        assert!(matches!(Shape::new(vertices, indices), Err(CollisionError::Shape(_))));
    }
    assert!(Shape::cuboid(Vec3::ZERO, Vec3::NAN).is_err());

    let mut scene = scene_of(&cube(), DAffine3::IDENTITY);
    let good = Ray::new(DVec3::Y * 3.0, DVec3::NEG_Y);
    let (id, bodies) = (scene.cast(&good).unwrap().body().unwrap(), scene.bodies_mut());
    assert_eq!(bodies.set_transform(id, DAffine3::NAN), Err(CollisionError::Transform));
    for ray in [
        Ray::new(DVec3::NAN, DVec3::X),
        Ray::new(DVec3::ZERO, DVec3::ZERO),
        Ray::new(DVec3::ZERO, DVec3::INFINITY),
        good.up_to(f64::NAN),
        good.with_radius(-1.0),
    ] {
        assert!(ray.check().is_err() && scene.cast(&ray).is_none() && !scene.is_blocked(&ray));
    }
    let upside_down = Walkable { max_slope: 3.0, ..Walkable::default() };
    assert!(
        upside_down.check().is_err() && scene.ground_below(good.origin, &upside_down).is_none()
    );
    assert!(scene.is_blocked(&good));

    let bodies = scene.bodies_mut();
    let body = bodies.remove(id).unwrap();
    assert_eq!(bodies.add(body).unwrap().index(), id.index());
    assert_eq!(bodies.set_layers(id, 1), Err(CollisionError::UnknownBody));
}

#[test]
fn a_query_allocates_nothing() {
    let rng = &mut Rng::with_seed(6);
    let heap = Heap::new(rng, 20, DVec3::ZERO);
    let allocated = allocation_counter::measure(|| {
        let rays = (0..40).map(|at| heap.ray(rng).with_radius(f64::from(at % 2)));
        assert!(rays.filter_map(|ray| heap.scene.cast(&ray)).count() > 5);
    });
    assert_eq!(allocated.count_total, 0);
}
