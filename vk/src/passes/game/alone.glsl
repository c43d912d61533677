#version 460
// A game's code with nothing but its interface. Errors are found here first, and its parameters and
// textures are read from this module.
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_scalar_block_layout : require
#define FRAGMENT_STAGE
#include "interface.glsl"

const int GAME_CODE_FOLLOWS = 0;
#include "the game's code"

void main() {}
