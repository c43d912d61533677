#version 460
// Lists the groups of units that any view may see. It measures a group again if its units have
// changed.
#extension GL_GOOGLE_include_directive : require
#include "atomics.glsl"
#include "crowd.glsl"
#include "transform.glsl"
#include "culling/visibility.glsl"

layout(local_size_x = GROUP_SIZE) in;

layout(BY_NAME, scalar) buffer GroupBounds { GroupBoundsRecord bounds[]; };
// A bit for each group that has changed. There are `stale_words` words of them.
layout(BY_NAME, scalar) readonly buffer StaleGroups { uint stale[]; };
layout(BY_NAME, scalar) buffer VisibleGroups { uint workgroups[3]; uint visible_groups[]; };
layout(push_constant) uniform Staleness { bool are_all_stale; uint stale_words; };

// The box around a group's units, in the crowd's space, all through the step.
GroupBoundsRecord measure(uint group) {
    GroupBoundsRecord box = GroupBoundsRecord(vec3(1e30), vec3(-1e30));
    for (uint slot = group * GROUP_SIZE; slot < min((group + 1) * GROUP_SIZE, frame.crowd.unit_count); slot++) {
        UnitRecord unit = units[slot];
        if (unit.layers == 0) continue;
        vec4 offset_scale = offset_and_scale(unit);
        float reach = characters[character_of(unit)].reach * offset_scale.w * bounds_margin(unit);
        vec3 low = unit.position + min(offset_scale.xyz, 0.0) - reach, high = unit.position + max(offset_scale.xyz, 0.0) + reach;
        // An attached unit may be anywhere. The comparison also fails for a NaN.
        bool is_bounded = !has_flag(unit, ATTACHED) && all(lessThan(abs(low) + abs(high), vec3(1e18)));
        box = GroupBoundsRecord(min(box.low, is_bounded ? low : vec3(-1e18)), max(box.high, is_bounded ? high : vec3(1e18)));
    }
    return box;
}

bool is_visible(uint group) {
    bool is_stale = are_all_stale || group / 32 < stale_words && (stale[group / 32] >> (group % 32) & 1) != 0;
    if (is_stale) bounds[group] = measure(group);
    GroupBoundsRecord box = bounds[group];
    if (box.low.x > box.high.x) return false;
    // The margin covers the remainders of positions, and rounding.
    vec3 centre = 0.5 * (box.low + box.high) + frame.crowd.origin;
    vec3 half_size = 0.5 * (box.high - box.low) + 1e-6 * (abs(box.low) + abs(box.high) + abs(frame.crowd.origin));
    mat3 half_axes = mat3(half_size.x, 0, 0, 0, half_size.y, 0, 0, 0, half_size.z);
    bool has_mask = frame.crowd.shadows == UNIT_SHADOW_MASK;
    vec3 sweep = has_mask ? -0.5 * frame.to_main * shadow_length(2.0 * half_size.y) : vec3(0.0);
    bool is_seen = swept_box_in_view(0, centre + sweep, half_axes, sweep);
    uint first_view = frame.crowd.shadows == UNIT_SHADOW_MAPS ? 1 : FIRST_FACE_VIEW;
    for (uint view = first_view; view < frame.view_count && !is_seen; view++) is_seen = box_in_view(view, centre, half_axes);
    return is_seen;
}

void main() {
    uint group = gl_GlobalInvocationID.x, place;
    if (group == 0) workgroups[1] = workgroups[2] = 1;
    bool is_listed = group * GROUP_SIZE < frame.crowd.unit_count && is_visible(group);
    CLAIM(workgroups[0], is_listed, place)
    if (is_listed) visible_groups[place] = group;
}
