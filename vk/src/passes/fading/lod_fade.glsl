// Fades an instance from the LOD that it had to the LOD that it should have: see `fading/mod.rs`.
#include "records.rs"

layout(BY_NAME, scalar) buffer LodStates { LodStateRecord lod_states[]; };
layout(BY_NAME, scalar) readonly buffer LastLodStates { LodStateRecord last_lod_states[]; };
layout(BY_NAME, scalar) uniform LodTables { LodTablesRecord lod_tables; };

// The top bits of a key's first word say what it identifies. They keep that word from being zero.
const uint OBJECT_KEY = 1u << 30, UNIT_KEY = 2u << 30, CAPSULES_KEY = 3u << 30;

const float MAX_SHARE = float(0xffffff);

// The two LODs that an instance is drawn with. Unless it is fading, they are the same and
// `fine_share` is 1.
struct LodFade {
    uint fine;
    uint coarse;
    float fine_share;
};

LodFade no_fade(uint lod) {
    return LodFade(lod, lod, 1.0);
}

// The entry at which the search for a key begins.
uint first_entry(uvec2 key, uint capacity) {
    uint hash = (key.x * 0x9e3779b1u ^ key.y) * 0x85ebca6bu, entry, low;
    umulExtended((hash ^ hash >> 15) * 0xc2b2ae35u, capacity, entry, low);
    return entry;
}

// The LODs that the last frame drew an instance with, or `otherwise` if it did not draw it.
LodFade last_fade(uvec2 key, LodFade otherwise) {
    uint capacity = lod_tables.last_capacity;
    if (capacity == 0) return otherwise;
    for (uint entry = first_entry(key, capacity); last_lod_states[entry].key[0] != 0; entry = (entry + 1) % capacity) {
        LodStateRecord found = last_lod_states[entry];
        if (found.key[0] == key.x && found.key[1] == key.y) {
            return LodFade(found.state & 15, found.state >> 4 & 15, float(found.state >> 8) / MAX_SHARE);
        }
    }
    return otherwise;
}

void store_fade(uvec2 key, LodFade fade) {
    uint entry = first_entry(key, lod_tables.capacity);
    while (atomicCompSwap(lod_states[entry].key[0], 0, key.x) != 0) entry = (entry + 1) % lod_tables.capacity;
    lod_states[entry].key[1] = key.y;
    lod_states[entry].state = fade.fine | fade.coarse << 4 | uint(fade.fine_share * MAX_SHARE) << 8;
}

// Moves a fade one frame towards a LOD. A fade may turn back at any time, but a fade to a third LOD
// begins only when this one has ended.
LodFade advance_fade(LodFade fade, uint wanted) {
    if (fade.fine == fade.coarse) {
        if (wanted == fade.fine) return fade;
        fade = LodFade(min(wanted, fade.fine), max(wanted, fade.fine), float(wanted > fade.fine));
    }
    bool refines = wanted < fade.coarse;
    fade.fine_share += refines ? frame.fade_step : -frame.fade_step;
    float remaining = refines ? 1.0 - fade.fine_share : fade.fine_share;
    return remaining < 0.5 / DITHER_LEVELS ? no_fade(refines ? fade.fine : fade.coarse) : fade;
}

// The LODs to draw an instance with, when it should have the LOD `wanted`. Call it at most once for
// each key in a frame.
LodFade fade_lod(uvec2 key, uint wanted, uint lod_count) {
    LodFade fade = no_fade(wanted);
    if (!has(WITH_CROSS_FADES) || lod_count == 1) return fade;
    if (frame.fade_step < 1.0) {
        // The key may have passed to an instance of another mesh since the last frame.
        LodFade last = last_fade(key, fade);
        if (last.coarse < lod_count) fade = advance_fade(last, wanted);
    }
    store_fade(key, fade);
    return fade;
}

// The threshold within a dither range at which the finer LOD ends and the coarser one begins.
uint split_threshold(uint dither_range, LodFade fade) {
    return uint(mix(float(dither_range & 0xffff), float(dither_range >> 16), fade.fine_share) + 0.5);
}
