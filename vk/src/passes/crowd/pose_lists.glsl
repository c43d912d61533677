// Skins from a *pose list*, which culling writes for a unit that two clips cannot pose. Its entries:
//
//   header     x: the numbers of main and of overlay samples in a byte each, and the overlay's weight
//                 in 16 bits. y: `JointRecord.covered` of the overlay's joint
//   samples    x: a frame, as in `Pose.frames`. y: its weight
//   if there is an overlay: the address of the bone ranks, and the rows of `carry_overlay` in six

layout(BY_NAME, scalar) readonly buffer PoseLists { uint pose_entry_count; uvec2 pose_entries[]; };
POOL ListedRanks { uint at[]; };

// A sum of weighted bone matrices. Those of an overlay are kept apart until they are carried.
struct BoneSum {
    Rows main;
    Rows overlay;
    float overlay_weight;
};

const BoneSum NO_BONES = BoneSum(Rows(0.0), Rows(0.0), 0.0);

// `list` is one more than the index of the unit's header, or zero if it has none and `pose` counts.
void add_bone(inout BoneSum sum, Pose pose, uint list, uint bone, uint bones, float weight) {
    if (!has(WITH_SIDE_TABLES)) {
        sum.main += posed_bone(pose, bone, bones) * weight;
        return;
    }
    uvec2 header = list != 0 ? pose_entries[list - 1] : uvec2(pose.weight == 255 ? 1 : 2, 0);
    uint main_count = header.x & 0xff, count = main_count + (header.x >> 8 & 0xff);
    bool covers = count > main_count && is_covered(ListedRanks(pose_entries[list + count]).at[bone], header.y);
    float overlay_weight = covers ? unpackUnorm2x16(header.x).y : 0.0;
    sum.overlay_weight += weight * overlay_weight;
    for (uint at = 0; at < (covers ? count : main_count); at++) {
        float own_weight = float(at == 0 ? pose.weight : 255 - pose.weight) / 255.0;
        uvec2 entry = list != 0 ? pose_entries[list + at] : uvec2(at == 0 ? pose.frames.x : pose.frames.y, floatBitsToUint(own_weight));
        Rows matrix = Rows(0.0);
        add_frame(matrix, entry.x, bone, bones, weight * uintBitsToFloat(entry.y));
        if (at < main_count) sum.main += matrix * (1.0 - overlay_weight); else sum.overlay += matrix;
    }
}

// The transform from bind space to model space.
Rows finish_bones(BoneSum sum, uint list) {
    if (!has(WITH_SIDE_TABLES) || sum.overlay_weight == 0.0) return sum.main;
    uint counts = pose_entries[list - 1].x, first = list + (counts & 0xff) + (counts >> 8 & 0xff) + 1;
    Rows carry;
    for (uint row = 0; row < 3; row++) carry[row] = uintBitsToFloat(uvec4(pose_entries[first + 2 * row], pose_entries[first + 2 * row + 1]));
    return sum.main + compose(carry, sum.overlay, sum.overlay_weight);
}
