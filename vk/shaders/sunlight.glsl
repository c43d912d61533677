// How much of the sun reaches a point, from the cascaded shadow maps.
layout(set = 0, binding = 12) uniform sampler2DArrayShadow shadow_maps;

float sunlight_in_cascade(uint cascade, vec3 position, vec3 normal) {
    // Moving the point off its surface prevents acne, most where the light grazes.
    float grazing = sqrt(1.0 - min(dot(normal, frame.to_sun) * dot(normal, frame.to_sun), 1.0));
    position += (normal * (0.3 + 1.4 * grazing) + frame.to_sun * 0.4) * frame.cascade_texels[cascade];
    vec3 clip = (frame.views[1 + cascade].clip_from_world * vec4(position, 1.0)).xyz;

    // Four bilinear comparisons make a tent three texels wide.
    vec2 uv = clip.xy * 0.5 + 0.5, half_texel = 0.5 / vec2(textureSize(shadow_maps, 0).xy);
    float sum = 0.0;
    for (uint tap = 0; tap < 4; tap++) {
        vec2 corner = vec2(tap & 1, tap >> 1) * 2.0 - 1.0;
        sum += texture(shadow_maps, vec4(uv + corner * half_texel, cascade, clip.z));
    }
    return sum * 0.25;
}

float sunlight_at(vec3 position, vec3 normal) {
    float depth = dot(position, frame.forward);
    uint cascade = uint(dot(step(frame.cascade_ends, vec4(depth)), vec4(1.0)));
    // Near its end a cascade gives way to the next, and the last to full sunlight.
    float light = 0.0, weight = 1.0;
    for (; cascade + 1 < frame.view_count && weight > 0.0; cascade++) {
        float fade = smoothstep(frame.cascade_fades[cascade], frame.cascade_ends[cascade], depth);
        light += weight * (1.0 - fade) * sunlight_in_cascade(cascade, position, normal);
        weight *= fade;
    }
    return light + weight;
}
