#version 460
// Finds the parts in the camera's view that have moved. It runs twice: first it counts them in their
// slots, and once those have their commands it lists them.
#extension GL_GOOGLE_include_directive : require
#include "culling/cull.glsl"
#include "culling/spans.glsl"
#include "records.rs"

layout(BY_NAME, scalar) readonly buffer MovedSpans { MovedSpansRecord moved_spans[]; };
// For each bin, whether a game's code has moved its vertices.
layout(BY_NAME, scalar) readonly buffer DeformedBins { uint deformed_bins[]; };
layout(BY_NAME, scalar) writeonly buffer ObjectChanges { ObjectChangeRecord changes[]; };
layout(BY_NAME, scalar) writeonly buffer VisibleObjects { VisibleRecord visible[]; };
layout(push_constant, scalar) uniform MovingObjects { MovingObjectsRecord moving; };

// The entry of `moved_spans` that has a span, or their number if none has.
uint find_moved(uint span) {
    uint low = 0, high = moving.span_runs;
    while (low < high) {
        uint middle = (low + high) / 2;
        if (moved_spans[middle].end <= span) low = middle + 1; else high = middle;
    }
    return low < moving.span_runs && moved_spans[low].first <= span ? low : moving.span_runs;
}

// Returns whether an instance has moved, and writes by how much.
bool find_change(uint cut_index, out ObjectChangeRecord change) {
    change.rows = vec4[3](vec4(0.0), vec4(0.0), vec4(0.0));
    if (moving.updates > 0.0 && has_object_motion(cut_index)) {
        for (uint i = 0; i < 3; i++) change.rows[i] = Motions(frame.dynamic.motions).at[dynamic_slot(cut_index)].rows[i] * moving.updates;
        return true;
    }
    uint run = find_moved(culled[cut_index].span);
    if (run == moving.span_runs) return false;
    vec4 rows[3] = culled[cut_index].rows;
    for (uint i = 0; i < 3; i++) change.rows[i] = mat4(rows[0], rows[1], rows[2], vec4(0, 0, 0, 1)) * moved_spans[run].rows[i];
    return true;
}

void main() {
    uint cut_index = gl_GlobalInvocationID.x;
    uint lists = cut_index < frame.cut_instance_count ? culled[cut_index].flags & CAMERA_LISTS : 0;
    if (lists == 0) return;
    ObjectChangeRecord change;
    bool has_moved = find_change(cut_index, change);
    // A game's code leaves proxies alone.
    if (!has_moved && (moving.has_deformed_bins == 0 || exists(spans[culled[cut_index].span].proxy_mesh))) return;

    DrawnParts parts = drawn_parts(cut_index);
    uint first_slot = first_slot_of(first_moving_list() + findLSB(lists), parts.draw_set);
    for (uint index = 0; index < parts.count; index++) {
        uvec2 address = drawn_part(parts, index);
        Parts part = Parts(address);
        if (!has_moved && deformed_bins[part.at[0].bin] == 0) continue;
        uint slot = first_slot + slot_of(part), place = atomicAdd(slots[slot].instances, 1);
        if (moving.is_listing != 0) {
            visible[place] = VisibleRecord(address, cut_index);
            changes[cut_index] = change;
        } else if (place == 0) {
            slots[slot].first_index = part.at[0].first_index;
            slots[slot].index_count = part.at[0].index_count;
        }
    }
}
