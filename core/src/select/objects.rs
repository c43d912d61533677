//! The objects of nodes, for hosts that cull them and pick their LODs on the CPU.

use std::fmt;

use ahash::AHashMap;
use glam::{DAffine3, DVec3};

use super::SelectError;
use super::block::Block;
use super::mask::LANES;
use super::options::NOMINAL_ERROR;
use super::rounding::{is_box, record_of};
use crate::asset::{Instance, Mesh};
use crate::file::MAX_NODE_INSTANCES;
use crate::file::block::NodeRecord;
use crate::{Bounds, NodeId, ObjectId};

const MAX_COARSER_LODS: usize = Mesh::MAX_LODS - 1;

/// An object that an opened node shows, with the errors of its LODs.
///
/// Views cull the object by its box. The sphere around that box decides its LOD and whether it
/// vanishes, as [`ObjectDetail`](super::ObjectDetail) describes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Object {
    /// The id under which the object appears in the list of visible objects.
    pub id: ObjectId,
    /// The object's bounding box, in the forest's space.
    pub bounds: Bounds,
    /// One bit for each layer that the object is in.
    pub layers: u32,
    errors: [f32; MAX_COARSER_LODS],
    /// The number of LODs after the finest. If there are more than fit in `errors`,
    /// [`ObjectTable::insert`] reports an error.
    coarser_lods: u8,
}

impl Object {
    /// An object in the first layer, with a single LOD.
    pub fn new(id: ObjectId, bounds: Bounds) -> Self {
        Self { id, bounds, layers: 1, errors: [f32::INFINITY; _], coarser_lods: 0 }
    }

    /// The object for an instance of a baked world, or `None` if the instance is a proxy. `origin`
    /// is the origin of the instance's list. `mesh_bounds` is the result of [`Mesh::bounds`], which
    /// is worth caching.
    pub fn of_instance(
        instance: &Instance,
        origin: DVec3,
        mesh: &Mesh,
        mesh_bounds: Bounds,
    ) -> Option<Self> {
        let transform = instance.origin_from_mesh();
        let axes = transform.matrix3;
        let scale = axes.x_axis.length().max(axes.y_axis.length()).max(axes.z_axis.length());
        let world_from_mesh = DAffine3::from_translation(origin) * transform.as_daffine3();
        let object = Self::new(instance.object()?, mesh_bounds.transformed(world_from_mesh));
        let errors = mesh.lods.iter().skip(1).map(|lod| lod.error * scale);
        Some(Self { layers: instance.layers(), ..object.with_lod_errors(errors) })
    }

    /// Gives the object up to seven LODs after the finest. `errors` are their geometric errors in
    /// metres, in rising order.
    #[must_use]
    pub fn with_lod_errors(mut self, errors: impl IntoIterator<Item = f32>) -> Self {
        let mut errors = errors.into_iter();
        (self.errors, self.coarser_lods) = ([f32::INFINITY; _], 0);
        for (place, error) in self.errors.iter_mut().zip(&mut errors) {
            (*place, self.coarser_lods) = (error, self.coarser_lods + 1);
        }
        self.coarser_lods += u8::from(errors.next().is_some());
        self
    }

    /// Gives the object LODs as Unity's LODGroup does, for [`Metric::RelativeHeight`]. `fractions`
    /// are falling fractions of the picture's height, and the next LOD takes over when the object's
    /// longest side fills less than each.
    ///
    /// [`Metric::RelativeHeight`]: super::Metric::RelativeHeight
    #[must_use]
    pub fn with_lod_heights(self, fractions: impl IntoIterator<Item = f32>) -> Self {
        let size = self.bounds.size().max_element() as f32;
        self.with_lod_errors(fractions.into_iter().map(|fraction| size * NOMINAL_ERROR / fraction))
    }

    /// The errors of the object's LODs after the finest, in metres.
    pub fn lod_errors(&self) -> &[f32] {
        &self.errors[..MAX_COARSER_LODS.min(self.coarser_lods.into())]
    }

    fn validation_error(&self) -> Option<&'static str> {
        let errors = self.lod_errors();
        if !is_box(self.bounds) {
            Some("its bounds are empty, not numbers, or beyond 1e18 m")
        } else if usize::from(self.coarser_lods) > MAX_COARSER_LODS {
            Some("it has more than 8 LODs")
        } else if !(errors.iter().all(|&error| error >= 0.0) && errors.is_sorted()) {
            Some("its LODs' errors are negative, not numbers, or out of order")
        } else {
            None
        }
    }
}

/// One node's objects, packed like nodes so that the same code culls them.
pub(super) struct ObjectList {
    /// The objects' boxes and layers. Each `error` holds the error of the object's second LOD.
    pub(super) block: Block,
    pub(super) ids: Box<[ObjectId]>,
    /// For each packet in turn, one row of errors for each LOD after the second. A missing LOD has
    /// an infinite error.
    later_errors: Box<[[f32; LANES]]>,
    later_lods: usize,
}

