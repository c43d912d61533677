// Where a unit is now. `packed.rs` in `farfield_core::crowd` describes the compact forms.
#include "overlay.glsl"

// What a unit's `position` lacks of its precise position.
vec3 remainder_of(UnitRecord unit) {
    vec3 steps = vec3(ivec3(unit.remainder_flags) << ivec3(22, 18, 8) >> ivec3(22, 28, 22));
    return steps * uintBitsToFloat(floatBitsToUint(unit.position) & 0x7f800000u) * exp2(vec3(-33.0, -27.0, -33.0));
}

// The offset from a free unit's position to where it was when the step began, and its scale.
vec4 offset_and_scale(UnitRecord unit) {
    return vec4(unpackHalf2x16(unit.offset_to_start_scale[0]), unpackHalf2x16(unit.offset_to_start_scale[1]));
}

// The transform from the unit's model space to the world, or to the joint's space if the unit is
// attached to one.
Rows local_transform(UnitRecord unit) {
    bool is_free = !has(WITH_ATTACHMENTS) || !has_flag(unit, ATTACHED);
    vec4 offset_scale = offset_and_scale(unit);
    // Near the camera, the two large numbers cancel exactly. The small ones must be added after that.
    precise vec3 coarse = unit.position + CROWD.origin;
    precise vec3 fine = remainder_of(unit) + CROWD.origin_remainder + offset_scale.xyz * CROWD.lag;
    precise vec3 position = is_free ? coarse + fine : unit.position;

    vec3 p = vec3(unpackSnorm2x16(unit.rotation_fade[0]), unpackSnorm2x16(unit.rotation_fade[1]).x) * (32767.0 / 32000.0);
    vec4 q = vec4(2.0 * p, (1.0 - dot(p, p)) * (has_flag(unit, NEGATIVE_W) ? -1.0 : 1.0));
    vec3 axis = vec3(ivec3(is_free ? unit.rotation_to_start : 0) << ivec3(22, 12, 2) >> 22) / 511.0;
    vec4 delta = mix(vec4(0, 0, 0, 1), vec4(axis, sqrt(max(1.0 - dot(axis, axis), 0.0))), CROWD.lag);
    q = normalize(vec4(q.w * delta.xyz + delta.w * q.xyz + cross(q.xyz, delta.xyz), q.w * delta.w - dot(q.xyz, delta.xyz)));

    mat3 skew = mat3(0.0, -q.z, q.y, q.z, 0.0, -q.x, -q.y, q.x, 0.0);
    mat3 rows = (mat3(1.0) + 2.0 * (q.w * skew + skew * skew)) * max(offset_scale.w, 0.0);
    return Rows(vec4(rows[0], position.x), vec4(rows[1], position.y), vec4(rows[2], position.z));
}

// The transform from the unit's model space to the world. `feet` gets the height of the unit's
// origin, or of its outermost carrier's origin if that is lower. Unless `is_exact`, carriers are
// posed by the nearest frame of their heaviest clip, which is enough for a few pixels.
Rows world_from_unit(UnitRecord unit, bool is_exact, out float feet) {
    Rows rows = local_transform(unit), outermost = rows;
    while (has(WITH_ATTACHMENTS) && has_flag(unit, ATTACHED)) {
        uint joint_index = unit.offset_to_start_scale[0] & 0xffff, slot = unit.rotation_to_start;
        unit = unit_in(slot);
        Rows on_carrier;
        if (is_exact) {
            on_carrier = model_from_joint(unit, slot, joint_index);
        } else {
            Track track = main_track(unit, slot);
            JointRecord joint = Joints(characters[character_of(unit)].joints).at[joint_index];
            uint first = frame_of(character_of(unit), take_heaviest(track), true) >> 10;
            on_carrier = compose(bone_matrix(first + joint.bone), to_rows(joint.rows));
        }
        outermost = local_transform(unit);
        rows = compose(outermost, compose(on_carrier, rows));
    }
    feet = min(rows[1].w, outermost[1].w);
    return rows;
}

float scale_of(Rows rows) {
    mat3 axes = transpose(mat3(rows));
    return sqrt(max(dot(axes[0], axes[0]), max(dot(axes[1], axes[1]), dot(axes[2], axes[2]))));
}

// How much larger than its character's bounds a unit may be, since an overlay turns a part of it.
float bounds_margin(UnitRecord unit) {
    return has_flag(unit, OVERLAID) ? 2.0 : 1.0;
}
