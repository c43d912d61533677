//! Compares an authored proxy with what it replaces, and finds the owners of its triangles.

use farfield_core::Bounds;
use glam::{DAffine3, DVec3, Mat3, Vec3};
use serde::{Deserialize, Serialize};

use super::Parts;
use super::voxels::Voxels;
use crate::scene::Shape;
use crate::surface::{Bvh, Owners, Ray, Surface};
use crate::tasks::{Estimate, Graph};
use crate::workspace::codec::{self, bounds, pod, pods};
use crate::workspace::{Digest, Handle};
use crate::{BakeError, Primitive};

/// A proxy may be this many times its stated error from what it replaces. Tilers estimate errors.
const TOLERANCE: f32 = 2.0;

/// What a proxy replaces is sampled this many times for each length of its error, but at most
/// `MAX_SAMPLES` times along its longest side.
const SAMPLES_PER_ERROR: f32 = 4.0;
const MAX_SAMPLES: f32 = 256.0;

/// The points of a large triangle that vote on its owner, as the weights of its corners.
const VOTERS: [Vec3; 7] = [
    Vec3::splat(1.0 / 3.0),
    Vec3::new(0.7, 0.15, 0.15),
    Vec3::new(0.15, 0.7, 0.15),
    Vec3::new(0.15, 0.15, 0.7),
    Vec3::new(0.1, 0.45, 0.45),
    Vec3::new(0.45, 0.1, 0.45),
    Vec3::new(0.45, 0.45, 0.1),
];

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct PlacedShape {
    pub(crate) shape: Shape,
    #[serde(with = "pod")]
    pub(crate) world_from_mesh: DAffine3,
}

impl PlacedShape {
    pub(crate) fn bounds(&self) -> Bounds {
        self.shape.bounds.transformed(self.world_from_mesh)
    }
}

