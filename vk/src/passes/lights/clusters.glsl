// Clusters: tiles of the screen, cut into slices of depth that grow with distance.
//
// Each cluster has a list with one word for every chunk that has lights in the cluster. The word's
// high 16 bits are the index of the chunk's first light, and its low 16 bits are a mask of the
// chunk's lights. Zero ends the list, which has room for all chunks and so never overflows.

uint cluster_start(uvec3 cluster) {
    uint index = (cluster.z * frame.lights.tiles[1] + cluster.y) * frame.lights.tiles[0] + cluster.x;
    return index * ((frame.lights.count + CHUNK_LIGHTS - 1) / CHUNK_LIGHTS + 1);
}

// The depth at which a slice begins.
float slice_depth(uint slice) {
    return frame.lights.nearest + (exp2(float(slice) / frame.lights.slices_per_octave) - 1.0) * frame.lights.slice_unit;
}

uint cluster_at(vec2 pixel, vec3 position) {
    float beyond = max(dot(position, frame.forward) - frame.lights.nearest, 0.0);
    float slice = log2(1.0 + beyond / frame.lights.slice_unit) * frame.lights.slices_per_octave;
    vec3 counts = vec3(frame.lights.tiles[0], frame.lights.tiles[1], SLICES);
    uvec3 cluster = uvec3(min(vec3(pixel * frame.clip_per_pixel * 0.5 * counts.xy, slice), counts));
    // The cluster is clamped again as integers, because a NaN may convert to any number.
    return cluster_start(min(cluster, uvec3(counts) - 1));
}
