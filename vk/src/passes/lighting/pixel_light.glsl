// Per-pixel direct lighting, which the forward, deferred and pre-pass paths share.
#include "lights/lights.glsl"
#include "lights/clusters.glsl"
#include "lights/cookies.glsl"
#include "shadows/shadow_maps.glsl"

layout(BY_NAME, scalar) readonly buffer Clusters { uint clusters[]; };
layout(BY_NAME, scalar) readonly buffer Ranks { RankRecord ranks[]; };

Reflected main_light(Surface surface, vec3 position, vec3 to_eye) {
    vec3 color = (frame.main.layers & surface.layers) != 0 ? frame.main.color : vec3(0.0);
    if (has(WITH_COOKIES) && frame.main.cookie_size != 0) color *= cookie_color(frame.main, position);
    if (surface.receives_shadows) color *= main_light_shadow(position, surface.smooth_normal);
    return reflect_direct(surface, frame.to_main, color, to_eye);
}

// How much of the main light's luminance on a surface the units' shadow mask may remove.
float maskable_luminance(Surface surface, vec3 from_main) {
    return surface.receives_shadows ? luminance(from_main) : 0.0;
}

// The light that a surface reflects from one of the additional lights, with its cookie and shadows.
Reflected one_light(uint index, Surface surface, vec3 position, vec3 to_eye) {
    if (!reaches(index, position, 0.0, surface.layers)) return Reflected(0.0);
    LightRecord light = lights[index];
    Incident here = incident(light, position);
    if (has(WITH_COOKIES) && light.cookie_size != 0) here.color *= cookie_color(light, position);
    if (has(WITH_LOCAL_SHADOWS) && light.shadow_faces != 0 && surface.receives_shadows) {
        here.color *= local_light_shadow(light, position, surface.smooth_normal, here.to_light);
    }
    // Without the clamp, the sum would overflow a half float very close to a light.
    return reflect_direct(surface, here.to_light, min(here.color, 1e3 / frame.exposure), to_eye);
}

// Sums the per-pixel tier of an instance's ranked lights. If `rank` is `NO_RANK`, it sums all the
// lights that reach the pixel.
Reflected additional_lights(Surface surface, vec3 position, vec3 to_eye, uint rank) {
    Reflected sum = Reflected(0.0);
    bool is_ranked = has(WITH_RANKS) && rank != NO_RANK;
    if (has(WITH_EVERY_LIGHT) && !is_ranked) {
        for (uint index = 0; index < frame.lights.count; index++) sum += one_light(index, surface, position, to_eye);
    } else if (has(WITH_CLUSTERS) || is_ranked) {
        // One loop serves both kinds of list, so that the shader has one copy of the lighting.
        uint at = is_ranked ? 0 : cluster_at(gl_FragCoord.xy, position), word = 0;
        uint ranked_count = is_ranked ? ranks[rank].counts & 0xff : 0;
        while (true) {
            uint entry;
            if (is_ranked) {
                if (at == ranked_count) break;
                entry = ranks[rank].lights[at++];
            } else {
                if ((word & 0xffff) == 0) word = clusters[at++];
                if (word == 0) break;
                entry = (word + (findLSB(word) << 16)) | 0xffff;
                word &= word - 1;
            }
            sum += one_light(ranked_light(entry), surface, position, to_eye) * ranked_weight(entry);
        }
    }
    return sum;
}
