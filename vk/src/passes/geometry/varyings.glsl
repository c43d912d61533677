// What vertex shaders hand to fragment shaders. VARYING is `out` there and `in` here.
// Centroid sampling keeps values in range at multisampled edges. UVs go without it: it would break
// their derivatives, and draw every edge in a blurred mipmap.
// The position has a fourth number, 1, to divide by. A software driver corrects a centroid for
// perspective as it would the pixel's centre, which moves the point off its surface and into shadow.
layout(location = 0) centroid VARYING vec4 homogeneous_position;
layout(location = 1) centroid VARYING vec3 vertex_normal;
layout(location = 2) centroid VARYING vec4 tint;
// Metalness, roughness, the alpha cut-off, and the base colour texture's layer.
layout(location = 3) flat VARYING vec4 factors;
layout(location = 4) flat VARYING vec3 emission_factor;
// With BASE_COLOR_ONLY, the coordinates of that texture. With ANY_TEXTURES, both sets.
layout(location = 5) VARYING vec4 uvs;
// These two are for ANY_TEXTURES.
layout(location = 6) centroid VARYING vec4 vertex_tangent;
layout(location = 7) flat VARYING uvec2 material_address;
// The instance's layers, and where its ranked lights are.
layout(location = 8) flat VARYING uvec2 layers_rank;
// The light that is not computed for each pixel, on each side of the surface.
layout(location = 9) centroid VARYING vec3 front_light;
layout(location = 10) centroid VARYING vec3 back_light;
layout(location = 11) centroid VARYING vec3 baked_in_vertices;

// Only for picking: one more than the span and an object, or zero and a unit's slot.
layout(location = 12) flat VARYING uvec2 picked;
