// Runs a game's vertex code. `GAME_CODE` is defined only in the shaders that are compiled with some.
#ifdef GAME_CODE

// The game's surface code is parsed here too, and a vertex shader has no derivatives.
#define dFdx(value) (0.0 * (value))
#define dFdy(value) (0.0 * (value))
#define fwidth(value) (0.0 * (value))

// How far this shader may move a vertex.
layout(BY_NAME, scalar) uniform GameReach { float own_reach; };

#include "interface.glsl"
#include "the game's code"
#ifdef GAME_SURFACE
#include "varyings.glsl"
#endif

// What the game's code is told about a vertex, beyond its `Vertex`.
struct GameInputs {
    // The position in the mesh's own space.
    vec3 local;
    // The position of the mesh's origin, relative to the camera.
    vec3 pivot;
    vec4 value;
    bool is_proxy;
};

// What the game's code makes of a vertex at a time. A proxy has lost the space of its objects, and
// stays as it is.
MaterialVertex game_vertex(Vertex vertex, GameInputs inputs, float time) {
    MaterialVertex own = MaterialVertex(
        frame.game.eye + vertex.world_position, inputs.local, frame.game.eye + inputs.pivot, pull_uv(vertex, 0),
        linear_color(vertex.words.w), inputs.value, time, vec3(0.0), world_normal(vertex), vec4(0.0));
#ifdef GAME_VERTEX
    if (!inputs.is_proxy) move_vertex(own);
    // Culling allows for no more than this.
    own.offset *= min(own_reach / max(length(own.offset), 1e-20), 1.0);
#endif
    return own;
}

// How far the game's code moved a vertex in the last frame, minus how far it does now.
vec3 game_motion(Vertex last, GameInputs last_inputs, Vertex vertex, GameInputs inputs) {
    return game_vertex(last, last_inputs, frame.game.last_time).offset - game_vertex(vertex, inputs, frame.game.time).offset;
}

void run_game_code(inout Vertex vertex, GameInputs inputs) {
    MaterialVertex own = game_vertex(vertex, inputs, frame.game.time);
#ifdef GAME_SURFACE
    game_local = inputs.local;
    game_uv_proxy = vec3(pull_uv(vertex, 0), inputs.is_proxy);
    game_value = inputs.value;
    game_custom = own.custom;
#endif
#ifdef GAME_VERTEX
    vertex.world_position += own.offset;
    vec3 normal = mat3(vertex.rows[0].xyz, vertex.rows[1].xyz, vertex.rows[2].xyz) * own.normal;
    if (normal != vec3(0.0)) vertex.words.z = packSnorm2x16(octahedral_encode(normal));
#endif
}

#endif
