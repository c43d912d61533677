// Finds where a decal or a billboard is in this frame.
#include "crowd/crowd.glsl"
#include "crowd/transform.glsl"
#include "scene/marks/records.rs"

// Returns whether the camera sees a mark of these layers and flags. `position` gets its place, and
// `axes` the rotation that it takes from its unit.
bool find_anchor(AnchorRecord anchor, uint layers, uint flags, out vec3 position, out mat3 axes) {
    position = vec3(0.0);
    axes = mat3(1.0);
    if ((layers & frame.layers) == 0) return false;
    if ((flags & MARK_ON_UNIT) == 0) {
        // Near the camera, the two large numbers cancel exactly. The small ones must be added after that.
        precise vec3 coarse = anchor.position - frame.marks.eye;
        precise vec3 fine = uintBitsToFloat(uvec3(anchor.rest[0], anchor.rest[1], anchor.rest[2])) - frame.marks.eye_remainder;
        precise vec3 sum = coarse + fine;
        position = sum;
        return true;
    }
    uint slot = anchor.rest[0];
    if (slot >= frame.crowd.unit_count || (units[slot].layers & frame.layers) == 0) return false;
    float feet;
    Rows rows = world_from_unit(units[slot], true, feet);
    float scale = scale_of(rows);
    if (!(scale > 0.0)) return false;
    if ((flags & MARK_TURNS) != 0) axes = transpose(mat3(rows)) / scale;
    position = vec4(0.0, 0.0, 0.0, 1.0) * rows + axes * anchor.position;
    return true;
}
