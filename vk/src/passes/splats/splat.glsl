// A splat in a view: an ellipsoid that stands for a part of a unit. See `splats/mod.rs`.
#include "records.rs"

POOL SplatShapes { SplatShapeRecord at[]; };

// Vulkan's standard positions of four samples in a pixel.
vec2 sample_position(uint index) {
    return frame.splats.samples == 1 ? vec2(0.5) : vec2(uvec2(0x5173, 0x7531) >> 4 * index & 7) / 8.0;
}

uvec2 view_size(uint view) {
    return view == 0 ? uvec2(frame.viewport[0], frame.viewport[1]) : uvec2(frame.splats.map_side);
}

uint tiles_across(uint view) {
    return (view_size(view).x + SPLAT_TILE - 1) / SPLAT_TILE;
}

// A view's projection around one point, where it is taken to be linear. It maps to X and Y in pixels,
// and to the depth in metres.
struct LocalView {
    vec3 origin;
    mat3 view_from_world;
};

LocalView local_view(uint view, vec3 point) {
    mat4 rows = transpose(frame.views[view].clip_from_world);
    vec4 clip = vec4(point, 1.0) * rows;
    vec2 half_size = 0.5 * vec2(view_size(view)), at = clip.xy / clip.w;
    vec3 ahead = view == 0 ? frame.forward : -frame.to_main;
    vec3 x = (rows[0].xyz - at.x * rows[3].xyz) * half_size.x / clip.w, y = (rows[1].xyz - at.y * rows[3].xyz) * half_size.y / clip.w;
    return LocalView(vec3((at + 1.0) * half_size, dot(point, ahead)), transpose(mat3(x, y, ahead)));
}

// The index of the first of a unit's splats, in the pose that is nearest to a sample.
uint first_shape(uint character, Sample it) {
    ClipRecord clip = Clips(characters[character].clips).at[it.clip];
    uint whole, fraction;
    umulExtended(it.place, clip.splat_poses - 1, whole, fraction);
    return (clip.first_splat_pose + whole + (fraction >> 31)) * characters[character].splat_count;
}

// An ellipsoid in the world. A point at `x` from its centre is inside it if `x * inverse(spread) * x`
// is less than one.
struct Ellipsoid {
    vec3 centre;
    mat3 spread;
    uint variant;
};

// `size` is the character's `splat_size`.
Ellipsoid placed_shape(SplatShapeRecord shape, Rows rows, float size) {
    vec4 first = vec4(unpackHalf2x16(shape.halves[0]), unpackHalf2x16(shape.halves[1]));
    vec4 second = vec4(unpackHalf2x16(shape.halves[2]), unpackHalf2x16(shape.halves[3]));
    float zz = unpackHalf2x16(shape.halves[4]).x;
    mat3 spread = mat3(first.w, second.xy, second.x, second.zw, second.yw, zz), turn = mat3(rows) * size;
    return Ellipsoid(vec4(first.xyz * size, 1.0) * rows, transpose(turn) * spread * turn, shape.halves[4] >> 16);
}

// An ellipsoid as a view sees it.
struct Splat {
    vec3 centre;
    // Half the size of the rectangle around its outline.
    vec2 reach;
    // An offset `d` from the centre is within the outline if `dot(d, outline * d)` is less than one.
    mat2 outline;
    // How the depth of its middle changes across the view, and half its thickness along the ray.
    vec2 slope;
    float thickness;
};

Splat project_splat(uint view, Ellipsoid ellipsoid, out mat3 view_from_world) {
    LocalView local = local_view(view, ellipsoid.centre);
    view_from_world = local.view_from_world;
    mat3 spread = view_from_world * ellipsoid.spread * transpose(view_from_world);
    mat2 outline = inverse(mat2(spread));
    vec2 slope = outline * spread[2].xy;
    float thickness = sqrt(max(spread[2].z - dot(slope, spread[2].xy), 0.0));
    return Splat(local.origin, sqrt(vec2(spread[0].x, spread[1].y)), outline, slope, thickness);
}

// One minus the square of an offset's distance from the centre, where the outline's is one. It is
// positive within the outline.
float insideness(Splat splat, vec2 offset) {
    return 1.0 - dot(offset, splat.outline * offset);
}

// The depth of the front of a splat, at an offset with a positive `insideness`.
float splat_depth(Splat splat, vec2 offset, float inside) {
    return splat.centre.z + dot(splat.slope, offset) - sqrt(inside) * splat.thickness;
}
