// Paints a surface with the decals that are listed for its tile of the picture.
#include "scene/marks/records.rs"
#include "decal_tiles.glsl"
#include "records.rs"
#include "sprite.glsl"

layout(BY_NAME, scalar) readonly buffer PlacedDecals { PlacedDecalRecord placed_decals[]; };
layout(BY_NAME, scalar) readonly buffer DecalTiles { uint decal_tiles[]; };

// How far along a surface the next pixel to the right is, and the next one down. Derivatives would be
// wrong at multisampled edges, and undefined in a loop.
mat2x3 steps_along(vec3 position, vec3 normal) {
    vec3 ray = ray_to(position);
    vec2 scale = frame.clip_per_pixel * (frame.perspective != 0 ? dot(position, frame.forward) : 1.0);
    mat2x3 steps = mat2x3(frame.world_from_clip[0].xyz * scale.x, frame.world_from_clip[1].xyz * scale.y);
    return steps - outerProduct(ray, normal * steps) / min(dot(ray, normal), -0.05);
}

// How much of a pixel is inside an edge, from the distance inside it and that distance's change in a
// pixel. The fade lies wholly inside, since the box ends at the edge.
float inside_edge(float metres, vec2 gradient) {
    return clamp(metres / max(length(gradient), 1e-9), 0.0, 1.0);
}

// A decal's colour and opacity at a place in its rectangle. The columns of `steps` are how that place
// changes from one pixel to the next.
vec4 decal_shape(PlacedDecalRecord decal, vec2 place, mat2 steps) {
    vec2 half_size = decal.half_size.xz, unit = place / half_size;
    uint shape = decal.flags >> MARK_SHAPE_SHIFT;
    if (shape == MARK_RING) {
        // For a circle this distance is exact, and for an ellipse it is close near the rim.
        vec2 outwards = length(unit) > 1e-6 ? normalize(unit) / half_size : 1.0 / half_size;
        float metres = (1.0 - length(unit)) / length(outwards);
        vec2 gradient = normalize(outwards) * steps;
        float width = max(uintBitsToFloat(decal.shape[0]), length(gradient));
        return vec4(1.0, 1.0, 1.0, inside_edge(metres, gradient) - inside_edge(metres - width, gradient));
    }
    vec2 metres = half_size - abs(place);
    float covered = inside_edge(metres.x, vec2(1, 0) * steps) * inside_edge(metres.y, vec2(0, 1) * steps);
    if (shape == MARK_RECTANGLE) return vec4(1.0, 1.0, 1.0, covered);
    // The ground is mostly seen at a slant, where the longer step alone would blur the sprite.
    vec2 texels_per_metre = 0.5 * vec2(unpack_pair(decal.shape[1])) / half_size;
    float across = length(steps[0] * texels_per_metre), down = length(steps[1] * texels_per_metre);
    float footprint = max(min(across, down), 0.5 * max(across, down));
    return read_sprite(decal.shape, unit * 0.5 + 0.5, footprint) * vec4(1.0, 1.0, 1.0, covered);
}

void paint_with(uint slot, inout Surface surface, vec3 position, mat2x3 steps) {
    vec3 place = transform_point(placed_decals[slot].rows, position);
    if (any(greaterThan(abs(place), placed_decals[slot].half_size))) return;
    PlacedDecalRecord decal = placed_decals[slot];
    if ((decal.receivers & surface.layers) == 0) return;
    mat2 own_steps = mat2(transform_vector(decal.rows, steps[0]).xz, transform_vector(decal.rows, steps[1]).xz);
    vec4 color = decal.color * decal_shape(decal, place.xz, own_steps);
    color.a *= smoothstep(decal.slopes.x, decal.slopes.y, dot(surface.smooth_normal, decal.rows[1].xyz));
    color.a *= 1.0 - smoothstep(0.8, 1.0, abs(place.y) / decal.half_size.y);
    if ((decal.flags & MARK_LIT) != 0) {
        surface.color = mix(surface.color, color.rgb, color.a);
        surface.metallic *= 1.0 - color.a;
        surface.emission *= 1.0 - color.a;
    } else {
        surface.unlit_paint = mix(surface.unlit_paint, vec4(color.rgb, 1.0), color.a);
    }
}

void apply_decals(inout Surface surface, vec3 position) {
    if (!has(WITH_DECALS)) return;
    uint first = first_word_of(decal_tile_at(gl_FragCoord.xy));
    mat2x3 steps = steps_along(position, surface.smooth_normal);
    for (uint group = 0; group < summary_words(); group++) {
        for (uint words = decal_tiles[first + group]; words != 0; words &= words - 1) {
            uint word = 32 * group + findLSB(words);
            for (uint bits = decal_tiles[first + summary_words() + word]; bits != 0; bits &= bits - 1) {
                paint_with(32 * word + findLSB(bits), surface, position, steps);
            }
        }
    }
}
