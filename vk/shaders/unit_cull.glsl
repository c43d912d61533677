// The buffers of the three passes that turn units into indirect commands.
#include "crowd.glsl"

layout(local_size_x = CULL_GROUP) in;

// For each group, first its number of units, then where the next goes in the visible list.
layout(set = 0, binding = 9, scalar) buffer Groups { uint groups[]; };

uint group_of(uint character, uint view, uint level) {
    return (character * UNIT_VIEWS + view) * MAX_LODS + level;
}
