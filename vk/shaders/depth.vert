#version 460
// A vertex's position alone, for opaque shadow casters.
#extension GL_GOOGLE_include_directive : require
#include "vertex.glsl"

void main() {
    gl_Position = clip_position(pull_vertex());
}
