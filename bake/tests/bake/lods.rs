//! LOD chains, and the cutting of huge meshes.

use farfield_bake::{BakeOptions, Batcher, Scene, SourceMesh};
use glam::{DVec3, Vec3};

use crate::baked::{Baked, Triangle, assert_no_cracks};
use crate::scenes::{ball, colored, grid, lattice, mesh, options, orchard, place};

#[test]
fn a_flat_shaded_ball_reduces_within_the_errors_that_it_states() {
    for batcher in [Batcher::Auto, Batcher::Materials] {
        let mut scene = Scene::new();
        let white = colored(&mut scene, Vec3::ONE);
        let ball = mesh(&mut scene, ball(10.0, 40, white));
        place(&mut scene, ball, DVec3::ZERO);
        let baked = Baked::new(&scene, &options(|options| options.batcher = batcher));
        let levels =
            Vec::from_iter((0..baked.source().lods.len()).flat_map(|lod| baked.objects(lod)));
        assert_eq!(levels[0].len(), 3200);
        assert!(levels.is_sorted_by(|finer, coarser| finer.len() > coarser.len()));
        assert!(levels.iter().any(|level| level.len() <= 400 && level[0].error < 1.0));
        // The source itself is up to 4 cm inside the true sphere.
        let strays =
            |triangle: &Triangle| (triangle.centre().length() - 10.0).abs() > triangle.error + 0.04;
        assert!(!levels.iter().flatten().any(strays));
    }
}

#[test]
fn authored_lods_are_kept_and_measured() {
    let mut scene = Scene::new();
    let white = colored(&mut scene, Vec3::ONE);
    let mut source = SourceMesh::new("", vec![ball(10.0, 32, white)]);
    source.authored_lods = vec![vec![ball(8.0, 16, white)], Vec::new()];
    let group = scene.add_mesh(source).unwrap();
    place(&mut scene, group, DVec3::ZERO);
    let baked = Baked::new(&scene, &BakeOptions::default());
    assert_eq!([0, 1, 2].map(|lod| baked.objects(lod)[0].len()), [2048, 512, 0]);
    let errors = Vec::from_iter(baked.source().lods.iter().map(|lod| lod.error));
    assert!((2.0..2.3).contains(&errors[1]) && errors[2] >= 19.9, "{errors:?}");
}

#[test]
fn copies_of_a_mesh_are_stored_once_and_stay_instanced() {
    let mut scene = Scene::new();
    for at in lattice(12, 4.0) {
        let green = colored(&mut scene, Vec3::new(0.1, 0.5, 0.2));
        let copy = mesh(&mut scene, ball(1.0, 12, green));
        place(&mut scene, copy, at);
    }
    let [copied, shared] =
        [scene, orchard(12, DVec3::ZERO)].map(|scene| Baked::new(&scene, &BakeOptions::default()));
    assert_eq!(copied.report, shared.report);
}

#[test]
fn a_huge_mesh_is_one_object_in_pieces_without_cracks() {
    let mut scene = Scene::new();
    let white = colored(&mut scene, Vec3::ONE);
    let hills = grid(96, white, |uv| {
        Vec3::new(uv.x - 0.5, (uv.x * 9.0).sin() * (uv.y * 7.0).cos() * 0.03, uv.y - 0.5) * 100.0
    });
    let hills = mesh(&mut scene, hills);
    place(&mut scene, hills, DVec3::ZERO);
    let baked = Baked::new(
        &scene,
        &options(|options| {
            (options.piece_triangles, options.partition.cell_objects, options.batcher) =
                (300, 4, Batcher::Materials);
        }),
    );
    let pieces = baked.objects(0);
    assert_eq!(
        (baked.report.info.objects, pieces.len(), pieces.iter().flatten().count()),
        (1, 64, 2 * 96 * 96)
    );
    assert_no_cracks(&baked, 50.0);
}

#[test]
fn degenerate_meshes_and_transforms_bake() {
    let mut scene = orchard(12, DVec3::ZERO);
    let white = colored(&mut scene, Vec3::ONE);
    let shapes = [
        grid(8, white, |_| Vec3::ZERO),
        grid(8, white, |uv| Vec3::X * uv.x),
        ball(1e-20, 8, white),
        ball(1.0, 8, white),
    ];
    for shape in shapes {
        let shape = mesh(&mut scene, shape);
        for scale in [DVec3::ONE, DVec3::ZERO, DVec3::new(1.0, 0.0, 1.0), DVec3::splat(1e-30)] {
            scene
                .add_object(farfield_bake::Object::new(shape, glam::DAffine3::from_scale(scale)))
                .unwrap();
        }
    }
    for batcher in [Batcher::Auto, Batcher::Atlas] {
        let baked = Baked::new(
            &scene,
            &options(|options| {
                (options.batcher, options.partition.cell_objects, options.proxy_resolution) =
                    (batcher, 2, 8);
            }),
        );
        assert_eq!(baked.objects(0).iter().flatten().count(), 144 * 288 + 16 * 128);
    }
}
