// Lights a surface as it is drawn, at any tier of shading.
#include "pixel_light.glsl"
#include "radiance.glsl"

// `vertex_light` is the light that was not left to this function.
void light_surface(Surface surface, vec3 vertex_light) {
    vec3 to_eye = -ray_to(world_position), from_main = vec3(0.0), from_others = vec3(0.0);
    if (SHADING <= DIFFUSE) from_main = main_light(surface, world_position, to_eye) * vec2(1.0);
    bool is_clustered = has(WITH_CLUSTERS | WITH_EVERY_LIGHT) && layers_rank.y == NO_RANK;
    if (has(WITH_PIXEL_LIGHTS) || is_clustered) from_others = additional_lights(surface, world_position, to_eye, layers_rank.y) * vec2(1.0);
    if (SHADING == VERTEX_LIT || has(WITH_RANKS)) {
        float diffuse = surface.is_matte ? 1.0 : 1.0 - DIELECTRIC;
        from_others += surface.color * diffuse * vertex_light;
    }
    output_radiance(surface, from_main + from_others, maskable_luminance(surface, from_main));
}
