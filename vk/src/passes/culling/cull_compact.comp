#version 460
// Turns the slots that have instances into indirect commands, one workgroup for each bin in each
// set of draws. Commands keep the slots' order, so that coplanar surfaces do not flicker.
#extension GL_GOOGLE_include_directive : require
#include "cull.glsl"
#include "totals.glsl"

// Without indirect counts every slot's command is drawn, so the unused ones must be empty.
layout(constant_id = 1) const bool CLEAR_UNUSED = false;

layout(BY_NAME, scalar) writeonly buffer ObjectCommands { CommandRecord commands[]; };
// The number of commands of each bin, in each set of draws.
layout(BY_NAME, scalar) writeonly buffer ObjectCommandCounts { uint command_counts[]; };

// The numbers are those of `Phase` in `occlusion.rs`.
layout(push_constant) uniform Phase { uint phase; };
const uint LATE_PHASE = 1, MOVING_PHASE = 2;

shared uint used_by_invocation[GROUP_SIZE];

void main() {
    uint bin = gl_WorkGroupID.x, invocation = gl_LocalInvocationID.x;
    uint first_list = phase == LATE_PHASE ? first_late_list() : phase == MOVING_PHASE ? first_moving_list() : 0;
    uint draw_set = gl_WorkGroupID.y + first_list * frame.draw_sets;
    uint first = draw_set * frame.slot_count + bins[bin].first_slot, end = first + bins[bin].slot_count;
    uint share = (bins[bin].slot_count + GROUP_SIZE - 1) / GROUP_SIZE;
    uint my_first = first + invocation * share, my_end = min(my_first + share, end);

    uint used = 0, instances = 0;
    for (uint slot = my_first; slot < my_end; slot++) {
        used += slots[slot].instances != 0 ? 1 : 0;
        instances += slots[slot].instances;
    }
    used_by_invocation[invocation] = used;
    barrier();

    uint command = first, all_used = 0;
    for (uint other = 0; other < GROUP_SIZE; other++) {
        command += other < invocation ? used_by_invocation[other] : 0;
        all_used += used_by_invocation[other];
    }
    if (invocation == 0) {
        command_counts[draw_set * frame.bin_count + bin] = all_used;
        atomicAdd(totals.commands, all_used);
    }

    uint next_visible = instances != 0 ? atomicAdd(totals.visible, instances) : 0;
    for (uint slot = my_first; slot < my_end; slot++) {
        if (CLEAR_UNUSED && slot >= first + all_used) commands[slot] = CommandRecord(0, 0, 0, 0, 0);
        SlotRecord found = slots[slot];
        if (found.instances == 0) continue;
        commands[command++] = CommandRecord(found.index_count, found.instances, found.first_index, 0, next_visible);
        slots[slot].instances = next_visible;
        next_visible += found.instances;
        if (phase != MOVING_PHASE && gl_WorkGroupID.y < FIRST_SHADOW_LIST * frame.draw_sets) add_triangles(found.index_count / 3, found.instances);
    }
}
