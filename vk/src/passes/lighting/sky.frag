#version 460
// The sky and the sun's disc, wherever nothing else was drawn.
#extension GL_GOOGLE_include_directive : require
#include "frame.glsl"
#include "atmosphere.glsl"

layout(location = 0) in vec2 clip;
layout(location = 0) out vec4 radiance;

void main() {
    vec2 steady = clip - frame.jitter;
    vec3 ray = normalize(frame.forward + steady.x * frame.to_right_edge + steady.y * frame.to_bottom_edge);
    float from_sun = distance(ray, frame.to_sun);
    float disc = 8.0 * (1.0 - smoothstep(0.008, 0.012, from_sun)) + 0.5 * exp(-30.0 * from_sun);
    radiance = vec4(EXPOSED(sky_color(ray) + frame.sun_color * disc), 0.0);
}
