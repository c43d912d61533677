// Writes what the light pre-pass needs of a surface: its normals, gloss and layers.
#include "gbuffer.glsl"

layout(location = 0) out uvec2 normals;
layout(location = 1) out uint layers;

void store_normals(Surface surface) {
    normals = pack_normals(surface);
    layers = surface.layers;
}
