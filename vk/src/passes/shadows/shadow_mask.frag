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
    vec3 point = position_at(gl_FragCoord.xy, depth) - capsule_start.xyz;
    shade = capsule_shade(point, capsule_axis.xyz, capsule_start.w, capsule_axis.w)
        * float(depth > 0.0 && covers_pixel(dither_range, gl_FragCoord.xy));
}
