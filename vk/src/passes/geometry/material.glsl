// Evaluates a glTF metallic-roughness material at a fragment.
#include "scene/pool.glsl"
#include "variant.glsl"
#include "brdf.glsl"
#include "fading/dither.glsl"
#define VARYING in
#include "varyings.glsl"

vec3 world_position = homogeneous_position.xyz / homogeneous_position.w;

#include "marks/decals.glsl"
#include "game/factors.glsl"
#include "game/surface.glsl"

// One texture page for each of a material's slots. They are separate bindings because not every
// driver can index an array of samplers.
layout(set = 1, binding = BASE_COLOR) uniform sampler2DArray base_color_page;
layout(set = 1, binding = METALLIC_ROUGHNESS) uniform sampler2DArray metallic_roughness_page;
layout(set = 1, binding = NORMAL) uniform sampler2DArray normal_page;
layout(set = 1, binding = OCCLUSION) uniform sampler2DArray occlusion_page;
layout(set = 1, binding = EMISSION) uniform sampler2DArray emission_page;
layout(set = 1, binding = LIGHTMAP) uniform sampler2DArray lightmap_page;

// Samples a texture slot, or returns `otherwise` if the slot is empty. The derivatives are taken
// from the varyings alone. On some drivers, helper invocations at a triangle's edge read zeros from
// memory, which would draw every edge with a blurred mipmap.
vec4 read_slot(sampler2DArray page, uint slot, vec4 otherwise) {
    vec4 across = dFdx(uvs) * exp2(frame.mip_bias), down = dFdy(uvs) * exp2(frame.mip_bias);
    TextureRecord used = Material(material_address).it.textures[slot];
    if (used.layer == NO_LAYER) return otherwise;
    mat3x2 own = used.uv_set == 0 ? mat3x2(uvs.xy, across.xy, down.xy) : mat3x2(uvs.zw, across.zw, down.zw);
    own = mat2(used.u_axis, used.v_axis) * own;
    return textureGrad(page, vec3(own[0] + used.offset, used.layer), own[1], own[2]);
}

vec4 base_color() {
    vec4 texel = vec4(1.0);
    if (TEXTURES == BASE_COLOR_ONLY) texel = texture(base_color_page, vec3(uvs.xy, cutoff_layer.y), frame.mip_bias);
    if (TEXTURES == ANY_TEXTURES) texel = read_slot(base_color_page, BASE_COLOR, vec4(1.0));
    if (has(WITH_TINT_MASK)) texel.rgb *= mix(vec3(1.0), masked_tint, texel.a);
    return tint * texel;
}

bool is_cut_out(float alpha) {
    return ALPHA == MASK && alpha < cutoff_layer.x;
}

// Whether a cross-fade gives this pixel to another level of detail.
bool is_faded_out() {
    return has(WITH_DITHER) && !covers_pixel(dither_range, gl_FragCoord.xy);
}

vec3 from_tangent_space(vec3 normal, vec3 bent) {
    vec3 bitangent = cross(normal, vertex_tangent.xyz) * vertex_tangent.w;
    return normalize(vertex_tangent.xyz * bent.x + bitangent * bent.y + normal * bent.z);
}

#include "terrain_layers.glsl"

vec3 mapped_normal(vec3 normal) {
    vec2 slope = read_slot(normal_page, NORMAL, vec4(0.5)).xy * 2.0 - 1.0;
    float height = sqrt(max(1.0 - dot(slope, slope), 1e-4));
    return from_tangent_space(normal, vec3(slope * Material(material_address).it.normal_scale, height));
}

vec3 baked_light() {
    if (TEXTURES != ANY_TEXTURES) return baked_in_vertices;
    vec4 texel = read_slot(lightmap_page, LIGHTMAP, vec4(0.0));
    Material material = Material(material_address);
    return baked_in_vertices + texel.rgb * pow(max(texel.a, 1e-6), material.it.lightmap_exponent) * material.it.lightmap_scale;
}

// Evaluates the material. It reads every texture before any `discard`, because derivatives are
// undefined once a neighbouring fragment has been discarded.
Surface evaluate_material() {
    vec4 color = base_color();
    Surface surface = plain_surface(normalize(vertex_normal));
    surface.color = has(WITH_LEVEL_COLORS) ? tint.rgb : color.rgb;
    surface.alpha = color.a;
    surface.emission = emission_factor;
    surface.layers = layers_rank.x;
    surface.is_matte = SHADING >= DIFFUSE;
    surface.receives_shadows = has(WITH_RECEIVE_SHADOWS);
    if (SHADING <= PLAIN) {
        surface.metallic = metallic_roughness_factors.x;
        surface.roughness = metallic_roughness_factors.y;
    }
    if (TEXTURES == ANY_TEXTURES && SHADING <= PLAIN) {
        vec4 metallic_roughness = read_slot(metallic_roughness_page, METALLIC_ROUGHNESS, vec4(1.0));
        surface.roughness *= metallic_roughness.g;
        surface.metallic *= metallic_roughness.b;
        float occlusion = read_slot(occlusion_page, OCCLUSION, vec4(1.0)).r;
        surface.occlusion = mix(1.0, occlusion, Material(material_address).it.occlusion_strength);
    }
    if (TEXTURES == ANY_TEXTURES && SHADING == NORMAL_MAPPED) surface.normal = mapped_normal(surface.normal);
    if (TEXTURES == ANY_TEXTURES) surface.emission *= read_slot(emission_page, EMISSION, vec4(1.0)).rgb;
    if (TEXTURES == TERRAIN_LAYERS) apply_terrain_layers(surface);
    if (has(WITH_LIGHTMAP)) surface.baked_light = baked_light();
    if (!gl_FrontFacing) {
        surface.normal = -surface.normal;
        surface.smooth_normal = -surface.smooth_normal;
    }
#ifdef GAME_SURFACE
    run_game_code(surface);
#endif
    apply_decals(surface, world_position);
    apply_surface_factors(surface);
    return surface;
}

// The alpha alone, for passes that need no more.
float material_alpha() {
#ifdef GAME_SURFACE
    return evaluate_material().alpha;
#else
    return base_color().a;
#endif
}
