#version 460
// A vertex of the box around the shadow of one of a unit's capsules.
#extension GL_GOOGLE_include_directive : require
#include "crowd/crowd.glsl"
#include "crowd/pose_lists.glsl"
#include "fading/dither.glsl"
#define VARYING out
#include "shadow_volume.glsl"

layout(BY_NAME, scalar) readonly buffer PosedUnits { PosedUnitRecord posed[]; };
layout(BY_NAME, scalar) readonly buffer PosedUnitExtras { PosedUnitExtraRecord extras[]; };
layout(BY_NAME, scalar) readonly buffer VisibleUnits { uint visible[]; };
layout(BY_NAME, scalar) readonly buffer Capsules { CapsuleRecord capsules[]; };

// A corner of the box around everything that a capsule can shade.
vec4 shadow_volume(uint index, PosedUnitRecord unit, Pose pose) {
    CapsuleRecord capsule = capsules[gl_VertexIndex >> 3];
    Rows rows = to_rows(unit.rows);
    uint list = extras[index].pose_list;
    vec3 ends[2];
    for (uint i = 0; i < 2; i++) {
        BoneSum bone = NO_BONES;
        add_bone(bone, pose, list, capsule.end_bones[i], capsule.bones, 1.0);
        vec3 in_model = vec4(capsule.ends[i], 1.0) * finish_bones(bone, list);
        ends[i] = vec4(in_model, 1.0) * rows;
    }
    float radius = capsule.radius * length(rows[0].xyz), reach = radius * (1.0 + PENUMBRA);
    float shadow_reach = shadow_length(max(ends[0].y, ends[1].y) - extras[index].feet);
    vec3 axis = ends[1] - ends[0];
    capsule_start = vec4(ends[0], radius);
    capsule_axis = vec4(axis, shadow_reach);

    vec3 z = -frame.to_main, across = axis - z * dot(axis, z);
    vec3 other = cross(z, abs(z.x) < 0.7 ? vec3(1, 0, 0) : vec3(0, 0, 1));
    vec3 x = normalize(length(across) > 0.01 * radius ? across : other);
    mat3 box = mat3(x, cross(z, x), z);
    vec3 centre = ends[0] + 0.5 * (axis + z * shadow_reach);
    vec3 half_size = 0.5 * abs(axis * box) + vec3(reach, reach, 0.5 * shadow_reach);

    // A camera inside the box sees no front faces, so the box is turned inside out and moved to the
    // near plane.
    bool is_inside = frame.perspective != 0 && all(lessThan(abs(centre * box), half_size + frame.near_corner_distance));
    vec3 corner = vec3(ivec3(gl_VertexIndex) >> ivec3(0, 1, 2) & 1) * 2.0 - 1.0;
    if (is_inside) corner *= -(1.0 + frame.near_corner_distance / half_size);
    vec4 clip = frame.views[0].clip_from_world * vec4(centre + box * (corner * half_size), 1.0);
    return is_inside ? clip.xyww : clip;
}

void main() {
    uint entry = visible[gl_InstanceIndex], index = entry & ~COARSE;
    dither_range = lod_range(UNDITHERED, extras[index].splits >> 16, entry >= COARSE);
    PosedUnitRecord unit = posed[index];
    gl_Position = shadow_volume(index, unit, Pose(uvec2(unit.frames[0], unit.frames[1]), unit.levels >> 24));
}
