//! Converts a glTF animation to a clip.

use glam::Vec4;

use super::Warnings;
use super::animation::{Animation, JsonChannel};
use super::items::{label, lookup};
use super::resources::Resources;
use crate::{Channel, InputError, Interpolation, Property, RigClip, RigNodeId};

impl Animation {
    /// Converts the animation. `nodes` maps each node of the file to its id in the rig.
    pub(super) fn clip(
        &self,
        index: usize,
        nodes: &[RigNodeId],
        resources: &Resources,
        warnings: &mut Warnings,
    ) -> Result<RigClip, InputError> {
        let item = label("animation", index, self.name.as_deref());
        let name = self.name.clone().filter(|name| !name.is_empty());
        let mut clip = RigClip::new(name.unwrap_or_else(|| format!("clip_{index}")), Vec::new());
        for (index, channel) in self.channels.iter().enumerate() {
            self.add_channel(channel, &mut clip, nodes, resources)
                .map_err(|error| error.within(format_args!("{item}, channel {index}")))?;
            if channel.target.property().is_none() {
                warnings.insert(format!(
                    "{item} animates more than nodes' transforms and morph weights, and the rest is skipped"
                ));
            }
        }
        Ok(clip)
    }

    fn add_channel(
        &self,
        channel: &JsonChannel,
        clip: &mut RigClip,
        nodes: &[RigNodeId],
        resources: &Resources,
    ) -> Result<(), InputError> {
        let sampler = lookup(&self.samplers, "sampler", channel.sampler)?;
        let times = resources.numbers(sampler.input)?.values;
        // A channel that is skipped still counts towards the clip's length.
        clip.seconds = clip.seconds.max(times.last().copied().unwrap_or(0.0));
        let Some((node, property)) = channel.target.property() else { return Ok(()) };
        let (node, outputs) = (*lookup(nodes, "node", node)?, resources.numbers(sampler.output)?);
        let kind = sampler.interpolation.as_deref().unwrap_or("LINEAR");
        let each = if kind == "CUBICSPLINE" { 3 } else { 1 };
        // A key of weights has a number for each morph target, and each gets a channel.
        let (elements, channels) = match property {
            Property::Weight => {
                (outputs.values.len(), (outputs.values.len() / (times.len() * each).max(1)).max(1))
            }
            _ => (outputs.len(), 1),
        };
        if elements < times.len() * each {
            let cause = format!("{elements} elements for {} {kind} keys", times.len());
            return Err(InputError::new("output", cause));
        }
        let bytes = times.len() * each * size_of::<(f32, Vec4)>() + size_of::<Channel>();
        resources.reserve(channels, bytes)?;
        for morph_target in 0..channels {
            let output = |at: usize| match property {
                Property::Weight => Vec4::X * outputs.values[at * channels + morph_target],
                _ => Vec4::from(outputs.get(at, [0.0; 4])),
            };
            let slopes = |key: usize| [output(key * 3), output(key * 3 + 2)];
            let interpolation = match kind {
                "STEP" => Interpolation::Step,
                "LINEAR" => Interpolation::Linear,
                "CUBICSPLINE" => Interpolation::Cubic((0..times.len()).map(slopes).collect()),
                _ => return Err(InputError::new("interpolation", "glTF has no such value")),
            };
            let keys =
                (0..times.len()).map(|key| (times[key], output(key * each + each / 2))).collect();
            clip.channels.push(Channel { node, property, morph_target, keys, interpolation });
        }
        Ok(())
    }
}
