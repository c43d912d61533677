//! What the GPU chooses to draw, and with how many commands.

use farfield_core::Placement;
use farfield_core::asset::{Lod, Part};
use farfield_core::file::PlacedMesh;
use farfield_core::select::SelectOptions;

use crate::studio::*;
use crate::worlds::*;

fn full_detail() -> SelectOptions {
    let mut options = SelectOptions::default();
    options.full_detail = true;
    options
}

fn chequered(levels: u32) -> farfield_core::file::World {
    tiles(levels, |_, at| {
        matt([(at.x * 0.037).rem_euclid(1.0) as f32, (at.z * 0.041).rem_euclid(1.0) as f32, 0.0])
    })
}

#[test]
fn objects_out_of_view_or_in_other_layers_are_not_drawn() {
    let mut world = Builder::new();
    let mesh = world.mesh(cube(matt([0.5; 3])));
    for (centre, layers) in
        [([0.0, 0.0, -5.0], 1), ([2.0, 0.0, -5.0], 2), ([0.0, 0.0, 5.0], 1), ([9.0, 0.0, -5.0], 1)]
    {
        let mut placed = PlacedMesh::new(mesh, boxed(centre, [1.0; 3]));
        placed.layers = layers;
        world.place(0, placed);
    }
    let (mut studio, mut camera) = (Studio::of(world.finish()), camera([0.0; 3], [0.0, 0.0, -1.0]));
    assert_eq!(studio.shoot(&camera).stats.triangles, 24);
    camera.layers = 2;
    assert_eq!(studio.shoot(&camera).stats.triangles, 12);
    studio.close();
}

#[test]
fn an_object_takes_its_coarser_lod_once_the_error_is_too_small_to_see() {
    let mut mesh = cube(matt([0.5; 3]));
    mesh.lods.push(Lod {
        error: 0.09,
        parts: vec![Part { material: 0, first_index: 0, index_count: 6 }],
    });
    let mut studio = Studio::of(Builder::new().with(mesh, boxed([0.0; 3], [2.0; 3])).finish());
    // 18 cm fill 1.5 of 96 pixels at 9.98 m, and the object's sphere has a radius of 1.73 m.
    let triangles_from =
        |studio: &mut Studio, z| studio.shoot(&camera([0.0, 0.0, z], [0.0; 3])).stats.triangles;
    assert_eq!([11.6, 11.8].map(|z| triangles_from(&mut studio, z)), [12, 2]);
    studio.scene.set_select_options(full_detail()).unwrap();
    assert_eq!(triangles_from(&mut studio, 500.0), 12);
    studio.close();
}

#[test]
fn draw_calls_do_not_grow_with_the_number_of_meshes() {
    let [small, large] = [2, 5].map(|levels| {
        let mut studio = Studio::of(chequered(levels));
        studio.scene.set_select_options(full_detail()).unwrap();
        let stats = studio.shoot(&camera([0.0, 400.0, 1.0], [0.0; 3])).stats;
        studio.close();
        stats
    });
    assert_eq!((small.triangles, large.triangles), (12 * 16, 12 * 1024));
    assert!(large.indirect_commands > 1024);
    assert_eq!(small.draw_calls, large.draw_calls);
}

#[test]
fn a_device_with_no_optional_feature_draws_the_same_pictures() {
    let [full, minimal] = [false, true].map(|minimal_features| {
        let mut options = validated();
        options.minimal_features = minimal_features;
        let mut studio = Studio::empty(&options);
        studio.scene.add_world(chequered(3), Placement::default()).unwrap();
        // The second view has fewer commands, so stale ones would show.
        let pictures = [[0.0, 25.0, 30.0], [30.0, 4.0, 30.0]]
            .map(|eye| studio.shoot(&camera(eye, [35.0, 0.0, 0.0])));
        studio.close();
        pictures
    });
    for (full, minimal) in full.iter().zip(&minimal) {
        assert_eq!((full.differences(minimal), full.stats.triangles), (0, minimal.stats.triangles));
    }
}

#[test]
fn a_steady_frame_allocates_no_more_for_a_larger_world() {
    let [small, large] = [2, 5].map(|levels| {
        // On more threads, a loop allocates only once it is long enough to be shared.
        let mut studio = Studio::on_threads(&validated(), 1);
        studio.scene.add_world(chequered(levels), Default::default()).unwrap();
        studio.scene.set_select_options(full_detail()).unwrap();
        let drift = |studio: &mut Studio| {
            (0..8).for_each(|x| studio.step(&camera([x.into(), 400.0, 1.0], [0.0; 3])));
        };
        studio.shoot(&camera([0.0, 400.0, 1.0], [0.0; 3]));
        drift(&mut studio);
        let allocations = allocation_counter::measure(|| drift(&mut studio)).count_total;
        studio.close();
        allocations
    });
    assert!(large <= small, "{small} {large}");
}

#[test]
fn a_draw_has_no_more_commands_than_the_cut_has_parts() {
    let mut options = validated();
    options.minimal_features = true;
    let mut studio = Studio::empty(&options);
    studio.set(|options| options.shadows = farfield_vk::Shadows::Off);
    studio.scene.add_world(tiles(3, |_, _| unlit(PROXY_COLOR)), Default::default()).unwrap();
    // The first camera keeps every tile in memory.
    let far = camera([0.0, 900.0, 1.0], [0.0; 3]);
    studio.scene.settle(&[camera([0.0, 5.0, 1.0], [0.0; 3]), far]).unwrap();
    studio.renderer.render(&studio.scene, &far, &mut studio.target).unwrap();
    let stats = studio.picture(&far).stats;
    // Two of the draws are of the sky and of the picture.
    let most = u64::from(stats.draw_calls - 2) * 4;
    assert!(stats.triangles == 4 * 12 && stats.max_indirect_commands <= most, "{stats:?}");
    studio.close();
}
