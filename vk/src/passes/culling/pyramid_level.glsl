// Makes one level of the depth pyramid from the next finer level. Level 0 is made from
// `farthest_in_pixel`, which the including shader defines.
layout(local_size_x = PYRAMID_GROUP_SIDE, local_size_y = PYRAMID_GROUP_SIDE) in;
layout(BY_NAME, scalar) buffer DepthPyramid { float pyramid[]; };
layout(push_constant) uniform Level { uint level; };

void main() {
    uvec2 texel = gl_GlobalInvocationID.xy, size = level_size(level);
    if (any(greaterThanEqual(texel, size))) return;
    uint finer = max(level, 1) - 1, finer_start = level_start(finer);
    uvec2 finer_size = level == 0 ? viewport() : level_size(finer);
    float farthest = 1.0;
    for (uint corner = 0; corner < 4; corner++) {
        uvec2 at = min(2 * texel + uvec2(corner & 1, corner >> 1), finer_size - 1);
        farthest = min(farthest, level == 0 ? farthest_in_pixel(ivec2(at)) : pyramid[finer_start + at.y * finer_size.x + at.x]);
    }
    pyramid[level_start(level) + texel.y * size.x + texel.x] = farthest;
}
