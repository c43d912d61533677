//! LOD chains: several simplifiers make candidates, each is measured against the source, and those
//! that no other beats in both triangles and error are kept.

mod boxes;
mod budget;
mod far;
mod floor;
mod impostor;
mod marks;
mod paint;
mod reference;

use farfield_core::Bounds;
use farfield_core::asset::Mesh;
use glam::Vec3;

pub(crate) use self::budget::{Budget, FREE_TRIANGLES};
pub(crate) use self::far::{MAX_UNDERSTATEMENT, far_chain};
use self::floor::Floor;
pub(crate) use self::impostor::Impostor;
use self::reference::ReferenceMesh;
use crate::aggregate::Aggregate;
use crate::surface::{Layer, Level, MaterialTable, SimplifyTarget, Surface};

/// Makes levels of a mesh from proxies of its separate bodies, unless it is better simplified whole.
pub(crate) type ByBodies = fn(&Surface, ChainOptions, &MaterialTable) -> Option<Vec<Level>>;

/// Paint replaces textures only at the far end of a chain, from this many triangles down.
const MAX_PAINTED_TRIANGLES: usize = 2048;

/// A level has at most this share of the triangles of the one before it.
pub(crate) const MAX_KEPT_SHARE: f32 = 0.8;

/// A collapsed level keeps the amount of each of the source's marks to within this share.
const MARK_TOLERANCE: f32 = 0.06;

/// A new shape for a mesh with a game's shader has an error of at least this share of its size. It
/// is then shown at most about 24 pixels wide.
const SHADED_SHAPE_ERROR: f32 = 1.0 / 16.0;

/// A tile is a flat sheet, not a solid, if its footprint has this share of its area.
const SHEET_SHARE: f32 = 0.9;

/// What decides how a chain is made.
#[derive(Clone, Copy, Default)]
pub(crate) struct ChainOptions {
    /// How many objects place the mesh. The more there are, the more effort goes into its LODs.
    pub(crate) uses: usize,
    /// Whether new shapes keep the source's materials, or have colour in their vertices.
    pub(crate) keep_materials: bool,
    /// Whether a game's shader reads the vertices' UVs and colours, which new shapes have only for
    /// each face.
    pub(crate) has_shader: bool,
    /// The function that simplifies a mesh body by body. It is `None` for a single body, which is
    /// not taken apart again.
    pub(crate) by_bodies: Option<ByBodies>,
    /// The axis of the mesh that points up, if it may be a tile of the ground.
    pub(crate) up: Option<Vec3>,
    /// Whether the mesh is all that its scene has.
    pub(crate) is_alone: bool,
}

/// A mesh at every level of detail.
pub(crate) struct LodChain {
    /// The levels by rising error and falling triangle count, starting with the source.
    pub(crate) levels: Vec<Level>,
    /// What stands for the mesh when it is too small to have a shape.
    pub(crate) aggregate: Aggregate,
    pub(crate) bounds: Bounds,
    pub(crate) source_triangles: usize,
    pub(crate) has_seam: bool,
    /// Whether it is a tile with sides or with things on it, which would not weld into one surface.
    pub(crate) is_solid_tile: bool,
    pub(crate) uses: usize,
    /// Whether it is so tangled that no ordinary chain came near its budget.
    pub(crate) is_tangled: bool,
}

