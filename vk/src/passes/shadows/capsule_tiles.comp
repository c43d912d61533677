#version 460
// Draws the shadows of the binned capsules in one tile of the screen. Each invocation takes capsules
// of its own, and visits only the pixels that each may shade, so the work follows the shadows' area.
#extension GL_GOOGLE_include_directive : require
#include "frame.glsl"
#include "capsule_bins.glsl"

layout(local_size_x = BIN_LISTS) in;

layout(BY_NAME) uniform sampler2D scene_depth;
layout(BY_NAME, scalar) readonly buffer BinnedCapsules { BinnedCapsuleRecord binned[]; };
layout(BY_NAME, scalar) readonly buffer CapsuleBins { uint further_capsules; uint heads[]; };
// A byte for each pixel, in rows of whole tiles. It starts at zero.
layout(BY_NAME, scalar) writeonly buffer CapsuleShades { uint shades[]; };

const uint PIXELS = CAPSULE_TILE * CAPSULE_TILE;

shared uint tile_shades[PIXELS];
shared uint has_capsules;
// The height of the tile's lowest point, as an integer that sorts as the floats do.
shared int lowest;

int ordered(int bits) {
    return bits < 0 ? bits ^ 0x7fffffff : bits;
}

// The point that a pixel shows, with a `w` of zero for the sky.
vec4 point_at(uvec2 pixel) {
    float depth = texelFetch(scene_depth, min(ivec2(pixel), textureSize(scene_depth, 0) - 1), 0).r;
    return vec4(position_at(vec2(pixel) + 0.5, depth), depth);
}

void draw_capsule(BinnedCapsuleRecord capsule, uvec2 corner, float floor_height) {
    vec4 axis_radius = vec4(unpackHalf2x16(capsule.axis_radius[0]), unpackHalf2x16(capsule.axis_radius[1])) * capsule.reach;
    vec3 axis = axis_radius.xyz;
    // Nothing in the tile is shaded by the part of the shadow that lies beneath its lowest point.
    vec2 heights = capsule.start.y + vec2(0.0, axis.y) + axis_radius.w * (1.0 + PENUMBRA) - floor_height;
    vec2 lengths = max(heights, 0.0) / max(frame.to_main.y, 1e-6);
    if (max(lengths.x, lengths.y) > capsule.reach) lengths = vec2(capsule.reach);
    vec4 rectangle = shadow_rectangle(capsule.start, axis, axis_radius.w, lengths) - vec2(corner).xyxy - 0.5;
    vec2 low = max(ceil(rectangle.xy), 0.0), high = min(floor(rectangle.zw), float(CAPSULE_TILE - 1));
    if (!all(lessThanEqual(low, high))) return;
    uvec2 last = min(uvec2(high), CAPSULE_TILE - 1), first = min(uvec2(low), last);
    for (uvec2 at = first; at.y <= last.y; at = at.x < last.x ? at + uvec2(1, 0) : uvec2(first.x, at.y + 1)) {
        vec4 point = point_at(corner + at);
        uint shade = uint(capsule_shade(point.xyz - capsule.start, axis, axis_radius.w, capsule.reach) * 255.0 + 0.5);
        if (point.w > 0.0 && shade != 0) atomicMax(tile_shades[at.y * CAPSULE_TILE + at.x], shade);
    }
}

void main() {
    uvec2 tile = gl_WorkGroupID.xy, corner = tile * CAPSULE_TILE;
    uint own = gl_LocalInvocationIndex, firsts[BIN_LEVELS];
    for (uint level = 0; level < BIN_LEVELS; level++) firsts[level] = heads[list_head(level, tile >> 2 * level, own)];
    if (own == 0) {
        has_capsules = 0;
        lowest = 0x7f7fffff;
    }
    barrier();
    if ((firsts[0] | firsts[1]) != 0) atomicOr(has_capsules, 1);
    barrier();
    uint pixels = has_capsules != 0 ? PIXELS : 0;
    float own_lowest = 1e38;
    for (uint at = own; at < pixels; at += BIN_LISTS) {
        vec4 point = point_at(corner + uvec2(at % CAPSULE_TILE, at / CAPSULE_TILE));
        if (point.w > 0.0) own_lowest = min(own_lowest, point.y);
        tile_shades[at] = 0;
    }
    atomicMin(lowest, ordered(floatBitsToInt(own_lowest)));
    barrier();

    float floor_height = intBitsToFloat(ordered(lowest));
    uint level = firsts[0] != 0 ? 0 : 1, next = firsts[0] != 0 ? firsts[0] : firsts[1];
    while (next != 0) {
        draw_capsule(binned[next - 1], corner, floor_height);
        next = binned[next - 1].next[link_of(tile >> 2 * level)];
        if (next == 0 && level++ == 0) next = firsts[1];
    }
    barrier();
    for (uint at = 4 * own; at < pixels; at += 4 * BIN_LISTS) {
        uvec2 pixel = corner + uvec2(at % CAPSULE_TILE, at / CAPSULE_TILE);
        shades[(pixel.y * gl_NumWorkGroups.x * CAPSULE_TILE + pixel.x) / 4] =
            tile_shades[at] | tile_shades[at + 1] << 8 | tile_shades[at + 2] << 16 | tile_shades[at + 3] << 24;
    }
}
