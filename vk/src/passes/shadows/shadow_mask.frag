#version 460
// Computes how much of the main light a capsule hides from the surface in a pixel. Blending keeps
// the largest value of all capsules.
#extension GL_GOOGLE_include_directive : require
#include "frame.glsl"
#include "fading/dither.glsl"
#define VARYING in
#include "shadow_volume.glsl"

layout(BY_NAME) uniform sampler2D scene_depth;
layout(location = 0) out float shade;

void main() {
    float depth = texelFetch(scene_depth, ivec2(gl_FragCoord.xy), 0).r;
    vec3 point = position_at(gl_FragCoord.xy, depth) - capsule_start.xyz, axis = capsule_axis.xyz;
    float radius = capsule_start.w, shadow_reach = capsule_axis.w;

    // Seen from the light, the capsule covers all points within its radius of a line segment.
    vec3 across = axis - frame.to_main * dot(axis, frame.to_main);
    vec3 to_line = axis * clamp(dot(point, across) / max(dot(across, across), 1e-12), 0.0, 1.0) - point;
    float behind = dot(to_line, frame.to_main), miss = length(to_line - frame.to_main * behind);
    // A point on or inside the capsule belongs to the unit's own body, and is not shadowed.
    float gap = distance(point, axis * clamp(dot(point, axis) / max(dot(axis, axis), 1e-12), 0.0, 1.0));

    shade = (1.0 - smoothstep(1.0 - PENUMBRA, 1.0 + PENUMBRA, miss / radius))
        * smoothstep(1.0, 1.5, gap / radius)
        * (1.0 - smoothstep(0.8, 1.0, behind / shadow_reach))
        * float(behind > 0.0 && depth > 0.0 && covers_pixel(dither_range, gl_FragCoord.xy));
}
