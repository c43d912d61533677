//! The same picture under each profile, without each optional feature, and on a discrete card.

use farfield_core::Placement;
use farfield_core::asset::{AlphaMode, TextureSlot};
use farfield_core::crowd::Spawn;
use farfield_jobs::Jobs;
use farfield_vk::ash::{khr, vk};
use farfield_vk::*;
use glam::{DVec3, UVec2, Vec3};

use crate::characters::figure;
use crate::disguise::*;
use crate::studio::*;
use crate::worlds::*;

/// Validation alone, whatever the environment asks of the other tests.
fn whole_device() -> GpuOptions {
    let mut options = GpuOptions::default();
    (options.validate, options.device) = (true, validated().device);
    options
}

/// Draws a green floor with a texture, a unit and a blended box, and checks each of them.
fn draw_yard(studio: &mut Studio) {
    let (mut world, mut glass) = (Builder::new(), unlit([0.0, 0.0, 1.0]));
    let green = texture(4, |_, _| [0, 188, 0, 255]);
    let floor = world.textured(unlit([1.0; 3]), TextureSlot::BaseColor, green);
    (glass.alpha_mode, glass.base_color.w) = (AlphaMode::Blend, 0.5);
    let world = world
        .with(cube(floor), boxed([0.0, -0.5, 0.0], [20.0, 1.0, 20.0]))
        .with(cube(glass), boxed([-2.0, 0.5, 0.0], [1.0; 3]));
    studio.scene.add_world(world.finish(), Placement::default()).unwrap();
    let red = studio.scene.crowd.add_character(figure(unlit([0.5, 0.0, 0.0]))).unwrap();
    studio.scene.crowd.spawn(Spawn::new(red, Vec3::X * 2.0)).unwrap();
    studio.scene.environment.haze_per_metre = 0.0;

    let picture = studio.shoot(&camera([0.0, 3.0, 5.0], [0.0; 3]));
    assert_color(picture.at([0.0; 3]), [0, 188, 0]);
    assert_color(picture.at([-2.0, 0.5, 0.0]), [0, 137, 188]);
    assert_color(picture.at([2.0, 0.5, 0.0]), [188, 0, 0]);
}

#[test]
fn every_profile_draws_and_has_the_memory_of_its_gpu() {
    use DeviceProfile::*;
    for (profile, gibibytes) in [(Nvidia, 5), (Amd, 7), (Intel, 11), (Apple, 16)] {
        let mut options = whole_device();
        options.profile = Some(profile);
        let mut studio = Studio::empty(&options);
        draw_yard(&mut studio);
        assert!(studio.gpu.memory_budget().unwrap().budget_bytes >> 30 <= gibibytes);
        assert!(profile != Apple || !studio.gpu.uses(OptionalFeature::IndirectCount));
        studio.close();
    }
}

#[test]
fn the_picture_needs_no_optional_feature() {
    let mut options = whole_device();
    options.disabled_features = OptionalFeature::ALL.to_vec();
    let mut studio = Studio::empty(&options);
    assert!(!OptionalFeature::ALL.iter().any(|&feature| studio.gpu.uses(feature)));
    draw_yard(&mut studio);
    studio.close();
}

#[test]
fn a_cap_on_memory_is_the_budget_and_our_own_bytes_are_its_usage() {
    let mut options = whole_device();
    options.max_memory_bytes = Some(64 << 20);
    let gpu = Gpu::new(&options).unwrap();
    let _picture = Offscreen::new(&gpu, UVec2::splat(512)).unwrap();
    let budget = gpu.memory_budget().unwrap();
    assert_eq!((budget.budget_bytes, budget.usage_bytes >> 20), (64 << 20, 1));
}

