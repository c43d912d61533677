// The frame's additional lights, and the light that one sends to a point.
#include "records.rs"

layout(BY_NAME, scalar) readonly buffer Lights { LightRecord lights[]; };

// A bit of `RankRecord.counts`. It says that the instance takes its lights from the clusters, if
// its material supports that.
const uint CLUSTERED = 1u << 31;
// Stands for the index of a `RankRecord` where an instance has none.
const uint NO_RANK = ~0u;

// The light that arrives at a point from one direction.
struct Incident {
    vec3 to_light;
    vec3 color;
};

// Whether a light shines on any of these layers, and its bounding sphere overlaps this sphere.
bool reaches(uint light, vec3 centre, float radius, uint layers) {
    vec4 sphere = lights[light].sphere;
    vec3 offset = sphere.xyz - centre;
    return dot(offset, offset) < (sphere.w + radius) * (sphere.w + radius) && (lights[light].layers & layers) != 0;
}

// An attenuation factor that falls smoothly to zero at a light's range.
float range_window(LightRecord light, float distance_squared) {
    float share = distance_squared * light.inverse_range_squared;
    return max(1.0 - share * share, 0.0);
}

// A spot light's attenuation, from the cosine of the angle to its axis. It is 1 for other lights.
float cone_window(LightRecord light, float cosine) {
    float share = clamp(cosine * light.cone.x + light.cone.y, 0.0, 1.0);
    return share * share;
}

// The light that arrives at a point, ignoring the light's cookie and shadows.
Incident incident(LightRecord light, vec3 position) {
    if (light.kind == DIRECTIONAL) return Incident(-light.direction, light.color);
    vec3 offset = light.position - position;
    float squared = max(dot(offset, offset), 1e-4);
    vec3 to_light = offset * inversesqrt(squared);
    float share = range_window(light, squared) * cone_window(light, -dot(to_light, light.direction)) / squared;
    return Incident(to_light, light.color * share);
}

// The cube face that a direction points at, in the order +X, -X, +Y, -Y, +Z, -Z.
uint cube_face(vec3 direction) {
    vec3 size = abs(direction);
    uint axis = size.x >= max(size.y, size.z) ? 0 : size.y >= size.z ? 1 : 2;
    return 2 * axis + ((axis == 0 ? direction.x : axis == 1 ? direction.y : direction.z) < 0.0 ? 1 : 0);
}

// The light's index in an entry of `RankRecord.lights`.
uint ranked_light(uint entry) {
    return entry >> 16;
}

float ranked_weight(uint entry) {
    return float(entry & 0xffff) / 65535.0;
}
