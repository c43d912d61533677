#version 460
// One step of a merge sort, which merges every `sort.merged_runs` neighbouring runs into one. Each
// invocation finds its part's place by a binary search in each of the other runs.
#extension GL_GOOGLE_include_directive : require
#include "frame.glsl"
#include "blend.glsl"

layout(local_size_x = GROUP_SIZE) in;

layout(BY_NAME, scalar) writeonly buffer MergedParts { BlendRecord merged[]; };

// Whether the part at `other` comes before `part`. No two parts have the same key, so the order in
// which they were listed leaves no trace.
bool is_before(uint other, BlendRecord part) {
    uint batch = blended[other].batch, nearness = blended[other].nearness;
    if (batch != part.batch || nearness != part.nearness) return batch != part.batch ? batch < part.batch : nearness < part.nearness;
    uint instance = blended[other].instance;
    return instance != part.instance ? instance < part.instance : blended[other].part.x < part.part.x;
}

void main() {
    uint own = gl_GlobalInvocationID.x, count = listed;
    if (own >= count) return;
    BlendRecord part = blended[own];
    uint merged_length = sort.run_length * sort.merged_runs;
    uint first = own - own % merged_length, end = min(first + merged_length, count);
    uint own_run = own - own % sort.run_length, place = first + own - own_run;
    for (uint run = first; run < end; run += sort.run_length) {
        if (run == own_run) continue;
        uint low = run, high = min(run + sort.run_length, end);
        while (low < high) {
            uint middle = (low + high) / 2;
            if (is_before(middle, part)) low = middle + 1; else high = middle;
        }
        place += low - run;
        if (low > run) part.indices_before += blended[low - 1].indices_before + blended[low - 1].index_count;
    }
    merged[place] = part;
}
