#version 460
// Poses each unit whose mesh the camera sees once more, as the last frame had it.
#extension GL_GOOGLE_include_directive : require
#define READS_LAST_CROWD
#include "crowd/crowd.glsl"
#include "crowd/transform.glsl"
#include "crowd/write_pose_list.glsl"

layout(local_size_x = GROUP_SIZE) in;

layout(BY_NAME, scalar) readonly buffer MeshUnits { uint mesh_workgroups[3]; uint mesh_count; uint mesh_units[]; };
layout(BY_NAME, scalar) readonly buffer PosedUnits { PosedUnitRecord posed[]; };
layout(BY_NAME, scalar) readonly buffer PosedUnitExtras { PosedUnitExtraRecord extras[]; };
layout(BY_NAME, scalar) writeonly buffer LastPoses { LastPoseRecord last_poses[]; };

void main() {
    if (gl_GlobalInvocationID.x >= mesh_count) return;
    uint slot = mesh_units[gl_GlobalInvocationID.x] & 0xffffff, lod = level_in(posed[slot].levels, 0);
    if (lod == NOT_VISIBLE) return;
    if (!was_in_last_crowd(slot)) {
        last_poses[slot] = LastPoseRecord(posed[slot].rows, posed[slot].frames, posed[slot].levels >> 24, extras[slot].pose_list);
        return;
    }
    reads_last_crowd = true;
    UnitRecord unit = unit_in(slot);
    float feet;
    Rows rows = world_from_unit(unit, true, feet);
    bool nearest = (extras[slot].flags & NEAREST_FRAMES) != 0;
    uint list;
    Pose pose = pose_for_lod(character_of(unit), lod, main_track(unit, slot), overlay_of(unit, slot), nearest, list);
    last_poses[slot] = LastPoseRecord(vec4[3](rows[0], rows[1], rows[2]), uint[2](pose.frames.x, pose.frames.y), pose.weight, list);
}
