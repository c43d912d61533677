#version 460
// A corner of a bar or an icon that has been placed.
#extension GL_GOOGLE_include_directive : require
#include "billboards.glsl"
#include "geometry/color.glsl"
#include "quad.glsl"
#define VARYING out
#include "billboard_varyings.glsl"

layout(BY_NAME, scalar) readonly buffer PlacedBillboards { PlacedBillboardRecord placed[]; };

void main() {
    PlacedBillboardRecord it = placed[quad_index()];
    BillboardRecord billboard = billboard_at(it.index);
    corner_size = vec4(it.corner, size_of(billboard));
    place = quad_corner() * corner_size.zw;
    color = linear_color(billboard.color) * vec4(1.0, 1.0, 1.0, it.opacity);
    background = linear_color(billboard.background) * vec4(1.0, 1.0, 1.0, it.opacity);
    depth_value = vec2(it.depth, billboard.value);
    shape_flags = uvec3(billboard.shape[0], billboard.shape[1], billboard.flags);
    gl_Position = vec4(2.0 * (it.corner + place) / overlay.size - 1.0, 0.0, 1.0);
}
