#version 460
// A line with round ends and a soft edge.
#extension GL_GOOGLE_include_directive : require
#include "overlay.glsl"

layout(location = 0) in vec2 pixel;
layout(location = 1) flat in vec4 start_width;
layout(location = 2) flat in vec3 end;
layout(location = 3) flat in vec4 color;

void main() {
    vec3 start = start_width.xyz, span = end - start;
    // Depth is linear across the picture. Testing it on the line's axis keeps a slope from cutting
    // into a wide line that lies on it.
    vec3 nearest = start + span * clamp(dot(pixel - start.xy, span.xy) / max(dot(span.xy, span.xy), 1e-6), 0.0, 1.0);
    float covered = clamp(0.5 * start_width.w + 0.5 - distance(pixel, nearest.xy), 0.0, 1.0);
    if (covered == 0.0 || nearest.z <= 1.0 && is_hidden(nearest.xy, nearest.z)) discard;
    output_color(vec4(color.rgb, color.a * covered));
}
