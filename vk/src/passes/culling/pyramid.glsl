// The depth pyramid. A texel of level `n` has the farthest depth in a square of `2 << n` pixels.
// Sizes are rounded up, so no pixel at an odd edge is lost.
#include "records.rs"

uvec2 viewport() {
    return uvec2(frame.viewport[0], frame.viewport[1]);
}

uvec2 level_size(uint level) {
    return ((viewport() - 1) >> (level + 1)) + 1;
}

uint level_start(uint level) {
    uint start = 0;
    for (uint finer = 0; finer < level; finer++) start += level_size(finer).x * level_size(finer).y;
    return start;
}
