// The varyings of surfaces. `VARYING` is defined as `out` in vertex shaders and `in` in fragment
// shaders.
// Centroid sampling keeps values in range at multisampled edges. UVs go without it: it would break
// their derivatives, and draw every edge in a blurred mipmap.
// The position has a fourth component, 1, by which the fragment shader divides. A software driver
// applies the pixel centre's perspective correction to a centroid, which would otherwise move the
// point off its surface and into shadow.
layout(location = 0) centroid VARYING vec4 homogeneous_position;
layout(location = 1) centroid VARYING vec3 vertex_normal;
layout(location = 2) centroid VARYING vec4 tint;
// The alpha cut-off, and the base colour texture's layer.
layout(location = 3) flat VARYING vec2 cutoff_layer;
layout(location = 4) centroid VARYING vec3 emission_factor;
// With BASE_COLOR_ONLY, the base colour texture's coordinates. With ANY_TEXTURES, both UV sets.
// With TERRAIN_LAYERS, the offset and the anchor of a `TerrainPoint`.
layout(location = 5) VARYING vec4 uvs;
// The tangent and the material's address are used only with ANY_TEXTURES and TERRAIN_LAYERS.
layout(location = 6) centroid VARYING vec4 vertex_tangent;
layout(location = 7) flat VARYING uvec2 material_address;
// The instance's layers, and the index of its `RankRecord`.
layout(location = 8) flat VARYING uvec2 layers_rank;
// The per-vertex light on the front and on the back of the surface.
layout(location = 9) centroid VARYING vec3 front_light;
layout(location = 10) centroid VARYING vec3 back_light;
// With `WITH_MOTION` nothing is lit, and this leads from the point to where it was in the last frame.
#define to_last_position back_light
layout(location = 11) centroid VARYING vec3 baked_in_vertices;

// Only for picking. For an object, this is one more than its span's index, and then its id. For a
// unit, it is zero and then the unit's slot.
layout(location = 12) flat VARYING uvec2 picked;
// Only with `WITH_DITHER`: the thresholds at which the surface is drawn.
layout(location = 13) flat VARYING uint dither_range;

layout(location = 14) centroid VARYING vec2 metallic_roughness_factors;
// Only with `WITH_TINT_MASK`: what multiplies the colour where the base colour texture's alpha is one.
layout(location = 15) centroid VARYING vec3 masked_tint;
