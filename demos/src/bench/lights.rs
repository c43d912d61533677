//! What each lighting path costs as the lights multiply.

use farfield_core::Camera;
use farfield_core::glam::{DVec3, Vec2, Vec3};
use farfield_core::light::{Light, LightingPath};
use farfield_vk::{PixelLights, Shadows};

use super::test_bed::{self, TestBed};
use super::{Goal, Report, RunKey, Settings};
use crate::city;

const COUNTS: [usize; 7] = [1, 4, 16, 64, 256, 1024, 4096];

/// At this number of lights, clustered shading is compared with a loop over all lights.
const JUDGED: usize = 1024;

const TOWN_OBJECTS: u32 = 2000;
const TOWN_SEED: u64 = 1;
const RANGE_METRES: f32 = 10.0;

/// The ways of lighting that are measured.
const VARIANTS: [Variant; 6] = [
    Variant {
        pixel_lights: PixelLights::Count(4),
        ..Variant::new("forward", LightingPath::Forward)
    },
    Variant::new("forward-all", LightingPath::Forward),
    Variant::new("deferred", LightingPath::Deferred),
    Variant::new("prepass", LightingPath::PrePass),
    Variant::new("vertex-lit", LightingPath::VertexLit),
    Variant { light_clusters: false, ..Variant::new("loop", LightingPath::Deferred) },
];

struct Variant {
    name: &'static str,
    path: LightingPath,
    pixel_lights: PixelLights,
    light_clusters: bool,
}

impl Variant {
    /// A variant with light clusters, in which all lights are pixel lights.
    const fn new(name: &'static str, path: LightingPath) -> Self {
        Self { name, path, pixel_lights: PixelLights::All, light_clusters: true }
    }
}

pub(super) fn run(
    args: &test_bed::Args,
    settings: &Settings,
    report: &mut Report,
) -> anyhow::Result<()> {
    settings.limit_nodes(Light::MAX)?;
    let counts = settings.nodes.map_or(COUNTS.into(), |count| vec![count]);
    let workloads = counts.into_iter().map(|count| (format!("lights-{count}"), count));
    let workloads = settings.chosen(workloads.collect(), |(name, _)| name)?;

    let (jobs, land) =
        (settings.jobs(Settings::machine_threads()), city::ground(TOWN_OBJECTS, TOWN_SEED));
    let (radius, threads) = (land.town_radius(), Settings::machine_threads());
    let eye = DVec3::new(0.0, 0.75, 0.6) * f64::from(radius);
    let mut test_bed =
        TestBed::new(args, Camera::looking_at(eye, DVec3::ZERO, args.size), &jobs, report)?;
    test_bed.add_world(&city::generate(TOWN_OBJECTS, TOWN_SEED)?, &jobs)?;
    for (workload, count) in &workloads {
        let mut rng = fastrand::Rng::with_seed(1);
        test_bed.scene.lights = Vec::from_iter((0..*count).map(|_| {
            let place = (Vec2::new(rng.f32(), rng.f32()) - 0.5) * radius * 1.4;
            let position = Vec3::new(place.x, land.height(place) + 4.0, place.y).as_dvec3();
            Light::point(position, Vec3::new(rng.f32(), rng.f32(), rng.f32()) * 20.0, RANGE_METRES)
        }));
        for Variant { name: variant, path, pixel_lights, light_clusters } in VARIANTS {
            if light_clusters || *count <= JUDGED {
                test_bed.set(|options| {
                    (options.path, options.pixel_lights) = (path, pixel_lights);
                    (options.light_clusters, options.shadows) = (light_clusters, Shadows::Off);
                })?;
                report.push(
                    test_bed
                        .measure(TestBed::draw)?
                        .run(workload, variant, threads)
                        .with("lights", *count),
                );
            }
        }
    }
    let judged = format!("lights-{JUDGED}");
    let gain = report
        .ratio(RunKey::new(&judged, "loop", threads), RunKey::new(&judged, "deferred", threads));
    report.target("1,024 lights: a loop over all, over deferred", gain, Goal::AtLeast(5.0));
    report.note(&format!(
        "Whole frames of {}x{}, each drawn alone, of a town in sunlight with no shadows. The lights \
         are points with a range of {RANGE_METRES} m. `forward` has four pixel lights. `loop` is the \
         deferred path without clusters: each pixel tries every light, and skips those out of range.",
        args.size.x, args.size.y
    ));
    Ok(())
}
