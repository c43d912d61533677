#version 460
// Lists the lights in each cluster.
#extension GL_GOOGLE_include_directive : require
#include "frame.glsl"
#include "lights.glsl"
#include "clusters.glsl"

layout(local_size_x = GROUP_SIZE) in;

layout(BY_NAME, scalar) readonly buffer LightChunks { ChunkRecord chunks[]; };
layout(BY_NAME, scalar) writeonly buffer Clusters { uint clusters[]; };

vec4 planes[6];

// Whether a box, expanded by `radius`, reaches inside all of the cluster's planes.
bool touches(vec3 centre, vec3 half_size, float radius) {
    bool inside = true;
    for (uint i = 0; i < 6; i++) {
        inside = inside && dot(planes[i].xyz, centre) + planes[i].w + dot(abs(planes[i].xyz), half_size) + radius >= 0.0;
    }
    return inside;
}

void main() {
    uvec2 tiles = uvec2(frame.lights.tiles[0], frame.lights.tiles[1]);
    uint tile = gl_GlobalInvocationID.x, slice = gl_GlobalInvocationID.y;
    if (tile >= tiles.x * tiles.y) return;
    uvec3 cluster = uvec3(tile % tiles.x, tile / tiles.x, slice);

    mat4 rows = transpose(frame.views[0].clip_from_world);
    vec2 low = vec2(cluster.xy) / vec2(tiles) * 2.0 - 1.0, high = low + 2.0 / vec2(tiles);
    planes[0] = rows[0] - low.x * rows[3];
    planes[1] = high.x * rows[3] - rows[0];
    planes[2] = rows[1] - low.y * rows[3];
    planes[3] = high.y * rows[3] - rows[1];
    for (uint i = 0; i < 4; i++) planes[i] /= length(planes[i].xyz);
    // The first slice also covers everything nearer, and the last slice everything farther.
    planes[4] = slice == 0 ? vec4(0, 0, 0, 1) : vec4(frame.forward, -slice_depth(slice));
    planes[5] = slice + 1 == SLICES ? vec4(0, 0, 0, 1) : vec4(-frame.forward, slice_depth(slice + 1));

    uint at = cluster_start(cluster);
    for (uint first = 0; first < frame.lights.count; first += CHUNK_LIGHTS) {
        ChunkRecord chunk = chunks[first / CHUNK_LIGHTS];
        uint count = touches(chunk.centre, chunk.half_size, 0.0) ? min(frame.lights.count - first, CHUNK_LIGHTS) : 0;
        uint bits = 0;
        for (uint bit = 0; bit < count; bit++) {
            vec4 sphere = lights[first + bit].sphere;
            bits |= touches(sphere.xyz, vec3(0.0), sphere.w) ? 1u << bit : 0;
        }
        if (bits != 0) clusters[at++] = first << 16 | bits;
    }
    clusters[at] = 0;
}
