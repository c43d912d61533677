#version 460
// Makes one level of the depth pyramid, from a multisampled picture.
#extension GL_GOOGLE_include_directive : require
#include "frame.glsl"
#include "pyramid.glsl"

layout(BY_NAME) uniform sampler2DMS sample_depths;

float farthest_in_pixel(ivec2 pixel) {
    float farthest = 1.0;
    for (int which = 0; which < 4; which++) farthest = min(farthest, texelFetch(sample_depths, pixel, which).r);
    return farthest;
}

#include "pyramid_level.glsl"
