// Poses single bones from all of a unit's samples, with its overlay.
#include "playback.glsl"

POOL BoneRanks { uint at[]; };

struct Overlay {
    Track track;
    // The sum of its samples' weights, which is zero if the unit has no overlay.
    float weight;
    uint joint;
};

Overlay overlay_of(UnitRecord unit, uint slot) {
    Overlay overlay;
    overlay.weight = 0.0;
    if (!has(WITH_SIDE_TABLES) || !has_flag(unit, OVERLAID)) return overlay;
    TrackRecord record = overlay_in(slot);
    overlay.track = track_now(record);
    overlay.joint = record.fade_joint >> 16;
    for (uint index = 0; index < SAMPLES; index++) overlay.weight += sample_of(overlay.track, index).weight;
    return overlay;
}

// The weighted sum of a bone's matrices in a track.
Rows track_bone(uint character, Track track, uint bone) {
    Rows sum = Rows(0.0);
    for (uint index = 0; index < (has(WITH_SIDE_TABLES) ? SAMPLES : RUNNING_SAMPLES); index++) {
        Sample it = sample_of(track, index);
        if (it.weight > 0.0) add_frame(sum, frame_of(character, it, false), bone, characters[character].bones, it.weight);
    }
    return sum;
}

// The transform that takes the overlay's joint from where the overlay's clips have its parent to
// where the main track has.
Rows carry_overlay(uint character, Track track, Overlay overlay) {
    uint bone = Joints(characters[character].joints).at[overlay.joint].parent_bone;
    if (bone == NO_BONE) return Rows(1.0);
    Rows own = track_bone(character, overlay.track, bone) / overlay.weight;
    if (!(abs(determinant(mat3(own))) > 1e-30)) return Rows(1.0);
    return compose(track_bone(character, track, bone), Rows(inverse(mat4(own))));
}

// The transform from a joint's space to the unit's model space.
Rows model_from_joint(UnitRecord unit, uint slot, uint joint_index) {
    uint character = character_of(unit);
    Joints joints = Joints(characters[character].joints);
    JointRecord joint = joints.at[joint_index];
    Track track = main_track(unit, slot);
    Rows bone = track_bone(character, track, joint.bone);
    Overlay overlay = overlay_of(unit, slot);
    if (has(WITH_SIDE_TABLES) && overlay.weight > 0.0
        && is_covered(BoneRanks(characters[character].bone_ranks).at[joint.bone], joints.at[overlay.joint].covered)) {
        Rows over = track_bone(character, overlay.track, joint.bone);
        bone = bone * (1.0 - overlay.weight) + compose(carry_overlay(character, track, overlay), over, overlay.weight);
    }
    return compose(bone, to_rows(joint.rows));
}