/// The owner of each triangle of an authored proxy.
#[derive(Serialize, Deserialize)]
pub(crate) struct TriangleOwners(#[serde(with = "pods")] pub(super) Vec<Owners>);

/// One of the things that a proxy replaces.
#[derive(Serialize, Deserialize)]
pub(crate) enum Replaced {
    Object(PlacedShape, #[serde(with = "pod")] Owners),
    /// A sound proxy, which stands in for the far larger objects beneath it.
    Proxy(Vec<PlacedShape>, Handle<TriangleOwners>),
}

/// Its parts are a [`Cover`] and, if that is sound, the [`TriangleOwners`].
#[derive(Serialize, Deserialize)]
pub(crate) struct CoverStep {
    pub(crate) proxy: Vec<PlacedShape>,
    /// It is fastest if the objects of one shape are next to each other.
    pub(crate) replaced: Vec<Replaced>,
    /// The box around both.
    #[serde(with = "bounds")]
    pub(crate) bounds: Bounds,
    pub(crate) stated_error: f32,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Cover {
    /// The error is the stated one, or the measured one if that is larger.
    Sound { error: f32, owners: Handle<TriangleOwners> },
    /// Something beneath the proxy is far from all of it.
    Incomplete,
    /// Something in the proxy is far from all that is beneath it.
    Stray,
}

impl CoverStep {
    pub(crate) const OWNERS: usize = 1;

    pub(crate) fn estimate(&self) -> Estimate {
        let replaced = self.replaced.iter().flat_map(|replaced| match replaced {
            Replaced::Object(placed, _) => std::slice::from_ref(placed),
            Replaced::Proxy(shapes, _) => shapes,
        });
        let triangles = |it: &PlacedShape| it.shape.triangles as u64;
        let own: u64 = self.proxy.iter().map(triangles).sum();
        let largest = replaced.clone().chain(&self.proxy).map(|it| it.shape.bytes as u64).max();
        Estimate {
            microseconds: 2_000 + 2 * own + replaced.map(triangles).sum::<u64>() / 16,
            memory_bytes: (24 << 20) + 600 * own + 2 * largest.unwrap_or(0),
        }
    }

    pub(super) fn run(&self, graph: &Graph) -> Result<Parts, BakeError> {
        let mut reader = ShapeReader { graph, origin: self.bounds.centre(), last: None };
        let (mut proxy, size) = (Vec::new(), self.bounds.size().max_element() as f32);
        for placed in &self.proxy {
            proxy.extend(reader.triangles(placed)?);
        }
        let spacing = (self.stated_error / SAMPLES_PER_ERROR).max(size / MAX_SAMPLES);
        let (voxels, reach) = (self.sample(spacing, &mut reader)?, self.stated_error * TOLERANCE);

        let bvh = Bvh::new(&Surface::from_points(bytemuck::cast_slice(&proxy)));
        let mut error = self.stated_error;
        for point in voxels.points() {
            let distance = bvh.farthest([point], self.stated_error);
            if distance > error && !is_under(point, &bvh) {
                error = distance;
            }
            if error > reach {
                return Ok(vec![codec::encode(&Cover::Incomplete)]);
            }
        }
        let owner = |&corners: &[Vec3; 3]| owner_of(corners, &voxels, spacing, reach);
        let Some(owners) = proxy.iter().map(owner).collect() else {
            return Ok(vec![codec::encode(&Cover::Stray)]);
        };
        let bytes = codec::encode(&TriangleOwners(owners));
        let cover = Cover::Sound { error, owners: Handle::new(Digest::of(&bytes)) };
        Ok(vec![codec::encode(&cover), bytes])
    }

    fn sample(&self, spacing: f32, reader: &mut ShapeReader) -> Result<Voxels, BakeError> {
        let mut voxels = Voxels::new(spacing);
        for replaced in &self.replaced {
            match replaced {
                Replaced::Object(placed, owners) => {
                    reader.triangles(placed)?.for_each(|corners| voxels.add(corners, *owners));
                }
                Replaced::Proxy(shapes, owners) => {
                    let mut owners = reader.graph.get(*owners)?.0.into_iter();
                    for placed in shapes {
                        let owned = reader.triangles(placed)?.zip(&mut owners);
                        owned.for_each(|(corners, owners)| voxels.add(corners, owners));
                    }
                }
            }
        }
        Ok(voxels)
    }
}

/// Whether a surface hides a point from above, as it does the rooms of a house, or the skirts that
/// hang from the edges of finer tiles.
fn is_under(point: Vec3, surface: &Bvh) -> bool {
    let hit = surface.cast(Ray { origin: point, direction: Vec3::Y }, |_| true);
    hit.is_some_and(|hit| !hit.from_front)
}

/// The object that most of a triangle is nearest to, unless it is near none. A skirt is near one
/// only at its upper corners.
fn owner_of(corners: [Vec3; 3], voxels: &Voxels, spacing: f32, reach: f32) -> Option<Owners> {
    let [a, b, c] = corners;
    let count = if a.distance(b).max(a.distance(c)) > spacing { VOTERS.len() } else { 1 };
    let vote = |&weights: &Vec3| voxels.owners_near(Mat3::from_cols(a, b, c) * weights, reach);
    let votes = Vec::from_iter(VOTERS[..count].iter().filter_map(vote));
    // The last of equals wins, which is then the middle's.
    let winner = votes.iter().rev().max_by_key(|&one| votes.iter().filter(|&it| it == one).count());
    winner.copied().or_else(|| Vec3::AXES.iter().find_map(vote))
}

/// Holds one shape at a time.
struct ShapeReader<'a> {
    graph: &'a Graph<'a>,
    origin: DVec3,
    last: Option<(Digest, Vec<Primitive>)>,
}

impl ShapeReader<'_> {
    /// A shape's triangles, relative to the origin.
    fn triangles(
        &mut self,
        &PlacedShape { shape, world_from_mesh }: &PlacedShape,
    ) -> Result<impl Iterator<Item = [Vec3; 3]>, BakeError> {
        if self.last.as_ref().is_none_or(|(digest, _)| *digest != shape.geometry.0) {
            self.last = None;
            self.last = Some((shape.geometry.0, self.graph.get(shape.geometry)?.into_finest()));
        }
        let transform = DAffine3::from_translation(-self.origin) * world_from_mesh;
        let place = move |point: Vec3| transform.transform_point3(point.into()).as_vec3();
        let primitives = self.last.iter().flat_map(|(_, primitives)| primitives);
        Ok(primitives.flat_map(Primitive::triangles).map(move |corners| corners.map(place)))
    }
}