/// Runs a test on the disguised device, and checks that it kept the rules.
pub(crate) fn on_discrete_card(test: impl FnOnce(&Requirements, &mut Studio)) {
    let (real, jobs) = (Gpu::new(&whole_device()).unwrap(), Jobs::new(1));
    // SAFETY: the real GPU is not used until it is closed, which is last.
    let (needs, gpu) = unsafe { discrete_card(&real, &whole_device()) };
    let mut studio = Studio {
        scene: Scene::new(&gpu, &jobs).unwrap(),
        renderer: Renderer::new(&gpu, &jobs, small_shadows()).unwrap(),
        target: Offscreen::new(&gpu, SIZE).unwrap(),
        gpu,
    };
    test(&needs, &mut studio);
    studio.close();
    assert_eq!(CARD.take().faults, Vec::<&str>::new());
    assert_eq!(real.close().unwrap(), Vec::<String>::new());
}

#[test]
fn a_discrete_card_uploads_on_its_copy_engine_from_system_memory() {
    on_discrete_card(|needs, studio| {
        assert_eq!(needs.extensions(), [khr::portability_subset::NAME]);
        assert_eq!(needs.portability_features().unwrap().mutable_comparison_samplers, vk::TRUE);
        let (budget, heap) = (studio.gpu.memory_budget().unwrap(), GPU_HEAP as usize);
        assert_eq!((budget.budget_bytes, budget.usage_bytes), (BUDGETS[heap], USAGES[heap]));

        draw_yard(studio);
        // Detail comes and goes along a flight, so freed space is uploaded into again.
        let far_away = Placement { translation: DVec3::NEG_Y * 50.0, ..Placement::default() };
        studio.scene.add_world(tiles(2, |_, _| matt([0.5; 3])), far_away).unwrap();
        for x in [0.0, 4000.0, 0.0] {
            studio.shoot(&camera([x, -45.0, 5.0], [x, -50.0, 0.0]));
        }
        CARD.with_borrow(|card| {
            use vk::BufferUsageFlags as Usage;
            let heaps_of = |is_counted: fn(Usage) -> bool| {
                let buffers = card.buffers.iter().filter(|(usage, _)| is_counted(*usage));
                std::collections::BTreeSet::from_iter(buffers.map(|(_, heap)| *heap))
            };
            assert_eq!(heaps_of(|usage| usage == Usage::TRANSFER_SRC), [SYSTEM_HEAP].into());
            let stages_units = |usage| usage == Usage::TRANSFER_SRC | Usage::STORAGE_BUFFER;
            assert_eq!(heaps_of(stages_units), [SYSTEM_HEAP].into());
            assert_eq!(heaps_of(|usage| usage.contains(Usage::INDEX_BUFFER)), [GPU_HEAP].into());
            assert!(card.overlaps.len() > 1);
        });
    });
}

#[test]
fn uploads_of_meshes_and_textures_do_not_wait_for_the_frame_that_is_being_drawn() {
    on_discrete_card(|_, studio| {
        let world = tiles(3, |world, _| {
            let green = texture(64, |_, _| [0, 188, 0, 255]);
            world.textured(unlit([1.0; 3]), TextureSlot::BaseColor, green)
        });
        studio.scene.add_world(world, Placement::default()).unwrap();
        studio.shoot(&camera([0.0, 4000.0, 5.0], [0.0; 3]));
        CARD.with_borrow_mut(|card| card.overlaps.clear());
        let near = camera([5.0, 5.0, 8.0], [5.0, 0.0, 5.0]);
        (0..20).for_each(|_| studio.step(&near));
        assert_color(studio.picture(&near).at([5.0, 0.0, 5.0]), [0, 188, 0]);
        let overlaps = CARD.with_borrow(|card| card.overlaps.clone());
        assert!(overlaps.len() > 2 && !overlaps.contains(&0), "{overlaps:?}");
    });
}

#[test]
fn mapped_memory_moves_on_from_a_full_heap_and_the_gpus_own_does_not() {
    on_discrete_card(|_, studio| {
        CARD.with_borrow_mut(|card| card.full_heap = Some(GPU_HEAP));
        assert!(matches!(Offscreen::new(&studio.gpu, SIZE), Err(Error::OutOfMemory)));
        CARD.with_borrow_mut(|card| card.full_heap = Some(SYSTEM_HEAP));
        draw_yard(studio);
    });
}
