//! Makes the proxy of one cell of the partition.
//!
//! A cell becomes a node only if a proxy saves enough there. Otherwise its objects and nodes go to
//! its parent, which tries again with a larger error.

use farfield_core::Bounds;
use farfield_core::asset::Mesh;
use farfield_jobs::Jobs;
use glam::{DAffine3, DVec3};
use serde::{Deserialize, Serialize};

use super::chain_set::ChainRequest;
use super::materials::{MAX_IMAGE_BYTES, MaterialList, Materials, StoredLevel};
use super::pack::PackedProxy;
use super::{AuthoredProxy, Instance, Parts, StepKey, top};
use crate::aggregate::Aggregate;
use crate::options::BatcherFields;
use crate::proxy::{PieceInstance, ProxyContents};
use crate::tasks::{Estimate, Graph};
use crate::texture::Storage;
use crate::workspace::codec::{self, bounds, pod, pods};
use crate::{BakeError, Batcher};

/// Culling and drawing an object on its own costs about as much as this many triangles. Copies of
/// a repeated mesh are worth merging only once they are down to that.
pub(crate) const TRIANGLES_PER_OBJECT: usize = 24;

/// A proxy may have this share of the triangles that the file stores for its objects, if that is
/// more than [`TRIANGLES_PER_OBJECT`] for each.
const SHARE_OF_SOURCE: f32 = 0.2;

/// A proxy costs at most this share of what it replaces.
pub(super) const SHARE_OF_REPLACED: f32 = 0.6;

/// A proxy above other proxies that saves too little is tried again with this many times the error.
/// Boxes get no cheaper until their objects are within the error and can merge, and then they
/// suddenly do.
const SLACK: f32 = 1.5;

/// Distinct meshes are costly to keep in memory, so they get a proxy as early as they can: it is
/// first tried so many times finer than the options ask for.
const FINER: [f32; 4] = [16.0, 8.0, 4.0, 2.0];

/// A proxy that is finer than the options ask for has at most this many triangles.
const MAX_FINE_TRIANGLES: usize = 1 << 15;

/// The first level's atlases take at most this share of the source textures' bytes, and each level
/// above half as much again.
const ATLAS_SHARE: f32 = 0.25;

/// Its parts are a [`NodeSummary`] and a [`PackedMesh`](super::PackedMesh), which are both optional,
/// and what it hands to its parent.
#[derive(Serialize, Deserialize)]
pub(crate) struct CellStep {
    #[serde(with = "bounds")]
    pub(crate) bounds: Bounds,
    /// The box around all objects. Sides that are far from the cell are at infinity, so that the cell
    /// does not depend on them.
    #[serde(with = "bounds")]
    pub(crate) border: Bounds,
    /// The instances that the cell holds itself.
    pub(crate) instances: Vec<Instance>,
    /// Their textures, each with the share of its users that they are.
    pub(crate) texture_shares: Vec<(StepKey, f32)>,
    pub(crate) children: Vec<StepKey>,
    /// The proxy that came with the input, if the cell is such a node.
    pub(crate) authored: Option<AuthoredProxy>,
    /// Only the root has this.
    pub(crate) world: Option<WorldContents>,
    pub(crate) options: ProxyOptions,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct WorldContents {
    /// Every instance beneath the root.
    pub(crate) instances: Vec<Instance>,
    pub(crate) has_terrain_layers: bool,
}

/// The fields of [`BakeOptions`](crate::BakeOptions) that proxies depend on.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct ProxyOptions {
    pub(crate) merged_levels: Option<u32>,
    pub(crate) min_object_metres: f64,
    pub(crate) proxy_resolution: u32,
    #[serde(with = "BatcherFields")]
    pub(crate) batcher: Batcher,
    /// How atlases are stored.
    pub(crate) storage: Storage,
}

/// What the file's index needs to know of a cell that became a node.
#[derive(Serialize, Deserialize)]
pub(crate) struct NodeSummary {
    pub(crate) error: f32,
    pub(crate) triangles: usize,
    /// The number of levels of proxies beneath it.
    pub(crate) height: u32,
    #[serde(with = "pod")]
    pub(crate) world_from_mesh: DAffine3,
    /// The triangles, materials and error of each LOD of the whole world's proxy.
    pub(crate) lods: Vec<(u64, u32, f32)>,
}

/// Sums and maxima over all that is beneath a cell.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Totals {
    /// The triangles of the proxies that have no node above them yet. `node_limit` is the largest
    /// error that they aimed at, and `node_error` the largest that they have.
    pub(super) node_triangles: usize,
    node_limit: f32,
    pub(super) node_error: f32,
    /// The number of levels of proxies.
    height: u32,
    /// The number of instances. The two fields after it sum their shares of the file's triangles and
    /// texture bytes.
    pub(super) count: usize,
    own_triangles: f32,
    own_texture_bytes: f32,
}

