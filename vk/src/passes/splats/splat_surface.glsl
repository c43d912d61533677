// Reads the surface that the splats in a pixel show. It gives the lighting paths the same variables
// as `geometry/material.glsl` and its varyings do.
#include "frame.glsl"
#include "geometry/variant.glsl"
#include "geometry/brdf.glsl"
#include "game/factors.glsl"
#include "resolved.glsl"

// By now, a pixel's first key is its unit's layers, or zero if it has no splat.
layout(BY_NAME, scalar) readonly buffer Splats { uint splat_keys[]; };
layout(BY_NAME, scalar) readonly buffer SplatSurfaces { uvec4 splat_surfaces[]; };

vec3 world_position;
uvec2 layers_rank;

// It discards a pixel that has no splat, and otherwise writes its depth and coverage.
Surface splat_surface() {
    uvec2 pixel = min(uvec2(gl_FragCoord.xy), uvec2(frame.viewport[0], frame.viewport[1]) - 1);
    layers_rank = uvec2(splat_keys[first_key_of(pixel)], ~0u);
    if (layers_rank.x == 0) discard;
    Resolved it = unpack_resolved(splat_surfaces[pixel_index(pixel)]);
    vec4 clip = frame.views[0].clip_from_world * vec4(frame.forward * it.depth, 1.0);
    if (clip.z < 0.0) discard;
    gl_FragDepth = clip.z / clip.w;
    gl_SampleMask[0] = int(it.covered);
    world_position = position_at(gl_FragCoord.xy, clip.z / clip.w);

    Surface surface = plain_surface(it.normal);
    surface.color = it.color;
    surface.emission = it.emission;
    surface.is_matte = it.is_unlit || SHADING >= DIFFUSE;
    surface.metallic = surface.is_matte ? 0.0 : it.metallic;
    surface.roughness = it.roughness;
    surface.layers = layers_rank.x;
    surface.receives_shadows = has(WITH_RECEIVE_SHADOWS) && it.receives_shadows;
    apply_surface_factors(surface);
    return surface;
}
