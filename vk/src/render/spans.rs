//! Turns the worlds' cuts into spans: the runs of resident instances that the GPU culls.

use std::collections::BTreeMap;

use farfield_core::select::{Selector, View};
use farfield_core::stream::{AssetKey, Drawn, WorldId};
use farfield_jobs::Jobs;
use glam::{Affine3A, DAffine3, DVec3};

use super::Inspect;
use crate::Scene;
use crate::error::Result;
use crate::records::{InstanceRecord, SpanRecord, address, rows};
use crate::scene::GpuStore;

/// What one camera and its shadow views draw.
#[derive(Default)]
pub(super) struct Spans {
    /// They remember which nodes were open for this camera.
    selectors: BTreeMap<WorldId, Selector>,
    pub(super) records: Vec<SpanRecord>,
    /// Each world with its first span.
    pub(super) worlds: Vec<(u32, WorldId)>,
    pub(super) instances: u64,
    /// The most parts that those instances can draw in one view.
    pub(super) parts: u64,
    /// Whether a node of the cut was not in memory.
    pub(super) has_hole: bool,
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
        self.worlds.clear();
        (self.instances, self.parts, self.has_hole) = (0, 0, false);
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
            let from_world = DAffine3::from_translation(-eye) * world.placement().to_affine();
            let hidden = scene.hidden.on_gpu(world.id());
            self.worlds.push((self.records.len() as u32, world.id()));
            for drawn in world.drawn(cut) {
                self.has_hole |= self.add(&scene.store, drawn, &from_world, hidden).is_none();
            }
            self.selectors.insert(world.id(), selector);
        }
        Ok(())
    }

    /// Adds a node's objects or its proxy, unless they are not in the store.
    fn add(
        &mut self,
        store: &GpuStore,
        drawn: Drawn,
        from_world: &DAffine3,
        (hidden, hidden_count): (u64, u32),
    ) -> Option<()> {
        let (Drawn::Objects(key) | Drawn::Proxy { list: key, .. }) = drawn else { return None };
        let list = store.list(key)?;
        let (mut first, mut count, mut parts, mut proxy_mesh) =
            (0, list.object_count, list.object_parts, 0);
        let mut level = None;
        if let Drawn::Proxy { index, depth, .. } = drawn {
            level = Some(depth);
            let Some(asset) = list.proxy_meshes[index as usize] else { return Some(()) };
            let mesh = store.mesh(AssetKey { asset, ..key })?;
            (first, count, parts, proxy_mesh) =
                (list.object_count + index, 1, mesh.1.into(), mesh.0);
        }
        if parts > 0 {
            let origin = from_world.transform_point3(list.origin).as_vec3();
            let [red, green, blue] = Inspect::level_color(level);
            self.records.push(SpanRecord {
                rows: rows(Affine3A::from_mat3_translation(from_world.matrix3.as_mat3(), origin)),
                instances: address(
                    list.address + u64::from(first) * size_of::<InstanceRecord>() as u64,
                ),
                first_item: self.instances as u32,
                proxy_mesh: address(proxy_mesh),
                hidden: address(hidden),
                hidden_count,
                color: u32::from_le_bytes([red, green, blue, 255]),
            });
            self.instances += u64::from(count);
            self.parts += parts;
        }
        Some(())
    }
}
