#version 460
// Deals each batch's sorted parts out to the rounds, beginning with the nearest round. It runs as
// one workgroup, in which each invocation has a share of the batches.
//
// A round draws the batches in their order. So it cannot take a part that is farther than a part of
// an earlier batch, and it ends at the nearest such part. The farthest round takes all that is left.
#extension GL_GOOGLE_include_directive : require
#include "frame.glsl"
#include "blend.glsl"
#include "totals.glsl"

layout(local_size_x = GROUP_SIZE) in;

// For each invocation, the nearness of the nearest part that its batches have left.
shared uint nearest_left[GROUP_SIZE];
// For each round, the nearness of the nearest part that it cannot take.
shared uint limits[BLEND_ROUNDS];

// The first part before `end` that is in a later batch, or in this batch and nearer than `nearness`.
uint first_nearer(uint batch, uint nearness, uint end) {
    uint low = 0;
    while (low < end) {
        uint middle = (low + end) / 2, other = blended[middle].batch;
        if (other != batch ? other > batch : blended[middle].nearness > nearness) end = middle; else low = middle + 1;
    }
    return low;
}

// The nearness of a batch's last part before `end`, or zero if it has none.
uint nearest_before(uint batch, uint end) {
    if (end == 0) return 0;
    return blended[end - 1].batch == batch ? blended[end - 1].nearness : 0;
}

void main() {
    uint invocation = gl_LocalInvocationID.x, share = (sort.batch_count + GROUP_SIZE - 1) / GROUP_SIZE;
    uint first_batch = invocation * share, end_batch = min(first_batch + share, sort.batch_count);
    if (invocation < BLEND_ROUNDS) limits[invocation] = 0;
    for (uint batch = first_batch; batch < end_batch; batch++) {
        draws[batch * BLEND_ROUNDS + BLEND_ROUNDS - 1].end = first_nearer(batch, ~0u, listed);
    }

    uint commands = 0;
    for (uint round = BLEND_ROUNDS; round-- > 0;) {
        uint nearest = 0;
        for (uint batch = first_batch; batch < end_batch; batch++) {
            nearest = max(nearest, nearest_before(batch, draws[batch * BLEND_ROUNDS + round].end));
        }
        nearest_left[invocation] = nearest;
        barrier();

        uint nearest_earlier = 0, limit = 0;
        for (uint other = 0; other < invocation; other++) nearest_earlier = max(nearest_earlier, nearest_left[other]);
        for (uint batch = first_batch; batch < end_batch; batch++) {
            uint end = draws[batch * BLEND_ROUNDS + round].end;
            if (nearest_earlier > 0) limit = max(limit, nearest_before(batch, first_nearer(batch, nearest_earlier - 1, end)));
            nearest_earlier = max(nearest_earlier, nearest_before(batch, end));
        }
        if (round > 0) atomicMax(limits[round], limit);
        barrier();

        for (uint batch = first_batch; batch < end_batch; batch++) {
            uint draw = batch * BLEND_ROUNDS + round, end = draws[draw].end;
            uint first = first_nearer(batch, limits[round], end);
            uint indexed = min(end - first, sort.indexed_parts), pulled = end - first > indexed ? 1 : 0;
            draws[draw] = BlendDrawRecord(first, end, indexed, pulled);
            if (round > 0) draws[draw - 1].end = first;
            commands += indexed + pulled;
        }
    }
    if (commands != 0) atomicAdd(totals.commands, commands);
}