impl LodChain {
    /// Measures the `authored` levels or, without any, generates some.
    pub(crate) fn new(
        source: Surface,
        authored: Vec<Surface>,
        chain_options: ChainOptions,
        material_table: &MaterialTable,
    ) -> Self {
        let reference = ReferenceMesh::new(&source, material_table, chain_options.uses);
        let (bounds, source_triangles, has_seam) =
            (source.bounds(), source.triangles.len(), source.has_seam());
        let floor = chain_options.up.filter(|_| !has_seam).and_then(|up| Floor::of(&reference, up));
        let mut aggregate = reference.aggregate;
        aggregate.layer = source.layer();
        aggregate.floor = floor.as_ref().map_or(Vec3::ZERO, Floor::area_vector);
        let is_solid_tile =
            floor.is_some() && source.share_facing(aggregate.floor.normalize()) < SHEET_SHARE;
        let is_authored = !authored.is_empty();
        let mut levels = if !is_authored {
            let mut candidates = candidates(&reference, chain_options, material_table);
            if let Some(floor) = floor {
                // A plate beneath a sheet would be a second layer in every proxy.
                candidates.retain_mut(|level| {
                    let leaks = !floor.is_hidden_by(&level.surface, &reference);
                    if leaks && is_solid_tile {
                        floor.lay_under(level);
                    }
                    !leaks || is_solid_tile
                });
            }
            best_of(candidates, source_triangles, reference.size)
        } else {
            measure(&reference, authored)
        };
        let mut is_tangled = false;
        // A body or a piece is never drawn alone from afar, so only a proxy can keep their budget.
        if chain_options.by_bodies.is_some() && !has_seam && source_triangles > FREE_TRIANGLES {
            let mut generated = levels.split_off(if is_authored { levels.len() } else { 0 });
            let (finest, least) =
                levels.last().map_or((source_triangles, 0.0), |it| (it.triangles(), it.error));
            is_tangled = far::keep_budget(&mut generated, finest, &reference, chain_options);
            levels
                .extend(generated.into_iter().map(|it| Level { error: it.error.max(least), ..it }));
        }
        levels.insert(0, Level { surface: source, error: 0.0 });
        Self {
            levels,
            aggregate,
            bounds,
            source_triangles,
            has_seam,
            is_solid_tile,
            uses: chain_options.uses,
            is_tangled,
        }
    }

    /// The coarsest level within an error, or else the finest.
    pub(crate) fn within(&self, error: f32) -> &Level {
        &self.levels[self.levels.partition_point(|level| level.error <= error).saturating_sub(1)]
    }

    /// Returns the levels to store.
    pub(crate) fn stored_levels(&self) -> Vec<&Level> {
        let mut levels = Vec::from_iter(&self.levels);
        trim_to_most_lods(&mut levels, |level| level.triangles());
        levels
    }

    /// Frees the source, if proxies have a simpler level to start from.
    pub(crate) fn drop_source(&mut self) {
        if self
            .levels
            .get(1)
            .is_some_and(|level| level.error < self.bounds.size().max_element() as f32 / 200.0)
        {
            self.levels.remove(0);
        }
    }
}

/// Whether a level is worth having after one of so many `triangles`.
fn saves(level: &Level, triangles: usize) -> bool {
    let is_first_free = (level.triangles()..triangles).contains(&FREE_TRIANGLES);
    is_first_free || level.triangles() as f32 <= triangles as f32 * MAX_KEPT_SHARE
}

/// If there are more levels than a mesh may have, leaves out those that save least.
pub(crate) fn trim_to_most_lods<T>(levels: &mut Vec<T>, triangles: impl Fn(&T) -> usize) {
    while levels.len() > Mesh::MAX_LODS {
        let gap = |at: usize| {
            triangles(&levels[at - 1]) as f32 / triangles(&levels[at + 1]).max(1) as f32
        };
        let closest = (1..levels.len() - 1).min_by(|&a, &b| gap(a).total_cmp(&gap(b)));
        levels.remove(closest.expect("there are levels between the ends"));
    }
}

fn measure(reference: &ReferenceMesh, authored: Vec<Surface>) -> Vec<Level> {
    let mut error = 0.0;
    let level = |surface: Surface| {
        error = if surface.triangles.is_empty() {
            reference.size.max(error)
        } else {
            reference.distance(&surface, error)
        };
        Level { surface, error }
    };
    authored.into_iter().map(level).collect()
}

fn candidates(
    reference: &ReferenceMesh,
    chain_options: ChainOptions,
    material_table: &MaterialTable,
) -> Vec<Level> {
    let mut candidates = collapsed(reference);
    candidates.retain(|level| reference.source.has_seam() || reference.keeps_lamps(&level.surface));
    let collapsed = candidates.len();
    match chain_options
        .by_bodies
        .and_then(|levels| levels(reference.source, chain_options, material_table))
    {
        Some(levels) => candidates.extend(levels),
        // Painting drops and doubles faces, which would open a seam between pieces.
        None if reference.source.has_seam() => {}
        // A new shape would not fit the narrow gap beneath an overlay.
        None if reference.source.layer().height() > 0 => {}
        None => add_painted(reference, chain_options, &mut candidates),
    }
    for level in candidates[collapsed..].iter_mut().filter(|_| chain_options.has_shader) {
        level.error = level.error.max(reference.size * SHADED_SHAPE_ERROR);
    }
    candidates
}

