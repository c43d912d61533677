// Reads sprites from the atlas.

layout(BY_NAME) uniform sampler2D mark_atlas;

uvec2 unpack_pair(uint bits) {
    return uvec2(bits & 0xffff, bits >> 16);
}

// A sprite's colour at a place from 0 to 1 across and down it. `footprint` is the number of texels in
// a pixel.
vec4 read_sprite(uint sprite[2], vec2 place, float footprint) {
    vec2 size = vec2(unpack_pair(sprite[1]));
    float level = min(log2(clamp(footprint, 1.0, min(size.x, size.y))), float(textureQueryLevels(mark_atlas) - 1));
    // Within half a texel of the edge, filtering would blend in the neighbouring sprites.
    vec2 margin = min(vec2(0.5 * exp2(ceil(level - 1e-3))), 0.5 * size);
    vec2 texel = vec2(unpack_pair(sprite[0])) + clamp(place * size, margin, size - margin);
    vec4 color = textureLod(mark_atlas, texel / vec2(textureSize(mark_atlas, 0)), level);
    return frame.marks.is_atlas_opacity != 0 ? vec4(1.0, 1.0, 1.0, color.r) : color;
}
