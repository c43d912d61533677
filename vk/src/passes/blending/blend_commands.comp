#version 460
// Writes each draw's commands: an indexed one for each of its nearest parts, and one that pulls the
// indices of all the others.
#extension GL_GOOGLE_include_directive : require
#include "frame.glsl"
#include "blend.glsl"

layout(local_size_x = GROUP_SIZE) in;

// Without indirect counts every command is drawn, so the unused ones must be empty.
layout(constant_id = 1) const bool CLEAR_UNUSED = false;

layout(BY_NAME, scalar) writeonly buffer IndexedCommands { CommandRecord indexed_commands[]; };
layout(BY_NAME, scalar) writeonly buffer PulledCommands { PulledCommandRecord pulled_commands[]; };

void main() {
    uint command = gl_GlobalInvocationID.x;
    uint draw = command / sort.indexed_parts, index = command % sort.indexed_parts;
    if (draw >= sort.batch_count * BLEND_ROUNDS) return;
    uint first = draws[draw].first, first_indexed = draws[draw].end - draws[draw].indexed_count;
    if (index < draws[draw].indexed_count) {
        uint part = first_indexed + index;
        indexed_commands[command] = CommandRecord(blended[part].index_count, 1, blended[part].first_index, 0, part);
    } else if (CLEAR_UNUSED) {
        indexed_commands[command] = CommandRecord(0, 0, 0, 0, 0);
    }

    if (index == 0 && first < first_indexed) {
        uint start = blended[first].indices_before;
        pulled_commands[draw] = PulledCommandRecord(blended[first_indexed].indices_before - start, 1, start, first_indexed - 1);
    } else if (index == 0) {
        pulled_commands[draw] = PulledCommandRecord(0, 0, 0, 0);
    }
}
