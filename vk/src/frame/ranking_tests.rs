//! Reads back how `ranking.glsl` ranked a unit's lights, and compares that with a CPU reference.

use ash::vk::BufferUsageFlags;
use farfield_core::asset::{Lod, Material, Part, Vertex};
use farfield_core::character::{Capsule, Character, Clip, Influences, ShadowProxy};
use farfield_core::crowd::Spawn;
use farfield_core::light::{Harmonics, Importance, Light, LightKind, luminance};
use farfield_core::{Bounds, Camera};
use glam::{Affine3A, DVec3, U16Vec3, UVec2, Vec3};
use half::f16;

use crate::gpu::QueueKind;
use crate::gpu::commands::CommandBuffer;
use crate::gpu::memory::{Buffer, MemoryKind};
use crate::gpu::tracking::{Access, Tracked};
use crate::passes::lights::records::RankRecord;
use crate::*;

/// The radius of the sphere around the unit, which is at the origin.
const RADIUS: f32 = 0.866_025_4;

/// Each light's weight in the pixel and vertex tiers, and the remaining light as harmonics.
struct Tiers {
    weights: Vec<[f32; 2]>,
    harmonics: Harmonics,
}

struct Fixture {
    gpu: Gpu,
    scene: Scene,
    renderer: Renderer,
}

impl Fixture {
    fn new() -> Self {
        let mut character = Character::default();
        let mesh = &mut character.mesh;
        mesh.vertices = U16Vec3::AXES.map(|cell| Vertex::new(cell, Vec3::Y, [255; 4])).into();
        (mesh.grid_origin, mesh.grid_step, mesh.indices) = (Vec3::splat(-0.5), 1.0, vec![0, 1, 2]);
        let parts = vec![Part { material: 0, first_index: 0, index_count: 3 }];
        (mesh.materials, mesh.lods) = (vec![Material::default()], vec![Lod { error: 0.0, parts }]);
        character.influences = vec![Influences::new([(0, 1.0)]).unwrap(); 3];
        (character.bones, character.poses) = (1, vec![Affine3A::IDENTITY.into(); 2]);
        character.clips = vec![Clip::new("", 0.0, 0..2)];
        let capsules = vec![Capsule { ends: [Vec3::ZERO; 2], radius: 0.5, bones: [0; 2] }];
        character.shadow_proxies = vec![ShadowProxy { error: 0.0, capsules }];
        character.bounds = Bounds { min: DVec3::splat(-0.5), max: DVec3::splat(0.5) };

        let (gpu, jobs) = (Gpu::new(&GpuOptions::default()).unwrap(), farfield_jobs::Jobs::new(1));
        let mut scene = Scene::new(&gpu, &jobs).unwrap();
        scene.environment.sun_color = Vec3::ZERO;
        let character = scene.crowd.add_character(character).unwrap();
        scene.crowd.spawn(Spawn::new(character, Vec3::ZERO)).unwrap();
        Self { renderer: Renderer::new(&gpu, &jobs, RenderOptions::default()).unwrap(), gpu, scene }
    }

