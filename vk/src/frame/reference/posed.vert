#version 460
// A vertex of one unit whose bones the CPU has posed: the baseline of `farfield bench crowd`.
#extension GL_GOOGLE_include_directive : require
#include "frame.glsl"
#include "scene/pool.glsl"
#include "geometry/surface.glsl"
#include "records.rs"

layout(push_constant, scalar) uniform Draw { PosedDrawRecord posed; };
POOL Palette { mat3x4 at[]; };

void main() {
    DrawRecord draw = posed.draw;
    uvec3 influences = Influences(draw.influences).at[gl_VertexIndex];
    mat3x4 rows = mat3x4(0.0);
    do {
        rows += Palette(posed.palette).at[influences.x & 0xffff] * (float(influences.z & 0xff) / 255.0);
        influences = uvec3(influences.x >> 16 | influences.y << 16, influences.y >> 16, influences.z >> 8);
    } while (influences.z != 0);
    uvec4 words = Vertices(draw.vertices).at[gl_VertexIndex];
    vec3 position = vec4(draw.grid_origin + quantized_position(words) * draw.grid_step, 1.0) * rows;
    output_surface(Vertex(Parts(draw.part), vec4[3](rows[0], rows[1], rows[2]), gl_VertexIndex, words, position), vec3(1.0), ~0u, NO_RANK);
    gl_Position = frame.views[0].clip_from_world * vec4(position, 1.0);
}
