// The layout of `DecalTiles`, which says which decals may cover each tile of the picture.
//
// A tile has a *mask* with a bit for each decal's slot. Before it comes a *summary*, with a bit for
// each word of the mask that is not zero. Room for the worst case is small, so no decal is dropped.

uint mask_words() {
    return (frame.marks.decal_count + 31) / 32;
}

uint summary_words() {
    return (mask_words() + 31) / 32;
}

uvec2 decal_tile_at(vec2 pixel) {
    return uvec2(clamp(pixel, vec2(0.0), vec2(frame.viewport[0], frame.viewport[1]) - 1.0)) >> frame.marks.tile_shift;
}

// The index of the first word of a tile's summary.
uint first_word_of(uvec2 tile) {
    uint across = ((frame.viewport[0] - 1) >> frame.marks.tile_shift) + 1;
    return (tile.y * across + tile.x) * (summary_words() + mask_words());
}
