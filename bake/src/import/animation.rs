//! The JSON of a glTF animation.

use serde::Deserialize;

use crate::Property;

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Animation {
    pub(super) name: Option<String>,
    pub(super) channels: Vec<JsonChannel>,
    pub(super) samplers: Vec<Sampler>,
}

/// What glTF calls a channel.
#[derive(Deserialize)]
pub(super) struct JsonChannel {
    pub(super) sampler: usize,
    pub(super) target: Target,
}

#[derive(Deserialize)]
pub(super) struct Target {
    pub(super) node: Option<usize>,
    pub(super) path: String,
}

#[derive(Deserialize)]
pub(super) struct Sampler {
    pub(super) input: usize,
    pub(super) output: usize,
    pub(super) interpolation: Option<String>,
}

impl Target {
    /// Returns the node and the property, or `None` if the target is neither a part of a node's
    /// transform nor its morph weights.
    pub(super) fn property(&self) -> Option<(usize, Property)> {
        let property = match self.path.as_str() {
            "translation" => Property::Translation,
            "rotation" => Property::Rotation,
            "scale" => Property::Scale,
            "weights" => Property::Weight,
            _ => return None,
        };
        Some((self.node?, property))
    }
}
