// Writes the motion vector of a surface that has moved in the world.
#include "reprojection.glsl"

// The whole vector, and the part of it that is the surface's own. The first is not left to be added
// up later: for something that travels with the camera, it is the small difference of two long ones.
layout(location = 0) out vec4 motion;

// `to_last` leads from the point that the fragment shows to where that point was, in metres.
void write_motion(float depth, vec3 to_last) {
    vec4 here = clip_at(gl_FragCoord.xy, depth), by_camera = reprojection.clip_change * here;
    float inverse_w = frame.perspective != 0 ? depth / frame.near : 1.0;
    vec2 vector = pixels_moved(here, by_camera + reprojection.last_clip_from_world * vec4(to_last * inverse_w, 0.0));
    motion = vec4(vector, to_last == vec3(0.0) ? vec2(0.0) : vector - pixels_moved(here, by_camera));
    // A game's vertex code may give a NaN, which would stay in a temporal filter for good.
    if (any(isnan(to_last))) motion = vec4(0.0);
}
