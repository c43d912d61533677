// Decodes an sRGB colour with a linear alpha.
vec4 linear_color(uint bytes) {
    vec4 srgb = unpackUnorm4x8(bytes);
    vec3 curve = pow((srgb.rgb + 0.055) / 1.055, vec3(2.4));
    return vec4(mix(curve, srgb.rgb / 12.92, lessThanEqual(srgb.rgb, vec3(0.04045))), srgb.a);
}
