#version 460
// Works out the surface of each pixel in one tile that the camera's splats cover. Those pixels are
// scattered, so it first gathers them, to keep all invocations busy.
#extension GL_GOOGLE_include_directive : require
#include "crowd/crowd.glsl"
#include "crowd/transform.glsl"
#include "geometry/color.glsl"
#include "splat.glsl"
#include "resolved.glsl"

layout(local_size_x = GROUP_SIZE) in;

layout(BY_NAME, scalar) readonly buffer SplatTiles { uint tile_marks[]; };
// This replaces a pixel's first key with its unit's layers. For motion vectors it first copies it.
layout(BY_NAME, scalar) buffer Splats { uint splat_keys[]; };
layout(BY_NAME, scalar) writeonly buffer SplatSurfaces { uvec4 splat_surfaces[]; };
POOL SplatLooks { SplatLookRecord at[]; };

const uint PIXELS = SPLAT_TILE * SPLAT_TILE;

// An entry is a pixel's index in the tile.
shared uint covered_pixels[PIXELS];
shared uint covered_count;

// Decodes one part of a `SplatLookRecord`. `height` is from zero to one.
vec4 look_at(uint ends[2], float height) {
    vec4 bottom = unpackUnorm4x8(ends[0]), top = unpackUnorm4x8(ends[1]);
    return vec4(mix(bottom.rgb * bottom.rgb, top.rgb * top.rgb, height), top.a);
}

// Adds a share of the splat that won a sample to `sum`, and returns its unit's layers.
uint add_sample(inout Resolved sum, uint key, vec2 position, float share) {
    uint index, slot = slot_in_key(key, index);
    UnitRecord unit = units[slot];
    uint character = character_of(unit);
    float feet;
    Track track = main_track(unit, slot);
    SplatShapeRecord shape = SplatShapes(characters[character].splat_shapes).at[first_shape(character, take_heaviest(track)) + index];
    Ellipsoid ellipsoid = placed_shape(shape, world_from_unit(unit, false, feet), characters[character].splat_size);
    mat3 view_from_world;
    Splat splat = project_splat(0, ellipsoid, view_from_world);

    vec2 offset = position - splat.centre.xy;
    float inside = max(insideness(splat, offset), 1e-4), front = -sqrt(inside);
    vec3 normal = normalize(vec3(splat.thickness * (splat.outline * offset) - front * splat.slope, front) * view_from_world);
    // This points from the ellipsoid's centre to where it has that normal.
    vec3 outwards = ellipsoid.spread * normal;
    float height = 0.5 + 0.5 * outwards.y * inversesqrt(max(dot(normal, outwards) * ellipsoid.spread[1].y, 1e-36));

    SplatLookRecord look = SplatLooks(characters[character].splat_looks).at[index];
    vec4 plain = look_at(look.color_metallic, height), tinted = look_at(look.tinted_roughness, height);
    vec3 tint = linear_color(unit.tint_character).rgb, color = has(WITH_LEVEL_COLORS) ? tint : plain.rgb + tinted.rgb * tint;
    vec3 emission = vec3(unpackHalf2x16(look.emission_flags[0]), unpackHalf2x16(look.emission_flags[1]).x);
    sum.is_unlit = (look.emission_flags[1] & SPLAT_UNLIT) != 0;
    sum.receives_shadows = (look.emission_flags[1] & SPLAT_RECEIVES_SHADOWS) != 0;
    sum.depth += share * splat_depth(splat, offset, inside);
    sum.normal += share * normal;
    sum.color += share * (sum.is_unlit ? vec3(0.0) : color);
    sum.emission += share * (sum.is_unlit ? color : emission);
    sum.metallic += share * plain.a;
    sum.roughness += share * tinted.a;
    return unit.layers;
}

uvec2 pixel_at(uint index_in_tile) {
    return gl_WorkGroupID.xy * SPLAT_TILE + uvec2(index_in_tile % SPLAT_TILE, index_in_tile / SPLAT_TILE);
}

// A bit for each sample of a pixel that has a key.
uint covered_samples(uvec2 pixel) {
    uint covered = 0, samples = all(lessThan(pixel, view_size(0))) ? frame.splats.samples : 0;
    for (uint index = 0; index < samples; index++) covered |= uint(splat_keys[first_key_of(pixel) + index] != 0) << index;
    return covered;
}

// Writes the mean of a pixel's covered samples.
void resolve(uvec2 pixel) {
    uint first = first_key_of(pixel), covered = covered_samples(pixel), layers = 0;
    Resolved sum = Resolved(0.0, -1e-6 * frame.forward, vec3(0.0), vec3(0.0), 0.0, 0.0, false, false, covered);
    for (uint left = covered; left != 0; left &= left - 1) {
        uint index = findLSB(left);
        layers = add_sample(sum, splat_keys[first + index], vec2(pixel) + sample_position(index), 1.0 / float(bitCount(covered)));
    }
    splat_surfaces[pixel_index(pixel)] = pack_resolved(sum);
    if (has(WITH_MOTION)) splat_keys[copied_key_of(pixel)] = splat_keys[first];
    splat_keys[first] = layers;
}

void main() {
    uint own = gl_LocalInvocationIndex, found = 0;
    bool is_marked = tile_marks[frame.splats.first_tiles[0] + gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x] != 0;
    if (own == 0) covered_count = 0;
    for (uint turn = 0; turn < (is_marked ? PIXELS / GROUP_SIZE : 0); turn++) {
        found |= uint(covered_samples(pixel_at(own + turn * GROUP_SIZE)) != 0) << turn;
    }
    barrier();
    uint place = found != 0 ? atomicAdd(covered_count, bitCount(found)) : 0;
    for (; found != 0; found &= found - 1) covered_pixels[place++] = own + findLSB(found) * GROUP_SIZE;
    barrier();
    for (uint at = own; at < covered_count; at += GROUP_SIZE) resolve(pixel_at(covered_pixels[at]));
}
