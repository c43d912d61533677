//! Joins the chains of the common body and of the variant meshes into one.
//!
//! Each is simplified alone, so that a helmet can be hidden at any distance and leaves a whole head.

use farfield_core::asset::Mesh;

use super::{Level, MAX_KEPT_SHARE, Paint};
use crate::character::body::SkinnedSurface;

/// The levels of the common body or of one variant.
pub(in crate::character) struct Chain {
    pub(in crate::character) levels: Vec<Level>,
    /// How many levels after the first are the author's.
    pub(in crate::character) authored: usize,
    /// As in [`VertexStyle::variant`](farfield_core::character::VertexStyle::variant).
    pub(in crate::character) variant: u8,
    /// The source's largest extent in model space, which is the error of leaving it out.
    pub(in crate::character) width: f32,
    pub(in crate::character) paint: Paint,
}

/// One level of a whole character. Its painted corners have their paint's [kind](Paint::kind) as
/// their material.
pub(in crate::character) struct JoinedLevel {
    pub(in crate::character) body: SkinnedSurface,
    /// The variant of each corner.
    pub(in crate::character) variants: Vec<u8>,
    pub(in crate::character) error: f32,
}

/// A level for each chain, or none for a variant that has vanished.
struct Choice {
    levels: Vec<Option<usize>>,
    error: f32,
    triangles: usize,
    /// Whether the first chain reaches one of its authored levels here.
    is_authored: bool,
}

/// Joins the chains. The first is the main one, which never vanishes.
pub(in crate::character) fn join(chains: &[Chain]) -> Vec<JoinedLevel> {
    let mut choices = choices(chains);
    if chains.len() > 1 {
        thin_out(&mut choices);
    }
    choices.iter().map(|choice| joined(chains, choice)).collect()
}

/// The sources, and then a choice for each error at which some chain goes on to its next level.
fn choices(chains: &[Chain]) -> Vec<Choice> {
    let mut steps = Vec::from_iter(chains.iter().enumerate().flat_map(|(at, chain)| {
        chain.levels.iter().enumerate().skip(1).map(move |(level, it)| (it.error, at, level))
    }));
    steps.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut reached = vec![0; chains.len()];
    let choice = |(error, stepping, level): (f32, usize, usize)| {
        reached[stepping] = level;
        let shown =
            |at: usize| (at == 0 || level == 0 || chains[at].width > error).then_some(reached[at]);
        let levels = Vec::from_iter((0..chains.len()).map(shown));
        let chosen = chains.iter().zip(&levels).filter_map(|(chain, at)| chain.levels.get((*at)?));
        let triangles = chosen.map(|level| level.body.triangles()).sum();
        Choice {
            levels,
            error,
            triangles,
            is_authored: stepping == 0 && level <= chains[0].authored,
        }
    };
    [(0.0, 0, 0)].into_iter().chain(steps).map(choice).collect()
}

/// Drops the choices that save least, until a mesh has room for the rest and each is worth a LOD.
/// The first and the last stay, and authored ones go last.
fn thin_out(choices: &mut Vec<Choice>) {
    loop {
        let kept_share =
            |at: usize| choices[at].triangles as f32 / choices[at - 1].triangles as f32;
        // A choice saves a factor of the triangles, over a factor of distances.
        let worth = |at: usize| {
            let distances = choices[at + 1].error.max(1e-12) / choices[at].error.max(1e-12);
            -kept_share(at).ln() * distances.ln()
        };
        let is_spare = |&at: &usize| {
            let saves_little = kept_share(at).max(kept_share(at + 1)) > MAX_KEPT_SHARE;
            choices.len() > Mesh::MAX_LODS || saves_little && !choices[at].is_authored
        };
        let least = (1..choices.len() - 1).filter(is_spare).min_by(|&a, &b| {
            choices[a].is_authored.cmp(&choices[b].is_authored).then(worth(a).total_cmp(&worth(b)))
        });
        let Some(least) = least else { return };
        choices.remove(least);
    }
}

fn joined(chains: &[Chain], choice: &Choice) -> JoinedLevel {
    let (mut body, mut variants) = (SkinnedSurface::default(), Vec::new());
    for (chain, level) in chains.iter().zip(&choice.levels) {
        let Some(own) = level.map(|level| &chain.levels[level].body) else { continue };
        let (first, paint) = (variants.len() as u32, chain.paint.kind());
        for at in 0..own.surface.corners.len() as u32 {
            let mut skinned = own.corner(at);
            if skinned.corner.material_key.material().is_none() {
                skinned.corner.material_key = paint;
            }
            body.push(skinned);
            variants.push(chain.variant);
        }
        let triangles = own.surface.triangles.iter();
        body.surface.triangles.extend(triangles.map(|triangle| triangle.map(|at| first + at)));
    }
    JoinedLevel { body, variants, error: choice.error }
}
