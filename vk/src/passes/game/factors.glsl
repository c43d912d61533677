// Applies what a game's passes have written before lighting.
layout(BY_NAME) uniform sampler2D surface_factors;

void apply_surface_factors(inout Surface surface) {
    if (!has(WITH_SURFACE_FACTORS)) return;
    vec4 factors = max(texelFetch(surface_factors, ivec2(gl_FragCoord.xy), 0), 0.0);
    surface.color *= factors.rgb;
    surface.occlusion *= factors.a;
}
