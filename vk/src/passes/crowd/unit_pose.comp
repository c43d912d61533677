#version 460
// Poses each unit that needs its mesh, culls it for every view, picks its levels, and counts it in its
// buckets.
#extension GL_GOOGLE_include_directive : require
#include "unit_cull.glsl"
#include "transform.glsl"
#include "write_pose_list.glsl"
#include "lights/ranking.glsl"
#include "fading/lod_fade.glsl"
#include "culling/occlusion.glsl"

layout(BY_NAME, scalar) writeonly buffer PosedUnits { PosedUnitRecord posed[]; };
layout(BY_NAME, scalar) writeonly buffer PosedUnitExtras { PosedUnitExtraRecord extras[]; };

// How far a limb may move from one frame to the next, as a share of its character's radius.
const float FRAME_MOTION = 0.1;

// Whether the unit's shadow volume reaches into the camera's view.
bool shades_view(vec3 centre, mat3 half_axes, float height) {
    vec3 half_way = -0.5 * frame.to_main * shadow_length(height);
    return dot(centre, frame.forward) < frame.cascade_ends[CASCADES - 1]
        && swept_box_in_view(0, centre + half_way, half_axes, half_way);
}

void main() {
    uint index;
    if (!find_mesh_unit(index)) return;
    uint views = mesh_units[gl_GlobalInvocationID.x] >> 24;
    posed[index].levels = ~0u;
    extras[index].flags = NOT_VISIBLE;
    if (has(WITH_OCCLUSION)) candidates[frame.cut_instance_count + index].draws = 0;
    UnitRecord unit = units[index];

    uint character = character_of(unit);
    float feet;
    Rows rows = world_from_unit(unit, true, feet);
    mat3 axes = transpose(mat3(rows));
    vec3 centre = vec4(characters[character].centre, 1.0) * rows, half_size = characters[character].half_size;
    float scale = scale_of(rows), radius = scale * length(half_size);
    vec3 reach = has_flag(unit, OVERLAID) ? vec3(bounds_margin(unit) * length(half_size)) : half_size;
    mat3 half_axes = mat3(axes[0] * reach.x, axes[1] * reach.y, axes[2] * reach.z);
    float distance = detail_distance(centre, radius);
    if (!(scale > 0.0) || distance > 2.0 * radius * frame.cull_factor) return;

    // This first has a level of 0 for each view that sees the unit.
    uint levels = (views & 1) != 0 && box_in_view(0, centre, half_axes) ? 0 : NOT_VISIBLE;
    uint casting_layers = characters[character].casts_shadows != 0 && !has_flag(unit, SHADOWLESS) ? unit.layers : 0;
    for (uint view = 1; view < FIRST_FACE_VIEW; view++) {
        bool casts = (views >> view & 1) != 0 && frame.crowd.shadows == UNIT_SHADOW_MAPS && casts_in_view(view, casting_layers, centre, half_axes);
        levels |= (casts ? 0 : NOT_VISIBLE) << (4 * view);
    }
    bool shades = (views >> PROXY_LEVEL & 1) != 0 && frame.crowd.shadows == UNIT_SHADOW_MASK && (frame.main.layers & casting_layers) != 0
        && characters[character].proxy_errors[0] < 1e38 && shades_view(centre, half_axes, centre.y + radius - feet);
    levels |= (shades ? 0 : NOT_VISIBLE) << (4 * PROXY_LEVEL);
    uint face_level = NOT_VISIBLE, words = view_mask_words(FIRST_FACE_VIEW);
    for (uint word = 0; word < words; word++) {
        uint mask = casting_views(FIRST_FACE_VIEW + 32 * word, casting_layers, centre, half_axes);
        face_masks[index * words + word] = mask;
        if (mask != 0) face_level = 0;
    }
    if (levels == (16u << (4 * PROXY_LEVEL)) - 1 && face_level == NOT_VISIBLE) return;

    float tolerance = distance / (scale * frame.lod_factor), errors[MAX_LODS] = characters[character].lod_errors;
    Overlay overlay = overlay_of(unit, index);
    // The lean vertex shader knows no overlay.
    uint lod_count = characters[character].lod_count, last = (overlay.weight > 0.0 ? characters[character].first_lean_lod : lod_count) - 1;
    LodFade body = fade_lod(uvec2(UNIT_KEY | character, index), min(level_within(errors, tolerance), last), lod_count), proxy = no_fade(0);
    if (shades) {
        float proxy_errors[MAX_LODS] = characters[character].proxy_errors;
        proxy = fade_lod(uvec2(CAPSULES_KEY | character, index), level_within(proxy_errors, tolerance), level_within(proxy_errors, 1e38) + 1);
    }
    // The levels of every view: the finer ones in `x` and the coarser ones in `y`.
    uvec2 lods = uvec2(body.fine, body.coarse), both = lods | uvec2(proxy.fine, proxy.coarse) << (4 * PROXY_LEVEL);
    for (uint view = 1; view < FIRST_FACE_VIEW; view++) {
        both |= min(max(lods + 1, level_within(errors, frame.cascade_texels[view - 1] / scale)), last) << (4 * view);
    }
    levels |= both.x;
    face_level |= body.fine;
    uint coarse_levels = both.y | body.coarse << (4 * (PROXY_LEVEL + 1));

    bool is_seen = level_in(levels, 0) != NOT_VISIBLE;
    if (has(WITH_OCCLUSION) && is_seen
        && defer_to_late_phase(frame.cut_instance_count + index, 1 + body.fine, centre, half_axes)) {
        levels |= NOT_VISIBLE;
    }
    uint splits = split_threshold(UNDITHERED, body) | split_threshold(UNDITHERED, proxy) << 16;
    for (uint view = 0; view <= frame.view_count; view++) {
        uint level = level_for(view, index, levels, face_level);
        if (level != NOT_VISIBLE) count_unit(character, view, level, coarse_level_for(view, coarse_levels));
    }
    if (has(WITH_RANKS) && is_seen) {
        rank_lights(frame.cut_instance_count + index, centre, radius, unit.layers, false);
    }
    Track track = main_track(unit, index);
    bool nearest = FRAME_MOTION * length(half_size) < tolerance;
    uint list, flags = face_level | (nearest ? NEAREST_FRAMES : 0);
    Pose pose = pose_for_lod(character, body.fine, track, overlay, nearest, list);
    extras[index] = PosedUnitExtraRecord(flags, unit.layers, feet, coarse_levels, splits, list, hidden_variants_of(unit, index));
    posed[index] = PosedUnitRecord(
        vec4[3](rows[0], rows[1], rows[2]),
        uint[2](pose.frames.x, pose.frames.y),
        levels | pose.weight << 24,
        unit.tint_character);
}
