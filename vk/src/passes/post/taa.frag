#version 460
// Blends a pixel's new sample into the history of its surface: see `taa.rs`.
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_control_flow_attributes : require
#include "frame.glsl"
#include "motion/motion.glsl"
#include "apply_shadow_mask.glsl"
#include "records.rs"

layout(constant_id = 1) const bool HAS_SHADOW_MASK = false;

layout(BY_NAME) uniform sampler2D radiance;
layout(BY_NAME) uniform sampler2D last_history;
layout(BY_NAME) uniform sampler2D last_surfaces;
layout(push_constant, scalar) uniform Taa { TaaRecord taa; };

// The averaged light, and the number of samples in it.
layout(location = 0) out vec4 history;
// The own motion and the depth of the nearest surface around the pixel, and the pixel's slack.
layout(location = 1) out vec4 surface;

// A depth is stored times this, which keeps far ones in the range of half floats.
const float DEPTH_SCALE = 16384.0;
// Each resampling blurs the history a little, so a pixel that moves averages fewer frames.
const float MOVING_FRAMES = 8.0;
// How many standard deviations of its neighbourhood a pixel's history may be from their mean.
const float STILL_DEVIATIONS = 3.0, MOVING_DEVIATIONS = 1.25;
// The speed in pixels a frame from which a pixel counts as moving.
const float MOVING_SPEED = 0.5;
// The slack, as a multiple of what thin detail has added to the history.
const float SLACK = 2.0;

// Colours are compared in YCoCg, whose box fits those of an edge more closely than one in RGB. They
// are compressed first, so that one highlight does not stretch the box.
vec3 to_compared(vec3 light) {
    vec3 ycocg = light * mat3(0.25, 0.5, 0.25, 0.5, 0.0, -0.5, -0.25, 0.5, -0.25);
    return ycocg / (1.0 + ycocg.x);
}

vec3 from_compared(vec3 compared) {
    vec3 ycocg = compared / max(1.0 - compared.x, 1e-4);
    return max(mat3(1.0, 1.0, 1.0, 1.0, 0.0, -1.0, -1.0, 1.0, -1.0) * ycocg, 0.0);
}

// Light that is brighter than white counts for less, or a glint in one frame would outshine all others.
float weight_of(vec3 light) {
    return 1.0 / max(luminance(light), 1.0);
}

vec3 light_at(ivec2 pixel) {
    vec4 lit = texelFetch(radiance, pixel, 0);
    vec3 light = HAS_SHADOW_MASK ? apply_shadow_mask(lit, texelFetch(shadow_mask, pixel, 0).r) : lit.rgb;
    // A NaN would stay in the history for good, and spread.
    return mix(clamp(light, 0.0, 1e4), vec3(0.0), isnan(light));
}

// What this frame shows in the 3×3 pixels around one. Its colours are those of `to_compared`.
struct Neighbourhood {
    vec3 low;
    vec3 high;
    vec3 mean;
    vec3 deviation;
    // By how much the middle differs from both of its neighbours in a row or a column, in the same
    // direction. It is zero at an edge, and large for detail that is thinner than a pixel.
    float ridge;
    // The pixel whose surface is nearest to the camera.
    ivec2 nearest;
};

float ridge_of(vec3 before, vec3 middle, vec3 after) {
    vec3 height = abs(middle - clamp(middle, min(before, after), max(before, after)));
    return max(height.x, max(height.y, height.z));
}

Neighbourhood neighbourhood_of(ivec2 middle) {
    Neighbourhood it = Neighbourhood(vec3(1.0), vec3(-1.0), vec3(0.0), vec3(0.0), 0.0, middle);
    float nearest_depth = texelFetch(scene_depth, middle, 0).r;
    vec3 colors[9], squares = vec3(0.0);
    [[unroll]] for (int index = 0; index < 9; index++) {
        ivec2 pixel = clamp(middle + ivec2(index % 3, index / 3) - 1, ivec2(0), textureSize(radiance, 0) - 1);
        vec3 color = colors[index] = to_compared(light_at(pixel));
        it.low = min(it.low, color);
        it.high = max(it.high, color);
        it.mean += color / 9.0;
        squares += color * color / 9.0;
        float depth = texelFetch(scene_depth, pixel, 0).r;
        if (depth > nearest_depth) it.nearest = pixel;
        nearest_depth = max(nearest_depth, depth);
    }
    it.deviation = sqrt(max(squares - it.mean * it.mean, 0.0));
    it.ridge = max(ridge_of(colors[3], colors[4], colors[5]), ridge_of(colors[1], colors[4], colors[7]));
    return it;
}

// Reads the history with a Catmull-Rom filter. Bilinear reads merge its 4×4 texels into 3×3, of which
// the corners weigh too little to be worth reading.
vec3 history_at(vec2 position) {
    vec2 second = floor(position - 0.5) + 0.5, t = position - second, texel = 0.5 * frame.clip_per_pixel;
    vec2 before = -0.5 * t * (1.0 - t) * (1.0 - t), after = -0.5 * t * t * (1.0 - t), between = 1.0 - before - after;
    vec2 third = t * (0.5 + t * (2.0 - 1.5 * t));
    vec2 low = (second - 1.0) * texel, middle = (second + third / between) * texel, high = (second + 2.0) * texel;
    vec4 sum = vec4(textureLod(last_history, middle, 0.0).rgb, 1.0) * between.x * between.y
        + vec4(textureLod(last_history, vec2(low.x, middle.y), 0.0).rgb, 1.0) * before.x * between.y
        + vec4(textureLod(last_history, vec2(high.x, middle.y), 0.0).rgb, 1.0) * after.x * between.y
        + vec4(textureLod(last_history, vec2(middle.x, low.y), 0.0).rgb, 1.0) * between.x * before.y
        + vec4(textureLod(last_history, vec2(middle.x, high.y), 0.0).rgb, 1.0) * between.x * after.y;
    return max(sum.rgb / sum.w, 0.0);
}

