// The spans of the cut, and which of their objects are hidden: see `scene/hidden.rs`.
#include "records.rs"

layout(BY_NAME, scalar) readonly buffer Spans { SpanRecord spans[]; };

POOL Words { uint at[]; };
POOL Owners { uvec4 at[]; };

const uint NO_OBJECT = ~0u;

bool is_object_hidden(uint span, uint object) {
    return object < spans[span].hidden_count && (Words(spans[span].hidden).at[object >> 5] >> (object & 31) & 1) != 0;
}

// The largest of the objects that a proxy's vertex stands for, leaving out hidden ones. `NO_OBJECT`
// if all are hidden.
uint shown_owner(uint span, Parts part, uint vertex) {
    uvec4 owners = Owners(part.at[0].owners).at[Words(part.at[0].owner_indices).at[vertex]];
    for (uint index = 0; index < 4; index++) {
        if (!is_object_hidden(span, owners[index])) return owners[index];
    }
    return NO_OBJECT;
}
