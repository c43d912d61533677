// Ranks the lights on an object or a unit by their brightness there, into three tiers.
//
//   pixels    A B C D
//   vertices        D E F G
//   harmonics             G H ...
//
// The last light of a tier is split between that tier and the next, so that nothing pops when two
// lights swap ranks.
#include "lights.glsl"
#include "ambient.glsl"

layout(BY_NAME, scalar) readonly buffer LightChunks { ChunkRecord chunks[]; };
layout(BY_NAME, scalar) writeonly buffer Ranks { RankRecord ranks[]; };

// A sort key has the high bits of a float brightness in its high bits and a light's index in its
// low bits, so keys sort as integers. Zero means no light.
const uint INDEX_BITS = 14, INDEX_MASK = (1 << INDEX_BITS) - 1;
// An important light's brightness is multiplied by this. It then outranks other lights, but still
// fades in and out smoothly at the end of its range.
const float IMPORTANCE = 65536.0;
// An object is *large* if a light that reaches it has a radius under this many times its own. Such a
// light makes a pool on it, which vertices would miss and harmonics would spread over all of it.
const float POOL_RADII = 2.0;

uint key_of(float brightness, uint light) {
    return floatBitsToUint(brightness) << 1 & ~INDEX_MASK | light;
}

float brightness_of(uint key) {
    return uintBitsToFloat((key & ~INDEX_MASK) >> 1);
}

#define INSERT(sorted, key) { \
    uint carried = key; \
    for (uint at = 0; at < sorted.length(); at++) { \
        uint greater = max(sorted[at], carried); \
        carried = min(sorted[at], carried); \
        sorted[at] = greater; \
    } \
}

// The fraction of a tier's last light that stays in the tier: 1 if it is as bright as the light
// before it, and 0 if it is as dim as the light after it.
float kept_share(uint before, uint last, uint next) {
    float dimmest = brightness_of(next), span = before == 0 ? 1.0 : 1.0 - dimmest / brightness_of(before);
    return span > 0.0 ? min((1.0 - dimmest / brightness_of(last)) / span, 1.0) : 1.0;
}

// The fraction of the light at index `at` of the vertex tier that stays in that tier.
float vertex_share(uint keys[VERTEX_LIGHTS + 1], uint at) {
    if (at + 1 != VERTEX_LIGHTS) return float(at < VERTEX_LIGHTS);
    return kept_share(keys[VERTEX_LIGHTS - 2], keys[VERTEX_LIGHTS - 1], keys[VERTEX_LIGHTS]);
}

// Estimates the light on a whole sphere. The result is zero only if no point of the sphere is lit.
Incident incident_on_sphere(LightRecord light, vec3 centre, float radius) {
    if (light.kind == DIRECTIONAL) return incident(light, centre);
    vec3 to_light = light.position - centre;
    float distance = max(length(to_light), 1e-6), gap = max(distance - radius, 0.0);
    float off_axis = acos(clamp(-dot(to_light, light.direction) / distance, -1.0, 1.0));
    float spread = gap > 0.0 ? asin(radius / distance) : PI * (1.0 - 0.5 * distance / radius);
    float share = range_window(light, gap * gap) * cone_window(light, cos(max(off_axis - spread, 0.0)));
    return Incident(to_light / distance, light.color * share / max(distance * distance + 0.25 * radius * radius, 1e-4));
}

// Adds a light to spherical harmonics, as `Harmonics::add_light` does.
void add_to_harmonics(inout vec3 harmonics[HARMONICS], Incident light, float weight) {
    const float WEIGHTS[HARMONICS] = float[](16.0, 32.0, 32.0, 32.0, 60.0, 60.0, 5.0, 60.0, 15.0);
    float basis[HARMONICS] = harmonic_basis(light.to_light);
    for (uint term = 0; term < HARMONICS; term++) harmonics[term] += light.color * (weight * basis[term] * WEIGHTS[term] / 64.0);
}

uint entry_of(uint key, float weight) {
    return (key & INDEX_MASK) << 16 | min(uint(weight * 65535.0 + 0.5), 0xffff);
}

bool is_important(uint key) {
    return key != 0 && lights[key & INDEX_MASK].importance == IMPORTANT;
}

