// Dither thresholds and dither ranges: see `fading/mod.rs`.

// The number of thresholds that a pixel's pattern has. Four samples together have all levels.
const uint PATTERN_LEVELS = DITHER_LEVELS / 4;

// A pixel's rank in an 8×8 Bayer matrix, which spreads any range of ranks evenly. A jittered frame
// rotates the ranks, so that over time every pixel has all of them.
uint bayer_rank(vec2 position) {
    uvec2 pixel = uvec2(position);
    uint rank = 0;
    for (uint bit = 0; bit < 3; bit++) rank = rank << 2 | ((pixel.x ^ pixel.y) >> bit & 1) << 1 | pixel.y >> bit & 1;
    return (rank + frame.dither_shift) % PATTERN_LEVELS;
}

bool range_has(uint dither_range, uint threshold) {
    return threshold >= (dither_range & 0xffff) && threshold < dither_range >> 16;
}

bool covers_pixel(uint dither_range, vec2 pixel) {
    return range_has(dither_range, 4 * bayer_rank(pixel) + 2);
}

// The samples of a pixel that a dither range covers. Each has a quarter of the thresholds, so
// neighbouring pixels differ by at most one sample.
uint covered_samples(uint dither_range, vec2 pixel) {
    uint rank = bayer_rank(pixel), mask = 0;
    for (uint index = 0; index < 4; index++) mask |= uint(range_has(dither_range, index * PATTERN_LEVELS + rank)) << index;
    return mask;
}

// The part of a dither range that the finer or the coarser of two LODs has.
uint lod_range(uint dither_range, uint split, bool is_coarse) {
    return is_coarse ? dither_range & 0xffff0000u | split : dither_range & 0xffff | split << 16;
}
