// How much of a light reaches a point: from the main light's cascades, or a local light's faces.
layout(BY_NAME) uniform sampler2DArrayShadow cascade_maps;
layout(BY_NAME) uniform sampler2DArrayShadow face_maps;

// The offset, in shadow texels, that moves a point off its surface to prevent shadow acne. It is
// largest at grazing angles.
vec3 shadow_bias(vec3 normal, vec3 to_light) {
    float grazing = sqrt(1.0 - min(dot(normal, to_light) * dot(normal, to_light), 1.0));
    return normal * (0.3 + 1.4 * grazing) + to_light * 0.4;
}

// Percentage-closer filtering. Four bilinear comparisons make a tent filter three texels wide.
float sample_pcf(sampler2DArrayShadow maps, uint layer, vec3 clip) {
    vec2 uv = clip.xy * 0.5 + 0.5, half_texel = 0.5 / vec2(textureSize(maps, 0).xy);
    float sum = 0.0;
    for (uint tap = 0; tap < 4; tap++) {
        vec2 corner = vec2(tap & 1, tap >> 1) * 2.0 - 1.0;
        sum += textureGrad(maps, vec4(uv + corner * half_texel, layer, clip.z), vec2(0.0), vec2(0.0));
    }
    return sum * 0.25;
}

uint cascade_at(float depth) {
    return uint(dot(step(frame.cascade_ends, vec4(depth)), vec4(1.0)));
}

// The fraction of the main light that reaches a point: 0 in shadow, and 1 in full light.
float main_light_shadow(vec3 position, vec3 normal) {
    float depth = dot(position, frame.forward);
    vec3 offset = shadow_bias(normal, frame.to_main);
    // Near its far end, each cascade fades into the next. The last one fades to full light.
    float light = 0.0, weight = 1.0;
    for (uint cascade = cascade_at(depth); cascade < frame.cascade_count && weight > 0.0; cascade++) {
        vec4 clip = frame.views[1 + cascade].clip_from_world * vec4(position + offset * frame.cascade_texels[cascade], 1.0);
        float fade = smoothstep(frame.cascade_fades[cascade], frame.cascade_ends[cascade], depth);
        light += weight * (1.0 - fade) * sample_pcf(cascade_maps, cascade, clip.xyz);
        weight *= fade;
    }
    return light + weight;
}

// The fraction of a spot or point light that reaches a point.
float local_light_shadow(LightRecord light, vec3 position, vec3 normal, vec3 to_light) {
    position += shadow_bias(normal, to_light) * light.shadow_texel * distance(position, light.position);
    uint view = light.shadow_view + (light.shadow_faces == 6 ? cube_face(position - light.position) : 0);
    vec4 clip = frame.views[view].clip_from_world * vec4(position, 1.0);
    return mix(1.0, sample_pcf(face_maps, view - FIRST_FACE_VIEW, clip.xyz / max(clip.w, 1e-9)), light.shadow_strength);
}
