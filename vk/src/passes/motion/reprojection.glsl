// Where the last frame showed a point: see `motion/mod.rs`.
#include "records.rs"

layout(BY_NAME, scalar) uniform Reprojection { ReprojectionRecord reprojection; };

// No vector is longer along an axis, so that half floats hold the difference of two.
const float MAX_MOTION = 3e4;

// The point that a pixel shows, in clip space without the jitter. A depth of zero serves for the sky.
vec4 clip_at(vec2 pixel, float depth) {
    return vec4(pixel * frame.clip_per_pixel - 1.0 - frame.jitter, depth, 1.0);
}

// The vector in pixels from the point `here` to the point `here + change`. If that is behind the
// camera, the vector leads far off the screen.
vec2 pixels_moved(vec4 here, vec4 change) {
    vec2 moved = (change.xy - here.xy * change.w) / max(1.0 + change.w, 1e-6);
    return clamp(moved / frame.clip_per_pixel, -MAX_MOTION, MAX_MOTION);
}

// The motion vector of a point that stands still in the world.
vec2 camera_motion(vec4 here) {
    return pixels_moved(here, reprojection.clip_change * here);
}
