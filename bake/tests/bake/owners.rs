//! Proxies name the objects that their triangles stand for.

use std::collections::BTreeSet;

use farfield_bake::{BakeOptions, Batcher, Scene};
use farfield_core::ObjectId;
use glam::{DVec3, Vec3};

use crate::baked::{Baked, Triangle};
use crate::scenes::{colored, grid, lattice, mesh, options, orchard, place, square, textured};

pub(crate) fn owners(triangle: &Triangle) -> BTreeSet<ObjectId> {
    let [first, others @ ..] = triangle.corners.map(|at| triangle.mesh.owner_indices[at]);
    assert_eq!(others, [first; 2]);
    triangle.mesh.owners[first as usize].into()
}

/// Checks every proxy of objects that are `size` wide around `centres`. Returns how many proxies
/// there are that keep them apart, and that merge some.
fn assert_owned(baked: &Baked, centres: &[DVec3], size: f64) -> [usize; 2] {
    let mut counts = [0; 2];
    for proxy in baked.proxies() {
        let is_shared = proxy.iter().any(|triangle| owners(triangle).len() > 1);
        assert!(!is_shared || proxy[0].error >= size, "{}", proxy[0].error);
        counts[usize::from(is_shared)] += 1;
        for triangle in &proxy {
            let reach = if is_shared { 8.0 * triangle.error } else { size / 2.0 + triangle.error };
            for centre in owners(triangle).into_iter().map(|id| centres[id.index()]) {
                let farthest = triangle.points.map(|point| (point - centre).abs().max_element());
                assert!(farthest.iter().all(|&it| it <= reach + 1e-3), "{farthest:?}, {reach}");
            }
        }
    }
    counts
}

fn small_cells(options: &mut BakeOptions) {
    (options.partition.cell_objects, options.proxy_resolution) = (16, 12);
}

#[test]
fn trees_have_their_own_triangles_until_they_are_within_the_error() {
    let baked = Baked::new(&orchard(64, DVec3::ZERO), &options(small_cells));
    let counts = assert_owned(&baked, &Vec::from_iter(lattice(64, 4.0)), 2.0);
    assert!(counts[0] > 0 && counts[1] > 0, "{counts:?}");
    assert!(baked.source().owners.is_empty());
}

#[test]
fn welded_tiles_have_their_own_triangles_until_they_are_within_the_error() {
    let mut scene = Scene::new();
    let white = colored(&mut scene, Vec3::ONE);
    let tile = mesh(&mut scene, grid(2, white, |uv| Vec3::new(uv.x - 0.5, 0.0, uv.y - 0.5) * 8.0));
    lattice(64, 8.0).for_each(|at| place(&mut scene, tile, at));
    let baked = Baked::new(&scene, &options(small_cells));
    let counts = assert_owned(&baked, &Vec::from_iter(lattice(64, 8.0)), 8.0);
    assert!(counts[0] > 0 && counts[1] > 0, "{counts:?}");
    assert!(baked.coarsest().len() < 64 * 64 / 4, "{}", baked.coarsest().len());
}

#[test]
fn an_atlas_keeps_every_owner() {
    let mut scene = Scene::new();
    let striped = textured(&mut scene, 16, |x, _| [16 * x as u8, 0, 0, 255]);
    let sides = [0.9, 6.0].map(|side| mesh(&mut scene, square(side, striped)));
    (0..).zip(lattice(16, 8.0)).for_each(|(at, point)| place(&mut scene, sides[at % 2], point));
    let baked = Baked::new(&scene, &options(|options| options.batcher = Batcher::Atlas));
    let (proxies, mut named) = (baked.coarsest(), BTreeSet::new());
    for triangle in &proxies {
        let plot = (triangle.centre() / 8.0).floor();
        let id = ObjectId((plot.z * 16.0 + plot.x) as u32);
        assert!(id.0.is_multiple_of(2) || owners(triangle) == [id].into());
        named.extend(owners(triangle));
    }
    assert!((1..256).step_by(2).all(|id| named.contains(&ObjectId(id))));
    assert!(baked.report.levels[0].atlases > 0);
}

#[test]
fn a_world_that_hides_nothing_can_merge_larger_objects() {
    let mut scene = Scene::new();
    let white = colored(&mut scene, Vec3::ONE);
    let tile = mesh(&mut scene, square(10.0, white));
    lattice(32, 10.0).for_each(|at| place(&mut scene, tile, at));
    let [apart, merged] = [1.0, 4.0].map(|errors| {
        Baked::new(&scene, &options(|options| options.shared_errors = errors)).coarsest().len()
    });
    assert!(apart == 2 * 32 * 32 && merged < apart * 2 / 3, "{apart}, {merged}");
}
