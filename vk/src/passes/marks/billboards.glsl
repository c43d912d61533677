// Bars and icons as one list: first the slots of the bars, up to a whole workgroup, and then the icons.
#include "frame.glsl"
#include "scene/pool.glsl"
#include "scene/marks/records.rs"
#include "records.rs"

POOL Billboards { BillboardRecord at[]; };
layout(push_constant, scalar) uniform Constants { OverlayRecord overlay; };

uint first_icon() {
    return (overlay.bar_count + GROUP_SIZE - 1) / GROUP_SIZE * GROUP_SIZE;
}

bool has_billboard(uint index) {
    return index < first_icon() ? index < overlay.bar_count : index - first_icon() < overlay.icon_count;
}

BillboardRecord billboard_at(uint index) {
    bool is_bar = index < first_icon();
    return Billboards(is_bar ? overlay.bars : overlay.icons).at[is_bar ? index : index - first_icon()];
}

vec2 size_of(BillboardRecord billboard) {
    return vec2(billboard.size & 0xffff, billboard.size >> 16);
}
