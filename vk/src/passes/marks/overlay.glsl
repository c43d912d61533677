// What the fragment shaders of lines and billboards share.
#include "frame.glsl"
#include "geometry/color.glsl"
#include "records.rs"

// True for a target whose format does not encode sRGB by itself.
layout(constant_id = 1) const bool ENCODE_SRGB = false;

layout(push_constant, scalar) uniform Constants { OverlayRecord overlay; };
layout(BY_NAME) uniform sampler2D scene_depth;
layout(location = 0) out vec4 display;

// Whether a solid surface hides a point at this pixel of the target. A point that lies on a surface
// must show, though the depth was sampled a little to one side. So it counts as a pixel's length
// nearer, and is compared with the farthest of the depths around it.
bool is_hidden(vec2 pixel, float depth) {
    vec2 uv = pixel / overlay.size + 0.5 * frame.jitter;
    vec4 around = uv.xyxy + 0.5 * vec4(-frame.clip_per_pixel, frame.clip_per_pixel);
    float farthest = min(
        min(textureLod(scene_depth, around.xy, 0.0).r, textureLod(scene_depth, around.zy, 0.0).r),
        min(textureLod(scene_depth, around.xw, 0.0).r, textureLod(scene_depth, around.zw, 0.0).r));
    float pixel_length = length(frame.world_from_clip[1].xyz) * frame.clip_per_pixel.y;
    return depth + pixel_length * (frame.perspective != 0 ? depth : 1.0 / length(frame.world_from_clip[2].xyz)) < farthest;
}

// Writes a linear colour with its opacity.
void output_color(vec4 color) {
    display = vec4((ENCODE_SRGB ? srgb_color(color.rgb) : color.rgb) * color.a, color.a);
}
