// The buffers of the three passes that turn units into indirect commands.
#include "crowd.glsl"

layout(local_size_x = CULL_GROUP) in;

POOL Ranges { RangeRecord at[]; };

// For each group, first its number of units, then where the next goes in the visible list.
layout(set = 0, binding = 9, scalar) buffer Groups { uint groups[]; };

// Units have two more views than the frame: for their shadow proxies, and for the camera in the
// second phase of occlusion culling.
uint group_of(uint character, uint view, uint level) {
    return (character * (frame.view_count + 2) + view) * MAX_LODS + level;
}

uint late_view() {
    return frame.view_count + 1;
}

uint level_for(uint view, uint levels, uint faces) {
    if (view == frame.view_count) return level_in(levels, PROXY_LEVEL);
    if (view < FIRST_FACE_VIEW) return level_in(levels, view);
    return (faces >> (view - FIRST_FACE_VIEW) & 1) != 0 ? faces >> MAX_FACES & 15 : UNSEEN;
}
