// Sways foliage. Gusts travel across the woods, and each tree bends most at its top.

// How far a gust bends a tall tree along X and Z, in metres.
PARAMETERS { vec2 bend; } wind;

void move_vertex(inout MaterialVertex vertex) {
    float downwind = dot(vertex.pivot.xz, normalize(wind.bend));
    float gust = 0.6 + 0.4 * sin(vertex.time * 0.7 - downwind * 0.08);
    float sway = 0.4 + 0.6 * sin(vertex.time * 1.7 + vertex.pivot.x + 0.7 * vertex.pivot.z);
    float height = smoothstep(0.0, 11.0, vertex.local.y);
    vec3 flutter = sin(vertex.time * 4.0 + vertex.local.yzx * 2.3 + vertex.pivot.x);
    vertex.offset.xz = wind.bend * gust * sway * height;
    vertex.offset += 0.05 * gust * flutter;
}