    fn rank(&mut self, lights: &[Light], count: u32) -> Tiers {
        let Self { gpu, scene, renderer } = self;
        let camera = Camera::looking_at(DVec3::Z * 3.0, DVec3::ZERO, UVec2::splat(8));
        let pixel_lights = PixelLights::Count(count);
        let options = RenderOptions { pixel_lights, shadows: Shadows::Off, ..Default::default() };
        renderer.set_options(options).unwrap();
        scene.lights = lights.into();
        scene.update(&[camera], 0.0).unwrap();
        renderer
            .render(scene, &camera, &mut Offscreen::new(gpu, camera.viewport).unwrap())
            .unwrap();

        let (bytes, ranks) =
            (size_of::<RankRecord>() as u64, renderer.passes.lights.ranks.get().unwrap());
        let copy = Buffer::new(
            &gpu.device,
            "ranks",
            bytes,
            BufferUsageFlags::TRANSFER_DST,
            MemoryKind::Readback,
        );
        let (mut copy, mut commands) = (
            Tracked::from(copy.unwrap()),
            CommandBuffer::new(&gpu.device, "ranks", QueueKind::Graphics).unwrap(),
        );
        let submitted = commands.submit(0, None, |recording| {
            recording.prepare(ranks.tracker(), Access::COPY_FROM);
            recording.prepare(copy.tracker(), Access::COPY_TO);
            recording.copy(ranks.at(0), copy.at(0), bytes);
            recording.prepare(copy.tracker(), Access::HOST_READ);
        });
        submitted.and_then(|()| commands.wait()).unwrap();
        let record: RankRecord = bytemuck::pod_read_unaligned(copy.resource.mapped());

        let (mut weights, [per_pixel, listed, ..]) =
            (vec![[0.0; 2]; lights.len()], record.counts.to_le_bytes());
        for (at, entry) in (0..listed).zip(record.lights) {
            let position = renderer.planner.lights.records[entry as usize >> 16].position;
            let is_it = |light: &Light| (light.position - camera.eye).as_vec3() == position.into();
            weights[lights.iter().position(is_it).unwrap()][usize::from(at >= per_pixel)] +=
                f32::from(entry as u16) / 65535.0;
        }
        let halves: [u16; 28] = bytemuck::cast(record.harmonics);
        let numbers = halves.map(|bits| f16::from_bits(bits).to_f32());
        Tiers {
            weights,
            harmonics: Harmonics(std::array::from_fn(|term| {
                Vec3::from_slice(&numbers[3 * term..])
            })),
        }
    }
}

/// Applies the rules of `docs/lighting.md` on the CPU, by sorting. Spot lights must face the unit.
fn reference(lights: &[Light], count: usize) -> Tiers {
    let colors = Vec::from_iter(lights.iter().map(|light| {
        let distance = light.position.length() as f32;
        let window = 1.0 - ((distance - RADIUS).max(0.0) / light.range).powi(4);
        light.color * window.max(0.0) / (distance * distance + RADIUS * RADIUS / 4.0)
    }));
    let is = |light: usize, importance| lights[light].importance == importance;
    let brightness = |light: usize| {
        luminance(colors[light]) * if is(light, Importance::Important) { 65536.0 } else { 1.0 }
    };
    let mut order = Vec::from_iter((0..lights.len()).filter(|&light| brightness(light) > 0.0));
    order.sort_by(|&a, &b| brightness(b).total_cmp(&brightness(a)));
    let share = |tier: &[usize], at: usize, places: usize| match (at + 1).cmp(&places) {
        std::cmp::Ordering::Equal => {
            let next = tier.get(at + 1).map_or(0.0, |&light| brightness(light));
            let before = at.checked_sub(1).map_or(f32::INFINITY, |at| brightness(tier[at]));
            (1.0 - next / brightness(tier[at])) / (1.0 - next / before)
        }
        side => f32::from(side.is_lt()),
    };

    let mut weights = vec![[0.0; 2]; lights.len()];
    let first =
        Vec::from_iter(order.iter().copied().filter(|&it| !is(it, Importance::NotImportant)));
    for (at, &light) in first.iter().enumerate() {
        weights[light][0] =
            if is(light, Importance::Important) { 1.0 } else { share(&first, at, count) };
    }
    let is_left = |light: &usize| {
        let is_whole = is(*light, Importance::Important)
            || first.iter().take(count.max(1) - 1).any(|it| it == light);
        lights[*light].kind == LightKind::Point && !is_whole
    };
    let second = Vec::from_iter(order.iter().copied().filter(is_left));
    let boundary = count.checked_sub(1).and_then(|at| first.get(at).copied());
    let gap = boundary.filter(|&light| !is(light, Importance::Important));
    let with_gap =
        Vec::from_iter(order.iter().copied().filter(|it| is_left(it) || gap == Some(*it)));
    let held = gap.map_or(0.0, |light| weights[light][0]);
    for (at, &light) in second.iter().enumerate() {
        let moved = with_gap.iter().position(|&it| it == light).unwrap();
        let kept = share(&second, at, 4) * (1.0 - held) + share(&with_gap, moved, 4) * held;
        weights[light][1] = kept * (1.0 - weights[light][0]);
    }
    let mut harmonics = Harmonics::default();
    for ((light, color), [pixel, vertex]) in lights.iter().zip(colors).zip(&weights) {
        harmonics.add_light(light.position.normalize().as_vec3(), color * (1.0 - pixel - vertex));
    }
    Tiers { weights, harmonics }
}

