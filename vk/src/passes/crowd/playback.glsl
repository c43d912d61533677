// Computes a unit's current transform and pose from its record. `farfield_core::crowd` does the
// same arithmetic on the CPU.

layout(BY_NAME, scalar) readonly buffer Units { UnitRecord units[]; };
layout(BY_NAME, scalar) readonly buffer Characters { CharacterRecord characters[]; };
POOL Clips { ClipRecord at[]; };
POOL Joints { JointRecord at[]; };

const uint ATTACHED = 2 << 24, NEGATIVE_W = 4 << 24;
const uint ENDS = 1 << 12, RETURNS = 1 << 13, BACKWARDS = 1 << 14;
const uint TICKS_PER_MILLISECOND = 10;

uint character_of(UnitRecord unit) {
    return unit.tint_character >> 24;
}

// The progress through a clip, as a 32-bit fraction.
uint progress(uint playback[2], uint age) {
    uint loops, low, carry;
    umulExtended(age, playback[1], loops, low);
    uint sum = uaddCarry(low, playback[0] & 0xffff0000u, carry);
    if ((playback[0] & ENDS) != 0 && (loops | carry) != 0) sum = ~0u;
    return (playback[0] & BACKWARDS) != 0 ? ~sum : sum;
}

// The frame that a playback has reached, packed as in `Pose.frames`. With `nearest`, it snaps to
// the nearest frame and does not interpolate.
uint frame_of(uint character, uint playback[2], uint age, bool nearest) {
    ClipRecord clip = Clips(characters[character].clips).at[playback[0] & 0xfff];
    uint whole, fraction;
    umulExtended(progress(playback, age), clip.frames - 1, whole, fraction);
    uint share = nearest ? (fraction >> 31) << 10 : ((fraction >> 21) + 1) >> 1;
    uint first = characters[character].first_matrix + clip.first_matrix;
    return (first + (whole + (share >> 10)) * characters[character].bones) << 10 | share & 1023;
}

float ramp(uint ticks, uint fade) {
    return ticks >= fade ? 1.0 : float(ticks) / float(fade);
}

Pose pose_of(UnitRecord unit, bool nearest) {
    uint age = frame.crowd.now - unit.start, fade = (unit.rotation_fade[1] >> 16) * TICKS_PER_MILLISECOND;
    uint rate = unit.current[1], last = ~(unit.current[0] & 0xffff0000u) / max(rate, 1);
    bool is_over = (unit.current[0] & RETURNS) != 0 && rate != 0 && age > last;
    float shown = min(ramp(age, fade), is_over ? 1.0 - ramp(age - last - 1, fade) : 1.0);

    uint character = character_of(unit), weight = uint(shown * 255.0 + 0.5);
    uvec2 frames = uvec2(frame_of(character, unit.current, age, nearest), frame_of(character, unit.previous, age, nearest));
    return weight == 0 ? Pose(frames.yx, 255) : Pose(frames, weight);
}

// The transform from the unit's model space to the crowd's space, or to the joint's space if the
// unit is attached to one.
Rows local_transform(UnitRecord unit) {
    vec3 p = vec3(unpackSnorm2x16(unit.rotation_fade[0]), unpackSnorm2x16(unit.rotation_fade[1]).x) * (32767.0 / 32000.0);
    vec4 q = vec4(2.0 * p, (1.0 - dot(p, p)) * ((unit.remainder_flags & NEGATIVE_W) != 0 ? -1.0 : 1.0));
    vec4 offset_scale = vec4(unpackHalf2x16(unit.offset_to_start_scale[0]), unpackHalf2x16(unit.offset_to_start_scale[1]));
    bool is_free = (unit.remainder_flags & ATTACHED) == 0;
    vec3 position = unit.position + (is_free ? offset_scale.xyz * frame.crowd.lag : vec3(0.0));

    vec3 axis = vec3(ivec3(is_free ? unit.rotation_to_start : 0) << ivec3(22, 12, 2) >> 22) / 511.0;
    vec4 delta = mix(vec4(0, 0, 0, 1), vec4(axis, sqrt(max(1.0 - dot(axis, axis), 0.0))), frame.crowd.lag);
    q = normalize(vec4(q.w * delta.xyz + delta.w * q.xyz + cross(q.xyz, delta.xyz), q.w * delta.w - dot(q.xyz, delta.xyz)));

    mat3 skew = mat3(0.0, -q.z, q.y, q.z, 0.0, -q.x, -q.y, q.x, 0.0);
    mat3 rows = (mat3(1.0) + 2.0 * (q.w * skew + skew * skew)) * max(offset_scale.w, 0.0);
    return Rows(vec4(rows[0], position.x), vec4(rows[1], position.y), vec4(rows[2], position.z));
}

// The transform from the unit's model space to the world. `feet` gets the height of the unit's
// origin, or of its outermost carrier's origin if that is lower.
Rows world_from_unit(UnitRecord unit, out float feet) {
    Rows rows = local_transform(unit), outermost = rows;
    while ((unit.remainder_flags & ATTACHED) != 0) {
        uint joint_index = unit.offset_to_start_scale[0] & 0xffff;
        unit = units[unit.rotation_to_start];
        JointRecord joint = Joints(characters[character_of(unit)].joints).at[joint_index];
        Rows bone = posed_bone(pose_of(unit, false), joint.bone, characters[character_of(unit)].bones);
        outermost = local_transform(unit);
        rows = compose(outermost, compose(bone, compose(to_rows(joint.rows), rows)));
    }
    feet = min(rows[1].w, outermost[1].w) + frame.crowd.origin[1];
    for (uint i = 0; i < 3; i++) rows[i].w += frame.crowd.origin[i];
    return rows;
}
