// Lets the functions that place and pose units read the last frame's crowd: see `motion/units.rs`.
#include "records.rs"

layout(BY_NAME, scalar) uniform LastCrowd { LastCrowdRecord last_crowd; };
layout(BY_NAME, scalar) readonly buffer LastUnits { UnitRecord last_units[]; };
layout(BY_NAME, scalar) readonly buffer LastDetails { UnitDetailRecord last_details[]; };
layout(BY_NAME, scalar) readonly buffer LastOverlays { TrackRecord last_overlays[]; };
// A bit for each slot whose unit has been removed since the last frame.
layout(BY_NAME, scalar) readonly buffer RemovedUnits { uint removed_units[]; };

// Which of the two crowds is read.
bool reads_last_crowd = false;

#define CROWD (reads_last_crowd ? last_crowd.crowd : frame.crowd)

UnitRecord unit_in(uint slot) {
    if (reads_last_crowd) return last_units[slot];
    return units[slot];
}

MixRecord mix_in(uint slot) {
    if (reads_last_crowd) return last_details[slot].mix;
    return Details(frame.crowd.details).at[slot].mix;
}

TrackRecord overlay_in(uint slot) {
    if (reads_last_crowd) return last_overlays[slot];
    return Overlays(frame.crowd.overlays).at[slot];
}

// Whether the last frame had the unit that is in a slot now, and did not hide it.
bool was_in_last_crowd(uint slot) {
    if (slot >= last_crowd.crowd.unit_count) return false;
    if (slot / 32 < last_crowd.removed_words && (removed_units[slot / 32] >> (slot % 32) & 1) != 0) return false;
    // A free slot is in no layer.
    return (last_units[slot].layers & frame.layers) != 0 && last_units[slot].tint_character >> 24 == units[slot].tint_character >> 24;
}
