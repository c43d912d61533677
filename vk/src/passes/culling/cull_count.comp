#version 460
// Culls each instance of the cut for every view, picks its LOD, and counts it in its parts' slots.
#extension GL_GOOGLE_include_directive : require
#include "cull.glsl"
#include "spans.glsl"
#include "visibility.glsl"
#include "lights/ranking.glsl"
#include "fading/lod_fade.glsl"
#include "occlusion.glsl"

// For each instance of the cut, a mask of the shadow views that see it.
layout(BY_NAME, scalar) buffer ObjectViewMasks { uint view_masks[]; };

// The last span that starts at or before an instance of the cut.
uint span_of(uint cut_index) {
    uint low = 0, high = frame.span_count;
    while (high - low > 1) {
        uint middle = (low + high) / 2;
        if (spans[middle].first_cut_index <= cut_index) low = middle; else high = middle;
    }
    return low;
}

// The coarsest LOD whose error does not show. Shadow views use the camera's LOD, so that a surface
// never shadows a different version of itself.
uint pick_lod(Mesh mesh, float scale, float distance) {
    uint lod = 0;
    while (lod + 1 < mesh.it.lod_count && mesh.it.lod_errors[lod + 1] * scale * frame.lod_factor < distance) {
        lod++;
    }
    return lod;
}

void main() {
    uint cut_index = gl_GlobalInvocationID.x;
    if (cut_index >= frame.cut_instance_count) return;
    culled[cut_index].flags = 0;
    if (has(WITH_OCCLUSION)) candidates[cut_index].draws = 0;

    uint span_index = span_of(cut_index);
    SpanRecord span = spans[span_index];
    InstanceRecord instance = Instances(span.instances).at[cut_index - span.first_cut_index];
    if ((instance.layers & frame.layers) == 0 || is_object_hidden(span_index, instance.object)) return;

    vec4 rows[3];
    for (uint i = 0; i < 3; i++) {
        vec4 row = span.rows[i];
        rows[i] = row.x * instance.rows[0] + row.y * instance.rows[1] + row.z * instance.rows[2] + vec4(0, 0, 0, row.w);
    }
    if (is_dynamic(cut_index)) {
        vec3 position = dynamic_position(cut_index, vec3(instance.rows[0].w, instance.rows[1].w, instance.rows[2].w));
        for (uint i = 0; i < 3; i++) rows[i].w = position[i];
    }
    bool is_proxy = exists(span.proxy_mesh);
    Mesh mesh = Mesh(is_proxy ? span.proxy_mesh : instance.mesh);
    mat3 axes = transpose(mat3(rows[0].xyz, rows[1].xyz, rows[2].xyz));
    vec3 centre = transform_point(rows, mesh.it.centre), half_size = mesh.it.half_size;
    mat3 half_axes = mat3(axes[0] * half_size.x, axes[1] * half_size.y, axes[2] * half_size.z);
    vec3 scales = vec3(length(axes[0]), length(axes[1]), length(axes[2]));
    float radius = length(scales * half_size);
    float distance = detail_distance(centre, radius);
    if (!is_proxy && distance > 2.0 * radius * frame.cull_factor) return;

    uint seen = box_in_view(0, centre, half_axes) ? (determinant(axes) < 0.0 ? 2 : 1) : 0;
    uint flags = seen, words = view_mask_words(1);
    for (uint word = 0; word < words; word++) {
        uint mask = casting_views(1 + 32 * word, instance.layers, centre, half_axes);
        if (word == 0 && !is_dynamic(cut_index)) mask &= ~frame.kept_cascades;
        view_masks[cut_index * words + word] = mask;
        if (mask != 0) flags |= CASTS_SHADOW;
    }
    if (flags == 0) return;

    uint lod = pick_lod(mesh, max(scales.x, max(scales.y, scales.z)), distance);
    // An instance is known by its placement and by the address of its record.
    uint address = (span.instances.y << 28 | span.instances.x >> 4) + 4 * (cut_index - span.first_cut_index);
    // A dynamic object's record moves when the table grows, and its slot passes to other objects.
    if (is_dynamic(cut_index)) address = instance.object & ~DYNAMIC_INDEX_MASK | dynamic_slot(cut_index);
    LodFade fade = fade_lod(uvec2(OBJECT_KEY | span.placement, address), lod, mesh.it.lod_count);
    uint first_part = mesh.it.lod_parts[fade.fine], fine_end = mesh.it.lod_parts[fade.fine + 1];
    DrawnParts parts = DrawnParts(part_address(mesh.it.parts, first_part), fine_end - first_part, fine_end - first_part, 0, 0);
    if (fade.coarse != fade.fine) {
        parts.count += mesh.it.lod_parts[fade.coarse + 1] - mesh.it.lod_parts[fade.coarse];
        parts.skipped = mesh.it.lod_parts[fade.coarse] - fine_end;
    }
    if (fade.coarse != fade.fine || span.dither_range != UNDITHERED) {
        fades[cut_index] = ObjectFadeRecord(parts.fine_count, parts.skipped, split_threshold(span.dither_range, fade));
        parts.draw_set = 1;
        flags |= FADING;
    }

    if (has(WITH_OCCLUSION) && seen != 0 && defer_to_late_phase(cut_index, seen, centre, half_axes)) flags -= seen;
    count_parts(parts, flags & CAMERA_LISTS, 0);
    for (uint word = 0; word < words; word++) {
        uint mask = view_masks[cut_index * words + word], apart = dynamic_views(cut_index, word, mask);
        count_parts(parts, mask - apart, FIRST_SHADOW_LIST + 32 * word);
        count_parts(parts, apart >> FIRST_KEPT, first_dynamic_list());
    }

    vec3 grid_origin = transform_point(rows, mesh.it.grid_origin);
    for (uint i = 0; i < 3; i++) rows[i] = vec4(rows[i].xyz * mesh.it.grid_step, grid_origin[i]);
    culled[cut_index] = CulledInstanceRecord(rows, parts.first, parts.count, flags, instance.layers, distance_to(centre), span_index);
    if (has(WITH_RANKS) && seen != 0) rank_lights(cut_index, centre, radius, instance.layers, is_proxy);
}
