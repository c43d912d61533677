// Writes a surface into the G-buffer, and all its light except direct light into the picture.
#include "gbuffer.glsl"
#include "radiance.glsl"

layout(location = 1) out vec4 colors;
layout(location = 2) out uvec2 normals;
layout(location = 3) out uint layers;

void store_surface(Surface surface) {
    output_radiance(surface, vec3(0.0), 0.0);
    colors = vec4(surface.color, surface.metallic);
    normals = pack_normals(surface);
    layers = surface.layers;
}
