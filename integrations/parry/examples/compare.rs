//! Casts the same rays through Farfield and through parry, over the same instanced meshes. It fails
//! if their hits differ by more than rounding explains.
//!
//! `cargo run --release --example compare -- town.ffworld`

use std::error::Error;
use std::f64::consts::TAU;
use std::hint::black_box;

use cpu_time::ThreadTime;
use farfield_core::collision::{CollisionScene, Hit, Ray, Walkable};
use farfield_core::file::World;
use farfield_core::glam::{DVec2, DVec3, dvec3};
use farfield_core::{Bounds, Placement};
use farfield_jobs::Jobs;
use farfield_parry::{Part, parts_within, to_parry};
use fastrand::Rng;
use parry3d::math::Pose;
use parry3d::partitioning::{Bvh, BvhBuildStrategy};
use parry3d::query::{Ray as ParryRay, RayCast};
use parry3d::shape::TriMesh;

const RAYS: usize = 100_000;
const ROUNDS: usize = 5;

/// Hits are the same within this many metres. Parry's positions, in single precision, are a tenth
/// of a millimetre apart at a kilometre.
const TOLERANCE: f64 = 0.002;

/// Parry's meshes under a tree of its own, as in rapier's query pipeline but with no virtual calls.
struct Parry<'a> {
    bvh: Bvh,
    meshes: Vec<(Pose, &'a TriMesh)>,
}

impl<'a> Parry<'a> {
    fn new(parts: &'a [Part], strategy: BvhBuildStrategy) -> Self {
        let boxes = Vec::from_iter(parts.iter().map(|it| it.shape.compute_aabb(&it.pose)));
        let mesh = |part: &'a Part| (part.pose, part.shape.as_trimesh().expect("parts are meshes"));
        Self { bvh: Bvh::from_leaves(strategy, &boxes), meshes: parts.iter().map(mesh).collect() }
    }

    /// The part and the distance. This is parry's fastest cast: its only one that tests boxes with
    /// SIMD, and one that finds no normal.
    fn cast(&self, (ray, length): &(ParryRay, f32)) -> Option<(u32, f32)> {
        self.bvh.cast_ray(ray, *length, |part, limit| {
            let (pose, mesh) = &self.meshes[part as usize];
            mesh.cast_ray(pose, ray, limit, false)
        })
    }
}

fn parry_ray(ray: &Ray, origin: DVec3) -> (ParryRay, f32) {
    let (start, direction) = (to_parry(ray.origin - origin), to_parry(ray.direction.normalize()));
    (ParryRay::new(start, direction), (ray.max_distance as f32).min(f32::MAX))
}

/// The side of the square that a battle's rays start in, in metres. What they meet stays in the
/// cache, unlike what rays from all over a world meet.
const BATTLE_SIDE: f64 = 200.0;

/// Rays that start anywhere in a box, in no order.
fn workloads(bounds: Bounds) -> [(&'static str, Vec<Ray>); 4] {
    let rng = &mut Rng::with_seed(1);
    let mut rays = |make: fn(DVec3, DVec3, f64) -> Ray| {
        let ray = |_| {
            let point = bounds.min + bounds.size() * dvec3(rng.f64(), rng.f64(), rng.f64());
            let heading = DVec2::from_angle(rng.f64() * TAU);
            make(point, dvec3(heading.x, 0.0, heading.y), rng.f64())
        };
        (0..RAYS).map(ray).collect()
    };
    [
        ("straight down", rays(|point, _, _| Ray::new(point + DVec3::Y * 100.0, DVec3::NEG_Y))),
        (
            "slanting from above",
            rays(|point, heading, share| {
                Ray::new(point + DVec3::Y * 100.0, heading - DVec3::Y * (0.2 + share))
            }),
        ),
        (
            "level, endless",
            rays(|point, heading, share| Ray::new(point, heading + DVec3::Y * (share - 0.5) * 0.1)),
        ),
        (
            "segments of 2 m",
            rays(|point, heading, share| Ray::new(point, heading - DVec3::Y * share).up_to(2.0)),
        ),
    ]
}

fn timed<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let start = ThreadTime::now();
    (black_box(work()), start.elapsed().as_secs_f64())
}

fn is_same(ours: Option<Hit>, theirs: Option<(u32, f32)>) -> bool {
    match (ours, theirs) {
        (Some(hit), Some((_, distance))) => (hit.distance - f64::from(distance)).abs() <= TOLERANCE,
        _ => ours.is_none() && theirs.is_none(),
    }
}

/// Whether parry's distance lies among those of Farfield's rays within the tolerance, as it does
/// where a ray grazes an edge or a surface, or whether Farfield's lies among parry's.
fn is_grazing(scene: &CollisionScene, parry: &Parry, ray: &Ray, origin: DVec3) -> bool {
    let ours = |ray: &Ray| scene.cast(ray).map_or(f64::MAX, |hit| hit.distance);
    let theirs = |ray: &Ray| parry.cast(&parry_ray(ray, origin)).map_or(f64::MAX, |it| it.1.into());
    let lies_among = |distance: f64, cast: &dyn Fn(&Ray) -> f64| {
        let shifts = DVec3::AXES.into_iter().flat_map(|axis| [axis, -axis]);
        let shifted = |shift| {
            cast(&Ray::new(ray.origin + shift * TOLERANCE, ray.direction).up_to(ray.max_distance))
        };
        let nearby = Vec::from_iter(shifts.map(shifted));
        nearby.iter().any(|&it| it <= distance + TOLERANCE)
            && nearby.iter().any(|&it| it >= distance - TOLERANCE)
    };
    lies_among(theirs(ray), &ours) || lies_among(ours(ray), &theirs)
}

