// Pulls a vertex of a visible instance from the data pool, the same way for every pass.
#include "frame.glsl"
#include "pool.glsl"

layout(set = 0, binding = 3, scalar) readonly buffer Items { ItemRecord items[]; };
layout(set = 0, binding = 7, scalar) readonly buffer Visible { VisibleRecord visible[]; };
layout(push_constant) uniform Pass { uint view; };

struct Vertex {
    Parts part;
    // The rows of the transform from the mesh's grid to the world.
    vec4 rows[3];
    uvec4 words;
    vec3 world_position;
};

Vertex pull_vertex() {
    VisibleRecord instance = visible[gl_InstanceIndex];
    Vertex vertex;
    vertex.part = Parts(instance.part);
    vertex.rows = items[instance.item].rows;
    vertex.words = Vertices(vertex.part.at[0].vertices).at[gl_VertexIndex];
    uvec3 cell = uvec3(vertex.words.x & 0xffff, vertex.words.x >> 16, vertex.words.y & 0xffff);
    vertex.world_position = transform_point(vertex.rows, vec3(cell));
    return vertex;
}

vec4 clip_position(Vertex vertex) {
    return frame.views[view].clip_from_world * vec4(vertex.world_position, 1.0);
}

// Negative for a mirrored instance.
float handedness(Vertex vertex) {
    return dot(vertex.rows[0].xyz, cross(vertex.rows[1].xyz, vertex.rows[2].xyz)) < 0.0 ? -1.0 : 1.0;
}

vec3 world_normal(Vertex vertex) {
    vec2 folded = unpackSnorm2x16(vertex.words.z);
    vec3 normal = vec3(folded, 1.0 - abs(folded.x) - abs(folded.y));
    normal.xy += mix(vec2(1.0), vec2(-1.0), lessThan(folded, vec2(0.0))) * min(normal.z, 0.0);
    // The cofactors are the inverse transpose, times the determinant.
    vec3 x = vertex.rows[0].xyz, y = vertex.rows[1].xyz, z = vertex.rows[2].xyz;
    return normalize(normal * mat3(cross(y, z), cross(z, x), cross(x, y))) * handedness(vertex);
}

vec4 linear_color(Vertex vertex) {
    vec4 srgb = unpackUnorm4x8(vertex.words.w);
    vec3 curve = pow((srgb.rgb + 0.055) / 1.055, vec3(2.4));
    return vec4(mix(curve, srgb.rgb / 12.92, lessThanEqual(srgb.rgb, vec3(0.04045))), srgb.a);
}

vec2 pull_uv(Vertex vertex, uint set) {
    uvec2 uvs = vertex.part.at[0].uvs[set];
    return exists(uvs) ? Uvs(uvs).at[gl_VertexIndex] : vec2(0.0);
}
