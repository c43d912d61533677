// The varyings from `shadow_volume.vert` to `shadow_mask.frag`, which define `VARYING` as `out` and
// `in`.

// The capsule's first end, and its radius.
layout(location = 0) flat VARYING vec4 capsule_start;
// The vector from the capsule's first end to its second, and the length of the shadow.
layout(location = 1) flat VARYING vec4 capsule_axis;

// The shadow's edge is soft over this share of the radius, to either side.
const float PENUMBRA = 0.2;