/// The candidates that no other beats, starting from a level of so many `triangles`.
fn best_of(mut candidates: Vec<Level>, mut triangles: usize, max_error: f32) -> Vec<Level> {
    candidates.sort_by(|a, b| a.error.total_cmp(&b.error).then(a.triangles().cmp(&b.triangles())));
    candidates.retain(|level| {
        let saves = saves(level, triangles) && level.error <= max_error;
        triangles = if saves { level.triangles() } else { triangles };
        saves
    });
    candidates
}

/// Makes levels by edge collapse. They keep the source's materials and corners, and each aims at
/// half the triangles of the one before.
fn collapsed(reference: &ReferenceMesh) -> Vec<Level> {
    let (mut levels, mut estimate) = (Vec::<Level>::new(), 0.0_f32);
    loop {
        let finer = levels.last().map_or(reference.source, |level| &level.surface);
        let goal =
            SimplifyTarget { triangles: finer.triangles.len() / 2, error: reference.size / 2.0 };
        let simplified =
            reference.marks.simplified(finer, &[], goal, MARK_TOLERANCE, reference.material_table);
        let Some((mut surface, step)) = simplified else { return levels };
        estimate = estimate.hypot(step);
        let saves = surface.triangles.len() as f32 <= finer.triangles.len() as f32 * MAX_KEPT_SHARE;
        if !saves || !surface.keep_layer_order(finer) || !reference.keeps_coverage(&surface) {
            return levels;
        }
        levels.push(Level { error: reference.distance(&surface, estimate), surface });
    }
}

/// Adds the shapes that could beat the other candidates, painted.
fn add_painted(
    reference: &ReferenceMesh,
    chain_options: ChainOptions,
    candidates: &mut Vec<Level>,
) {
    let mut shapes = shapes(reference, reference.remesh_resolution());
    shapes.sort_by_key(|shape| shape.triangles.len());
    for mut shape in shapes {
        // Painting is the costly step, and cannot make a shape fit better.
        let rivals = candidates.iter().filter(|level| level.triangles() <= shape.triangles.len());
        if reference.missed_by(&shape, 0.0)
            < rivals.map(|level| level.error).fold(reference.size, f32::min)
        {
            // A tile must not grow into its neighbours.
            reference.match_coverage(&mut shape, true);
            if reference.source.layer() == Layer::BASE {
                shape.corners.iter_mut().for_each(|corner| corner.layer = Layer::BASE);
                _ = shape.keep_layer_order(reference.source);
            }
            candidates.extend(paint::paint(&shape, reference, chain_options.keep_materials));
        }
    }
}

/// Makes position-only shapes to paint: the source and its remeshed outside at ever fewer
/// triangles, and boxes.
fn shapes(reference: &ReferenceMesh, remesh_resolution: Option<u32>) -> Vec<Surface> {
    let (source, triangles) = (reference.source, reference.source.triangles.len());
    let mut starts = vec![(source.shape(), (triangles / 2).min(MAX_PAINTED_TRIANGLES))];
    let mut shapes =
        boxes::shapes(&reference.samples, (triangles / 16).min(1 + reference.effort / 2));
    if let Some(resolution) = remesh_resolution {
        starts.push((
            source.remeshed(resolution),
            (triangles / 3).min(resolution.pow(2) as usize / 2),
        ));
    }
    for (start, mut goal) in starts {
        // Each shape comes from one with far more triangles, so that errors do not pile up.
        let start = if start.triangles.len() > goal * 8 { start.reshaped(goal * 4) } else { start };
        let mut last = triangles;
        while goal >= 2 && !start.triangles.is_empty() {
            let shape = start.reshaped(goal);
            if !(1..last).contains(&shape.triangles.len()) {
                break;
            }
            last = shape.triangles.len();
            goal = (goal.min(last) as f32 * reference.step_share()) as usize;
            shapes.push(shape);
        }
    }
    shapes
}
