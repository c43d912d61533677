//! Finds the nodes that own an object, which are several if its mesh was split into pieces.
//!
//! The index has a page for each page of the catalog. For a file that was written without it, the
//! first look-up reads every instance list, and keeps what it finds.

use std::sync::OnceLock;

use super::catalog::PAGE_OBJECTS;
use super::chunk::ChunkRef;
use super::error::require;
use super::sections::{SectionWriter, Sections};
use super::{FileError, Hierarchy, World};
use crate::{NodeId, ObjectId};

/// An object and a node that owns it. Lists of these are sorted, and have no duplicates.
type Ownership = (ObjectId, NodeId);

#[derive(Debug, Default)]
pub(super) struct ObjectIndex {
    pub(super) pages: Vec<ChunkRef>,
    scanned: OnceLock<Vec<Ownership>>,
}

impl ObjectIndex {
    /// Builds the index, and returns its section of the top chunk. `nodes` are the hierarchy's in the
    /// order of their ids. It calls `store` to write the content of each page.
    pub(super) fn write(
        hierarchy: &Hierarchy,
        nodes: &[usize],
        mut store: impl FnMut(&[u8]) -> Result<ChunkRef, FileError>,
    ) -> Result<Vec<u8>, FileError> {
        let all = sorted(Vec::from_iter((0..).zip(nodes).flat_map(|(id, &node)| {
            hierarchy.nodes[node].objects.iter().map(move |&(object, _)| (object, NodeId(id)))
        })));
        let (mut rest, mut pages) = (&all[..], Vec::new());
        for first in (0..hierarchy.objects.len()).step_by(PAGE_OBJECTS) {
            let mut counts = vec![0_u32; PAGE_OBJECTS.min(hierarchy.objects.len() - first)];
            let page;
            (page, rest) =
                rest.split_at(rest.partition_point(|it| it.0.index() < first + PAGE_OBJECTS));
            page.iter().for_each(|(object, _)| counts[object.index() - first] += 1);
            let nodes = Vec::from_iter(page.iter().map(|&(_, node)| node));
            let content = SectionWriter::default().list(b"NCNT", &counts).list(b"NIDS", &nodes);
            pages.push(store(&content.finish())?);
        }
        Ok(SectionWriter::default().list(b"OIDX", &pages).finish())
    }

    pub(super) fn decode(top: Sections, objects: usize) -> Result<Self, FileError> {
        let pages = top.list::<ChunkRef>(b"OIDX")?;
        let is_whole = pages.is_empty() || pages.len() == objects.div_ceil(PAGE_OBJECTS);
        require(is_whole, "the index of objects is cut short")?;
        Ok(Self { pages, scanned: OnceLock::new() })
    }
}

impl World {
    /// The nodes that own an object of the world, in the order of their ids.
    pub(super) fn owners_of(&self, object: ObjectId) -> Result<Vec<NodeId>, FileError> {
        const BAD_PAGE: FileError = FileError::Damaged("an object belongs to no node");
        let Some(page) = self.top.objects.pages.get(object.index() / PAGE_OBJECTS) else {
            let all = self.scan_owners()?;
            let from = &all[all.partition_point(|it| it.0 < object)..];
            return Ok(from.iter().take_while(|it| it.0 == object).map(|it| it.1).collect());
        };
        let content = self.read_chunk(page)?;
        let counts = Sections(&content).list::<u32>(b"NCNT")?;
        let (&count, before) = counts
            .get(..=object.index() % PAGE_OBJECTS)
            .and_then(<[_]>::split_last)
            .ok_or(BAD_PAGE)?;
        let first: usize = before.iter().map(|&count| count as usize).sum();
        let nodes = Sections(&content).list::<NodeId>(b"NIDS")?;
        let nodes = nodes.get(first..first + count as usize).ok_or(BAD_PAGE)?;
        let exist = nodes.last().is_none_or(|last| last.0 < self.info().nodes);
        (exist && nodes.is_sorted_by(|a, b| a < b)).then(|| nodes.to_vec()).ok_or(BAD_PAGE)
    }

    fn scan_owners(&self) -> Result<&[Ownership], FileError> {
        if let Some(all) = self.top.objects.scanned.get() {
            return Ok(all);
        }
        let (mut all, mut next) = (Vec::new(), 0);
        while next < self.info().nodes {
            let (block, first) = self.read_block_of(NodeId(next))?;
            for (node, id) in (0..block.nodes.len()).zip(first.0..) {
                let list = self.read_instances(&block, node)?;
                all.extend(list.objects().iter().filter_map(|it| Some((it.object()?, NodeId(id)))));
            }
            next = first.0 + block.nodes.len() as u32;
        }
        Ok(self.top.objects.scanned.get_or_init(|| sorted(all)))
    }
}

fn sorted(mut all: Vec<Ownership>) -> Vec<Ownership> {
    all.sort_unstable();
    all.dedup();
    all.shrink_to_fit();
    all
}