#[test]
fn of_eight_equal_lights_four_are_per_pixel_and_the_boundaries_are_shared() {
    let mut fixture = Fixture::new();
    for (first, step) in [(2.0, 1.0), (20.0, 1.0), (2.0, 10.0)] {
        // The seventh and the eighth have a channel each to themselves.
        let colors = [Vec3::Y, Vec3::X * 0.7152 / 0.2126, Vec3::Z * 0.7152 / 0.0722];
        let lights = Vec::from_iter((0..8_usize).map(|at| {
            Light::point(
                DVec3::X * (first + step * at as f64),
                colors[at.saturating_sub(5)] * 100.0,
                1e4,
            )
        }));
        let Tiers { weights, harmonics } = fixture.rank(&lights, 4);
        let members =
            |tier: usize| Vec::from_iter((1..=8).filter(|light| weights[light - 1][tier] > 0.0));
        assert_eq!((members(0), members(1)), (vec![1, 2, 3, 4], vec![4, 5, 6, 7]));
        assert_eq!(harmonics.light(Vec3::X).cmpgt(Vec3::splat(1e-3)), [true, false, true].into());
    }
}

#[test]
fn a_spot_that_passes_points_moves_no_light_between_tiers_at_once() {
    let mut fixture = Fixture::new();
    let point = |at: i32| Light::point(DVec3::X * 4.0 * 1.3_f64.powi(at), Vec3::ONE, 1e4);
    let mut lights = Vec::from_iter((0..10).map(point));
    for passed in 1..6 {
        let [before, after] = [0.995, 1.005].map(|factor| {
            let position = DVec3::Y * point(passed).position.x * factor;
            lights[9] = Light::spot(position, Vec3::NEG_Y, Vec3::ONE, 1e4, 0.5);
            fixture.rank(&lights, 4).weights
        });
        let pairs = before.as_flattened().iter().zip(after.as_flattened());
        let step = pairs.map(|(before, after)| (before - after).abs()).fold(0.0, f32::max);
        assert!(step < 0.1, "past point {passed}: {before:?}, then {after:?}");
    }
}

#[test]
fn tiers_and_harmonics_match_the_reference() {
    let (mut fixture, mut rng) = (Fixture::new(), fastrand::Rng::with_seed(3));
    for case in 0..120 {
        let lights = Vec::from_iter((0..[1, 3, 6, 12, 60][case % 5]).map(|at| {
            let direction = Vec3::from([(); 3].map(|()| rng.f32() - 0.5)).normalize();
            let (position, range) =
                ((direction * (1.0 + 9.0 * rng.f32())).as_dvec3(), 3.0 + 12.0 * rng.f32());
            let color = Vec3::from([(); 3].map(|()| 10.0 * rng.f32()));
            let mut light = match rng.u8(..4) {
                0 => Light::spot(position, -direction, color, range, 0.5),
                _ => Light::point(position, color, range),
            };
            light.importance = match rng.u8(..8) {
                0 if at < 8 => Importance::Important,
                1 => Importance::NotImportant,
                _ => Importance::Auto,
            };
            light
        }));
        let count = rng.usize(..=6);
        let (found, expected) = (fixture.rank(&lights, count as u32), reference(&lights, count));
        // Brightness is ranked in ten bits, which shows where three lights are nearly equal.
        let weights = found.weights.as_flattened().iter().zip(expected.weights.as_flattened());
        let worst = weights.map(|(found, expected)| (found - expected).abs()).fold(0.0, f32::max);
        assert!(worst < 0.05, "case {case}: {:?}, not {:?}", found.weights, expected.weights);
        for (found, expected) in found.harmonics.0.into_iter().zip(expected.harmonics.0) {
            assert!(
                found.abs_diff_eq(expected, 0.003 + worst),
                "case {case}: {found}, not {expected}"
            );
        }
    }
}
