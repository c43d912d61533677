// Blends a terrain's tiled layers by their weights, and fades them into their baked blend with
// distance. It is a part of `material.glsl`, whose pages it reads.
#include "scene/terrain_layers.rs"

POOL TerrainMaterial { uint factors[MATERIAL_FACTOR_WORDS]; TerrainRecord it; };

// The layers fade out as a pixel grows from the first of these widths to the second, in texels of the
// baked blend. The baker drops them from proxies that are drawn only beyond that.
const vec2 TERRAIN_FADE_TEXELS = vec2(0.5, 1.0);

// How many times longer than wide a pixel's footprint in the weights and the blend may be. On a
// triangle that is seen edge on it has no bound, and would show the mean of the whole terrain.
const float MAX_TERRAIN_STRETCH = 16.0;

// A weighted sum of what layers look like at a fragment.
struct TerrainSum {
    vec3 color;
    float roughness;
    // In tangent space.
    vec3 normal;
    float weight;
};

// Where a fragment is on its terrain, in metres along X and Z. A float that counted from the
// terrain's corner would be too coarse to tell neighbouring pixels apart, so it is in two parts.
struct TerrainPoint {
    // Whole metres, which are the same across a mesh.
    vec2 anchor;
    vec2 offset;
    // The offset's change to the next pixel across and down.
    vec2 across;
    vec2 down;
};

// The narrower side of the pixel's footprint, in metres. It follows the distance and hardly the angle.
float footprint_width(TerrainPoint point) {
    return abs(determinant(mat2(point.across, point.down))) / max(max(length(point.across), length(point.down)), 1e-20);
}

// Samples a texture that is stretched over the whole terrain.
vec4 read_stretched(sampler2DArray page, uint layer, TerrainPoint point) {
    vec2 scale = TerrainMaterial(material_address).it.uv_per_metre;
    vec2 lengths = max(vec2(length(point.across), length(point.down)), 1e-20);
    vec2 kept = min(footprint_width(point) * MAX_TERRAIN_STRETCH / lengths, 1.0);
    return textureGrad(page, vec3((point.anchor + point.offset) * scale, layer), point.across * kept.x * scale, point.down * kept.y * scale);
}

// Samples a texture that repeats `scale` times in a metre. The anchor's place within a tile is found
// in fixed point, where whole tiles overflow and the rest is exact, so that meshes agree on it.
vec4 read_tiled(sampler2DArray page, uint layer, TerrainPoint point, float scale) {
    const float ONE = 4294967296.0;
    vec2 start = vec2(uvec2(ivec2(point.anchor)) * uint(fract(scale) * ONE)) / ONE;
    return textureGrad(page, vec3(start + point.offset * scale, layer), point.across * scale, point.down * scale);
}

void add_terrain_layer(inout TerrainSum sum, uint index, float weight, TerrainPoint point) {
    TerrainLayerRecord layer = TerrainMaterial(material_address).it.layers[index];
    vec3 normal = vec3(0.0, 0.0, 1.0);
    if (SHADING == NORMAL_MAPPED && layer.normal_layer != NO_LAYER) {
        vec2 slope = read_tiled(normal_page, layer.normal_layer, point, layer.tiles_per_metre).xy * 2.0 - 1.0;
        normal = vec3(slope, sqrt(max(1.0 - dot(slope, slope), 1e-4)));
    }
    sum.color += weight * read_tiled(emission_page, layer.color_layer, point, layer.tiles_per_metre).rgb;
    sum.roughness += weight * layer.roughness;
    sum.normal += weight * normal;
    sum.weight += weight;
}

// Adds the layers that have any weight, with weights that sum to about `share`.
void add_terrain_layers(inout TerrainSum sum, float share, TerrainPoint point) {
    TerrainMaterial terrain = TerrainMaterial(material_address);
    vec2 weights = vec2(0.0);
    for (uint index = 0; index < terrain.it.layer_count; index++) {
        weights = index % 2 == 0 ? read_stretched(occlusion_page, terrain.it.weights_layer + index / 2, point).rg : weights.yx;
        if (weights.x > 0.0) add_terrain_layer(sum, index, weights.x * share, point);
    }
}

void add_baked_blend(inout TerrainSum sum, float share, TerrainPoint point) {
    TerrainMaterial terrain = TerrainMaterial(material_address);
    float roughness = metallic_roughness_factors.y;
    if (SHADING <= PLAIN && terrain.it.blend_roughness_layer != NO_LAYER) {
        roughness *= read_stretched(metallic_roughness_page, terrain.it.blend_roughness_layer, point).g;
    }
    sum.color += share * read_stretched(base_color_page, terrain.it.blend_color_layer, point).rgb;
    sum.roughness += share * roughness;
    sum.normal.z += share;
    sum.weight += share;
}

// How much the baked blend replaces the layers.
float baked_share(TerrainPoint point) {
    vec2 texels = vec2(textureSize(base_color_page, 0).xy) * TerrainMaterial(material_address).it.uv_per_metre;
    return smoothstep(TERRAIN_FADE_TEXELS.x, TERRAIN_FADE_TEXELS.y, footprint_width(point) * min(texels.x, texels.y));
}

void apply_terrain_layers(inout Surface surface) {
    // Interpolation may disturb even a constant.
    TerrainPoint point = TerrainPoint(round(uvs.zw), uvs.xy, dFdx(uvs.xy), dFdy(uvs.xy));
    TerrainSum sum = TerrainSum(vec3(0.0), 0.0, vec3(0.0, 0.0, 1e-9), 1e-9);
    // The mipmap bias must not move the fade, which has to end before proxies drop the layers.
    float baked = baked_share(point);
    point.across *= exp2(frame.mip_bias);
    point.down *= exp2(frame.mip_bias);
    if (baked < 1.0) add_terrain_layers(sum, 1.0 - baked, point);
    if (baked > 0.0) add_baked_blend(sum, baked, point);

    if (!has(WITH_LEVEL_COLORS)) surface.color *= sum.color / sum.weight;
    if (SHADING <= PLAIN) surface.roughness = sum.roughness / sum.weight;
    if (SHADING == NORMAL_MAPPED) surface.normal = from_tangent_space(surface.normal, sum.normal);
}
