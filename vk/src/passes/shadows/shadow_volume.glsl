// What `shadow_volume.vert` hands to `shadow_mask.frag`. VARYING is `out` there and `in` here.

// The capsule's first end, and its radius.
layout(location = 0) flat VARYING vec4 capsule_start;
// The vector from that end to the other, and the length of the shadow.
layout(location = 1) flat VARYING vec4 capsule_axis;

// The shadow's edge is soft over this share of the radius, to either side.
const float PENUMBRA = 0.2;