impl ObjectList {
    fn new(objects: &[Object]) -> Self {
        let bounds = objects.iter().map(|object| object.bounds).fold(Bounds::EMPTY, Bounds::union);
        let record = |object: &Object| NodeRecord {
            error: object.errors[0],
            layers: object.layers,
            ..record_of(object.bounds, bounds.centre())
        };
        let records = Vec::from_iter(objects.iter().map(record));
        let later_lods =
            objects.iter().map(|object| object.lod_errors().len()).fold(1, usize::max) - 1;
        let row = |packet: &[Object], lod: usize| {
            std::array::from_fn(|lane| packet.get(lane).map_or(0.0, |object| object.errors[lod]))
        };
        let rows = |packet| (1..=later_lods).map(move |lod| row(packet, lod));
        Self {
            block: Block::new(bounds.centre(), 0, &records, false),
            ids: objects.iter().map(|object| object.id).collect(),
            later_errors: objects.chunks(LANES).flat_map(rows).collect(),
            later_lods,
        }
    }

    /// The errors of a packet's LODs after the finest.
    #[inline(always)]
    pub(super) fn errors(&self, packet: usize) -> impl Iterator<Item = &[f32; LANES]> {
        let later = &self.later_errors[packet * self.later_lods..][..self.later_lods];
        [&self.block.packets[packet].error].into_iter().chain(later)
    }
}

/// The objects of each node of one forest, for [`VisibleObjects`](super::VisibleObjects).
///
/// A host that streams inserts a node's objects when they load, and removes them on eviction.
#[derive(Default)]
pub struct ObjectTable {
    pub(super) lists: AHashMap<NodeId, ObjectList>,
}

impl ObjectTable {
    /// A table in which no node has objects.
    pub fn new() -> Self {
        Self::default()
    }

    /// Replaces a node's objects. The node's bounds and layers should cover them, which
    /// [`Node::include`](super::Node::include) ensures.
    ///
    /// # Errors
    /// If an object has invalid numbers, or there are more than [`MAX_NODE_INSTANCES`] objects. The
    /// table then stays as it was.
    pub fn insert(&mut self, node: NodeId, objects: &[Object]) -> Result<(), SelectError> {
        if objects.len() > MAX_NODE_INSTANCES {
            return Err(SelectError::Node(node, "it has more than 1,048,576 objects"));
        }
        if let Some((id, message)) =
            objects.iter().find_map(|one| Some((one.id, one.validation_error()?)))
        {
            return Err(SelectError::Object(id, message));
        }
        match objects {
            [] => self.remove(node),
            _ => drop(self.lists.insert(node, ObjectList::new(objects))),
        }
        Ok(())
    }

    /// Removes all of a node's objects.
    pub fn remove(&mut self, node: NodeId) {
        self.lists.remove(&node);
    }
}

impl fmt::Debug for ObjectTable {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("ObjectTable").field("nodes", &self.lists.len()).finish()
    }
}

#[cfg(test)]
mod tests {
    use glam::{Affine3A, Quat, Vec3};

    use super::*;
    use crate::AssetId;
    use crate::asset::Lod;

    #[test]
    fn an_instance_gives_its_object_its_place_scale_and_layers_and_a_proxy_gives_none() {
        let lods = [0.0, 0.25, 1.0].map(|error| Lod { error, parts: Vec::new() }).into();
        let mesh = Mesh { lods, ..Mesh::default() };
        // A quarter turn takes the mirrored, stretched X axis to -Y, and Y to -X.
        let (scale, turn) = (Vec3::new(-4.0, 2.0, 1.0), Quat::from_rotation_z(90_f32.to_radians()));
        let place = Affine3A::from_scale_rotation_translation(scale, turn, Vec3::Z * 10.0);
        let (origin, cube) = (DVec3::X * 6.4e6, Bounds { min: DVec3::ZERO, max: DVec3::ONE });
        let of =
            |id| Object::of_instance(&Instance::new(place, AssetId(0), id, 6), origin, &mesh, cube);

        let object = of(Some(ObjectId(7))).unwrap();
        assert_eq!((object.id, object.layers), (ObjectId(7), 6));
        assert!(object.bounds.min.abs_diff_eq(origin + DVec3::new(-2.0, -4.0, 10.0), 1e-5));
        assert!(object.bounds.max.abs_diff_eq(origin + DVec3::Z * 11.0, 1e-5));
        let [second, third] = object.lod_errors() else { panic!("{object:?}") };
        assert!((second - 1.0).abs() < 1e-5 && (third - 4.0).abs() < 1e-5);
        assert_eq!(of(None), None);
    }
}
