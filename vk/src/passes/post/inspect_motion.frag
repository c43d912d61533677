#version 460
// Draws the motion vectors as colours: see `Inspect::Motion`.
#extension GL_GOOGLE_include_directive : require
#include "frame.glsl"
#include "motion/motion.glsl"

layout(location = 0) out vec4 shown;

// The speed, in pixels a frame, at which a colour is halfway from grey to its end.
const float HALF_SPEED = 2.0;

void main() {
    vec2 velocity = -motion_at(ivec2(gl_FragCoord.xy)).vector;
    vec3 numbers = 0.5 + 0.5 * vec3(velocity / (length(velocity) + HALF_SPEED), 0.0);
    shown = vec4(0.7 * numbers * numbers, 1.0);
}
