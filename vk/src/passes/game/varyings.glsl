// The varyings that a game's surface code needs, after those of `geometry/varyings.glsl`.
layout(location = 20) VARYING vec3 game_local;
// The first texture coordinates, and then 1 for a proxy.
layout(location = 21) VARYING vec3 game_uv_proxy;
layout(location = 22) flat VARYING vec4 game_value;
layout(location = 23) VARYING vec4 game_custom;
