// glTF's metallic-roughness reflectance (appendix B of its specification): Lambert under GGX with
// height-correlated Smith visibility and Schlick's Fresnel.

struct Surface {
    vec3 color;
    float alpha;
    vec3 normal;
    // Of the triangles, without the normal texture.
    vec3 smooth_normal;
    vec3 emission;
    vec3 baked_light;
    float metallic;
    float roughness;
    float occlusion;
    uint layers;
    // Lambert alone.
    bool is_matte;
    bool receives_shadows;
};

// Light sent to the eye: its diffuse part, then its specular part.
#define Reflected mat2x3

const float DIELECTRIC = 0.04;
// Brighter glints would overflow the target, and stay jagged through multisampling.
const float BRIGHTEST_GLINT = 4.0;

// White, rough and not a metal.
Surface plain_surface(vec3 normal) {
    return Surface(vec3(1.0), 1.0, normal, normal, vec3(0.0), vec3(0.0), 0.0, 1.0, 1.0, ~0u, false, true);
}

vec3 head_on_reflectance(Surface surface) {
    return mix(vec3(DIELECTRIC), surface.color, surface.metallic);
}

float fifth_power(float x) {
    return x * x * x * x * x;
}

// `light` is what a matt white surface that faced it would send.
Reflected reflect_direct(Surface surface, vec3 to_light, vec3 light, vec3 to_eye) {
    vec3 halfway = (to_light + to_eye) / max(length(to_light + to_eye), 1e-6);
    float n_l = max(dot(surface.normal, to_light), 0.0), n_v = max(dot(surface.normal, to_eye), 1e-4);
    if (surface.is_matte) return Reflected(surface.color * n_l * light, vec3(0.0));
    float n_h = max(dot(surface.normal, halfway), 0.0), v_h = clamp(dot(to_eye, halfway), 0.0, 1.0);
    // A highlight from a point would vanish on a perfect mirror.
    float alpha = max(surface.roughness * surface.roughness, 0.004), alpha2 = alpha * alpha;

    float spread = n_h * n_h * (alpha2 - 1.0) + 1.0;
    float distribution = alpha2 / (PI * spread * spread);
    float masking = n_l * sqrt(n_v * n_v * (1.0 - alpha2) + alpha2) + n_v * sqrt(n_l * n_l * (1.0 - alpha2) + alpha2);
    float edge = fifth_power(1.0 - v_h);
    vec3 specular = mix(head_on_reflectance(surface), vec3(1.0), edge) * (PI * distribution * 0.5 / max(masking, 1e-6));
    vec3 diffuse = surface.color * (1.0 - surface.metallic) * (1.0 - mix(DIELECTRIC, 1.0, edge));
    return Reflected(diffuse * n_l * light, min(specular * n_l, BRIGHTEST_GLINT) * light);
}

// The light sent to the eye from the surroundings: `ambient` is their average around the normal,
// and `mirrored` what a mirror would show.
vec3 reflect_surroundings(Surface surface, vec3 ambient, vec3 mirrored, vec3 to_eye) {
    if (surface.is_matte) return surface.color * ambient;
    float edge = fifth_power(1.0 - clamp(dot(surface.normal, to_eye), 0.0, 1.0));
    vec3 head_on = head_on_reflectance(surface);
    float gloss = 1.0 - surface.roughness;
    vec3 specular = mix(head_on, max(vec3(gloss * gloss), head_on), edge);
    vec3 diffuse = surface.color * (1.0 - surface.metallic) * (1.0 - specular);
    return (diffuse * ambient + specular * mix(mirrored, ambient, surface.roughness)) * surface.occlusion;
}
