// The varyings from `shadow_volume.vert` to `shadow_mask.frag`, which define `VARYING` as `out` and
// `in`.
#include "capsule.glsl"

// The capsule's first end, and its radius.
layout(location = 0) flat VARYING vec4 capsule_start;
// The vector from the capsule's first end to its second, and the length of the shadow.
layout(location = 1) flat VARYING vec4 capsule_axis;
// The thresholds at which the capsule casts its shadow, which are all unless it is fading.
layout(location = 2) flat VARYING uint dither_range;
