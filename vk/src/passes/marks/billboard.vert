#version 460
// A corner of a bar or an icon. Its edges lie between pixels, which keeps it sharp as it moves.
#extension GL_GOOGLE_include_directive : require
#include "anchor.glsl"
#include "geometry/color.glsl"
#include "quad.glsl"
#include "records.rs"
#define VARYING out
#include "billboard_varyings.glsl"

POOL Billboards { BillboardRecord at[]; };
layout(push_constant, scalar) uniform Constants { OverlayRecord overlay; };

void main() {
    BillboardRecord billboard = Billboards(overlay.billboards).at[quad_index()];
    vec3 position;
    mat3 axes;
    bool is_seen = find_anchor(billboard.anchor, billboard.layers, billboard.flags, position, axes);
    vec4 clip = overlay.clip_from_world * vec4(position, 1.0);
    float opacity = clamp(10.0 * (1.0 - distance_to(position) / billboard.max_distance), 0.0, 1.0);
    is_seen = is_seen && opacity > 0.0 && clip.z >= 0.0 && clip.z <= clip.w;
    clip /= is_seen ? clip.w : 1.0;

    vec2 size = vec2(billboard.size & 0xffff, billboard.size >> 16);
    vec2 offset = vec2(ivec2(billboard.offset << 16, billboard.offset) >> 16);
    // The odd fraction keeps a billboard in the middle of the picture from flickering between two pixels.
    corner_size = vec4(floor((0.5 * clip.xy + 0.5) * overlay.size + offset - 0.5 * size + 0.51), size);
    place = quad_corner() * size;
    color = linear_color(billboard.color) * vec4(1.0, 1.0, 1.0, opacity);
    background = linear_color(billboard.background) * vec4(1.0, 1.0, 1.0, opacity);
    depth_value = vec2(clip.z, billboard.value);
    shape_flags = uvec3(billboard.shape[0], billboard.shape[1], billboard.flags);
    gl_Position = vec4(is_seen ? 2.0 * (corner_size.xy + place) / overlay.size - 1.0 : vec2(2.0), 0.0, 1.0);
}
