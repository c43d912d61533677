// For vertex shaders that draw a quad for each of their records.
#include "records.rs"

uint quad_index() {
    return gl_VertexIndex / QUAD_VERTICES;
}

// Which corner of its quad the vertex is, with 0 or 1 along each side.
vec2 quad_corner() {
    return vec2(uvec2(0x32, 0x2c) >> gl_VertexIndex % QUAD_VERTICES & 1);
}
