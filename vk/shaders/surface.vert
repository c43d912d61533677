#version 460
// A vertex with everything that its material needs.
#extension GL_GOOGLE_include_directive : require
#include "vertex.glsl"
#include "variant.glsl"
#define VARYING out
#include "varyings.glsl"

void main() {
    Vertex vertex = pull_vertex();
    gl_Position = clip_position(vertex);
    world_position = vertex.world_position;
    vertex_normal = world_normal(vertex);

    uvec2 address = vertex.part.at[0].material;
    Material material = Material(address);
    tint = material.it.base_color * linear_color(vertex);
    emission_factor = material.it.emission;
    factors = vec4(material.it.metallic, material.it.roughness, material.it.alpha_cutoff, 0.0);
    uvs = vertex_tangent = vec4(0.0);
    material_address = TEXTURES == ANY_TEXTURES ? address : uvec2(0);

    if (TEXTURES == BASE_COLOR_ONLY) {
        TextureRecord used = material.it.textures[BASE_COLOR];
        uvs.xy = mat2(used.u_axis, used.v_axis) * pull_uv(vertex, used.uv_set) + used.offset;
        factors.w = float(used.layer);
    } else if (TEXTURES == ANY_TEXTURES) {
        uvs = vec4(pull_uv(vertex, 0), pull_uv(vertex, 1));
        uvec2 tangents = vertex.part.at[0].tangents;
        if (exists(tangents)) {
            vec4 tangent = unpackSnorm4x8(Tangents(tangents).at[gl_VertexIndex]);
            vec3 direction = transform_vector(vertex.rows, tangent.xyz);
            vertex_tangent = vec4(direction / max(length(direction), 1e-30), tangent.w * handedness(vertex));
        }
    }
}
