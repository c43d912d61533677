//! Clips as their authors key them, and their values between the keys (glTF 2.0, appendix C).

use glam::{Quat, Vec3, Vec4};

use super::{RigNodeId, Transform};
use crate::InputError;

/// A time that is before a key by less than this fraction counts as the key's own, so that rounding
/// does not miss a step.
const STEP_SLACK: f32 = 2e-6;

/// An animation. Nodes for which it has no channel stay at rest.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct RigClip {
    /// The name by which a game finds the clip.
    pub name: String,
    /// The clip's length in seconds. It starts at zero.
    pub seconds: f32,
    /// The animated properties. If two channels animate the same property of a node, the later one
    /// counts.
    pub channels: Vec<Channel>,
}

impl RigClip {
    /// A clip that ends at its last key.
    pub fn new(name: impl Into<String>, channels: Vec<Channel>) -> Self {
        let ends = channels.iter().filter_map(|channel| channel.keys.last());
        Self { name: name.into(), seconds: ends.fold(0.0, |end, key| key.0.max(end)), channels }
    }

    pub(in crate::character) fn check(&self, nodes: usize) -> Result<(), InputError> {
        for (index, channel) in self.channels.iter().enumerate() {
            let refuse = |cause| InputError::new(format_args!("channel {index}"), cause);
            channel.check(nodes).map_err(refuse)?;
        }
        let has_length = self.seconds.is_finite() && self.seconds >= 0.0;
        has_length.then_some(()).ok_or(InputError::new("length", "it is negative or not finite"))
    }
}

/// What a channel replaces: a part of a [`Transform`], or a morph target's weight.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Property {
    /// The translation, in X, Y and Z of each key's value.
    Translation,
    /// The rotation. Each key's value is a quaternion.
    Rotation,
    /// The scale, in X, Y and Z of each key's value.
    Scale,
    /// The weight of the node's [morph target](Channel::morph_target), in X of each key's value.
    Weight,
}

/// How a value moves from key to key.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Interpolation {
    /// The value jumps at each key.
    Step,
    /// The value changes at a steady speed. A rotation takes the shorter way round.
    Linear,
    /// The value follows a Hermite spline, with these slopes into and out of each key, per second.
    Cubic(Vec<[Vec4; 2]>),
}

/// One property of one node over time. The value is constant before the first key and after the
/// last.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Channel {
    /// The node that the channel moves.
    pub node: RigNodeId,
    /// What the channel replaces.
    pub property: Property,
    /// For [`Property::Weight`], the target's index in [`RigPrimitive::morph_targets`](crate::RigPrimitive::morph_targets).
    pub morph_target: usize,
    /// The keys, each a time in seconds and a value, in order of time.
    pub keys: Vec<(f32, Vec4)>,
    /// How the value moves between keys. The constructors choose [`Interpolation::Linear`].
    pub interpolation: Interpolation,
}

impl Channel {
    /// Moves a node through places in its parent's space.
    pub fn translation(node: RigNodeId, keys: impl IntoIterator<Item = (f32, Vec3)>) -> Self {
        Self::new(node, Property::Translation, keys, |value| value.extend(0.0))
    }

    /// Turns a node.
    pub fn rotation(node: RigNodeId, keys: impl IntoIterator<Item = (f32, Quat)>) -> Self {
        Self::new(node, Property::Rotation, keys, Vec4::from)
    }

    /// Scales a node.
    pub fn scale(node: RigNodeId, keys: impl IntoIterator<Item = (f32, Vec3)>) -> Self {
        Self::new(node, Property::Scale, keys, |value| value.extend(0.0))
    }

    /// Changes the weight of a node's morph target, which is given by its index.
    pub fn weight(
        node: RigNodeId,
        morph_target: usize,
        keys: impl IntoIterator<Item = (f32, f32)>,
    ) -> Self {
        Self { morph_target, ..Self::new(node, Property::Weight, keys, |value| Vec4::X * value) }
    }

    /// The same keys with another interpolation.
    #[must_use]
    pub fn interpolated(self, interpolation: Interpolation) -> Self {
        Self { interpolation, ..self }
    }

    fn new<T>(
        node: RigNodeId,
        property: Property,
        keys: impl IntoIterator<Item = (f32, T)>,
        widen: fn(T) -> Vec4,
    ) -> Self {
        let keys = keys.into_iter().map(|(seconds, value)| (seconds, widen(value))).collect();
        Self { node, property, morph_target: 0, keys, interpolation: Interpolation::Linear }
    }

    pub(crate) fn moves_node(&self) -> bool {
        self.property != Property::Weight
    }

    /// Whether X is always this number.
    pub(crate) fn stays_at(&self, number: f32) -> bool {
        let is_level = match &self.interpolation {
            Interpolation::Cubic(slopes) => slopes.as_flattened().iter().all(|it| it.x == 0.0),
            _ => true,
        };
        is_level && self.keys.iter().all(|(_, value)| value.x == number)
    }

    /// Writes the channel's value at a time into its node's transform.
    pub(crate) fn apply(&self, seconds: f32, transform: &mut Transform) {
        let value = self.value(seconds);
        match self.property {
            Property::Translation => transform.translation = value.truncate(),
            Property::Rotation => transform.rotation = Quat::from_vec4(value),
            Property::Scale => transform.scale = value.truncate(),
            Property::Weight => {}
        }
    }

    pub(crate) fn value(&self, seconds: f32) -> Vec4 {
        let next = self.keys.partition_point(|key| key.0 <= seconds * (1.0 + STEP_SLACK));
        let last = next.saturating_sub(1);
        let (start, from) = self.keys[last];
        let Some(&(end, to)) = self.keys.get(next).filter(|_| next > 0) else { return from };
        let share = ((seconds - start) / (end - start)).clamp(0.0, 1.0);
        match &self.interpolation {
            Interpolation::Step => from,
            Interpolation::Linear if self.property == Property::Rotation => {
                unit(from).slerp(unit(to), share).into()
            }
            Interpolation::Linear => from.lerp(to, share),
            Interpolation::Cubic(slopes) => {
                let (rest, span) = (1.0 - share, end - start);
                from.lerp(to, share * share * (3.0 - 2.0 * share))
                    + (slopes[last][1] * rest - slopes[next][0] * share) * (share * rest * span)
            }
        }
    }

    fn check(&self, nodes: usize) -> Result<(), &'static str> {
        let slopes = match &self.interpolation {
            Interpolation::Cubic(slopes) => Some(slopes),
            _ => None,
        };
        let finite = self.keys.iter().all(|(time, value)| time.is_finite() && value.is_finite())
            && slopes.into_iter().flatten().flatten().all(|slope| slope.is_finite());
        if self.node.index() >= nodes {
            Err("its node belongs to another rig")
        } else if self.keys.is_empty() {
            Err("it has no key")
        } else if !finite {
            Err("a key is infinite or not a number")
        } else if !self.keys.is_sorted_by(|earlier, later| earlier.0 <= later.0) {
            Err("its keys are not in order of time")
        } else if slopes.is_some_and(|slopes| slopes.len() != self.keys.len()) {
            Err("it needs one pair of slopes for each key")
        } else {
            Ok(())
        }
    }
}

/// Normalizes a quaternion, since exporters round them and splines leave the unit sphere. Zero
/// stands for no rotation.
pub(in crate::character) fn unit(rotation: Vec4) -> Quat {
    rotation.try_normalize().map_or(Quat::IDENTITY, Quat::from_vec4)
}
