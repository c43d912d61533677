// The light that is computed for each vertex.
#include "lights/lights.glsl"
#include "lights/ambient.glsl"

layout(BY_NAME, scalar) readonly buffer Ranks { RankRecord ranks[]; };

// The light on a surface's front, then on its back.
#define TwoSidedLight mat2x3

// Returns `NO_RANK` for an instance that takes its lights from the clusters, and otherwise `rank`.
uint rank_to_use(uint rank) {
    if (!has(WITH_RANKS) || rank == NO_RANK) return NO_RANK;
    return has(WITH_PIXEL_LIGHTS | WITH_CLUSTERS | WITH_EVERY_LIGHT) && ranks[rank].counts >= CLUSTERED ? NO_RANK : rank;
}

TwoSidedLight lambert(Incident light, vec3 normal) {
    float cosine = dot(normal, light.to_light);
    return outerProduct(light.color, max(vec2(cosine, -cosine), 0.0));
}

TwoSidedLight harmonic_light(uint rank, vec3 normal) {
    float basis[HARMONICS] = harmonic_basis(normal), numbers[3 * HARMONICS + 1];
    for (uint word = 0; word < numbers.length() / 2; word++) {
        vec2 pair = unpackHalf2x16(ranks[rank].harmonics[word]) / frame.exposure;
        numbers[2 * word] = pair.x;
        numbers[2 * word + 1] = pair.y;
    }
    TwoSidedLight sum = TwoSidedLight(0.0);
    for (uint term = 0; term < HARMONICS; term++) {
        vec3 color = vec3(numbers[3 * term], numbers[3 * term + 1], numbers[3 * term + 2]);
        sum += outerProduct(color, vec2(1.0, term >= 1 && term <= 3 ? -1.0 : 1.0) * basis[term]);
    }
    return TwoSidedLight(max(sum[0], 0.0), max(sum[1], 0.0));
}

TwoSidedLight light_vertex(vec3 position, vec3 normal, uint layers, uint rank) {
    TwoSidedLight sum = TwoSidedLight(0.0);
    if (SHADING == VERTEX_LIT) {
        if ((frame.main.layers & layers) != 0) sum += lambert(Incident(frame.to_main, frame.main.color), normal);
        if (!has(WITH_LIGHTMAP)) sum += TwoSidedLight(ambient_light(position, normal), ambient_light(position, -normal));
    }
    if (has(WITH_RANKS) && rank != NO_RANK) {
        uint counts = ranks[rank].counts;
        for (uint at = has(WITH_PIXEL_LIGHTS) ? counts & 0xff : 0; at < (counts >> 8 & 0xff); at++) {
            uint entry = ranks[rank].lights[at];
            sum += lambert(incident(lights[ranked_light(entry)], position), normal) * ranked_weight(entry);
        }
        if (has(WITH_HARMONICS)) sum += harmonic_light(rank, normal);
    }
    return sum;
}
