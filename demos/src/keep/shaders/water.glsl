// A river: ripples that drift downstream, shallows along the banks, and foam at their edge.
// `uv` is metres downstream, and metres from the middle.

PARAMETERS { float speed; } water;

float water_random(vec2 cell) {
    uvec2 bits = uvec2(ivec2(cell)) * uvec2(0x9e3779b1u, 0x85ebca6bu);
    uint mixed = bits.x ^ bits.y;
    return float((mixed ^ mixed >> 15) * 0x2c1b3c6du >> 8) / 16777216.0;
}

// Smooth noise from 0 to 1 in x, and its slope in y and z.
vec3 water_noise(vec2 at) {
    vec2 cell = floor(at), within = at - cell;
    vec2 blend = within * within * (3.0 - 2.0 * within), rate = 6.0 * within * (1.0 - within);
    float a = water_random(cell), b = water_random(cell + vec2(1, 0));
    float c = water_random(cell + vec2(0, 1)), d = water_random(cell + vec2(1, 1));
    vec2 slope = rate * vec2(mix(b - a, d - c, blend.y), mix(c - a, d - b, blend.x));
    return vec3(mix(mix(a, b, blend.x), mix(c, d, blend.x), blend.y), slope);
}

void shade_surface(inout MaterialSurface surface) {
    if (surface.is_proxy) return;
    vec2 drift = vec2(surface.time * water.speed, 0.0);
    vec3 swell = water_noise((surface.uv - drift) * vec2(0.35, 0.8));
    vec3 ripple = water_noise((surface.uv - 1.4 * drift) * vec2(1.3, 2.6) + swell.x);
    vec2 slope = 0.09 * swell.yz + 0.06 * ripple.yz;
    surface.normal = normalize(vec3(-slope.x, 1.0, -slope.y));

    float across = abs(surface.uv.y) + 0.8 * swell.x;
    float foam = smoothstep(6.1, 7.0, across + 0.6 * ripple.x) + smoothstep(0.62, 0.95, swell.x * ripple.x);
    surface.color *= 0.7 + 0.3 * swell.x + 0.2 * ripple.x;
    surface.color = mix(surface.color, vec3(0.17, 0.27, 0.22), 0.8 * smoothstep(3.0, 6.8, across));
    surface.color = mix(surface.color, vec3(0.7), 0.55 * min(foam, 1.0));
    surface.roughness = mix(0.2, 0.7, min(foam, 1.0));
}