/// What a cell hands to its parent: its totals, and the fields of its [`ProxyContents`].
#[derive(Serialize, Deserialize)]
struct StoredBranch {
    totals: Totals,
    /// Each with whether it has no node above it yet.
    unmerged: Vec<(Instance, bool)>,
    patches: Vec<StoredLevel>,
    #[serde(with = "pods")]
    aggregates: Vec<Aggregate>,
    #[serde(with = "pod")]
    origin: DVec3,
    error: f32,
}

/// A cell whose inputs have been read.
pub(super) struct Branch<'a> {
    pub(super) step: &'a CellStep,
    pub(super) graph: &'a Graph<'a>,
    pub(super) materials: &'a Materials,
    pub(super) totals: Totals,
    pub(super) contents: ProxyContents<'a>,
    /// The instances that have no node above them yet.
    pub(super) instances: Vec<&'a PieceInstance<'a>>,
}

/// A proxy that is ready to store.
pub(super) struct Proxy {
    pub(super) packed: PackedProxy,
    pub(super) limit: f32,
    pub(super) triangles: usize,
}

impl CellStep {
    pub(crate) const NODE: usize = 0;
    pub(crate) const PACKED: usize = 1;
    const BRANCH: usize = 2;

    /// The arguments sum all that is beneath the cell. `coarse_triangles` is what is left of its
    /// distinct meshes at their coarsest.
    pub(crate) fn estimate(
        &self,
        count: usize,
        coarse_triangles: usize,
        image_bytes: u64,
    ) -> Estimate {
        let worked_on = match &self.world {
            Some(_) => coarse_triangles.min(top::MAX_TRACED_TRIANGLES) + 2 * count,
            None => (64 * count + coarse_triangles).min(1 << 16) * (1 + self.children.len().min(1)),
        } as u64;
        let authored = self.authored.iter().flat_map(|it| &it.shapes);
        let worked_on = worked_on + authored.map(|it| 3 * it.0.shape.triangles as u64).sum::<u64>();
        let microseconds = 500 + worked_on + self.world.as_ref().map_or(0, |_| 100_000);
        let memory_bytes = (24 << 20) + 400 * worked_on + image_bytes.min(MAX_IMAGE_BYTES) * 4 / 3;
        Estimate { microseconds, memory_bytes }
    }

    /// The error that the options ask for.
    fn coarsest_limit(&self) -> f32 {
        (self.bounds.size().max_element() as f32 / self.options.proxy_resolution as f32).max(1e-9)
    }

    /// The errors finer than that which are worth trying above proxies that aimed at `node_limit`.
    fn fine_limits(&self, node_limit: f32) -> impl Iterator<Item = f32> {
        let limits = FINER.map(|finer| self.coarsest_limit() / finer);
        limits.into_iter().filter(move |&limit| limit > 1.5 * node_limit)
    }

    pub(super) fn run(&self, graph: &Graph, jobs: &Jobs) -> Result<Parts, BakeError> {
        let (mut list, mut totals) = (MaterialList::default(), Totals::default());
        let mut contents = ProxyContents::new(self.bounds.centre(), Vec::new());
        let mut unmerged = Vec::from_iter(self.instances.iter().map(|&instance| (instance, true)));
        for &child in &self.children {
            let child: StoredBranch = graph.part(child, Self::BRANCH)?;
            let StoredBranch { aggregates, origin, error, .. } = child;
            let patches = child.patches.into_iter().map(|patch| list.level(patch)).collect();
            contents.absorb(&ProxyContents {
                origin,
                unmerged: Vec::new(),
                patches,
                aggregates,
                error,
            });
            unmerged.extend(child.unmerged);
            totals.add(child.totals);
        }
        let (instances, is_bare): (Vec<_>, Vec<_>) = unmerged.into_iter().unzip();
        let has_room = self.options.merged_levels.is_none_or(|most| totals.height < most);
        let (request, traced) = self.request(&instances, totals, has_room, graph)?;
        let chains = request.load(&mut list, graph)?;
        let authored = self.authored.as_ref().map(|it| (it, it.material_ids(&mut list)));
        let (materials, placed) = (list.load(graph)?, chains.place(&instances));

        let own = &placed[..self.instances.len()];
        totals.count += own.len();
        totals.own_triangles += own.iter().map(PieceInstance::own_triangles).sum::<f32>();
        for &(texture, share) in &self.texture_shares {
            totals.own_texture_bytes += graph.part_len(texture, 0)? as f32 * share;
        }
        let bare = placed.iter().zip(&is_bare).filter(|(_, is_bare)| **is_bare).map(|it| it.0);
        let contents = ProxyContents { unmerged: placed.iter().collect(), ..contents };
        let mut branch = Branch {
            step: self,
            graph,
            materials: &materials,
            totals,
            contents,
            instances: bare.collect(),
        };
        let proxy = match &self.world {
            _ if !has_room => None,
            None => match &authored {
                Some((authored, materials)) => Some(branch.adopt_proxy(authored, materials)?),
                None => branch.make_proxy()?,
            },
            Some(world) => {
                let traced = traced.map(|instances| chains.place(instances));
                branch.make_top_proxy(traced.as_deref(), world.has_terrain_layers, jobs)?
            }
        };

        let (node, mesh) = proxy.map(|proxy| totals.put_under(proxy)).unzip();
        let ProxyContents { origin, unmerged, patches, aggregates, error } = branch.contents;
        let unmerged = unmerged.into_iter().map(|instance| {
            let at = placed.element_offset(instance).expect("a proxy adds no instances");
            (instances[at], is_bare[at] && node.is_none())
        });
        let patches = patches.into_iter().map(|patch| materials.store(patch));
        let handed_on = self.world.is_none().then(|| {
            let (unmerged, patches) = (unmerged.collect(), patches.collect());
            codec::encode(&StoredBranch { totals, unmerged, patches, aggregates, origin, error })
        });
        Ok([codec::encode(&node), codec::encode(&mesh.flatten())]
            .into_iter()
            .chain(handed_on)
            .collect())
    }

