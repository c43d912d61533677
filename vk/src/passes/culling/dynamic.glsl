// What dynamic objects have beside their instance records: see `scene/dynamic/mod.rs`. Each function
// takes an instance's index in the cut.

POOL Motions { MotionRecord at[]; };
POOL Looks { LookRecord at[]; };

// The instance's slot in the tables of dynamic objects, if it is one.
uint dynamic_slot(uint cut_index) {
    return cut_index - frame.dynamic.first_cut_index;
}

bool is_dynamic(uint cut_index) {
    return dynamic_slot(cut_index) < frame.dynamic.slot_count;
}

bool has_look(uint cut_index) {
    return is_dynamic(cut_index) && exists(frame.dynamic.looks);
}

// What multiplies an object's base colour. It is white for a baked object.
vec4 object_tint(uint cut_index) {
    return has_look(cut_index) ? Looks(frame.dynamic.looks).at[dynamic_slot(cut_index)].tint : vec4(1.0);
}

// The game's own numbers for an object. They are zero for a baked object.
vec4 object_value(uint cut_index) {
    return has_look(cut_index) ? Looks(frame.dynamic.looks).at[dynamic_slot(cut_index)].value : vec4(0.0);
}

// Whether an object moved in the scene's last update, other than by being added or teleported.
bool has_object_motion(uint cut_index) {
    return is_dynamic(cut_index) && Motions(frame.dynamic.motions).at[dynamic_slot(cut_index)].update == frame.dynamic.update;
}

// The vector from where a cell of the mesh's grid is to where it was at the previous update.
vec3 object_motion(uint cut_index, vec3 cell) {
    if (!has_object_motion(cut_index)) return vec3(0.0);
    return transform_point(Motions(frame.dynamic.motions).at[dynamic_slot(cut_index)].rows, cell);
}

// The position, relative to the camera, of a dynamic object whose instance record has the position
// `rounded`. The large parts cancel exactly, provided that the sums are done in this order.
vec3 dynamic_position(uint cut_index, vec3 rounded) {
    vec3 remainder = Motions(frame.dynamic.motions).at[dynamic_slot(cut_index)].position_remainder;
    precise vec3 position = (rounded - frame.dynamic.eye) + (remainder - frame.dynamic.eye_remainder);
    return position;
}
