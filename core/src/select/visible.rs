//! Lists the objects that a view sees in a cut's opened nodes, and picks their LODs.

use std::ops::Range;

use farfield_jobs::Jobs;
use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x16, u32x16};

use super::kernel::{BlockView, sees, side, squared_to_centre};
use super::mask::{self, LANES, Mask, SetBits};
use super::objects::ObjectList;
use super::placed_view::{PlacedView, WorldView};
use super::{ObjectDetail, ObjectTable, SelectError, Selector, View};
use crate::{NodeId, ObjectId};

/// The number of objects in one unit of parallel work, which takes some tens of microseconds.
const BATCH_OBJECTS: usize = 16_384;

/// An object to draw.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct VisibleObject {
    /// The object's [`Object::id`](super::Object::id).
    pub id: ObjectId,
    /// The coarsest LOD whose error is acceptable. The finest LOD is 0.
    pub lod: u8,
}

/// The objects that one view sees, for hosts with their own renderer. Keep it between frames.
///
/// ```
/// use farfield_core::glam::{DVec3, UVec2};
/// use farfield_core::select::{Forest, Node, Object, ObjectTable, Selector, View, VisibleObjects};
/// use farfield_core::{Bounds, Camera, NodeId, ObjectId};
///
/// let house = |id, z| {
///     let min = DVec3::new(0.0, 0.0, z);
///     Object::new(ObjectId(id), Bounds { min, max: min + 8.0 }).with_lod_errors([0.1, 0.5])
/// };
/// let houses = [house(0, -50.0), house(1, -200.0), house(2, 50.0)];
/// let (mut street, mut table) = (Node::new(None, Bounds::EMPTY, 1.0), ObjectTable::new());
/// houses.iter().for_each(|house| street.include(house));
/// table.insert(NodeId(0), &houses)?;
/// let forest = Forest::new(&[street])?;
///
/// let view = View::camera(&Camera::looking_at(DVec3::ZERO, DVec3::NEG_Z, UVec2::new(1920, 1080)));
/// let (jobs, mut selector) = (farfield_jobs::Jobs::default(), Selector::new());
/// selector.select(&jobs, &forest, &Default::default(), &[view], &Default::default())?;
/// let mut visible = VisibleObjects::new();
/// visible.update(&jobs, &selector, &table, &view)?;
///
/// assert!(visible.iter().map(|object| (object.id.0, object.lod)).eq([(0, 0), (1, 1)]));
/// # Ok::<(), farfield_core::select::SelectError>(())
/// ```
#[derive(Debug, Default)]
pub struct VisibleObjects {
    /// The opened nodes that have objects.
    nodes: Vec<NodeId>,
    /// Only the first `batch_count` are in use. The others keep their memory.
    batches: Vec<Batch>,
    batch_count: usize,
    /// The cameras that set the detail.
    cameras: Vec<(PlacedView, ObjectDetail)>,
}

#[derive(Debug, Default)]
struct Batch {
    nodes: Range<usize>,
    objects: Vec<VisibleObject>,
}

impl VisibleObjects {
    /// An empty list.
    pub fn new() -> Self {
        Self::default()
    }

    /// Lists what `view` sees of the objects in the selector's cut, with the placement and the
    /// options of that cut.
    ///
    /// `view` should be one of the views that were last given to the selector. A camera picks LODs
    /// for itself. A shadow view gets the finest LOD that any of the selector's cameras would pick.
    ///
    /// # Errors
    /// If the view is degenerate. The list then stays as it was.
    pub fn update(
        &mut self,
        jobs: &Jobs,
        selector: &Selector,
        table: &ObjectTable,
        view: &View,
    ) -> Result<(), SelectError> {
        let _span = tracing::info_span!("list objects").entered();
        view.check()?;
        self.divide(selector.cut().opened(), table);
        let state = &selector.state;
        let (Some((_, placement)), Some((_, options))) = (&selector.target, &state.input) else {
            return Ok(());
        };
        let placed_view = |view: &View| {
            PlacedView::new(&WorldView { volume: view.volume(0.0, 0.0), detail: None }, placement)
        };
        let detail_views = if view.as_camera().is_some() { &[*view] } else { &state.views[..] };
        self.cameras.clear();
        self.cameras.extend(detail_views.iter().filter_map(|view| {
            Some((
                placed_view(view),
                options.scaled_object_detail(view.as_camera()?, placement.scale),
            ))
        }));

        let culler = ObjectCuller { placed_view: &placed_view(view), cameras: &self.cameras };
        jobs.with_min_batch(2).for_each_mut(&mut self.batches[..self.batch_count], |_, batch| {
            // Moving the vector to the stack keeps its length off a cache line that another thread
            // writes.
            let mut objects = std::mem::take(&mut batch.objects);
            objects.clear();
            for node in &self.nodes[batch.nodes.clone()] {
                let list = &table.lists[node];
                dispatch!(state.level, simd => culler.list(simd, list, &mut objects));
            }
            batch.objects = objects;
        });
        Ok(())
    }

