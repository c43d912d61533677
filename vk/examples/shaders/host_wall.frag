#version 460
layout(location = 0) in float height;
layout(location = 0) out vec4 color;

void main() {
    color = vec4(1.0, 0.0, mix(0.2, 1.0, height), 1.0);
}
