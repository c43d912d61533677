#version 460
// Works out where each bar and icon is in the target. A workgroup lists those of its own that are seen,
// and writes the command that draws them. They keep their order, so that overlaps do not flicker.
#extension GL_GOOGLE_include_directive : require
#include "anchor.glsl"
#include "billboards.glsl"

layout(local_size_x = GROUP_SIZE) in;

layout(BY_NAME, scalar) writeonly buffer PlacedBillboards { PlacedBillboardRecord placed[]; };
// Each is a `VkDrawIndirectCommand`.
layout(BY_NAME, scalar) writeonly buffer BillboardCommands { uvec4 commands[]; };

// A bit for each invocation whose billboard is seen.
shared uint seen[GROUP_SIZE / 32];

// Returns whether the billboard is seen. Its edges lie between pixels, which keeps it sharp as it moves.
bool place(uint index, out PlacedBillboardRecord it) {
    if (!has_billboard(index)) return false;
    BillboardRecord billboard = billboard_at(index);
    vec3 position;
    mat3 axes;
    if (!find_anchor(billboard.anchor, billboard.layers, billboard.flags, position, axes)) return false;
    vec4 clip = overlay.clip_from_world * vec4(position, 1.0);
    float opacity = min(10.0 * (1.0 - distance_to(position) / billboard.max_distance), 1.0);
    if (!(opacity > 0.0 && clip.z >= 0.0 && clip.z <= clip.w)) return false;

    vec2 size = size_of(billboard), offset = vec2(ivec2(billboard.offset << 16, billboard.offset) >> 16);
    // The odd fraction keeps a billboard in the middle of the picture from flickering between two pixels.
    vec2 corner = floor((0.5 * clip.xy / clip.w + 0.5) * overlay.size + offset - 0.5 * size + 0.51);
    it = PlacedBillboardRecord(corner, clip.z / clip.w, opacity, index);
    return all(lessThan(corner, overlay.size)) && all(greaterThan(corner, -size));
}

// The number of billboards that are seen among the workgroup's first `count`.
uint seen_among(uint count) {
    uint sum = 0;
    for (uint word = 0; 32 * word < count; word++) sum += bitCount(seen[word] << 32 - min(count - 32 * word, 32));
    return sum;
}

void main() {
    uint own = gl_LocalInvocationIndex, first = gl_WorkGroupID.x * GROUP_SIZE;
    if (own < seen.length()) seen[own] = 0;
    barrier();
    PlacedBillboardRecord it;
    bool is_seen = place(first + own, it);
    if (is_seen) atomicOr(seen[own / 32], 1u << own % 32);
    barrier();
    if (is_seen) placed[first + seen_among(own)] = it;
    if (own == 0) commands[gl_WorkGroupID.x] = uvec4(QUAD_VERTICES * seen_among(GROUP_SIZE), 1, QUAD_VERTICES * first, 0);
}
