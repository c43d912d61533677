// glTF's metallic-roughness reflectance (appendix B of its specification): Lambert under GGX with
// height-correlated Smith visibility and Schlick's Fresnel.

vec3 head_on_reflectance(Surface surface) {
    return mix(vec3(0.04), surface.color, surface.metallic);
}

float fifth_power(float x) {
    return x * x * x * x * x;
}

// The light sent to the eye, under a light that makes a matt white surface facing it 1.
vec3 reflect_direct(Surface surface, vec3 to_light, vec3 to_eye) {
    vec3 halfway = normalize(to_light + to_eye);
    float n_l = max(dot(surface.normal, to_light), 0.0), n_v = max(dot(surface.normal, to_eye), 1e-4);
    float n_h = max(dot(surface.normal, halfway), 0.0), v_h = clamp(dot(to_eye, halfway), 0.0, 1.0);
    // A highlight from a point would vanish on a perfect mirror.
    float alpha = max(surface.roughness * surface.roughness, 0.004), alpha2 = alpha * alpha;

    float spread = n_h * n_h * (alpha2 - 1.0) + 1.0;
    float distribution = alpha2 / (PI * spread * spread);
    float masking = n_l * sqrt(n_v * n_v * (1.0 - alpha2) + alpha2) + n_v * sqrt(n_l * n_l * (1.0 - alpha2) + alpha2);
    float edge = fifth_power(1.0 - v_h);
    vec3 specular = mix(head_on_reflectance(surface), vec3(1.0), edge) * (PI * distribution * 0.5 / max(masking, 1e-6));
    vec3 diffuse = surface.color * (1.0 - surface.metallic) * (1.0 - mix(0.04, 1.0, edge));
    return (diffuse + specular) * n_l;
}

// The light sent to the eye from the surroundings: `ambient` is their average around the normal,
// and `mirrored` what a mirror would show.
vec3 reflect_surroundings(Surface surface, vec3 ambient, vec3 mirrored, vec3 to_eye) {
    float edge = fifth_power(1.0 - clamp(dot(surface.normal, to_eye), 0.0, 1.0));
    vec3 head_on = head_on_reflectance(surface);
    float gloss = 1.0 - surface.roughness;
    vec3 specular = mix(head_on, max(vec3(gloss * gloss), head_on), edge);
    vec3 diffuse = surface.color * (1.0 - surface.metallic) * (1.0 - specular);
    return (diffuse * ambient + specular * mix(mirrored, ambient, surface.roughness)) * surface.occlusion;
}
