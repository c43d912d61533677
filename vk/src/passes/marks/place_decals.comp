#version 460
// Works out where each decal is, and sets its bit in the tiles of the picture that its box covers.
#extension GL_GOOGLE_include_directive : require
#include "anchor.glsl"
#include "decal_tiles.glsl"
#include "geometry/color.glsl"
#include "records.rs"

layout(local_size_x = GROUP_SIZE) in;

POOL Decals { DecalRecord at[]; };
layout(BY_NAME, scalar) writeonly buffer PlacedDecals { PlacedDecalRecord placed_decals[]; };
layout(BY_NAME, scalar) buffer DecalTiles { uint decal_tiles[]; };

mat3 rotation_of(DecalRecord decal) {
    vec4 q = normalize(vec4(unpackSnorm2x16(decal.rotation[0]), unpackSnorm2x16(decal.rotation[1])));
    mat3 skew = mat3(0.0, q.z, -q.y, -q.z, 0.0, q.x, q.y, -q.x, 0.0);
    return mat3(1.0) + 2.0 * (q.w * skew + skew * skew);
}

// Returns whether a box is in view. `pixels` gets the least and the greatest corner around it.
bool project_box(vec3 centre, mat3 half_axes, out vec4 pixels) {
    // For each side of the view, and for the near plane, how far the box reaches inside it.
    vec4 inside_sides = vec4(-1.0);
    float inside_near = -1.0;
    vec2 least = vec2(1e30), greatest = vec2(-1e30);
    bool crosses_near = false;
    for (uint corner = 0; corner < 8; corner++) {
        vec3 signs = vec3(uvec3(corner) >> uvec3(0, 1, 2) & 1) * 2.0 - 1.0;
        vec4 clip = frame.views[0].clip_from_world * vec4(centre + half_axes * signs, 1.0);
        inside_sides = max(inside_sides, clip.w + vec4(clip.xy, -clip.xy));
        inside_near = max(inside_near, clip.w - clip.z);
        crosses_near = crosses_near || clip.w < 0.5 * frame.near && frame.perspective != 0;
        least = min(least, clip.xy / max(clip.w, 1e-20));
        greatest = max(greatest, clip.xy / max(clip.w, 1e-20));
    }
    pixels = ((crosses_near ? vec4(-1.0, -1.0, 1.0, 1.0) : vec4(least, greatest)) + 1.0) / frame.clip_per_pixel.xyxy;
    return all(greaterThanEqual(inside_sides, vec4(0.0))) && inside_near >= 0.0;
}

void main() {
    uint slot = gl_GlobalInvocationID.x;
    if (slot >= frame.marks.decal_count) return;
    DecalRecord decal = Decals(frame.marks.decals).at[slot];
    uint flags = decal.height_slope_flags >> 24;
    vec3 centre;
    mat3 axes;
    if (!find_anchor(decal.anchor, decal.layers, flags, centre, axes)) return;
    axes *= rotation_of(decal);
    vec3 half_size = vec3(decal.half_size.x, unpackHalf2x16(decal.height_slope_flags & 0xffff).x, decal.half_size.y);
    vec4 pixels;
    if (!project_box(centre, mat3(axes[0] * half_size.x, axes[1] * half_size.y, axes[2] * half_size.z), pixels)) return;

    // A decal fades out as it shrinks to a pixel, so that a distant army's do not crowd a few tiles.
    float pixels_across = max(pixels.z - pixels.x, pixels.w - pixels.y);
    vec4 color = linear_color(decal.color) * vec4(1.0, 1.0, 1.0, smoothstep(1.0, 4.0, pixels_across));
    if (color.a == 0.0) return;
    vec2 slopes = cos(radians(float(decal.height_slope_flags >> 16 & 0xff)) * vec2(1.0, 0.75));
    vec3 origin = -centre * axes;
    vec4 rows[3] = vec4[](vec4(axes[0], origin.x), vec4(axes[1], origin.y), vec4(axes[2], origin.z));
    placed_decals[slot] = PlacedDecalRecord(rows, half_size, decal.receivers, color, slopes, flags, decal.shape);

    // The extra pixel is for the samples of a multisampled picture.
    uvec2 first = decal_tile_at(pixels.xy - 1.0), last = decal_tile_at(pixels.zw + 1.0);
    for (uint y = first.y; y <= last.y; y++) {
        for (uint x = first.x; x <= last.x; x++) {
            uint summary = first_word_of(uvec2(x, y)), word = slot / 32;
            atomicOr(decal_tiles[summary + word / 32], 1u << word % 32);
            atomicOr(decal_tiles[summary + summary_words() + word], 1u << slot % 32);
        }
    }
}
