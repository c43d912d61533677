// Skinning and level-of-detail functions that the shaders of units share.
#include "frame.glsl"
#include "scene/pool.glsl"
#include "culling/records.rs"
#include "records.rs"

layout(BY_NAME) uniform sampler2D bone_texture;

// An affine transform. Its three rows are stored as the columns of a matrix, so a point is
// transformed by `vec4(point, 1.0) * rows`.
#define Rows mat3x4

// The pose of a unit, as a blend of its two heaviest clips.
struct Pose {
    // For each clip, the high 22 bits are the index of its current frame's first matrix in the bone
    // texture, and the low 10 bits are the interpolation factor towards the next frame.
    uvec2 frames;
    // The weight of the first clip, from 1 to 255.
    uint weight;
};

Rows bone_matrix(uint index) {
    ivec2 texel = ivec2(index % MATRICES_PER_ROW * 3, index / MATRICES_PER_ROW);
    return Rows(
        texelFetch(bone_texture, texel, 0),
        texelFetch(bone_texture, texel + ivec2(1, 0), 0),
        texelFetch(bone_texture, texel + ivec2(2, 0), 0));
}

// Adds a bone's matrix in one clip to `sum`. The next frame is read only if it has any weight.
void add_frame(inout Rows sum, uint clip_frame, uint bone, uint bones, float weight) {
    uint index = (clip_frame >> 10) + bone, share = 1024 - (clip_frame & 1023), spent = 0;
    do {
        sum += bone_matrix(index) * (weight * float(share) / 1024.0);
        index += bones;
        spent += share;
        share = 1024 - spent;
    } while (share != 0);
}

// A bone's transform from bind space to model space.
Rows posed_bone(Pose pose, uint bone, uint bones) {
    Rows sum = Rows(0.0);
    uint clip_frame = pose.frames.x, weight = pose.weight, done = 0;
    do {
        add_frame(sum, clip_frame, bone, bones, float(weight) / 255.0);
        clip_frame = pose.frames.y;
        done += weight;
        weight = 255 - done;
    } while (weight != 0);
    return sum;
}

// The transform that applies `inner`, then `outer`. `weight` is the sum of the weights with which
// `inner` was blended.
Rows compose(Rows outer, Rows inner, float weight) {
    return mat4(inner[0], inner[1], inner[2], vec4(0, 0, 0, weight)) * outer;
}

Rows compose(Rows outer, Rows inner) {
    return compose(outer, inner, 1.0);
}

Rows to_rows(vec4 rows[3]) {
    return Rows(rows[0], rows[1], rows[2]);
}

// Whether a bone of this rank is among those that a joint covers: see `JointRecord.covered`.
bool is_covered(uint rank, uint covered) {
    return rank >= (covered & 0xffff) && rank < covered >> 16;
}

// `NOT_VISIBLE` is a unit's level in a view that does not see it. `PROXY_LEVEL` is the index of the
// shadow proxy's level in `PosedUnitRecord.levels`.
const uint NOT_VISIBLE = 15, PROXY_LEVEL = 1 + CASCADES;

// An entry of the list of visible units is a unit's slot. This bit is set in it for the coarser of
// the two levels of a fading unit.
const uint COARSE = 1u << 31;

// Set in `PosedUnitExtraRecord.flags` if the unit's clips snap to their nearest frames.
const uint NEAREST_FRAMES = 1 << 4;

// Extracts from `PosedUnitRecord.levels` the level that the camera, a cascade or the shadow mask
// draws.
uint level_in(uint levels, uint index) {
    return levels >> (4 * index) & 15;
}

// The coarsest level whose error is less than `tolerance`, which is a length in model space.
uint level_within(float errors[MAX_LODS], float tolerance) {
    uint level = 0;
    // Missing levels have a huge error, and must not be picked even if the tolerance is infinite.
    for (uint next = 1; next < MAX_LODS; next++) level += errors[next] < tolerance && errors[next] < 1e38 ? 1 : 0;
    return level;
}

// The length of the screen-space shadow of a point that is `height` above its unit's feet. It is
// never zero, because callers divide by it.
float shadow_length(float height) {
    return (max(height, 1e-6) + frame.crowd.shadow_drop) / max(frame.to_main.y, 0.1);
}
