//! Gives a model the clips of another file, whose nodes have the same names.

mod names;
mod spaces;

use std::collections::BTreeSet;

use farfield_core::character::Character;

use self::spaces::Spaces;
use super::rig::listed;
use super::{Channel, Rig, RigClip, RigNodeId};
use crate::InputError;

/// The error for a wholly different skeleton shows so many names of each side.
const EXAMPLE_NAMES: usize = 5;

/// The warning for unmatched nodes shows so many.
const UNMATCHED_NAMES: usize = 100;

/// Adds all the clips of `source` to the model, or none. Returns a warning if some of their nodes
/// have no match.
pub(crate) fn add_clips(model: &mut Rig, source: &Rig) -> Result<Option<String>, InputError> {
    let matches = names::matches(&source.nodes, &model.nodes);
    let primitives = model.meshes.iter().flat_map(|mesh| mesh.levels().flatten());
    let morphing =
        BTreeSet::from_iter(primitives.flat_map(|it| &it.morph_targets).map(|it| it.node));
    let matched = |channel: &Channel| {
        let node = RigNodeId(matches[channel.node.index()]? as u32);
        (channel.moves_node() || morphing.contains(&node)).then_some(node)
    };
    let channels = || source.clips.iter().flat_map(|clip| &clip.channels);
    let unmatched = channels().filter(|channel| matched(channel).is_none());
    let unmatched = BTreeSet::from_iter(unmatched.map(|channel| channel.node.index()));
    let unmatched = unmatched.iter().map(|&node| source.nodes[node].name.as_str());
    if channels().all(|channel| matched(channel).is_none()) {
        let joints = model.nodes.iter().filter(|node| node.is_joint);
        let others = model.nodes.iter().filter(|node| !node.is_joint);
        let cause = format!(
            "no animated node matches one of the model by name; the clips move {}, and the model has {}",
            listed(unmatched, EXAMPLE_NAMES),
            listed(joints.chain(others).map(|node| node.name.as_str()), EXAMPLE_NAMES),
        );
        return Err(InputError::new("its clips", cause));
    } else if model.clips.len() + source.clips.len() > Character::MAX_CLIPS {
        let cause = format!("with them the model has over {} clips", Character::MAX_CLIPS);
        return Err(InputError::new("its clips", cause));
    }

    let spaces = Spaces::new(&source.nodes, model, &matches);
    let converted = |channel: &Channel| {
        let (node, mut channel) = (matched(channel)?, channel.clone());
        spaces.convert(&mut channel, node.index());
        Some(Channel { node, ..channel })
    };
    let mut clips = Vec::new();
    for RigClip { name, seconds, channels } in &source.clips {
        let channels = channels.iter().filter_map(converted).collect();
        let clip = RigClip { name: name.clone(), seconds: *seconds, channels };
        clip.check(model.nodes.len())
            .map_err(|error| error.within(format_args!("clip {name:?}")))?;
        clips.push(clip);
    }
    clips.into_iter().try_for_each(|clip| model.add_clip(clip))?;
    Ok((unmatched.len() > 0).then(|| {
        let names = listed(unmatched, UNMATCHED_NAMES);
        format!(
            "the model has no match for these animated nodes, so their keys are skipped: {names}"
        )
    }))
}
