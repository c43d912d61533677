//! Reads the LOD chains that a proxy is made from, without the levels that are too fine for it.

use std::collections::hash_map::Entry;

use ahash::AHashMap;
use glam::DAffine3;
use serde::{Deserialize, Serialize};

use super::chain::ChainSummary;
use super::materials::MaterialList;
use super::{ChainStep, StepKey};
use crate::BakeError;
use crate::lod::LodChain;
use crate::proxy::{PieceInstance, stretch};
use crate::surface::Owners;
use crate::tasks::Graph;
use crate::workspace::codec::pod;

/// An object, or one piece of it, as steps name it.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Instance {
    pub(crate) chain: StepKey,
    #[serde(with = "pod")]
    pub(crate) world_from_mesh: DAffine3,
    #[serde(with = "pod")]
    pub(crate) owner: Owners,
}

/// The chains to read.
#[derive(Clone, Default)]
pub(super) struct ChainRequest {
    chains: Vec<Wanted>,
    places: AHashMap<StepKey, usize>,
    /// The triangles of the finest level that is wanted of each chain.
    pub(super) triangles: usize,
}

#[derive(Clone)]
struct Wanted {
    key: StepKey,
    summary: ChainSummary,
    finest: usize,
}

impl ChainRequest {
    /// Asks for the levels that the instances show from an `error` in metres on. Gives up and
    /// returns false once the request has more than `max_triangles`.
    pub(super) fn add(
        &mut self,
        instances: &[Instance],
        error: f32,
        max_triangles: usize,
        graph: &Graph,
    ) -> Result<bool, BakeError> {
        for &Instance { chain: key, world_from_mesh, .. } in instances {
            let place = match self.places.entry(key) {
                Entry::Occupied(known) => *known.get(),
                Entry::Vacant(new) => {
                    let summary: ChainSummary = graph.part(key, ChainStep::SUMMARY)?;
                    let finest = summary.levels.len() - 1;
                    self.triangles += summary.levels[finest].1;
                    self.chains.push(Wanted { key, summary, finest });
                    *new.insert(self.chains.len() - 1)
                }
            };
            let Wanted { summary: ChainSummary { levels, .. }, finest, .. } =
                &mut self.chains[place];
            while *finest > 0 && levels[*finest].0 > error / stretch(world_from_mesh) {
                self.triangles = self.triangles + levels[*finest - 1].1 - levels[*finest].1;
                *finest -= 1;
            }
            if self.triangles > max_triangles {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The triangles that the file stores for an instance that has been added.
    pub(super) fn own_triangles(&self, instance: &Instance) -> f32 {
        self.chains[self.places[&instance.chain]].summary.chain.own_triangles()
    }

    pub(super) fn load(
        self,
        list: &mut MaterialList,
        graph: &Graph,
    ) -> Result<ChainSet, BakeError> {
        let mut chains = Vec::with_capacity(self.chains.len());
        for Wanted { key, summary, finest } in self.chains {
            let level = |level| Ok(list.level(graph.part(key, ChainStep::FIRST_LEVEL + level)?));
            let levels =
                (finest..summary.levels.len()).map(level).collect::<Result<_, BakeError>>()?;
            chains.push(LodChain { levels, ..summary.chain });
        }
        Ok(ChainSet { chains, places: self.places })
    }
}

pub(super) struct ChainSet {
    chains: Vec<LodChain>,
    places: AHashMap<StepKey, usize>,
}

impl ChainSet {
    pub(super) fn place(&self, instances: &[Instance]) -> Vec<PieceInstance<'_>> {
        let place = |&Instance { chain, world_from_mesh, owner }| PieceInstance {
            owner,
            ..PieceInstance::new(&self.chains[self.places[&chain]], world_from_mesh)
        };
        instances.iter().map(place).collect()
    }
}
