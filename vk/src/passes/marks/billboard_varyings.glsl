// The varyings of bars and icons. `VARYING` is defined as `out` or `in`.

// The pixel's place from the billboard's top left corner.
layout(location = 0) VARYING vec2 place;
// That corner in the target's area, and the billboard's size. All are in pixels.
layout(location = 1) flat VARYING vec4 corner_size;
layout(location = 2) flat VARYING vec4 color;
layout(location = 3) flat VARYING vec4 background;
layout(location = 4) flat VARYING vec2 depth_value;
layout(location = 5) flat VARYING uvec3 shape_flags;
