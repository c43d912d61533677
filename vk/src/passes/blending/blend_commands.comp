#version 460
// Gives each sorted part a command. Batches are drawn in a fixed order, so wherever the list goes
// back to an earlier batch, a new round begins. The farthest round takes all that the others cannot.
#extension GL_GOOGLE_include_directive : require
#include "frame.glsl"
#include "blend.glsl"
#include "totals.glsl"

layout(local_size_x = GROUP_SIZE) in;

layout(BY_NAME, scalar) writeonly buffer BlendCommands { CommandRecord commands[]; };

void main() {
    uint me = gl_GlobalInvocationID.x, count = listed;
    if (me >= count) return;
    if (me == 0) atomicAdd(totals.commands, count);
    RangeRecord range = blended[me].range;
    uint place = blended[me].place, round = BLEND_ROUNDS - 1, my_round = 0, before_me = 0, nearer_batch = NO_BATCH;
    for (uint at = count; at-- > 0;) {
        uint batch = blended[at].batch_in_this_place;
        round -= batch > nearer_batch && round > 0 ? 1 : 0;
        nearer_batch = batch;
        my_round = at == place ? round : my_round;
        before_me += at < place && batch == range.batch && round == my_round ? 1 : 0;
    }
    uint draw = range.batch * BLEND_ROUNDS + my_round;
    atomicAdd(blend_command_counts[draw], 1);
    commands[draw * sort.capacity + before_me] = CommandRecord(range.index_count, 1, range.first_index, 0, me);
}
