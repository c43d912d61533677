//! The instances of `EXT_mesh_gpu_instancing`.

use glam::{DAffine3, Vec3, Vec4};

use super::accessor::Numbers;
use super::nodes::{Node, compose};
use super::resources::Resources;
use crate::InputError;

impl Node {
    /// Returns the transforms of the node's mesh in the node's space: the identity, or one for each
    /// GPU instance. More than `room` instances are an error.
    pub(super) fn instances(
        &self,
        room: usize,
        resources: &Resources,
    ) -> Result<Vec<DAffine3>, InputError> {
        let Some(attributes) = self.instance_attributes() else {
            return Ok(vec![DAffine3::IDENTITY]);
        };
        let read = |name| attributes.get(name).map(|&index| resources.numbers(index)).transpose();
        let streams = [read("TRANSLATION")?, read("ROTATION")?, read("SCALE")?];
        let count = streams.iter().flatten().map(Numbers::len).max().unwrap_or(1);
        let refuse = |cause: &str| Err(InputError::new("EXT_mesh_gpu_instancing", cause));
        if streams.iter().flatten().any(|stream| stream.len() != count) {
            return refuse("its attributes differ in length");
        } else if count > room {
            return refuse(&format!(
                "it has {count} instances, and the limit leaves room for {room}"
            ));
        }
        let [translations, rotations, scales] = &streams;
        let value = |stream: &Option<Numbers>, index, default: Vec4| {
            stream
                .as_ref()
                .map_or(default, |stream| stream.get(index, default.into()).into())
                .as_dvec4()
        };
        let instance = |index| {
            let translation = value(translations, index, Vec4::ZERO).truncate();
            compose(
                translation,
                value(rotations, index, Vec4::W),
                value(scales, index, Vec3::ONE.extend(0.0)).truncate(),
            )
        };
        Ok((0..count).map(instance).collect())
    }
}
