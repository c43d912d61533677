// Tests boxes against the depth pyramid: see `occlusion.rs`.
#include "pyramid.glsl"

layout(BY_NAME, scalar) buffer OcclusionCandidates { OcclusionCandidateRecord candidates[]; };
layout(BY_NAME, scalar) readonly buffer DepthPyramid { float pyramid[]; };
layout(BY_NAME, scalar) uniform LastView { LastViewRecord last_view; };

// An instance is drawn early, as a likely occluder, only if its size on screen is at least this
// fraction of the picture's height. The last frame alone would be a poor guide just after detail has
// loaded, since it hid nothing.
const float OCCLUDER_SHARE = 0.08;

// The rectangle of pixels that a box may cover, as its first and last corner, and the box's nearest
// depth.
struct Footprint {
    vec4 pixels;
    float depth;
};

// Projects a box onto the screen. Returns false if part of it is nearer than the near plane.
bool project(mat4 clip_from_world, vec3 centre, mat3 half_axes, out Footprint footprint) {
    vec4 middle = clip_from_world * vec4(centre, 1.0);
    mat3x4 axes = mat3x4(clip_from_world) * half_axes;
    vec3 low = vec3(1e30), high = vec3(-1e30);
    bool is_ahead = true;
    for (uint corner = 0; corner < 8; corner++) {
        vec4 clip = middle + axes * (vec3(uvec3(corner) >> uvec3(0, 1, 2) & 1) * 2.0 - 1.0);
        is_ahead = is_ahead && clip.z < clip.w;
        low = min(low, clip.xyz / max(clip.w, 1e-20));
        high = max(high, clip.xyz / max(clip.w, 1e-20));
    }
    // The margins cover the rounding of vertices and of depth.
    footprint.pixels = (vec4(low.xy, high.xy) + 1.0) / frame.clip_per_pixel.xyxy + vec4(-0.125, -0.125, 0.125, 0.125);
    footprint.depth = high.z * 1.0001;
    return is_ahead;
}

uvec4 on_screen(vec4 pixels) {
    // The pixels are clamped again as integers, because a NaN may convert to any number.
    return min(uvec4(clamp(pixels, vec4(0.0), vec2(viewport()).xyxy)), viewport().xyxy - 1);
}

// Whether the pyramid hides everything at `depth` within a rectangle of pixels. It reads at most
// 4×4 texels.
bool is_occluded(uvec4 pixels, float depth) {
    uvec2 span = pixels.zw - pixels.xy;
    uint level = uint(max(findMSB(max(max(span.x, span.y), 1) / 3), 0));
    uint start = level_start(level), width = level_size(level).x;
    uvec4 texels = pixels >> (level + 1);
    float farthest = 1.0;
    for (uint y = texels.y; y <= texels.w; y++) {
        for (uint x = texels.x; x <= texels.z; x++) farthest = min(farthest, pyramid[start + y * width + x]);
    }
    return depth < farthest;
}

// Decides whether an instance in view is deferred to the late phase. If so, it stores `draws` for
// `retest_candidate` to return.
bool defer_to_late_phase(uint instance, uint draws, vec3 centre, mat3 half_axes) {
    if (frame.game.reach > 0.0) {
        // The box around all that a game's vertex code can make of this one.
        vec3 half_size = abs(half_axes[0]) + abs(half_axes[1]) + abs(half_axes[2]) + frame.game.reach;
        half_axes = mat3(half_size.x, 0, 0, 0, half_size.y, 0, 0, 0, half_size.z);
    }
    Footprint now, before;
    if (!project(frame.views[0].clip_from_world, centre, half_axes, now)) return false;
    bool was_in_view = last_view.has_pyramid != 0 && project(last_view.clip_from_world, centre, half_axes, before)
        && all(greaterThan(before.pixels.zw, vec2(0.0))) && all(lessThan(before.pixels.xy, vec2(viewport())));
    vec2 size = now.pixels.zw - now.pixels.xy;
    bool is_deferred = max(size.x, size.y) < OCCLUDER_SHARE * float(viewport().y)
        || was_in_view && is_occluded(on_screen(before.pixels), before.depth);
    uvec4 pixels = on_screen(now.pixels);
    if (is_deferred) {
        candidates[instance] = OcclusionCandidateRecord(
            uint[2](pixels.x | pixels.y << 16, pixels.z | pixels.w << 16), now.depth, draws);
    }
    return is_deferred;
}

// Tests a deferred instance against this frame's pyramid. Returns its `draws` if it is visible, and
// otherwise zero.
uint retest_candidate(uint instance) {
    OcclusionCandidateRecord candidate = candidates[instance];
    if (candidate.draws == 0) return 0;
    uvec4 pixels = uvec4(candidate.pixels[0], candidate.pixels[0] >> 16, candidate.pixels[1], candidate.pixels[1] >> 16) & 0xffff;
    bool is_picked = frame.picks_through != 0
        && all(lessThanEqual(vec4(pixels.xy, frame.picked_pixels.xy), vec4(frame.picked_pixels.zw, pixels.zw + 1)));
    if (is_picked || !is_occluded(pixels, candidate.depth)) return candidate.draws;
    candidates[instance].draws = 0;
    return 0;
}
