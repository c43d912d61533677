//! Levels for a mesh that is really many bodies, such as a merged town.
//!
//! Simplified as one, its error would be that of its first lost lamp post. Instead each body gets
//! a chain of its own, and the levels are proxies of those.

use farfield_core::Bounds;
use glam::{DAffine3, DVec3};

use super::{PieceInstance, ProxyContents};
use crate::lod::{ChainOptions, LodChain};
use crate::surface::{Level, MaterialTable, Surface};

const MIN_TRIANGLES: usize = 2048;
const MIN_BODIES: usize = 8;

/// Only this many of the largest bodies can absorb smaller parts, which bounds the time of the
/// search.
const MAX_HOSTS: usize = 1024;

/// The first level's error is the mesh's size halved so many times.
const HALVINGS: i32 = 9;

/// Makes a mesh's levels from proxies of its bodies. Returns `None` if the mesh is better
/// simplified as a whole.
pub(crate) fn levels(
    source: &Surface,
    chain_options: ChainOptions,
    material_table: &MaterialTable,
) -> Option<Vec<Level>> {
    let bodies = (source.triangles.len() >= MIN_TRIANGLES)
        .then(|| bodies(source))
        .filter(|all| all.len() >= MIN_BODIES)?;
    let chain_options = ChainOptions { uses: 1, by_bodies: None, ..chain_options };
    let chains =
        Vec::from_iter(bodies.into_iter().map(|body| {
            LodChain::new(source.subset(body), Vec::new(), chain_options, material_table)
        }));
    let instances =
        Vec::from_iter(chains.iter().map(|chain| PieceInstance::new(chain, DAffine3::IDENTITY)));
    let (mut contents, size) =
        (ProxyContents::new(DVec3::ZERO, instances.iter().collect()), source.size());
    let level = |halvings| {
        let level;
        (level, contents) = contents.reduce(size * 0.5_f32.powi(halvings), 0.0, material_table);
        level
    };
    Some((1..=HALVINGS).rev().map(level).collect())
}

/// The connected parts, each joined by the smaller ones that sit in or on it, as windows do.
fn bodies(source: &Surface) -> Vec<Vec<[u32; 3]>> {
    let bounds = |part: &[[u32; 3]]| {
        Bounds::around(
            part.iter().flat_map(|&triangle| source.points(triangle)).map(|point| point.as_dvec3()),
        )
    };
    let mut parts = Vec::from_iter(
        source.components(&source.position_ids()).into_iter().map(|part| (bounds(&part), part)),
    );
    parts.sort_by(|(a, _), (b, _)| b.size().length().total_cmp(&a.size().length()));
    // The ground spans the mesh, and must not absorb everything that stands on it.
    let largest_host = f64::from(source.size()) / 2.0;
    let mut bodies = Vec::<(Bounds, Vec<[u32; 3]>)>::new();
    for (own, part) in parts {
        let holds = |host: Bounds| {
            (own.centre() - host.centre()).abs().cmple(host.size() * 0.6).all()
                && host.size().max_element() < largest_host
        };
        match bodies.iter_mut().take(MAX_HOSTS).rev().find(|(host, _)| holds(*host)) {
            Some((_, triangles)) => triangles.extend(part),
            None => bodies.push((own, part)),
        }
    }
    bodies.into_iter().map(|(_, triangles)| triangles).collect()
}
