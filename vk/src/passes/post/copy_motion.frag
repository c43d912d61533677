#version 460
// Stretches the picture's motion vectors over a host's attachment.
#extension GL_GOOGLE_include_directive : require
#include "frame.glsl"
#include "motion/motion.glsl"

layout(location = 0) in vec2 clip;
layout(location = 0) out vec4 motion;

void main() {
    ivec2 size = textureSize(scene_depth, 0);
    motion = vec4(motion_at(min(ivec2((clip * 0.5 + 0.5) * vec2(size)), size - 1)).vector, 0.0, 0.0);
}
