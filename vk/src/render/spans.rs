//! Turns the worlds' cuts into spans: the runs of resident instances that the GPU culls.

use std::collections::BTreeMap;

use farfield_core::select::{Selector, View};
use farfield_core::stream::{Drawn, StreamedWorld, WorldId};
use farfield_jobs::Jobs;
use glam::{Affine3A, DAffine3, DVec3};

use crate::Scene;
use crate::error::Result;
use crate::records::{InstanceRecord, SpanRecord, address, rows};
use crate::scene::ResidentList;

/// What one camera and its shadow views draw.
#[derive(Default)]
pub(super) struct Spans {
    /// They remember which nodes were open for this camera.
    selectors: BTreeMap<WorldId, Selector>,
    pub(super) records: Vec<SpanRecord>,
    pub(super) instances: u64,
    /// The most parts that those instances can draw in one view.
    pub(super) parts: u64,
    /// Whether a node of the cut was not in memory.
    pub(super) has_hole: bool,
    /// The address after the last span's instances.
    end: u64,
}

impl Spans {
    /// Selects from every world. The spans' space has `eye` at its origin.
    pub(super) fn select(
        &mut self,
        jobs: &Jobs,
        scene: &Scene,
        views: &[View],
        eye: DVec3,
    ) -> Result<()> {
        let streamer = scene.streamer();
        self.records.clear();
        (self.instances, self.parts, self.has_hole, self.end) = (0, 0, false, 0);
        self.selectors.retain(|&id, _| streamer.world(id).is_some());
        for world in streamer.worlds().filter(|world| world.is_drawable()) {
            let mut selector = self.selectors.remove(&world.id()).unwrap_or_default();
            let cut = selector.select(
                jobs,
                world.forest(),
                world.placement(),
                views,
                streamer.select_options(),
            )?;
            self.add_world(scene, world, world.drawn(cut), eye);
            self.selectors.insert(world.id(), selector);
        }
        Ok(())
    }

    fn add_world(
        &mut self,
        scene: &Scene,
        world: &StreamedWorld,
        drawn: impl Iterator<Item = Drawn>,
        eye: DVec3,
    ) {
        let from_world = DAffine3::from_translation(-eye) * world.placement().to_affine();
        for drawn in drawn {
            let (list, proxy) = match drawn {
                Drawn::Objects(key) => (scene.store.list(key), None),
                Drawn::Proxy(key, index) => (scene.store.list(key), Some(index)),
                _ => (None, None),
            };
            match list {
                Some(list) => self.add(list, proxy, &from_world),
                None => self.has_hole = true,
            }
        }
    }

    /// Adds a list's objects, or one of its proxies.
    fn add(&mut self, list: &ResidentList, proxy: Option<u32>, from_world: &DAffine3) {
        const STRIDE: u64 = size_of::<InstanceRecord>() as u64;
        let (first, count, parts) = match proxy {
            Some(index) => (list.object_count + index, 1, list.proxy_parts[index as usize].into()),
            None => (0, list.object_count, list.object_parts),
        };
        if parts == 0 {
            return;
        }
        let start = list.address + u64::from(first) * STRIDE;
        // A proxy right after its sibling lengthens the sibling's span.
        if !(start == self.end && proxy.is_some_and(|index| index > 0)) {
            let origin = from_world.transform_point3(list.origin).as_vec3();
            self.records.push(SpanRecord {
                rows: rows(Affine3A::from_mat3_translation(from_world.matrix3.as_mat3(), origin)),
                instances: address(start),
                first_item: self.instances as u32,
                objects: proxy.is_none().into(),
            });
        }
        self.end = start + u64::from(count) * STRIDE;
        self.instances += u64::from(count);
        self.parts += parts;
    }
}