void rank_lights(uint rank, vec3 centre, float radius, uint layers, bool is_proxy) {
    // The vertex-lit path has only the first tier, which it computes for each vertex.
    bool has_tiers = frame.lights.has_tiers != 0;
    uint brightest[PIXEL_LIGHTS + 1], points[PIXEL_LIGHTS + VERTEX_LIGHTS + 1];
    vec3 harmonics[HARMONICS];
    for (uint at = 0; at < brightest.length(); at++) brightest[at] = 0;
    for (uint at = 0; at < points.length(); at++) points[at] = 0;
    for (uint term = 0; term < HARMONICS; term++) harmonics[term] = vec3(0.0);
    bool is_large = false;

    for (uint first = 0; first < frame.lights.count; first += CHUNK_LIGHTS) {
        ChunkRecord chunk = chunks[first / CHUNK_LIGHTS];
        vec3 gap = max(abs(chunk.centre - centre) - chunk.half_size, 0.0);
        uint end = dot(gap, gap) <= radius * radius ? min(first + CHUNK_LIGHTS, frame.lights.count) : first;
        for (uint index = first; index < end; index++) {
            if (!reaches(index, centre, radius, layers)) continue;
            LightRecord light = lights[index];
            Incident here = incident_on_sphere(light, centre, radius);
            float brightness = luminance(here.color);
            if (!(brightness > 1e-30)) continue;
            is_large = is_large || light.kind != DIRECTIONAL && light.sphere.w < POOL_RADII * radius;
            uint key = key_of(brightness * (light.importance == IMPORTANT ? IMPORTANCE : 1.0), index);
            INSERT(brightest, light.importance != NOT_IMPORTANT || !has_tiers ? key : 0)
            INSERT(points, light.kind == POINT && light.importance != IMPORTANT && has_tiers ? key : 0)
            add_to_harmonics(harmonics, here, 1.0);
        }
    }

    uint entries[PIXEL_LIGHTS + VERTEX_LIGHTS], count = 0, pixel_slots = frame.lights.pixel_light_slots;
    // The key of the light in the pixel tier's last slot. Point lights that are brighter than it
    // are wholly in that tier.
    uint boundary = ~0u;
    float boundary_share = 0.0;
    for (uint at = 0; at < PIXEL_LIGHTS && brightest[at] != 0; at++) {
        uint key = brightest[at];
        bool is_forced = has_tiers && is_important(key);
        float share = at + 1 == pixel_slots && !is_forced
            ? kept_share(at == 0 ? 0 : brightest[max(at, 1) - 1], key, brightest[at + 1])
            : 1.0;
        if (at < pixel_slots) boundary = key;
        if (at < pixel_slots) boundary_share = share;
        if (at < pixel_slots || is_forced) entries[count++] = entry_of(key, share);
    }
    uint pixel_count = count;
    // If the pixel tier has free slots, its last light is not shared with the vertex tier.
    bool is_shared = pixel_slots > 0 && brightest[max(pixel_slots, 1) - 1] == boundary;

    uint next[VERTEX_LIGHTS + 1], found = 0;
    for (uint at = 0; at < next.length(); at++) next[at] = 0;
    for (uint at = 0; at < points.length() && points[at] != 0 && found < next.length(); at++) {
        uint key = points[at];
        bool is_per_pixel = lights[key & INDEX_MASK].importance != NOT_IMPORTANT && key >= boundary;
        if (!is_per_pixel || (key == boundary && is_shared)) next[found++] = key;
    }
    // A point light on the boundary also takes a slot among the vertex lights. Any other kind of
    // light reserves an empty slot there, weighted by its share in the pixel tier. Otherwise, when
    // a point light and a spot light swapped ranks, all later vertex lights would shift at once.
    uint gap = 0, with_gap[VERTEX_LIGHTS + 1] = next;
    if (is_shared && lights[boundary & INDEX_MASK].kind != POINT && !is_important(boundary)) gap = boundary;
    INSERT(with_gap, gap)
    for (uint at = 0; at < min(found, VERTEX_LIGHTS); at++) {
        float share = mix(vertex_share(next, at), vertex_share(with_gap, at + (next[at] < gap ? 1 : 0)), boundary_share);
        entries[count++] = entry_of(next[at], next[at] == boundary ? share * (1.0 - boundary_share) : share);
    }

    for (uint at = 0; at < count; at++) {
        ranks[rank].lights[at] = entries[at];
        add_to_harmonics(harmonics, incident_on_sphere(lights[ranked_light(entries[at])], centre, radius), -ranked_weight(entries[at]));
    }
    bool is_clustered = has_tiers && (is_proxy || frame.lights.all_clustered != 0 || is_important(brightest[PIXEL_LIGHTS]));
    // Until its pixel tier overflows, a large object looks the same either way, so nothing pops.
    bool overflows = !has_tiers || brightest[pixel_slots] != 0;
    is_clustered = is_clustered || is_large && overflows && frame.lights.large_clustered != 0;
    ranks[rank].counts = pixel_count | count << 8 | (is_clustered ? CLUSTERED : 0);
    for (uint word = 0; word < ranks[rank].harmonics.length(); word++) {
        uint second = min(2 * word + 1, 3 * HARMONICS - 1);
        vec2 pair = vec2(harmonics[2 * word / 3][2 * word % 3], harmonics[second / 3][second % 3]);
        ranks[rank].harmonics[word] = packHalf2x16(clamp(pair * frame.exposure, -6e4, 6e4));
    }
}
