#version 460
// Gives each bucket of units its range of the visible list, and writes its indirect commands.
// `gl_WorkGroupID.y` is the character.
#extension GL_GOOGLE_include_directive : require
#include "unit_cull.glsl"
#include "totals.glsl"

layout(BY_NAME, scalar) writeonly buffer UnitCommands { CommandRecord commands[]; };
layout(BY_NAME, scalar) readonly buffer Characters { CharacterRecord characters[]; };
layout(push_constant) uniform Phase { bool is_late; };

#define CHARACTER characters[gl_WorkGroupID.y]

void main() {
    uint sets = frame.draw_sets, level = gl_GlobalInvocationID.x % MAX_LODS;
    uint view = gl_GlobalInvocationID.x / MAX_LODS / sets, draw_set = gl_GlobalInvocationID.x / MAX_LODS % sets;
    if (gl_GlobalInvocationID.xy == uvec2(0)) totals.all_commands = frame.crowd.character_count * sets * MAX_LODS;
    bool is_camera = view == 0;
    if (view > (is_late ? 0 : frame.view_count)) return;
    if (is_late) view = late_view();
    uint bucket = bucket_of(gl_WorkGroupID.y, view, draw_set, level), count = buckets[bucket];
    uint first = count != 0 ? atomicAdd(totals.listed_units, count) : 0;
    buckets[bucket] = first;
    if (is_camera && count != 0) atomicAdd(totals.visible_units[draw_set], count);

    // The shadow proxies' commands come last, because their number differs from a view's.
    uint view_slot = view < frame.view_count ? view : is_late ? frame.view_count : late_view();
    uint view_start = view_slot * sets * frame.crowd.commands_per_view, used = 0;
    if (view == frame.view_count) {
        uint capsule = CHARACTER.proxy_capsules[level], end = CHARACTER.proxy_capsules[level + 1];
        used = count != 0 ? 1 : 0;
        commands[view_start + (gl_WorkGroupID.y * sets + draw_set) * MAX_LODS + level] =
            CommandRecord(used * (end - capsule) * BOX_INDICES, count, 0, 8 * capsule, first);
    } else if (level < CHARACTER.lod_count) {
        for (uint material = 0; material < CHARACTER.material_count; material++) {
            uint part = material * CHARACTER.lod_count + level;
            RangeRecord range = Ranges(CHARACTER.ranges).at[part];
            uint instances = range.index_count != 0 ? count : 0;
            commands[view_start + draw_set * frame.crowd.commands_per_view + CHARACTER.first_command + part] =
                CommandRecord(range.index_count, instances, range.first_index, 0, first);
            used += instances != 0 ? 1 : 0;
            if (is_camera && instances != 0) add_triangles(range.index_count / 3, instances);
        }
    }
    if (used != 0) atomicAdd(totals.commands, used);
}
