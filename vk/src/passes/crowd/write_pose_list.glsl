// Writes a unit's pose list, which `pose_lists.glsl` describes.

layout(BY_NAME, scalar) buffer PoseLists { uint pose_entry_count; uvec2 pose_entries[]; };

// The entries that an overlay adds, beside its samples.
const uint OVERLAY_ENTRIES = 7;

// A unit gets a pose list if its two heaviest clips leave out more than this weight.
const float LEFT_OUT = 0.002;

uint count_samples(Track track) {
    uint count = 0;
    for (uint index = 0; index < SAMPLES; index++) count += sample_of(track, index).weight > 0.0 ? 1 : 0;
    return count;
}

void write_samples(inout uint at, uint character, Track track, bool nearest) {
    for (uint index = 0; index < SAMPLES; index++) {
        Sample it = sample_of(track, index);
        if (it.weight > 0.0) pose_entries[at++] = uvec2(frame_of(character, it, nearest), floatBitsToUint(it.weight));
    }
}

// Returns one more than the index of the list's header, or zero if there is no room.
uint write_pose_list(uint character, Track track, Overlay overlay, bool nearest) {
    bool is_overlaid = overlay.weight > 0.0;
    uint main_count = count_samples(track), overlay_count = is_overlaid ? count_samples(overlay.track) : 0;
    uint size = 1 + main_count + overlay_count + (is_overlaid ? OVERLAY_ENTRIES : 0);
    uint first = atomicAdd(pose_entry_count, size), at = first + 1;
    if (first + size > frame.crowd.pose_entries) return 0;
    uint covered = is_overlaid ? Joints(characters[character].joints).at[overlay.joint].covered : 0;
    pose_entries[first] = uvec2(main_count | overlay_count << 8 | packUnorm2x16(vec2(0.0, overlay.weight)), covered);
    write_samples(at, character, track, nearest);
    if (is_overlaid) {
        write_samples(at, character, overlay.track, nearest);
        pose_entries[at++] = characters[character].bone_ranks;
        Rows carry = carry_overlay(character, track, overlay);
        for (uint row = 0; row < 3; row++) {
            pose_entries[at++] = floatBitsToUint(carry[row].xy);
            pose_entries[at++] = floatBitsToUint(carry[row].zw);
        }
    }
    return first + 1;
}

// The pose that a LOD of a unit is skinned by. If that needs a pose list, it writes one, and `list`
// gets what `write_pose_list` returns. Otherwise `list` gets zero.
Pose pose_for_lod(uint character, uint lod, Track track, Overlay overlay, bool nearest, out uint list) {
    float left_out;
    Pose pose = pose_of(character, track, nearest, left_out);
    bool needs_list = has(WITH_SIDE_TABLES) && (left_out > LEFT_OUT || overlay.weight > 0.0) && lod < characters[character].first_lean_lod;
    list = needs_list ? write_pose_list(character, track, overlay, nearest) : 0;
    return pose;
}
