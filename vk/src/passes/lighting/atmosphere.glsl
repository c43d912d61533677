// The sky and the haze.

// The sky's colour in a direction, without the sun's disc. Below the horizon the colour turns
// slowly from the haze's to the ground's, which hides the edge of the world.
vec3 sky_color(vec3 direction) {
    float height = 1.0 - abs(direction.y), squared = height * height;
    vec3 sky = direction.y > 0.0
        ? mix(frame.zenith_color, frame.horizon_color, squared * squared)
        : mix(frame.ground_color, frame.horizon_color, height * (2.0 - height));
    float towards_sun = max(dot(direction, frame.to_sun), 0.0);
    return sky + frame.sun_color * 0.16 * pow(towards_sun, 12.0);
}

// The fraction of light that passes through `distance` metres of haze.
float transmittance(float distance) {
    return exp(-frame.haze_per_metre * max(distance, 0.0));
}
