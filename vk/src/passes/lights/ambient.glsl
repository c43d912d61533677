// Ambient light from the sky or from light probes, as the spherical harmonics of
// `farfield_core::light`.

// The probe grid. Each image layer is one horizontal layer of probes, and has a block of columns
// for each harmonic.
layout(BY_NAME) uniform sampler2DArray probe_layers;

float[HARMONICS] harmonic_basis(vec3 n) {
    return float[](1.0, n.y, n.z, n.x, n.x * n.y, n.y * n.z, 3.0 * n.z * n.z - 1.0, n.x * n.z, n.x * n.x - n.y * n.y);
}

// The light that the sky and the ground give a matt white surface.
vec3 sky_light(vec3 normal) {
    float basis[HARMONICS] = harmonic_basis(normal);
    vec3 sum = vec3(0.0);
    for (uint term = 0; term < HARMONICS; term++) sum += frame.lights.sky[term] * basis[term];
    return max(sum, 0.0);
}

vec3 ambient_light(vec3 position, vec3 normal) {
    if (!has(WITH_PROBES)) return sky_light(normal);
    vec3 size = vec3(textureSize(probe_layers, 0)), counts = vec3(size.x / HARMONICS, size.zy);
    vec3 in_grid = (position - frame.lights.first_probe) * frame.lights.probes_per_metre;
    vec3 cell = clamp(in_grid, vec3(0.0), counts - 1.0), sum = vec3(0.0);

    float basis[HARMONICS] = harmonic_basis(normal);
    for (uint term = 0; term < HARMONICS; term++) {
        vec2 uv = (cell.xz + vec2(term * counts.x, 0.0) + 0.5) / size.xy;
        vec3 below = textureLod(probe_layers, vec3(uv, floor(cell.y)), 0.0).rgb;
        vec3 above = textureLod(probe_layers, vec3(uv, ceil(cell.y)), 0.0).rgb;
        sum += mix(below, above, fract(cell.y)) * basis[term];
    }
    return mix(max(sum, 0.0), sky_light(normal), min(distance(in_grid, cell), 1.0));
}
