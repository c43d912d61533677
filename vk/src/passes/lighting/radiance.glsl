// Computes the colour that a geometry pass writes: a surface's emission and ambient light, plus any
// direct light that the pass has computed, under any unlit decals and fog of war, and faded by the haze.
#include "atmosphere.glsl"
#include "lights/ambient.glsl"
#include "marks/fog.glsl"

// Unless the surface is blended, alpha holds the luminance of the main light's contribution, so
// that the shadow mask can remove it.
layout(location = 0) out vec4 radiance;

vec3 indirect_light(Surface surface, vec3 ray) {
    if (SHADING == UNLIT) return has(WITH_LIGHTMAP) ? surface.color * surface.baked_light : surface.color;
    // The ambient light of a vertex-lit surface is in its vertices.
    vec3 ambient = has(WITH_LIGHTMAP) ? surface.baked_light
        : SHADING == VERTEX_LIT ? vec3(0.0)
        : ambient_light(world_position, surface.normal);
    // Where baked light is dimmer than the sky's, something must block the sky, so its reflection
    // is dimmed too.
    vec3 mirrored = sky_color(reflect(ray, surface.normal));
    // Where baked light is dimmer than the sky's, something hides the sky.
    if (has(WITH_LIGHTMAP | WITH_PROBES)) mirrored *= min(luminance(ambient) / max(luminance(sky_light(surface.normal)), 1e-6), 1.0);
    return reflect_ambient(surface, ambient, mirrored, -ray) + surface.emission;
}

void output_radiance(Surface surface, vec3 direct, float main_luminance) {
    vec3 ray = ray_to(world_position);
    float seen = transmittance(distance_to(world_position));
    vec3 color = indirect_light(surface, ray) + direct;
    if (has(WITH_DECALS | WITH_FOG)) {
        vec4 fog = fog_at(world_position), cover = mix(surface.unlit_paint, vec4(fog.rgb, 1.0), fog.a);
        color = color * (1.0 - cover.a) + cover.rgb / frame.exposure;
        main_luminance *= 1.0 - cover.a;
    }
    color = mix(sky_color(ray), color, seen);
    radiance = vec4(EXPOSED(color), ALPHA == BLEND ? clamp(surface.alpha, 0.0, 1.0) : EXPOSED(main_luminance * seen));
}