// The mean of the history's 3×3 pixels around a position. Each bilinear read has a quarter of them.
vec3 mean_history_at(vec2 position) {
    vec4 corners = (position.xyxy + vec4(-2.0, -2.0, 2.0, 2.0) / 3.0) * 0.5 * frame.clip_per_pixel.xyxy;
    return 0.25 * (textureLod(last_history, corners.xy, 0.0) + textureLod(last_history, corners.zy, 0.0)
        + textureLod(last_history, corners.xw, 0.0) + textureLod(last_history, corners.zw, 0.0)).rgb;
}

// A stored depth, less what rounding may have added to it.
float depth_of(vec4 stored_surface) {
    return stored_surface.z * (0.999 / DEPTH_SCALE);
}

// The motion that a pixel's history follows. An edge belongs to the nearer surface, and must move with
// it. So must thin detail that this frame's samples have missed, if only a plain background is left.
Motion motion_to_follow(Neighbourhood around) {
    Motion motion = motion_at(around.nearest);
    if (taa.history_scale == 0.0 || motion.own != vec2(0.0)) return motion;
    ivec2 was = clamp(ivec2(gl_FragCoord.xy + motion.vector), ivec2(0), textureSize(radiance, 0) - 1);
    vec4 last_surface = texelFetch(last_surfaces, was, 0);
    if (last_surface.w > distance(around.low, around.high)) {
        motion.here.z = max(motion.here.z, depth_of(last_surface));
        motion.vector = camera_motion(motion.here);
    }
    return motion;
}

// How many pixels a frame the surface in the history slides over the one at `here`. If it slides, it
// has just uncovered that one. Depths alone would not tell: thin detail comes and goes with the jitter.
float sliding_speed(vec4 here, vec2 own, vec4 last_surface) {
    // A surface may change its speed by half without being taken for another.
    float speed = max(distance(own, last_surface.xy) - 0.5 * min(length(own), length(last_surface.xy)), 0.0);
    if (own != vec2(0.0)) return speed;
    vec4 last = here + reprojection.clip_change * here;
    float nearer = max(depth_of(last_surface) - last.z / last.w, 0.0);
    return speed + distance(camera_motion(here + vec4(0.0, 0.0, nearer, 0.0)), camera_motion(here));
}

// Moves a colour towards `inside` until it is in a box.
vec3 clip_to_box(vec3 color, vec3 inside, vec3 low, vec3 high) {
    vec3 shares = (abs(clamp(color, low, high) - inside) + 1e-3) / (abs(color - inside) + 1e-3);
    return clamp(mix(inside, color, min(min(shares.x, shares.y), min(shares.z, 1.0))), low, high);
}

void main() {
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    vec3 light = light_at(pixel);
    Neighbourhood around = neighbourhood_of(pixel);
    Motion motion = motion_to_follow(around);
    vec2 was = gl_FragCoord.xy + motion.vector;
    history = vec4(light, 1.0);
    surface = vec4(motion.own, motion.here.z * DEPTH_SCALE, around.ridge);
    bool was_in_view = all(greaterThanEqual(was, vec2(0.0))) && all(lessThan(was, vec2(textureSize(radiance, 0))));
    if (taa.history_scale == 0.0 || !was_in_view) return;

    vec4 last_surface = texelFetch(last_surfaces, ivec2(was), 0);
    last_surface.w = textureLod(last_surfaces, was * 0.5 * frame.clip_per_pixel, 0.0).w;
    float trust = 1.0 - smoothstep(0.25, 1.0, sliding_speed(motion.here, motion.own, last_surface));
    float moving = min(length(motion.vector) / MOVING_SPEED, 1.0), slack = SLACK * last_surface.w * trust;
    vec3 reach = mix(STILL_DEVIATIONS, MOVING_DEVIATIONS, moving) * around.deviation;
    vec3 low = max(around.low, around.mean - reach) - slack, high = min(around.high, around.mean + reach) + slack;
    vec3 found = to_compared(min(history_at(was) * taa.history_scale, 1e4)), clipped = clip_to_box(found, around.mean, low, high);
    vec3 old = from_compared(clipped);

    // A history that was far outside the box showed something else, and what is left of it is a guess.
    trust *= 1.0 - smoothstep(0.0, 1.0, distance(found, clipped) / (distance(low, high) + 0.01));
    // Jitter shifts the neighbourhood's mean by only a part of its contrast. More than that is a change
    // in the scene, such as a thin shadow that passes, which clipping alone would let the history miss.
    float change = distance(to_compared(mean_history_at(was) * taa.history_scale), around.mean);
    trust *= 1.0 - 0.8 * smoothstep(0.2, 0.5, change / (distance(around.low, around.high) + 2.0 * slack + 0.01));
    float samples = min(texelFetch(last_history, ivec2(was), 0).a * trust + 1.0, mix(float(TAA_FRAMES), MOVING_FRAMES, moving));
    float new_weight = weight_of(light), old_weight = (samples - 1.0) * weight_of(old);
    history = vec4(mix(old, light, new_weight / (new_weight + old_weight)), samples);
    surface.w = mix(last_surface.w, around.ridge, 1.0 / samples);
}
