#version 460
// Draws the debug view that `RenderOptions::inspect` selects over the picture.
#extension GL_GOOGLE_include_directive : require
#include "frame.glsl"
#include "geometry/brdf.glsl"
#include "lighting/gbuffer.glsl"
#include "lighting/pixel_light.glsl"

// The view to show. The values match the variants of `Inspect` in `options.rs`.
layout(constant_id = 1) const uint SHOWN = 0;
const uint SHOW_BASE_COLOR = 1, SHOW_NORMALS = 2, SHOW_ROUGHNESS_METALNESS = 3, SHOW_DEPTH = 4, SHOW_LIGHT_COUNTS = 5, SHOW_CASCADES = 6;

layout(location = 0) out vec4 overlay;

uint cluster_light_count(vec3 position) {
    if (!has(WITH_CLUSTERS)) return has(WITH_EVERY_LIGHT) ? frame.lights.count : 0;
    uint count = 0;
    for (uint at = cluster_at(gl_FragCoord.xy, position); clusters[at] != 0; at++) count += bitCount(clusters[at] & 0xffff);
    return count;
}

// A heat map colour for a count of lights: blue for 1, green for 8 and red for 64 or more.
vec4 heat_map(uint count) {
    float share = min(log2(float(max(count, 1))) / 3.0, 2.0);
    return count == 0 ? vec4(0.0, 0.0, 0.0, 0.8) : vec4(0.7 * max(1.0 - abs(share - vec3(2, 1, 0)), 0.0), 0.8);
}

vec4 shown(vec3 position) {
    if (SHOWN == SHOW_LIGHT_COUNTS) return heat_map(cluster_light_count(position));
    if (SHOWN == SHOW_DEPTH) return vec4(vec3(0.7 / (1.0 + max(distance_to(position), 0.0) / 20.0)), 1.0);
    if (SHOWN == SHOW_CASCADES) {
        uint cascade = cascade_at(dot(position, frame.forward));
        vec3 color = vec3(cascade == 0 || cascade == 3, cascade == 1 || cascade == 3, cascade == 2);
        return vec4(0.7 * color, cascade < frame.cascade_count ? 0.35 : 0.0);
    }
    Surface surface = read_g_buffer(ivec2(gl_FragCoord.xy), SHOWN != SHOW_NORMALS);
    vec3 numbers = SHOWN == SHOW_NORMALS ? surface.normal * 0.5 + 0.5 : vec3(0.0, surface.roughness, surface.metallic);
    return vec4(SHOWN == SHOW_BASE_COLOR ? surface.color : 0.7 * numbers * numbers, 1.0);
}

void main() {
    float depth = texelFetch(scene_depth, ivec2(gl_FragCoord.xy), 0).r;
    overlay = depth == 0.0 ? vec4(0.0) : shown(position_at(gl_FragCoord.xy, depth));
}
