#version 460
// Makes one level of the depth pyramid, from a picture with one sample a pixel.
#extension GL_GOOGLE_include_directive : require
#include "frame.glsl"
#include "pyramid.glsl"

layout(BY_NAME) uniform sampler2D scene_depth;

float farthest_in_pixel(ivec2 pixel) {
    return texelFetch(scene_depth, pixel, 0).r;
}

#include "pyramid_level.glsl"
