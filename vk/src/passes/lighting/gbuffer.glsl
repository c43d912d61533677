// The G-buffer of the deferred and pre-pass paths. Only the deferred path stores colours.
//
//   colours   RGBA8 sRGB   base colour │ metalness
//   normals   RG32         normal 32 │ smooth normal 16, roughness 14, matte 1, receives shadows 1
//   layers    R32
layout(BY_NAME) uniform sampler2D scene_depth;
layout(BY_NAME) uniform sampler2D stored_colors;
layout(BY_NAME) uniform usampler2D stored_normals;
layout(BY_NAME) uniform usampler2D stored_layers;

uvec2 pack_normals(Surface surface) {
    uint flags = (surface.is_matte ? 1 : 0) | (surface.receives_shadows ? 2 : 0);
    uint rest = uint(surface.roughness * 16383.0 + 0.5) << 16 | flags << 30;
    return uvec2(
        packSnorm2x16(octahedral_encode(surface.normal)),
        packSnorm4x8(vec4(octahedral_encode(surface.smooth_normal), 0.0, 0.0)) | rest);
}

// Reads a surface from the G-buffer. Without `has_colors`, the surface is a white dielectric.
Surface read_g_buffer(ivec2 pixel, bool has_colors) {
    uvec2 words = texelFetch(stored_normals, pixel, 0).xy;
    Surface surface = plain_surface(normalize(octahedral_decode(unpackSnorm2x16(words.x))));
    surface.smooth_normal = normalize(octahedral_decode(unpackSnorm4x8(words.y).xy));
    surface.roughness = float(words.y >> 16 & 16383) / 16383.0;
    surface.is_matte = (words.y >> 30 & 1) != 0;
    surface.receives_shadows = words.y >> 31 != 0;
    surface.layers = texelFetch(stored_layers, pixel, 0).x;
    if (has_colors) {
        vec4 colors = texelFetch(stored_colors, pixel, 0);
        surface.color = colors.rgb;
        surface.metallic = colors.a;
    }
    return surface;
}
