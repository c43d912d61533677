// Decodes an sRGB colour with a linear alpha.
vec4 linear_color(uint bytes) {
    vec4 srgb = unpackUnorm4x8(bytes);
    vec3 curve = pow((srgb.rgb + 0.055) / 1.055, vec3(2.4));
    return vec4(mix(curve, srgb.rgb / 12.92, lessThanEqual(srgb.rgb, vec3(0.04045))), srgb.a);
}

// Encodes a linear colour as sRGB.
vec3 srgb_color(vec3 linear) {
    return mix(1.055 * pow(linear, vec3(1.0 / 2.4)) - 0.055, linear * 12.92, lessThanEqual(linear, vec3(0.0031308)));
}
