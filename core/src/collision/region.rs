//! Hands what is in a region to a physics or navigation library, as instances or as one mesh.

use glam::{DAffine3, DVec3, Vec3};

use super::shape::ShapeBuilder;
use super::{BodyId, CollisionScene, Instance, Shape, Target};
use crate::Bounds;

/// A shape at its place in the scene. An object has several if it is a terrain, was split into
/// pieces, or has several colliders.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PlacedShape<'a> {
    /// The triangles, which other instances may share.
    pub shape: &'a Shape,
    /// The transform from the shape's space to the scene's. It may scale, shear or mirror.
    pub transform: DAffine3,
    /// The object or the body that the shape belongs to.
    pub target: Target,
    /// One bit for each layer that the shape is in.
    pub layers: u32,
}

/// The triangles of a region as one indexed mesh.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct RegionMesh {
    /// The point of the scene that the vertices are relative to, which is in their middle.
    pub origin: DVec3,
    /// The vertices. Different shapes share none.
    pub vertices: Vec<Vec3>,
    /// The triangles, counter-clockwise from the front even where an object is mirrored.
    pub triangles: Vec<[u32; 3]>,
    /// What each triangle belongs to.
    pub targets: Vec<Target>,
}

impl CollisionScene {
    /// The shapes whose boxes overlap a region and that are in one of `layers`, without those of
    /// hidden objects. The region may be infinite.
    pub fn shapes_within(&self, region: Bounds, layers: u32) -> Vec<PlacedShape<'_>> {
        let mut found = Vec::new();
        let mut add = |instance, transform, target| {
            let instance: &Instance = instance;
            if instance.layers & layers != 0
                && instance.bounds().transformed(transform).overlaps(region)
            {
                let (shape, transform) = (&instance.shape, transform * instance.transform());
                found.push(PlacedShape { shape, transform, target, layers: instance.layers });
            }
        };
        for (key, placed) in self.placements.overlapping(region) {
            let (world, transform) = (&placed.world, placed.scene_from_world());
            let finite = region.intersection(world.bounds().transformed(transform));
            world.0.tree.overlapping(finite.transformed(transform.inverse()), |leaf| {
                let instance = &world.0.instances[leaf];
                if !placed.is_hidden(instance.object) {
                    add(instance, transform, Target::Object(key.into(), instance.object));
                }
            });
        }
        for (key, body) in self.bodies.0.overlapping(region) {
            add(&body.instance, DAffine3::IDENTITY, Target::Body(BodyId(key)));
        }
        found
    }

    /// Like [`shapes_within`](Self::shapes_within), but copies out each triangle whose box overlaps
    /// the region. Triangles are not cut at its sides. They take about 60 bytes each while they are
    /// gathered, so take a large world in tiles.
    pub fn triangles_within(&self, region: Bounds, layers: u32) -> RegionMesh {
        let (mut all, mut targets) = (ShapeBuilder::default(), Vec::new());
        for PlacedShape { shape, transform, target, .. } in self.shapes_within(region, layers) {
            all.append(shape, transform, region);
            targets.resize(all.triangle_count(), target);
        }
        let origin = all.bounds().centre();
        let (vertices, triangles) = all.into_triangles(origin);
        RegionMesh { origin, vertices, triangles, targets }
    }
}
