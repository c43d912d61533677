#version 460
// A corner of one of a view's tiles. A tile without splats has no area.
#extension GL_GOOGLE_include_directive : require
#include "crowd/crowd.glsl"
#include "crowd/playback.glsl"
#include "splat.glsl"

layout(BY_NAME, scalar) readonly buffer SplatTiles { uint tile_marks[]; };
layout(push_constant, scalar) uniform Draw { SplatDrawRecord draw; };

// The index of the view's first key.
layout(location = 0) flat out uint first_key;

void main() {
    uint tile = gl_VertexIndex / 6, corner = 0x231210 >> 4 * (gl_VertexIndex % 6), across = tiles_across(draw.view);
    bool is_marked = tile_marks[frame.splats.first_tiles[draw.view] + tile] != 0;
    uvec2 pixel = (uvec2(tile % across, tile / across) + (uvec2(corner, corner >> 1) & 1)) * SPLAT_TILE;
    gl_Position = vec4(is_marked ? 2.0 * vec2(pixel) / vec2(view_size(draw.view)) - 1.0 : vec2(2.0), 0.0, 1.0);
    first_key = frame.splats.first_keys[draw.view];
}
