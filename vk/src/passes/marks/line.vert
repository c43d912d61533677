#version 460
// A corner of the rectangle around a line, which has room for its round ends and its soft edge.
#extension GL_GOOGLE_include_directive : require
#include "frame.glsl"
#include "geometry/color.glsl"
#include "quad.glsl"
#include "records.rs"

layout(push_constant, scalar) uniform Constants { OverlayRecord overlay; };
layout(BY_NAME, scalar) readonly buffer Lines { LineRecord lines[]; };

layout(location = 0) out vec2 pixel;
layout(location = 1) flat out vec4 start_width;
layout(location = 2) flat out vec3 end;
layout(location = 3) flat out vec4 color;

void main() {
    LineRecord line = lines[quad_index()];
    // A line that is thinner than a pixel is drawn fainter instead.
    start_width = vec4(line.ends[0], max(line.width, 1.0));
    end = line.ends[1];
    color = linear_color(line.color) * vec4(1.0, 1.0, 1.0, min(line.width, 1.0));

    vec2 corner = quad_corner(), span = end.xy - start_width.xy;
    vec2 along = length(span) > 1e-3 ? normalize(span) : vec2(1.0, 0.0);
    vec2 outwards = mat2(along, -along.y, along.x) * (2.0 * corner - 1.0);
    pixel = start_width.xy + corner.x * span + outwards * (0.5 * start_width.w + 1.0);
    gl_Position = vec4(2.0 * pixel / overlay.size - 1.0, 0.0, 1.0);
}
