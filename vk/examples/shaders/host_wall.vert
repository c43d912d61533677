#version 460
// A square around the origin, as a strip of four vertices.
layout(push_constant) uniform Wall { mat4 clip_from_wall; };
layout(location = 0) out float height;

void main() {
    height = float(gl_VertexIndex >> 1);
    gl_Position = clip_from_wall * vec4(float(gl_VertexIndex & 1) - 0.5, height - 0.5, 0.0, 1.0);
}
