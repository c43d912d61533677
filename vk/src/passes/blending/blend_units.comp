#version 460
// Gathers the blended parts of the units that the camera sees.
#extension GL_GOOGLE_include_directive : require
#include "crowd/unit_cull.glsl"
#include "blend.glsl"

layout(BY_NAME, scalar) readonly buffer PosedUnits { PosedUnitRecord posed[]; };
layout(BY_NAME, scalar) readonly buffer PosedUnitExtras { PosedUnitExtraRecord extras[]; };
layout(BY_NAME, scalar) readonly buffer Characters { CharacterRecord characters[]; };

RangeRecord range_of(uint character, uint material, uint level) {
    return Ranges(characters[character].ranges).at[material * characters[character].lod_count + level];
}

void main() {
    uint index;
    if (!find_mesh_unit(index) || level_in(posed[index].levels, 0) == NOT_VISIBLE) return;
    uint character = posed[index].tint_character >> 24, materials = characters[character].material_count;
    uvec2 levels = uvec2(level_in(posed[index].levels, 0), level_in(extras[index].coarse_levels, 0));
    // A fading unit has the parts of both its LODs.
    uint parts = levels.x == levels.y ? materials : 2 * materials;
    float depth = distance_to(transform_point(posed[index].rows, characters[character].centre));
    for (uint part = 0; part < parts; part++) {
        RangeRecord range = range_of(character, part % materials, part < materials ? levels.x : levels.y);
        if (range.batch == NO_BATCH) continue;
        range.batch += sort.object_batches + characters[character].first_batch;
        list(depth, index, uvec2(part < materials ? index : index | COARSE, 0), range);
    }
}
