// The varyings that a game's surface code needs, after those of `geometry/varyings.glsl`.
layout(location = 16) VARYING vec3 game_local;
// The first texture coordinates, and then 1 for a proxy.
layout(location = 17) VARYING vec3 game_uv_proxy;
layout(location = 18) flat VARYING vec4 game_value;
layout(location = 19) VARYING vec4 game_custom;
