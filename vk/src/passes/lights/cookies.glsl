// Cookies, which are textures that lights project. Each face lies in the corner of an image layer,
// and is followed by a copy of its first column and row, so that it tiles when filtered.
layout(BY_NAME) uniform sampler2DArray cookie_layers;

// A direction's coordinates on a cube face, from -1 to 1, as in Vulkan's table of cube map faces.
vec2 cube_face_coords(vec3 direction, uint face) {
    float side = face % 2 == 0 ? 1.0 : -1.0;
    vec3 on_face = face < 2 ? vec3(-side * direction.z, -direction.y, direction.x)
        : face < 4 ? vec3(direction.x, side * direction.z, direction.y)
        : vec3(side * direction.x, -direction.y, direction.z);
    return on_face.xy / max(abs(on_face.z), 1e-9);
}

vec3 cookie_color(LightRecord light, vec3 position) {
    vec3 direction = (position - light.position) * mat3(light.right, cross(light.right, light.direction), -light.direction);
    vec2 size = vec2(light.cookie_size & 0xffff, light.cookie_size >> 16);
    vec2 plane_coords = direction.xy * vec2(1.0, -1.0) * light.cookie_scale;
    uint face = light.kind == POINT ? cube_face(direction) : 0;
    vec2 coords = light.kind == POINT ? cube_face_coords(direction, face) : plane_coords / max(-direction.z, 1e-9);
    vec2 texel = light.kind == DIRECTIONAL
        ? mod(plane_coords * size - 0.5, size)
        : clamp((coords * 0.5 + 0.5) * size - 0.5, vec2(0.0), size - 1.0);
    vec2 uv = (texel + 0.5) / vec2(textureSize(cookie_layers, 0).xy);
    return textureLod(cookie_layers, vec3(uv, light.cookie_layer + face), 0.0).rgb;
}