/// Times the queries that are not compared.
fn time_other_queries(scene: &CollisionScene, place: &str, bounds: Bounds) {
    let [(_, down), _, (_, level), (_, short)] = workloads(bounds);
    let rate = |rays: &[Ray], query: &dyn Fn(&Ray) -> bool| {
        median_rate(Vec::from_iter(
            (0..ROUNDS).map(|_| timed(|| rays.iter().filter(|it| query(it)).count()).1),
        ))
    };
    let ground = rate(&down, &|ray| scene.ground_below(ray.origin, &Walkable::default()).is_some());
    let sight = rate(&level, &|ray| scene.is_blocked(ray));
    let sweeps = rate(&short, &|ray| scene.cast(&ray.with_radius(0.5)).is_some());
    println!(
        "{place}: ground {ground:.2}, level lines of sight {sight:.2}, 2 m sweeps of radius 0.5 m {sweeps:.2}"
    );
}

/// Millions of rays in a second, from the seconds of each round.
fn median_rate(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    RAYS as f64 / times[ROUNDS / 2] / 1e6
}

fn main() -> Result<(), Box<dyn Error>> {
    let world = World::open(std::env::args().nth(1).ok_or("usage: compare WORLD")?)?;
    let (read, seconds) = timed(|| world.read_collision(&Jobs::new(1)));
    let (read, mut scene) = (read?, CollisionScene::new());
    scene.add_placement(&read, Placement::default())?;
    let mebibytes = read.memory_bytes() as f64 / f64::from(1 << 20);
    println!(
        "{} objects, read in {seconds:.2} s on one thread into {mebibytes:.1} MiB",
        read.objects()
    );

    let origin = read.bounds().centre();
    let parts = parts_within(&scene, Bounds::EVERYWHERE, u32::MAX, origin);
    let trees = [BvhBuildStrategy::Binned, BvhBuildStrategy::Ploc].map(|it| Parry::new(&parts, it));

    println!("Millions of rays in a second of thread time: medians of {ROUNDS} rounds of {RAYS}.");
    println!("Parry's is that of the faster of its two kinds of tree.\n");
    println!(
        "within  rays                 farfield   parry   ratio    hits  other object  grazing  different"
    );
    let mut all_different = 0;
    let half_side =
        dvec3(BATTLE_SIDE / 2.0, f64::MAX, BATTLE_SIDE / 2.0).min(read.bounds().size() / 2.0);
    let battle = Bounds { min: origin - half_side, max: origin + half_side };
    let places = [("world", read.bounds()), ("battle", battle)];
    for (place, (name, rays)) in
        places.iter().flat_map(|it| workloads(it.1).map(|work| (it.0, work)))
    {
        let converted = Vec::from_iter(rays.iter().map(|ray| parry_ray(ray, origin)));
        let mut times = [const { Vec::new() }; 3];
        for _ in 0..ROUNDS {
            times[0].push(timed(|| rays.iter().for_each(|it| _ = black_box(scene.cast(it)))).1);
            for (tree, times) in trees.iter().zip(&mut times[1..]) {
                times
                    .push(timed(|| converted.iter().for_each(|it| _ = black_box(tree.cast(it)))).1);
            }
        }
        let [ours, binned, ploc] = times.map(median_rate);

        let [mut hits, mut other_object, mut grazing, mut different] = [0; 4];
        for (ray, converted) in rays.iter().zip(&converted) {
            let (ours, theirs) = (scene.cast(ray), trees[0].cast(converted));
            hits += usize::from(ours.is_some());
            if is_same(ours, theirs) {
                let target = theirs.map(|(part, _)| parts[part as usize].target);
                other_object += usize::from(ours.map(|hit| hit.target) != target);
            } else if is_grazing(&scene, &trees[0], ray, origin) {
                grazing += 1;
            } else {
                eprintln!("{ray:?}: {ours:?}, but parry has {theirs:?}");
                different += 1;
            }
        }
        let theirs = binned.max(ploc);
        print!("{place:<8}{name:<21}{ours:8.2}{theirs:8.2}{:8.2}", ours / theirs);
        println!("{hits:8}{other_object:14}{grazing:9}{different:11}");
        // Rounding explains a few such rays. More would be a leak along edges, or wrong ids.
        let is_rounding = grazing <= rays.len() / 5000 && other_object <= rays.len() / 100;
        all_different += different + usize::from(!is_rounding);
    }
    println!();
    places.into_iter().for_each(|(place, bounds)| time_other_queries(&scene, place, bounds));
    if all_different == 0 { Ok(()) } else { Err("the hits differ".into()) }
}
