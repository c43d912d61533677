// What a bin's pipelines are specialised for: see `scene/bins.rs`.
layout(constant_id = 0) const uint TEXTURES = 0;
const uint NO_TEXTURES = 0, BASE_COLOR_ONLY = 1, ANY_TEXTURES = 2;

layout(constant_id = 1) const uint ALPHA = 0;
const uint OPAQUE = 0, MASK = 1, BLEND = 2;

// What a vertex shader makes: see `render/pipelines.rs`.
layout(constant_id = 2) const uint SHAPE = 0;
const uint SURFACE = 0, DEPTH_ONLY = 1, SHADOW_VOLUME = 2;

const uint BASE_COLOR = 0, METALLIC_ROUGHNESS = 1, NORMAL = 2, OCCLUSION = 3, EMISSION = 4;
