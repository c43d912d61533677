// What a bin's pipelines are specialised for: see `scene/bins.rs`.
layout(constant_id = 1) const uint TEXTURES = 0;
const uint NO_TEXTURES = 0, BASE_COLOR_ONLY = 1, ANY_TEXTURES = 2;

layout(constant_id = 2) const uint ALPHA = 0;
const uint OPAQUE = 0, MASK = 1, BLEND = 2;

// What a vertex shader makes: see `render/pipelines.rs`.
layout(constant_id = 3) const uint SHAPE = 0;
const uint SURFACE = 0, DEPTH_ONLY = 1, SHADOW_VOLUME = 2;

// The tier of shader LOD: see `render/technique.rs`.
layout(constant_id = 4) const uint SHADING = 0;
const uint NORMAL_MAPPED = 0, PLAIN = 1, DIFFUSE = 2, VERTEX_LIT = 3, UNLIT = 4;

const uint BASE_COLOR = 0, METALLIC_ROUGHNESS = 1, NORMAL = 2, OCCLUSION = 3, EMISSION = 4, LIGHTMAP = 5;
