// Finds the part and the vertex that a draw of blended parts is at: see `blending/mod.rs`.
#include "records.rs"
#include "variant.glsl"

layout(BY_NAME, scalar) readonly buffer BlendedParts { BlendRecord blended[]; };
POOL Indices { uint at[]; };

// Whether the pipeline draws from the sorted list. Picks and motion vectors need no order.
bool is_sorted() {
    return ALPHA == BLEND && !has(WITH_PICKING | WITH_MOTION);
}

// Returns the index of the part in the sorted list, and writes that of the vertex in its mesh.
//
// With `pulled_indices`, one command draws many parts. Its vertices count through the indices of the
// whole list, and its instance is its last part.
uint find_sorted_part(uvec2 pulled_indices, out uint vertex_index) {
    vertex_index = gl_VertexIndex;
    if (!exists(pulled_indices)) return gl_InstanceIndex;
    uint low = 0, high = gl_InstanceIndex;
    while (low < high) {
        uint middle = (low + high + 1) / 2;
        if (blended[middle].indices_before <= vertex_index) low = middle; else high = middle - 1;
    }
    // The limit keeps the read within the part even if the list has over 2^32 indices.
    uint offset = min(vertex_index - blended[low].indices_before, max(blended[low].index_count, 1) - 1);
    vertex_index = Indices(pulled_indices).at[blended[low].first_index + offset];
    return low;
}
