#version 460
// Stretches the picture's depth over a host's attachment.

layout(set = 0, binding = 25) uniform sampler2D depth;
layout(location = 0) in vec2 clip;

void main() {
    gl_FragDepth = textureLod(depth, clip * 0.5 + 0.5, 0.0).r;
}
