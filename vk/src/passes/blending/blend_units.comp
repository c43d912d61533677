#version 460
// Gathers the blended parts of the units that the camera sees.
#extension GL_GOOGLE_include_directive : require
#include "crowd/unit_cull.glsl"
#include "blend.glsl"

layout(BY_NAME, scalar) readonly buffer PosedUnits { PosedUnitRecord posed[]; };
layout(BY_NAME, scalar) buffer PosedUnitExtras { PosedUnitExtraRecord extras[]; };
layout(BY_NAME, scalar) readonly buffer Characters { CharacterRecord characters[]; };

RangeRecord range_of(uint character, uint material, uint level) {
    return Ranges(characters[character].ranges).at[material * characters[character].lod_count + level];
}

void main() {
    uint index = gl_GlobalInvocationID.x;
    if (index >= frame.crowd.unit_count || level_in(posed[index].levels, 0) == NOT_VISIBLE) return;
    uint character = posed[index].tint_character >> 24, materials = characters[character].material_count;
    uvec2 levels = uvec2(level_in(posed[index].levels, 0), level_in(extras[index].coarse_levels, 0));
    // A fading unit has the parts of both its LODs.
    uint parts = levels.x == levels.y ? materials : 2 * materials, count = 0;
    for (uint part = 0; part < parts; part++) {
        count += range_of(character, part % materials, part < materials ? levels.x : levels.y).batch != NO_BATCH ? 1 : 0;
    }
    float depth = distance_to(transform_point(posed[index].rows, characters[character].centre));
    if (count == 0 || !has_room_for(count, depth)) return;

    for (uint part = 0; part < parts; part++) {
        RangeRecord range = range_of(character, part % materials, part < materials ? levels.x : levels.y);
        if (range.batch == NO_BATCH) continue;
        range.batch += sort.object_batches + characters[character].first_batch;
        list(BlendRecord(depth, frame.cut_instance_count + index, range, uvec2(part < materials ? index : index | COARSE, 0), 0, 0));
    }
    extras[index].flags |= SORTED;
}
