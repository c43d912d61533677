//! What dynamic objects cost, by their number and by the share of them that moves.

use farfield_core::Camera;
use farfield_core::asset::Material;
use farfield_core::dynamic::{DynamicObjects, Model, ModelLod, ModelPart};
use farfield_core::glam::{DAffine3, DQuat, DVec3, Vec3, Vec4};

use super::test_bed::{self, TestBed};
use super::{Goal, Report, Run, Samples, Settings};

const FEW: usize = 100;
const MANY: usize = 100_000;
const MODELS: usize = 4;
const SPACING_METRES: f64 = 3.0;

/// Each variant's name, and the distance between the indices of the objects that move in it.
const VARIANTS: [(&str, Option<usize>); 3] =
    [("still", None), ("1%-moving", Some(100)), ("all-moving", Some(1))];

/// A post with a beam across it, and the post alone from afar.
fn model(index: usize) -> anyhow::Result<Model> {
    let mut material = Material::default();
    material.base_color = Vec4::new(0.2 + 0.2 * index as f32, 0.4, 0.2, 1.0);
    (material.metallic, material.double_sided) = (0.0, index % 2 == 1);
    let post = ModelPart::cuboid(Vec3::new(0.5, 2.0, 0.5), material.clone());
    let beam = ModelPart::cuboid(Vec3::new(1.0, 0.2, 0.2), material);
    Ok(Model::with_lods(&[post.clone(), beam], &[ModelLod::new(0.25, vec![post])])?)
}

/// An object's place in a square of them, turned by an angle.
fn place(index: usize, count: usize, radians: f64) -> DAffine3 {
    let side = count.isqrt();
    let [x, z] = [index % side, index / side].map(|at| at as f64 - side as f64 / 2.0);
    let position = DVec3::new(x, 0.0, z) * SPACING_METRES;
    DAffine3::from_rotation_translation(DQuat::from_rotation_y(radians), position)
}

pub(super) fn run(
    args: &test_bed::Args,
    settings: &Settings,
    report: &mut Report,
) -> anyhow::Result<()> {
    settings.limit_nodes(DynamicObjects::MAX)?;
    let counts = [FEW, settings.nodes.unwrap_or(MANY)];
    let workloads = counts.into_iter().map(|count| (format!("objects-{count}"), count));
    let workloads = settings.chosen(workloads.collect(), |(name, _)| name)?;

    let threads = Settings::machine_threads();
    let camera = Camera::looking_at(DVec3::new(0.0, 30.0, 60.0), DVec3::ZERO, args.size);
    let mut test_bed = TestBed::new(args, camera, &settings.jobs(threads), report)?;
    let add_model = |index| Ok(test_bed.scene.objects.add_model(model(index)?));
    let models = (0..MODELS).map(add_model).collect::<anyhow::Result<Vec<_>>>()?;
    let mut draw_calls = Vec::new();
    for &(ref workload, count) in &workloads {
        let objects = &mut test_bed.scene.objects;
        objects.clear();
        let add = |index| objects.add(models[index % MODELS], place(index, count, 0.0));
        let ids = (0..count).map(add).collect::<Result<Vec<_>, _>>()?;
        let (mut radians, mut most_draws) = (0.0, 0);
        for (variant, step) in VARIANTS {
            let mut moving = Samples::default();
            let frames = test_bed.measure(|test_bed| {
                radians += 0.01;
                let mut indices = step.into_iter().flat_map(|step| (0..count).step_by(step));
                let objects = &mut test_bed.scene.objects;
                let turn =
                    |index: usize| objects.set_transform(ids[index], place(index, count, radians));
                moving.time(|| indices.try_for_each(turn))?;
                test_bed.draw()
            })?;
            most_draws = most_draws.max(frames.last.draw_calls);
            report.push(
                Run::new(workload, variant, threads, &frames.cpu)
                    .with("moving_us", moving.quantile_us(0.5).round())
                    .with("draw_calls", frames.last.draw_calls)
                    .with("upload_bytes", frames.last.upload_bytes)
                    .with("device_bytes", test_bed.scene.dynamic_bytes())
                    .with("triangles", frames.last.triangles)
                    .with("frame_ms", frames.whole.quantile_us(0.5) / 1e3),
            );
        }
        draw_calls.push(f64::from(most_draws));
    }
    let ratio = draw_calls.first_chunk().map(|[few, many]| many / few);
    let name = format!("draw calls of {} objects over those of {FEW}", counts[1]);
    report.target(&name, ratio, Goal::AtMost(1.0));
    report.note(&format!(
        "The CPU's time in frames of {}x{}, each drawn alone, without waiting for the GPU. The objects \
         show {MODELS} models of two LODs, in sunlight with shadows. `moving_us` is the part of that \
         time in which the benchmark works out and sets transforms, on one thread. `frame_ms` lasts \
         until the GPU has finished.",
        args.size.x, args.size.y
    ));
    Ok(())
}
