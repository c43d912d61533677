#version 460
// Stretches the picture's depth over a host's attachment.
#extension GL_GOOGLE_include_directive : require
#include "frame.glsl"

layout(BY_NAME) uniform sampler2D scene_depth;
layout(location = 0) in vec2 clip;

void main() {
    gl_FragDepth = textureLod(scene_depth, clip * 0.5 + 0.5, 0.0).r;
}
