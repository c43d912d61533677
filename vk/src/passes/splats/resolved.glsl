// What the splats in one of the camera's pixels show, and its form in 16 bytes.

struct Resolved {
    // In metres.
    float depth;
    vec3 normal;
    vec3 color;
    vec3 emission;
    float metallic;
    float roughness;
    bool is_unlit;
    bool receives_shadows;
    // A bit for each covered sample.
    uint covered;
};

uint pixel_index(uvec2 pixel) {
    return pixel.y * frame.viewport[0] + pixel.x;
}

uint first_key_of(uvec2 pixel) {
    return frame.splats.first_keys[0] + pixel_index(pixel) * frame.splats.samples;
}

// In a frame with motion vectors, each pixel has one key, and copies of the keys follow them.
uint copied_key_of(uvec2 pixel) {
    return first_key_of(pixel) + frame.viewport[0] * frame.viewport[1];
}

// Returns the slot of the unit that one of the camera's keys names, and writes the index of its splat.
uint slot_in_key(uint key, out uint index) {
    uint id = key & (1u << frame.splats.depth_shift) - 1, slot = id >> frame.splats.slot_shift;
    index = id - (slot << frame.splats.slot_shift);
    return slot;
}

// Colours are stored as their square roots. Emission is divided by a power of two first, whose
// exponent is its last byte.
uvec4 pack_resolved(Resolved it) {
    uint exponent = (floatBitsToUint(max(max(it.emission.r, it.emission.g), max(it.emission.b, 1e-9))) >> 23) + 1;
    uint flags = it.covered | uint(it.is_unlit) << 4 | uint(it.receives_shadows) << 5;
    return uvec4(
        floatBitsToUint(it.depth),
        packSnorm4x8(vec4(octahedral_encode(it.normal), it.roughness, 0.0)) | flags << 24,
        packUnorm4x8(vec4(sqrt(it.color), it.metallic)),
        packUnorm4x8(vec4(sqrt(it.emission / uintBitsToFloat(exponent << 23)), 0.0)) | exponent << 24);
}

Resolved unpack_resolved(uvec4 bits) {
    vec4 shape = unpackSnorm4x8(bits.y), color = unpackUnorm4x8(bits.z);
    vec3 emission = unpackUnorm4x8(bits.w).rgb;
    uint flags = bits.y >> 24;
    return Resolved(
        uintBitsToFloat(bits.x), normalize(octahedral_decode(shape.xy)),
        color.rgb * color.rgb, emission * emission * uintBitsToFloat(bits.w >> 24 << 23),
        color.a, shape.z, (flags & 16) != 0, (flags & 32) != 0, flags & 15);
}
