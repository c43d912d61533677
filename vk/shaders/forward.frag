#version 460
// Lights a surface by the sun and the sky, and puts the haze before it.
#extension GL_GOOGLE_include_directive : require
#include "frame.glsl"
#include "material.glsl"
#include "brdf.glsl"
#include "atmosphere.glsl"
#include "sunlight.glsl"

// Unless it is blended, alpha is the luminance of the sunlight in it, for the shadow mask to take out.
layout(location = 0) out vec4 radiance;

// Brighter glints would overflow the target, and stay jagged through multisampling.
const float BRIGHTEST_GLINT = 4.0;

void main() {
    Surface surface = surface_here();
    if (is_cut_out(surface.alpha)) discard;

    float distance = frame.perspective != 0 ? length(world_position) : dot(world_position, frame.forward);
    vec3 ray = frame.perspective != 0 ? world_position / distance : frame.forward;
    vec3 sun = min(reflect_direct(surface, frame.to_sun, -ray), BRIGHTEST_GLINT) * frame.sun_color;
    sun *= surface.unlit ? 0.0 : sunlight_at(world_position, surface.smooth_normal);
    vec3 mirrored = sky_color(reflect(ray, surface.normal));
    vec3 lit = sun + reflect_surroundings(surface, ambient_light(surface.normal), mirrored, -ray) + surface.emission;
    vec3 color = mix(sky_color(ray), surface.unlit ? surface.color : lit, clarity(distance));
    radiance = vec4(color, ALPHA == BLEND ? clamp(surface.alpha, 0.0, 1.0) : luminance(sun) * clarity(distance));
}
