// Poses a unit's capsules, and adds each to the bins that its shadow may reach.
#include "capsule_bins.glsl"

layout(BY_NAME, scalar) readonly buffer Capsules { CapsuleRecord capsules[]; };
layout(BY_NAME, scalar) writeonly buffer BinnedCapsules { BinnedCapsuleRecord binned[]; };
// A unit's first capsule has the index of its slot. `further_capsules` counts the others, which follow.
layout(BY_NAME, scalar) buffer CapsuleBins { uint further_capsules; uint heads[]; };

// Whether the shadow of everything in a sphere is small enough for the bins.
bool fits_capsule_bins(vec3 centre, float radius, float shadow_reach) {
    return longer_side(shadow_rectangle(centre, vec3(0.0), radius, vec2(shadow_reach))) <= float(bin_side(BIN_LEVELS - 1));
}

void bin_capsule(uint index, vec3 start, vec3 axis, float radius, float reach) {
    vec4 rectangle = shadow_rectangle(start, axis, radius, vec2(reach));
    vec2 viewport = vec2(frame.viewport[0], frame.viewport[1]);
    if (!all(lessThan(vec4(rectangle.xy, -rectangle.zw), vec4(viewport, 0.0, 0.0)))) return;
    uint level = longer_side(rectangle) <= float(CAPSULE_TILE) ? 0 : 1;
    uvec4 bins = min(uvec4(clamp(rectangle, vec4(0.0), viewport.xyxy)) / bin_side(level), bin_counts(level).xyxy - 1);
    bins.zw = min(bins.zw, bins.xy + 1);
    binned[index].start = start;
    binned[index].reach = reach;
    binned[index].axis_radius = uint[2](packHalf2x16(axis.xy / reach), packHalf2x16(vec2(axis.z, radius) / reach));
    for (uvec2 bin = bins.xy; bin.y <= bins.w; bin = bin.x < bins.z ? bin + uvec2(1, 0) : uvec2(bins.x, bin.y + 1)) {
        binned[index].next[link_of(bin)] = atomicExchange(heads[list_head(level, bin, index % BIN_LISTS)], index + 1);
    }
}

// Returns false, and bins nothing, if there is no room. `tolerance` picks the shadow proxy.
bool bin_capsules(uint slot, uint character, Rows rows, Track track, float feet, float tolerance) {
    uint level = 0;
    while (level + 1 < MAX_LODS && characters[character].proxy_errors[level + 1] < min(tolerance, 1e38)) level++;
    uint first = characters[character].proxy_capsules[level], count = characters[character].proxy_capsules[level + 1] - first;
    uint further = count > 1 ? frame.crowd.unit_count + atomicAdd(further_capsules, count - 1) : 0;
    if (count > 1 && further + count - 1 > frame.splats.capsules) return false;

    Sample pose = take_heaviest(track);
    uint first_matrix = frame_of(character, pose, true) >> 10;
    for (uint at = 0; at < count; at++) {
        CapsuleRecord capsule = capsules[first + at];
        vec3 ends[2];
        for (uint i = 0; i < 2; i++) ends[i] = vec4(vec4(capsule.ends[i], 1.0) * bone_matrix(first_matrix + capsule.end_bones[i]), 1.0) * rows;
        float reach = shadow_length(max(ends[0].y, ends[1].y) - feet);
        bin_capsule(at == 0 ? slot : further + at - 1, ends[0], ends[1] - ends[0], capsule.radius * length(rows[0].xyz), reach);
    }
    return true;
}
