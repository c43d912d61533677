// glTF's metallic-roughness reflectance (appendix B of its specification): Lambert under GGX with
// height-correlated Smith visibility and Schlick's Fresnel.

struct Surface {
    vec3 color;
    float alpha;
    vec3 normal;
    // The interpolated vertex normal, without the normal texture.
    vec3 smooth_normal;
    vec3 emission;
    vec3 baked_light;
    float metallic;
    float roughness;
    float occlusion;
    uint layers;
    // Whether the surface has only Lambert diffuse reflection.
    bool is_matte;
    bool receives_shadows;
    // The unlit decals over the surface: their exposed colour times their opacity, and that opacity.
    vec4 unlit_paint;
};

// Light reflected to the eye. Column 0 is the diffuse part, and column 1 the specular part.
#define Reflected mat2x3

const float DIELECTRIC = 0.04;
// Brighter highlights would overflow the target, and would stay jagged after multisampling.
const float MAX_SPECULAR = 4.0;

// A white, rough, non-metallic surface.
Surface plain_surface(vec3 normal) {
    return Surface(vec3(1.0), 1.0, normal, normal, vec3(0.0), vec3(0.0), 0.0, 1.0, 1.0, ~0u, false, true, vec4(0.0));
}

vec3 specular_f0(Surface surface) {
    return mix(vec3(DIELECTRIC), surface.color, surface.metallic);
}

float fifth_power(float x) {
    return x * x * x * x * x;
}

// Reflects one light. `light` is the radiance that a matt white surface facing that light would
// reflect.
Reflected reflect_direct(Surface surface, vec3 to_light, vec3 light, vec3 to_eye) {
    vec3 halfway = (to_light + to_eye) / max(length(to_light + to_eye), 1e-6);
    float n_l = max(dot(surface.normal, to_light), 0.0), n_v = max(dot(surface.normal, to_eye), 1e-4);
    if (surface.is_matte) return Reflected(surface.color * n_l * light, vec3(0.0));
    float n_h = max(dot(surface.normal, halfway), 0.0), v_h = clamp(dot(to_eye, halfway), 0.0, 1.0);
    // Roughness has a lower limit, because a point light's highlight would vanish on a perfect
    // mirror.
    float alpha = max(surface.roughness * surface.roughness, 0.004), alpha2 = alpha * alpha;

    float spread = n_h * n_h * (alpha2 - 1.0) + 1.0;
    float distribution = alpha2 / (PI * spread * spread);
    float masking = n_l * sqrt(n_v * n_v * (1.0 - alpha2) + alpha2) + n_v * sqrt(n_l * n_l * (1.0 - alpha2) + alpha2);
    float fresnel = fifth_power(1.0 - v_h);
    vec3 specular = mix(specular_f0(surface), vec3(1.0), fresnel) * (PI * distribution * 0.5 / max(masking, 1e-6));
    vec3 diffuse = surface.color * (1.0 - surface.metallic) * (1.0 - mix(DIELECTRIC, 1.0, fresnel));
    return Reflected(diffuse * n_l * light, min(specular * n_l, MAX_SPECULAR) * light);
}

// Reflects the light of the surroundings. `ambient` is their average around the normal, and
// `mirrored` is what a mirror would show.
vec3 reflect_ambient(Surface surface, vec3 ambient, vec3 mirrored, vec3 to_eye) {
    if (surface.is_matte) return surface.color * ambient;
    float fresnel = fifth_power(1.0 - clamp(dot(surface.normal, to_eye), 0.0, 1.0));
    vec3 f0 = specular_f0(surface);
    float gloss = 1.0 - surface.roughness;
    vec3 specular = mix(f0, max(vec3(gloss * gloss), f0), fresnel);
    vec3 diffuse = surface.color * (1.0 - surface.metallic) * (1.0 - specular);
    return (diffuse * ambient + specular * mix(mirrored, ambient, surface.roughness)) * surface.occlusion;
}
