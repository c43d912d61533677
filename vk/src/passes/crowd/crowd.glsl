// What the shaders of units share.
#include "frame.glsl"
#include "scene/pool.glsl"
#include "culling/flags.glsl"
#include "records.rs"

layout(BY_NAME) uniform sampler2D bone_texture;

// A transform, as the columns of a matrix that multiplies a point on its left.
#define Rows mat3x4

// The pose of a unit: two frames of clips, each a first matrix above a 10-bit share of the next
// frame, and the weight of the first from 0 to 255.
struct Pose {
    uvec2 frames;
    uint weight;
};

Rows bone_matrix(uint index) {
    ivec2 texel = ivec2(index % MATRICES_PER_ROW * 3, index / MATRICES_PER_ROW);
    return Rows(
        texelFetch(bone_texture, texel, 0),
        texelFetch(bone_texture, texel + ivec2(1, 0), 0),
        texelFetch(bone_texture, texel + ivec2(2, 0), 0));
}

// A bone's transform from bind space to model space. The loops read only the frames that count.
Rows posed_bone(Pose pose, uint bone, uint bones) {
    Rows sum = Rows(0.0);
    uint frame = pose.frames.x, weight = pose.weight, done = 0;
    do {
        uint index = (frame >> 10) + bone, share = 1024 - (frame & 1023), spent = 0;
        do {
            sum += bone_matrix(index) * (float(weight * share) / (255.0 * 1024.0));
            index += bones;
            spent += share;
            share = 1024 - spent;
        } while (share != 0);
        frame = pose.frames.y;
        done += weight;
        weight = 255 - done;
    } while (weight != 0);
    return sum;
}

// The transform that applies `inner`, then `outer`.
Rows compose(Rows outer, Rows inner) {
    return mat4(inner[0], inner[1], inner[2], vec4(0, 0, 0, 1)) * outer;
}

Rows to_rows(vec4 rows[3]) {
    return Rows(rows[0], rows[1], rows[2]);
}

// A unit's level in a view that does not see it, and the place of its shadow proxy's level.
const uint UNSEEN = 15, PROXY_LEVEL = 1 + CASCADES;

// The level that the camera, a cascade or the shadow mask draws, from `PosedRecord.levels`.
uint level_in(uint levels, uint place) {
    return levels >> (4 * place) & 15;
}

// How far a screen-space shadow reaches from a point that is `height` above its unit's feet. It is
// never zero, since it is divided by.
float shadow_length(float height) {
    return (max(height, 1e-6) + frame.crowd.shadow_drop) / max(frame.to_main.y, 0.1);
}
