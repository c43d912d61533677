// Finds the surface that the splats in a pixel show. It gives the lighting paths the same variables
// as `geometry/material.glsl` and its varyings do.
#include "crowd/crowd.glsl"
#include "crowd/transform.glsl"
#include "geometry/variant.glsl"
#include "geometry/brdf.glsl"
#include "geometry/color.glsl"
#include "splat.glsl"

layout(BY_NAME, scalar) readonly buffer Splats { uint splat_keys[]; };
layout(location = 0) flat in uint first_key;
POOL SplatLooks { SplatLookRecord at[]; };

vec3 world_position;
uvec2 layers_rank;

// Adds the splat that won a sample to the sums in `surface`. Returns its depth in metres.
float add_sample(inout Surface surface, uint key, vec2 position) {
    uint id = key & (1u << frame.splats.depth_shift) - 1, slot = id >> frame.splats.slot_shift;
    uint index = id - (slot << frame.splats.slot_shift);
    UnitRecord unit = units[slot];
    uint character = character_of(unit);
    float feet;
    Track track = main_track(unit, slot);
    SplatShapeRecord shape = SplatShapes(characters[character].splat_shapes).at[first_shape(character, take_heaviest(track)) + index];
    mat3 view_from_world;
    Splat splat = project_splat(0, placed_shape(shape, world_from_unit(unit, false, feet), characters[character].splat_size), view_from_world);

    vec2 offset = position - splat.centre.xy;
    float inside = max(insideness(splat, offset), 1e-4), front = -sqrt(inside);
    surface.normal += normalize(vec3(splat.thickness * (splat.outline * offset) - front * splat.slope, front) * view_from_world);

    SplatLookRecord look = SplatLooks(characters[character].splat_looks).at[index];
    vec4 plain = unpackUnorm4x8(look.color_metallic), tinted = unpackUnorm4x8(look.tinted_roughness);
    vec3 tint = linear_color(unit.tint_character).rgb, color = plain.rgb * plain.rgb + tinted.rgb * tinted.rgb * tint;
    vec3 emission = vec3(unpackHalf2x16(look.emission_flags[0]), unpackHalf2x16(look.emission_flags[1]).x);
    bool is_unlit = (look.emission_flags[1] & SPLAT_UNLIT) != 0;
    if (has(WITH_LEVEL_COLORS)) color = tint;
    surface.color += is_unlit ? vec3(0.0) : color;
    surface.emission += is_unlit ? color : emission;
    surface.metallic += plain.a;
    surface.roughness += tinted.a;
    surface.layers = unit.layers;
    surface.is_matte = is_unlit || SHADING >= DIFFUSE;
    surface.receives_shadows = has(WITH_RECEIVE_SHADOWS) && (look.emission_flags[1] & SPLAT_RECEIVES_SHADOWS) != 0;
    return splat_depth(splat, offset, inside);
}

// The mean surface of the pixel's covered samples. It discards a pixel that has none, and otherwise
// writes its depth and coverage.
Surface resolve_splats() {
    Surface surface = plain_surface(vec3(0.0));
    surface.color = vec3(0.0);
    surface.roughness = 0.0;
    uvec2 pixel = min(uvec2(gl_FragCoord.xy), view_size(0) - 1);
    uint first = first_key + (pixel.y * frame.viewport[0] + pixel.x) * frame.splats.samples, covered = 0;
    for (uint index = 0; index < frame.splats.samples; index++) covered |= uint(splat_keys[first + index] != 0) << index;
    if (covered == 0) discard;
    float depth = 0.0, share = 1.0 / float(bitCount(covered));
    for (uint left = covered; left != 0; left &= left - 1) {
        uint index = findLSB(left);
        depth += share * add_sample(surface, splat_keys[first + index], vec2(pixel) + sample_position(index));
    }
    surface.color *= share;
    surface.emission *= share;
    surface.metallic *= surface.is_matte ? 0.0 : share;
    surface.roughness *= share;
    surface.smooth_normal = surface.normal = normalize(surface.normal - 1e-6 * frame.forward);

    vec4 clip = frame.views[0].clip_from_world * vec4(frame.forward * depth, 1.0);
    if (clip.z < 0.0) discard;
    gl_FragDepth = clip.z / clip.w;
    gl_SampleMask[0] = int(covered);
    world_position = position_at(gl_FragCoord.xy, clip.z / clip.w);
    layers_rank = uvec2(surface.layers, ~0u);
    return surface;
}
