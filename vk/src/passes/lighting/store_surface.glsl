// Writes a surface into the G-buffer, and all its light except direct light into the picture.
#include "gbuffer.glsl"
#include "radiance.glsl"

layout(location = 1) out vec4 colors;
layout(location = 2) out uvec2 normals;
layout(location = 3) out uint layers;

void store_surface(Surface surface) {
    output_radiance(surface, vec3(0.0), 0.0);
    // The light that is added later must not show through an unlit decal.
    surface.color *= 1.0 - surface.unlit_paint.a;
    surface.is_matte = surface.is_matte || surface.unlit_paint.a > 0.5;
    colors = vec4(surface.color, surface.metallic);
    normals = pack_normals(surface);
    layers = surface.layers;
}