    /// The visible objects, by node in the order of [`Cut::opened`](super::Cut::opened). Within a
    /// node they keep the order in which they were inserted.
    pub fn iter(&self) -> impl Iterator<Item = VisibleObject> + Clone {
        self.batches[..self.batch_count].iter().flat_map(|batch| batch.objects.iter().copied())
    }

    /// The number of objects.
    pub fn len(&self) -> usize {
        self.batches[..self.batch_count].iter().map(|batch| batch.objects.len()).sum()
    }

    /// Whether the view sees no object.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    fn divide(&mut self, opened: impl Iterator<Item = NodeId>, table: &ObjectTable) {
        self.nodes.clear();
        self.batch_count = 0;
        let mut room = 0_usize;
        for (node, list) in opened.filter_map(|node| Some((node, table.lists.get(&node)?))) {
            if room == 0 {
                (room, self.batch_count) = (BATCH_OBJECTS, self.batch_count + 1);
                self.batches.resize_with(self.batch_count.max(self.batches.len()), Batch::default);
                self.batches[self.batch_count - 1].nodes.start = self.nodes.len();
            }
            room = room.saturating_sub(list.ids.len() + LANES);
            self.nodes.push(node);
            self.batches[self.batch_count - 1].nodes.end = self.nodes.len();
        }
    }
}

struct ObjectCuller<'a> {
    placed_view: &'a PlacedView,
    cameras: &'a [(PlacedView, ObjectDetail)],
}

impl ObjectCuller<'_> {
    #[inline(always)]
    fn list<S: Simd>(&self, simd: S, list: &ObjectList, visible: &mut Vec<VisibleObject>) {
        let block_view = BlockView::new(simd, self.placed_view, &list.block);
        for (packet, ids) in list.ids.chunks(LANES).enumerate() {
            let seen = sees(simd, self.placed_view, &block_view, &list.block, packet)
                & mask::first(ids.len());
            if seen != 0 {
                let (lods, kept) = self.pick_lods(simd, list, packet);
                let object = |lane: usize| VisibleObject { id: ids[lane], lod: lods[lane] as u8 };
                visible.extend(SetBits(seen & kept).map(object));
            }
        }
    }

    /// Each object's LOD, and which objects are large enough to keep.
    #[inline(always)]
    fn pick_lods<S: Simd>(&self, simd: S, list: &ObjectList, index: usize) -> ([u32; LANES], Mask) {
        let packet = &list.block.packets[index];
        let x = side(simd, packet, 3) - side(simd, packet, 0);
        let y = side(simd, packet, 4) - side(simd, packet, 1);
        let z = side(simd, packet, 5) - side(simd, packet, 2);
        let across = (x * x + y * y + z * z).sqrt();

        let mut tolerated = f32x16::splat(simd, f32::MAX);
        let mut kept = if self.cameras.is_empty() { Mask::MAX } else { 0 };
        for (placed_view, detail) in self.cameras {
            let distance = if detail.by_distance {
                let to_centre = squared_to_centre(simd, packet, placed_view.eye(list.block.origin));
                (to_centre.sqrt() - across * 0.5).max(0.0)
            } else {
                f32x16::splat(simd, 1.0)
            };
            tolerated = tolerated.min(distance * detail.lod_factor.recip());
            kept |= !distance.simd_gt(across * detail.cull_factor).to_bitmask();
        }
        let mut lods = u32x16::splat(simd, 0);
        for errors in list.errors(index) {
            lods = f32x16::load_array_ref(simd, errors).simd_lt(tolerated).select(lods + 1, lods);
        }
        (lods.to_array(), kept)
    }
}
