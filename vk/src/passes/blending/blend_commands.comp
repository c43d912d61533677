#version 460
// Writes an indirect command for each sorted part. Batches are drawn in a fixed order, so a new
// round begins wherever the list goes back to an earlier batch. If the rounds run out, the farthest
// round takes all remaining parts.
#extension GL_GOOGLE_include_directive : require
#include "frame.glsl"
#include "blend.glsl"
#include "totals.glsl"

layout(local_size_x = GROUP_SIZE) in;

layout(BY_NAME, scalar) writeonly buffer BlendCommands { CommandRecord commands[]; };

void main() {
    uint invocation = gl_GlobalInvocationID.x, count = listed;
    if (invocation >= count) return;
    if (invocation == 0) atomicAdd(totals.commands, count);
    RangeRecord range = blended[invocation].range;
    uint sorted_index = blended[invocation].sorted_index;
    uint round = BLEND_ROUNDS - 1, my_round = 0, index_in_draw = 0, nearer_batch = NO_BATCH;
    for (uint at = count; at-- > 0;) {
        uint batch = blended[at].sorted_batch;
        round -= batch > nearer_batch && round > 0 ? 1 : 0;
        nearer_batch = batch;
        my_round = at == sorted_index ? round : my_round;
        index_in_draw += at < sorted_index && batch == range.batch && round == my_round ? 1 : 0;
    }
    uint draw = range.batch * BLEND_ROUNDS + my_round;
    atomicAdd(blend_command_counts[draw], 1);
    commands[draw * sort.capacity + index_in_draw] = CommandRecord(range.index_count, 1, range.first_index, 0, invocation);
}
