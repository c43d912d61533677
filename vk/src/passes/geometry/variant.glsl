// What a bin's pipelines are specialised for: see `scene/bins.rs`.
layout(constant_id = 1) const uint TEXTURES = 0;
const uint NO_TEXTURES = 0, BASE_COLOR_ONLY = 1, ANY_TEXTURES = 2, TERRAIN_LAYERS = 3;

layout(constant_id = 2) const uint ALPHA = 0;
const uint OPAQUE = 0, MASK = 1, BLEND = 2;

// Whether the pipeline needs nothing of the material, so that only the position matters.
layout(constant_id = 3) const bool IS_DEPTH_ONLY = false;

// The tier of shader LOD: see `passes/technique.rs`.
layout(constant_id = 4) const uint SHADING = 0;
const uint NORMAL_MAPPED = 0, PLAIN = 1, DIFFUSE = 2, VERTEX_LIT = 3, UNLIT = 4;
