#version 460
// The motion of splats. A point moves with its unit, and with its splat's centre within the unit.
#extension GL_GOOGLE_include_directive : require
#define READS_LAST_CROWD
#include "splat_surface.glsl"
#include "crowd/crowd.glsl"
#include "crowd/transform.glsl"
#include "motion/write_motion.glsl"
#include "splat.glsl"

// The transform to the world from a unit's model space, moved so that a splat's centre is its origin.
Rows world_from_splat(uint slot, uint index) {
    UnitRecord unit = unit_in(slot);
    uint character = character_of(unit);
    Track track = main_track(unit, slot);
    float feet;
    Rows rows = world_from_unit(unit, false, feet);
    SplatShapeRecord shape = SplatShapes(characters[character].splat_shapes).at[first_shape(character, take_heaviest(track)) + index];
    vec3 centre = placed_shape(shape, rows, characters[character].splat_size).centre;
    return Rows(vec4(rows[0].xyz, centre.x), vec4(rows[1].xyz, centre.y), vec4(rows[2].xyz, centre.z));
}

void main() {
    splat_surface();
    uint index, slot = slot_in_key(splat_keys[copied_key_of(uvec2(gl_FragCoord.xy))], index);
    if (!was_in_last_crowd(slot)) discard;
    Rows rows = world_from_splat(slot, index);
    reads_last_crowd = true;
    Rows change = world_from_splat(slot, index) - rows;
    vec3 point = (world_position - vec4(0.0, 0.0, 0.0, 1.0) * rows) * inverse(mat3(rows));
    write_motion(gl_FragDepth, vec4(point, 1.0) * change);
}
