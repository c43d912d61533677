// Writes a unit's splats into the samples that they cover. The nearest one wins each.
#include "splat.glsl"

layout(BY_NAME, scalar) buffer Splats { uint splat_keys[]; };
layout(BY_NAME, scalar) writeonly buffer SplatTiles { uint tile_marks[]; };

// A frame has either cascades or capsules for its units. Without cascades, every view is the camera.
#define HAS_CASCADES (!has(WITH_CAPSULE_BINS))

// The most pixels that a splat reaches from its centre. Only an extreme pose is cut by it.
const float MAX_REACH = 15.0;

// Whether something that is `metres` long, within this sphere, may be splatted for the camera.
bool is_few_pixels(vec3 centre, float radius, float metres) {
    float depth = dot(centre, frame.forward), nearest = frame.perspective != 0 ? depth : 1.0;
    return depth - radius > frame.near && metres * frame.splats.pixels_per_metre <= SPLAT_PIXELS * nearest;
}

// The camera's keys rank the splats by depth, in the bits above the unit and the splat.
uint camera_depth_bits(float depth) {
    float octaves = log2(1.0 + max(depth - frame.splats.nearest, 0.0) / frame.splats.depth_unit);
    uint last = ~0u >> frame.splats.depth_shift;
    return (last - min(uint(octaves * frame.splats.codes_per_octave), last - 1)) << frame.splats.depth_shift;
}

// A cascade's keys are the bits of its own depth. It is clamped to the map, as a mesh's is.
uint cascade_key(float map_depth) {
    return floatBitsToUint(clamp(map_depth, 1e-9, 1.0));
}

// `id` has the unit's slot and the splat's index. `push` moves a shadow's caster away from the light.
void draw_splat(uint view, Ellipsoid ellipsoid, uint id, float push) {
    mat3 view_from_world;
    Splat splat = project_splat(view, ellipsoid, view_from_world);
    uvec2 size = view_size(view);
    uint samples = view == 0 ? frame.splats.samples : 1, start = frame.splats.first_keys[view];
    vec2 reach = min(splat.reach, MAX_REACH) + (samples == 1 ? 0.0 : 0.375);
    vec2 low = max(ceil(splat.centre.xy - reach - 0.5), 0.0), high = min(floor(splat.centre.xy + reach - 0.5), vec2(size - 1));
    if (!all(lessThanEqual(low, high))) return;
    // The pixels are clamped again as integers, because a NaN may convert to any number.
    uvec2 last = min(uvec2(high), size - 1), first = min(uvec2(low), last), pixel = first;

    vec4 depth_row = transpose(frame.views[view].clip_from_world)[2];
    float depth_per_metre = -dot(depth_row.xyz, frame.to_main), depth_at_zero = depth_row.w + push * depth_per_metre;
    bool is_drawn = false;
    uint index = 0;
    do {
        vec2 offset = vec2(pixel) + (view == 0 ? sample_position(index) : vec2(0.5)) - splat.centre.xy;
        float inside = insideness(splat, offset), depth = splat_depth(splat, offset, max(inside, 0.0));
        uint key = view == 0 ? camera_depth_bits(depth) | id : cascade_key(depth_at_zero + depth * depth_per_metre);
        if (inside > 0.0) atomicMax(splat_keys[start + (pixel.y * size.x + pixel.x) * samples + index], key);
        is_drawn = is_drawn || inside > 0.0;
        if (++index == samples) {
            index = 0;
            pixel = pixel.x < last.x ? pixel + uvec2(1, 0) : uvec2(first.x, pixel.y + 1);
        }
    } while (pixel.y <= last.y);

    if (!is_drawn) return;
    uvec4 tiles = uvec4(first, last) / SPLAT_TILE;
    uint first_tile = frame.splats.first_tiles[view], across = tiles_across(view);
    for (uvec2 tile = tiles.xy; tile.y <= tiles.w; tile = tile.x < tiles.z ? tile + uvec2(1, 0) : uvec2(tiles.x, tile.y + 1)) {
        tile_marks[first_tile + tile.y * across + tile.x] = 1;
    }
}

// Draws a unit into each view that has a bit in `views`.
void draw_splats(uint slot, uint character, Rows rows, Sample pose, uint hidden_variants, uint views) {
    SplatShapes shapes = SplatShapes(characters[character].splat_shapes);
    uint first = first_shape(character, pose), count = characters[character].splat_count;
    float size = characters[character].splat_size;
    // A mesh's coarsest LOD is pushed as far, so that it does not shadow a finer one.
    float push = 0.5 * characters[character].splat_error * scale_of(rows);
    for (uint index = 0; index < count; index++) {
        Ellipsoid ellipsoid = placed_shape(shapes.at[first + index], rows, size);
        bool is_hidden = ellipsoid.variant != 0 && (hidden_variants >> (ellipsoid.variant - 1) & 1) != 0;
        for (uint left = is_hidden ? 0 : views; left != 0; left &= left - 1) {
            draw_splat(HAS_CASCADES ? findLSB(left) : 0, ellipsoid, slot << frame.splats.slot_shift | index, push);
        }
    }
}