    /// The chains to read, and the whole world's instances if their chains are among them.
    fn request(
        &self,
        instances: &[Instance],
        totals: Totals,
        has_room: bool,
        graph: &Graph,
    ) -> Result<(ChainRequest, Option<&[Instance]>), BakeError> {
        let finest = self.fine_limits(totals.node_limit).next().unwrap_or(self.coarsest_limit());
        let error = match &self.world {
            _ if !has_room || self.authored.is_some() => f32::INFINITY,
            Some(_) => self.bounds.size().max_element() as f32 * top::FINEST_READ_SHARE,
            // A sheet starts from LODs within half of its error.
            None => finest / 2.0,
        };
        let mut request = ChainRequest::default();
        request.add(instances, error, usize::MAX, graph)?;
        if let Some(world) = self.world.as_ref().filter(|_| has_room) {
            let mut wider = request.clone();
            if wider.add(&world.instances, error, top::MAX_TRACED_TRIANGLES, graph)? {
                return Ok((wider, Some(&world.instances)));
            }
        }
        Ok((request, None))
    }
}

impl Totals {
    fn add(&mut self, child: Self) {
        self.node_triangles += child.node_triangles;
        self.node_limit = self.node_limit.max(child.node_limit);
        self.node_error = self.node_error.max(child.node_error);
        self.height = self.height.max(child.height);
        self.count += child.count;
        self.own_triangles += child.own_triangles;
        self.own_texture_bytes += child.own_texture_bytes;
    }

    /// The most triangles that a proxy is worth.
    pub(super) fn max_triangles(&self) -> usize {
        let of_source = (self.own_triangles * SHARE_OF_SOURCE) as usize;
        of_source.max(self.count * TRIANGLES_PER_OBJECT).min(Mesh::MAX_VERTICES / 3)
    }

    /// Puts a node with this proxy above everything.
    fn put_under(&mut self, proxy: Proxy) -> (NodeSummary, Option<super::PackedMesh>) {
        let Proxy { packed: PackedProxy { mesh, error, world_from_mesh, lods }, limit, triangles } =
            proxy;
        let (error, height) = (error.max(self.node_error), self.height);
        (self.node_triangles, self.node_limit) = (triangles, limit);
        (self.node_error, self.height) = (error, height + 1);
        (NodeSummary { error, triangles, height, world_from_mesh, lods }, mesh)
    }
}

impl Branch<'_> {
    /// Makes the finest proxy that saves enough, if any does. The contents are then replaced by
    /// their reduced form.
    fn make_proxy(&mut self) -> Result<Option<Proxy>, BakeError> {
        let (step, totals) = (self.step, self.totals);
        let of_source = ((totals.own_triangles * SHARE_OF_SOURCE) as usize).min(MAX_FINE_TRIANGLES);
        let fine = step.fine_limits(totals.node_limit).filter(|_| of_source > totals.count);
        let slack = (totals.height > 0).then_some(step.coarsest_limit() * SLACK);
        let last = [step.coarsest_limit()].into_iter().chain(slack);
        let last = last.map(|limit| (limit, totals.max_triangles()));
        for (limit, budget) in fine.map(|limit| (limit, of_source)).chain(last) {
            let cost = |placed: &&PieceInstance| {
                placed.triangles_within(limit)
                    + TRIANGLES_PER_OBJECT
                    + placed.own_triangles() as usize
            };
            let replaced = totals.node_triangles + self.instances.iter().map(cost).sum::<usize>();
            let budget = budget.min((replaced as f32 * SHARE_OF_REPLACED) as usize);
            if self.contents.unmerged_triangles(limit) > budget {
                continue;
            }
            let (level, left) =
                self.contents.reduce(limit, step.options.min_object_metres, &self.materials.table);
            let triangles = level.triangles();
            if triangles <= budget && level.surface.material_keys().len() <= Mesh::MAX_PARTS {
                self.contents = left;
                let share = ATLAS_SHARE / 2.0_f32.powi(totals.height as i32);
                let packed = self.pack(level, limit, totals.own_texture_bytes, share)?;
                return Ok(Some(Proxy { packed, limit, triangles }));
            }
        }
        Ok(None)
    }
}
