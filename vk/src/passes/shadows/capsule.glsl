// The shadow of a capsule.

// The shadow's edge is soft over this share of the radius, to either side.
const float PENUMBRA = 0.2;

// How much of the main light a capsule hides from a point, which is relative to the capsule's first
// end. `axis` leads to its second end, and its shadow is `shadow_reach` long.
float capsule_shade(vec3 point, vec3 axis, float radius, float shadow_reach) {
    // Seen from the light, the capsule covers all points within its radius of a line segment.
    vec3 across = axis - frame.to_main * dot(axis, frame.to_main);
    vec3 to_line = axis * clamp(dot(point, across) / max(dot(across, across), 1e-12), 0.0, 1.0) - point;
    float behind = dot(to_line, frame.to_main), miss = length(to_line - frame.to_main * behind);
    // A point on or inside the capsule belongs to the unit's own body, and is not shadowed.
    float gap = distance(point, axis * clamp(dot(point, axis) / max(dot(axis, axis), 1e-12), 0.0, 1.0));

    return (1.0 - smoothstep(1.0 - PENUMBRA, 1.0 + PENUMBRA, miss / radius))
        * smoothstep(1.0, 1.5, gap / radius)
        * (1.0 - smoothstep(0.8, 1.0, behind / shadow_reach))
        * float(behind > 0.0);
}
