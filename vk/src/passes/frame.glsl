// What every shader starts with: the shared records and the frame's constants.
#extension GL_EXT_scalar_block_layout : require
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_buffer_reference_uvec2 : require

#include "scene/records.rs"
#include "scene/dynamic/records.rs"
#include "records.rs"

// Marks a buffer or an image that a pass binds by the name of its block or its sampler. The real
// binding number is filled in when the pipeline is made: see `gpu/shader.rs`.
#define BY_NAME set = 0, binding = 0

layout(BY_NAME, scalar) uniform Frame { FrameRecord frame; };

// The `WITH_` bits that the pipeline is specialised for. Other constants are numbered from 1.
layout(constant_id = 0) const uint FEATURES = 0;

bool has(uint feature) {
    return (FEATURES & feature) != 0;
}

const float PI = 3.14159265;

vec3 transform_point(vec4 rows[3], vec3 point) {
    vec4 p = vec4(point, 1.0);
    return vec3(dot(rows[0], p), dot(rows[1], p), dot(rows[2], p));
}

vec3 transform_vector(vec4 rows[3], vec3 v) {
    return vec3(dot(rows[0].xyz, v), dot(rows[1].xyz, v), dot(rows[2].xyz, v));
}

float luminance(vec3 color) {
    return dot(color, vec3(0.2126, 0.7152, 0.0722));
}

// Scales light by the exposure so that it fits in half floats, which could not hold lux or candela.
// The clamp leaves room to add two such values.
#define EXPOSED(light) min((light) * frame.exposure, 3e4)

// The distance from the camera to a point, along the view ray through that point.
float distance_to(vec3 position) {
    return frame.perspective != 0 ? length(position) : dot(position, frame.forward);
}

vec3 ray_to(vec3 position) {
    return frame.perspective != 0 ? normalize(position) : frame.forward;
}

// The world position that a pixel shows, reconstructed from its depth.
vec3 position_at(vec2 pixel, float depth) {
    vec4 world = frame.world_from_clip * vec4(pixel * frame.clip_per_pixel - 1.0, depth, 1.0);
    return world.xyz / max(world.w, 1e-12);
}

// Inverts the octahedral encoding of `Vertex::new`. The result is not normalized.
vec3 octahedral_decode(vec2 encoded) {
    vec3 normal = vec3(encoded, 1.0 - abs(encoded.x) - abs(encoded.y));
    normal.xy += mix(vec2(1.0), vec2(-1.0), lessThan(encoded, vec2(0.0))) * min(normal.z, 0.0);
    return normal;
}

vec2 octahedral_encode(vec3 normal) {
    normal /= dot(abs(normal), vec3(1.0));
    return normal.z < 0.0 ? (1.0 - abs(normal.yx)) * mix(vec2(1.0), vec2(-1.0), lessThan(normal.xy, vec2(0.0))) : normal.xy;
}
