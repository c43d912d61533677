// The spans of the cut, and which of their objects are hidden: see `scene/hidden.rs`.
#include "records.rs"

layout(BY_NAME, scalar) readonly buffer Spans { SpanRecord spans[]; };

POOL Words { uint at[]; };
POOL Owners { uvec4 at[]; };

const uint NO_OBJECT = ~0u;

bool is_object_hidden(uint span, uint object) {
    return object < spans[span].hidden_count && (Words(spans[span].hidden).at[object >> 5] >> (object & 31) & 1) != 0;
}

// The largest object that a proxy's vertex stands for and that is not hidden, if any.
uint shown_owner(uint span, Parts part, uint vertex) {
    uvec4 owners = Owners(part.at[0].owners).at[Words(part.at[0].owner_indices).at[vertex]];
    for (uint place = 0; place < 4; place++) {
        if (!is_object_hidden(span, owners[place])) return owners[place];
    }
    return NO_OBJECT;
}
