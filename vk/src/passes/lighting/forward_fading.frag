#version 460
// The forward pass's fading surfaces in a multisampled picture, where samples are dithered instead
// of pixels. It is a shader of its own because one that names `gl_SampleMask` must always write it,
// which would cost every surface its early depth test.
#extension GL_GOOGLE_include_directive : require
#include "frame.glsl"
#include "geometry/material.glsl"
#include "forward.glsl"

void main() {
    Surface surface = evaluate_material();
    uint samples = covered_samples(dither_range, gl_FragCoord.xy);
    if (is_cut_out(surface.alpha) || samples == 0) discard;
    gl_SampleMask[0] = int(samples);
    light_surface(surface, gl_FrontFacing ? front_light : back_light);
}
