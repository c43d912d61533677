#version 460
// Goes through the units of the visible groups. It splats a unit into each view in which it is small
// enough, bins its capsules if its shadow is small, and lists it if any view still needs its mesh.
#extension GL_GOOGLE_include_directive : require
#include "atomics.glsl"
#include "crowd.glsl"
#include "transform.glsl"
#include "culling/visibility.glsl"
#include "totals.glsl"
#include "splats/draw_splats.glsl"
#include "shadows/bin_capsules.glsl"

layout(local_size_x = GROUP_SIZE) in;

layout(BY_NAME, scalar) readonly buffer VisibleGroups { uint workgroups[3]; uint visible_groups[]; };
layout(BY_NAME, scalar) buffer MeshUnits { uint mesh_workgroups[3]; uint mesh_count; uint mesh_units[]; };

// A bit for the camera, for each cascade and for the shadow mask, and then one for all local lights.
const uint FACES = 2u << PROXY_LEVEL, ALL_VIEWS = 2 * FACES - 1;

// Whether a sphere in front of the camera may cover any of a rectangle of pixels.
bool may_cover(vec3 centre, float radius, vec4 pixels) {
    LocalView local = local_view(0, centre);
    mat3 rows = transpose(local.view_from_world);
    vec2 reach = 1.0 + radius * vec2(length(rows[0]), length(rows[1]));
    return pixels.z > pixels.x && all(greaterThan(local.origin.xy + reach, pixels.xy)) && all(lessThan(local.origin.xy - reach, pixels.zw));
}

// The length of an attached unit's outermost carrier, or zero for a free unit.
float carrier_metres(UnitRecord unit) {
    if (!has(WITH_ATTACHMENTS) || !has_flag(unit, ATTACHED)) return 0.0;
    do unit = units[unit.rotation_to_start]; while (has_flag(unit, ATTACHED));
    float size = characters[character_of(unit)].splat_size;
    return offset_and_scale(unit).w * (size > 0.0 ? size : 2.0 * characters[character_of(unit)].radius);
}

// Returns the views that still need the unit's mesh.
uint splat_unit(uint slot, UnitRecord unit, out bool is_splatted) {
    uint character = character_of(unit);
    float feet;
    Rows rows = world_from_unit(unit, false, feet);
    float scale = scale_of(rows), tight_radius = scale * characters[character].radius, radius = tight_radius * bounds_margin(unit);
    vec3 centre = vec4(characters[character].centre, 1.0) * rows;
    float distance = detail_distance(centre, tight_radius), tolerance = distance / (scale * frame.lod_factor);
    is_splatted = false;
    // The carrier was posed roughly, which will do only if it is small itself.
    float carrier = carrier_metres(unit);
    if (carrier > 0.0 && !is_few_pixels(centre, carrier, carrier)) return ALL_VIEWS;
    if (!(scale > 0.0) || distance > 2.0 * tight_radius * frame.cull_factor) return 0;

    uint views = sphere_in_view(0, centre, radius, vec3(0.0)) ? 1 : 0;
    bool casts = characters[character].casts_shadows != 0 && !has_flag(unit, SHADOWLESS);
    bool casts_from_main = casts && (frame.main.layers & unit.layers) != 0;
    for (uint view = 1; view < FIRST_FACE_VIEW && HAS_CASCADES; view++) {
        if (casts_from_main && frame.crowd.shadows == UNIT_SHADOW_MAPS && sphere_in_view(view, centre, radius, vec3(0.0))) views |= 1u << view;
    }
    for (uint view = FIRST_FACE_VIEW; view < frame.view_count && casts && views < FACES; view++) {
        if (sphere_in_view(view, centre, radius, vec3(0.0))) views |= FACES;
    }
    float shadow_reach = shadow_length(centre.y + radius - feet);
    vec3 sweep = -0.5 * frame.to_main * shadow_reach;
    if (!HAS_CASCADES && casts_from_main && frame.crowd.shadows == UNIT_SHADOW_MASK && dot(centre, frame.forward) < frame.cascade_ends[CASCADES - 1]
        && sphere_in_view(0, centre + sweep, radius, sweep)) views |= 1u << PROXY_LEVEL;

    float size = characters[character].splat_size, metres = size * scale;
    bool is_small = is_few_pixels(centre, radius, metres) && characters[character].splat_error < tolerance;
    uint splatted = is_small ? 1 : 0;
    float most_texels = is_small ? SMALL_UNIT_TEXELS : SPLAT_PIXELS;
    for (uint view = 1; view < FIRST_FACE_VIEW && HAS_CASCADES; view++) {
        if (metres < most_texels * frame.cascade_texels[view - 1]) splatted |= 1u << view;
    }
    splatted &= size > 0.0 ? views & frame.splats.views : 0;
    // A pick needs the unit's mesh.
    if (may_cover(centre, radius, frame.picked_pixels)) splatted &= ~1u;
    is_splatted = (splatted & 1) != 0;

    Track track = main_track(unit, slot);
    if (has(WITH_CAPSULE_BINS) && (views & 1u << PROXY_LEVEL) != 0 && (is_small || !has_flag(unit, OVERLAID))
        && fits_capsule_bins(centre, radius, shadow_reach) && bin_capsules(slot, character, rows, track, feet, tolerance)) {
        views -= 1u << PROXY_LEVEL;
    }
    if (splatted != 0) draw_splats(slot, character, rows, take_heaviest(track), hidden_variants_of(unit, slot), splatted);
    return views & ~splatted;
}

void main() {
    uint slot = visible_groups[gl_WorkGroupID.x] * GROUP_SIZE + gl_LocalInvocationIndex, views = 0, place;
    if (gl_GlobalInvocationID.x == 0) mesh_workgroups[1] = mesh_workgroups[2] = 1;
    bool is_splatted = false;
    // A free slot is in no layer.
    if (slot < frame.crowd.unit_count && (units[slot].layers & frame.layers) != 0) {
        views = has(WITH_SPLATS) ? splat_unit(slot, units[slot], is_splatted) : ALL_VIEWS;
    }
    if (has(WITH_SPLATS)) CLAIM(totals.splatted_units, is_splatted, place)
    CLAIM(mesh_count, views != 0, place)
    if (views == 0) return;
    mesh_units[place] = slot | views << 24;
    if (place % GROUP_SIZE == 0) atomicAdd(mesh_workgroups[0], 1);
}
