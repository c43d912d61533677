// Pictures that lights shine through. Each face lies in the corner of a layer, and is followed by a
// copy of its first column and row, so that it tiles when filtered.
layout(BY_NAME) uniform sampler2DArray cookie_layers;

// From -1 to 1, as in Vulkan's table of cube map faces.
vec2 place_on_face(vec3 way, uint face) {
    float side = face % 2 == 0 ? 1.0 : -1.0;
    vec3 seen = face < 2 ? vec3(-side * way.z, -way.y, way.x)
        : face < 4 ? vec3(way.x, side * way.z, way.y)
        : vec3(side * way.x, -way.y, way.z);
    return seen.xy / max(abs(seen.z), 1e-9);
}

vec3 cookie_color(LightRecord light, vec3 position) {
    vec3 way = (position - light.position) * mat3(light.right, cross(light.right, light.direction), -light.direction);
    vec2 size = vec2(light.cookie_size & 0xffff, light.cookie_size >> 16), flat_place = way.xy * vec2(1.0, -1.0) * light.cookie_scale;
    uint face = light.kind == POINT ? cube_face(way) : 0;
    vec2 place = light.kind == POINT ? place_on_face(way, face) : flat_place / max(-way.z, 1e-9);
    vec2 texel = light.kind == DIRECTIONAL
        ? mod(flat_place * size - 0.5, size)
        : clamp((place * 0.5 + 0.5) * size - 0.5, vec2(0.0), size - 1.0);
    vec2 uv = (texel + 0.5) / vec2(textureSize(cookie_layers, 0).xy);
    return textureLod(cookie_layers, vec3(uv, light.cookie_layer + face), 0.0).rgb;
}
