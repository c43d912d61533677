// Hands a vertex, with everything that its material needs, to the fragment stage.
#include "variant.glsl"
#include "color.glsl"
#define VARYING out
#include "varyings.glsl"
#include "vertex_light.glsl"

// The light pre-pass draws everything twice, and both draws must produce the same depths.
invariant gl_Position;

// A clip position outside the view, which discards the triangles of a hidden object.
const vec4 CLIPPED_POSITION = vec4(2.0, 2.0, 0.0, 1.0);

// The position of a point in a view's clip space. A pick leaves the jitter out, so that a pixel finds
// the same in every frame.
vec4 clip_position(uint view, vec3 point) {
    vec4 clip = frame.views[view].clip_from_world * vec4(point, 1.0);
    return has(WITH_PICKING) ? vec4(clip.xy - frame.jitter * clip.w, clip.zw) : clip;
}

struct Vertex {
    Parts part;
    // The rows of a transform from the mesh to the world. Only its rotation and scale are used.
    vec4 rows[3];
    // The index of the vertex in its mesh.
    uint index;
    // The packed vertex, as `Vertices` in `scene/pool.glsl` describes it.
    uvec4 words;
    vec3 world_position;
};

vec3 quantized_position(uvec4 words) {
    return vec3(uvec3(words.x & 0xffff, words.x >> 16, words.y & 0xffff));
}

// Returns -1 for a mirrored instance, and otherwise 1.
float handedness(Vertex vertex) {
    return dot(vertex.rows[0].xyz, cross(vertex.rows[1].xyz, vertex.rows[2].xyz)) < 0.0 ? -1.0 : 1.0;
}

vec3 world_normal(Vertex vertex) {
    vec3 normal = octahedral_decode(unpackSnorm2x16(vertex.words.z));
    // The cofactors are the inverse transpose, times the determinant.
    vec3 x = vertex.rows[0].xyz, y = vertex.rows[1].xyz, z = vertex.rows[2].xyz;
    return normalize(normal * mat3(cross(y, z), cross(z, x), cross(x, y))) * handedness(vertex);
}

vec4 world_tangent(Vertex vertex, vec4 tangent) {
    vec3 direction = transform_vector(vertex.rows, tangent.xyz);
    return vec4(direction / max(length(direction), 1e-30), tangent.w * handedness(vertex));
}

vec2 pull_uv(Vertex vertex, uint set) {
    uvec2 uvs = vertex.part.at[0].uvs[set];
    return exists(uvs) ? Uvs(uvs).at[vertex.index] : vec2(0.0);
}

#include "game/vertex.glsl"

// What a vertex needs of its material, if that has no textures.
struct Factors {
    vec4 base_color;
    vec3 emission;
    vec2 metallic_roughness;
    // The address of the vertices' own finishes, or zero.
    uvec2 finishes;
};

// Writes the emission, metalness and roughness: the vertex's own, or else its material's.
void output_finish(Vertex vertex, Factors factors) {
    emission_factor = factors.emission;
    metallic_roughness_factors = factors.metallic_roughness;
    uvec2 finishes = factors.finishes;
    if (!exists(finishes)) return;
    uvec2 words = Finishes(finishes).at[vertex.index];
    if (words.y >> 24 == 0) return;
    emission_factor = uintBitsToFloat(uvec3(words.x << 16, words.x & 0xffff0000u, words.y << 16));
    metallic_roughness_factors = unpackUnorm4x8(words.y).zw;
}

// Writes the varyings of an opaque surface with no textures. `rank` is the index of the instance's
// `RankRecord`, if lights were ranked.
void output_plain_surface(Vertex vertex, Factors factors, vec3 instance_tint, uint layers, uint rank) {
    vec3 normal = world_normal(vertex);
    homogeneous_position = vec4(vertex.world_position, 1.0);
    vertex_normal = normal;
    rank = rank_to_use(rank);
    layers_rank = uvec2(layers, rank);
    TwoSidedLight light = light_vertex(vertex.world_position, normal, layers, rank);
    front_light = light[0];
    back_light = light[1];
    uvec4 baked = uvec4(vertex.words.y) >> uvec4(16, 20, 24, 28) & 15;
    baked_in_vertices = has(WITH_LIGHTMAP) ? vec3(baked.rgb) * exp2(float(baked.a) - 13.0) : vec3(0.0);

    tint = factors.base_color * linear_color(vertex.words.w) * vec4(instance_tint, 1.0);
    output_finish(vertex, factors);
    if (has(WITH_LEVEL_COLORS)) {
        tint.rgb = instance_tint;
        emission_factor = vec3(0.0);
        metallic_roughness_factors.x = 0.0;
    }
    uvs = vertex_tangent = vec4(0.0);
    cutoff_layer = vec2(0.0);
    material_address = uvec2(0);
}

// Like `output_plain_surface`, for any material.
void output_surface(Vertex vertex, vec3 instance_tint, uint layers, uint rank) {
    uvec2 address = vertex.part.at[0].material;
    Material material = Material(address);
    Factors factors = Factors(material.it.base_color, material.it.emission, vec2(material.it.metallic, material.it.roughness), vertex.part.at[0].finishes);
    output_plain_surface(vertex, factors, instance_tint, layers, rank);
    cutoff_layer.x = material.it.alpha_cutoff;
    material_address = TEXTURES >= ANY_TEXTURES ? address : uvec2(0);

    if (TEXTURES == BASE_COLOR_ONLY) {
        TextureRecord used = material.it.textures[BASE_COLOR];
        uvs.xy = mat2(used.u_axis, used.v_axis) * pull_uv(vertex, used.uv_set) + used.offset;
        cutoff_layer.y = float(used.layer);
    } else if (TEXTURES == ANY_TEXTURES) {
        uvs = vec4(pull_uv(vertex, 0), pull_uv(vertex, 1));
        uvec2 tangents = vertex.part.at[0].tangents;
        if (exists(tangents)) {
            vertex_tangent = world_tangent(vertex, unpackSnorm4x8(Tangents(tangents).at[vertex.index]));
        }
    } else if (TEXTURES == TERRAIN_LAYERS) {
        Vertex first = vertex;
        first.index = 0;
        vec2 anchor = round(pull_uv(first, 0));
        uvs = vec4(pull_uv(vertex, 0) - anchor, anchor);
        // U runs along X, so the tangent is the direction on the surface that has no Z.
        vec3 normal = octahedral_decode(unpackSnorm2x16(vertex.words.z));
        vertex_tangent = world_tangent(vertex, vec4(normal.y, -normal.x, 0.0, 1.0));
    }
}
