// Runs a game's surface code. `GAME_SURFACE` is defined only in the shaders that are compiled with some.
#ifdef GAME_CODE
#define FRAGMENT_STAGE
#include "interface.glsl"
#include "the game's code"
#endif

#ifdef GAME_SURFACE
#include "varyings.glsl"

void run_game_code(inout Surface surface) {
    MaterialSurface own = MaterialSurface(
        frame.game.eye + world_position, game_local, -ray_to(world_position), game_uv_proxy.xy, game_value,
        game_custom, frame.game.time, game_uv_proxy.z > 0.5, gl_FrontFacing, gl_FragCoord.xy,
        surface.color, surface.alpha, surface.normal,
        surface.emission, surface.metallic, surface.roughness, surface.occlusion, false);
    shade_surface(own);
    // Every cut-off is above this.
    surface.alpha = own.is_cut ? -1.0 : max(own.alpha, 0.0);
    if (has(WITH_LEVEL_COLORS)) return;
    surface.color = max(own.color, 0.0);
    if (dot(own.normal, own.normal) > 0.0) surface.normal = normalize(own.normal);
    surface.emission = max(own.emission, 0.0);
    surface.metallic = clamp(own.metallic, 0.0, 1.0);
    surface.roughness = clamp(own.roughness, 0.0, 1.0);
    surface.occlusion = clamp(own.occlusion, 0.0, 1.0);
}
#endif
