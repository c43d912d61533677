#version 460
// Sets a bit for each unit whose centre projects inside a rectangle of the screen.
#extension GL_GOOGLE_include_directive : require
#include "crowd/crowd.glsl"
#include "crowd/transform.glsl"
#include "records.rs"

layout(local_size_x = GROUP_SIZE) in;
layout(push_constant, scalar) uniform Rectangle { RectangleRecord rectangle; };
layout(buffer_reference, scalar, buffer_reference_align = 4) writeonly buffer Found { uint at[]; };

// The bits are gathered in shared memory first, because the answer is in host memory, where atomics
// are slow.
shared uint words[GROUP_SIZE / 32];

bool is_inside(UnitRecord unit) {
    if ((unit.layers & frame.layers) == 0 || (unit.layers & rectangle.layers) == 0) return false;
    float feet;
    Rows rows = world_from_unit(unit, true, feet);
    vec3 middle = vec4(characters[character_of(unit)].centre, 1.0) * rows;
    vec4 clip = frame.views[0].clip_from_world * vec4(middle, 1.0);
    vec2 pixel = (clip.xy / clip.w - frame.jitter + 1.0) / frame.clip_per_pixel;
    return clip.z >= 0.0 && clip.z <= clip.w
        && all(greaterThanEqual(pixel, rectangle.edges.xy)) && all(lessThan(pixel, rectangle.edges.zw));
}

void main() {
    uint index = gl_GlobalInvocationID.x, word = gl_LocalInvocationIndex / 32;
    if (index % 32 == 0) words[word] = 0;
    barrier();
    if (index < frame.crowd.unit_count && is_inside(units[index])) atomicOr(words[word], 1u << (index % 32));
    barrier();
    if (index % 32 == 0 && index < frame.crowd.unit_count) Found(rectangle.found).at[index / 32] = words[word];
}
