// Tests boxes against the planes of a view.

// The distance that decides the level of detail of a bounding sphere.
float detail_distance(vec3 centre, float radius) {
    return frame.detail_by_distance != 0 ? max(distance(centre, frame.detail_eye) - radius, 0.0) : 1.0;
}

// Whether a box reaches into a view when it is swept from `-sweep` to `+sweep`.
bool swept_box_in_view(uint view, vec3 centre, mat3 half_axes, vec3 sweep) {
    bool inside = true;
    for (uint i = 0; i < VIEW_PLANES; i++) {
        vec4 plane = frame.views[view].planes[i];
        float reach = dot(abs(plane.xyz * half_axes), vec3(1.0)) + abs(dot(plane.xyz, sweep));
        inside = inside && dot(plane.xyz, centre) + plane.w + reach >= 0.0;
    }
    return inside;
}

bool box_in_view(uint view, vec3 centre, mat3 half_axes) {
    return swept_box_in_view(view, centre, half_axes, vec3(0.0));
}

// Whether a sphere reaches into a view when it is swept from `-sweep` to `+sweep`.
bool sphere_in_view(uint view, vec3 centre, float radius, vec3 sweep) {
    bool inside = true;
    for (uint i = 0; i < VIEW_PLANES; i++) {
        vec4 plane = frame.views[view].planes[i];
        inside = inside && dot(plane.xyz, centre) + plane.w + radius * length(plane.xyz) + abs(dot(plane.xyz, sweep)) >= 0.0;
    }
    return inside;
}

// Whether a box casts a shadow in a shadow view. Only the layers that a light shines on cast its
// shadows.
bool casts_in_view(uint view, uint layers, vec3 centre, mat3 half_axes) {
    return (frame.views[view].layers & layers) != 0 && box_in_view(view, centre, half_axes);
}

// A view mask has a bit for each view from `first_view` to the last. This is its length in words.
uint view_mask_words(uint first_view) {
    return (max(frame.view_count, first_view) - first_view + 31) / 32;
}

// One word of a view mask: the shadow views from `first_view` on in which a box casts a shadow.
uint casting_views(uint first_view, uint layers, vec3 centre, mat3 half_axes) {
    uint mask = 0;
    for (uint view = first_view; view < min(first_view + 32, frame.view_count); view++) {
        if (casts_in_view(view, layers, centre, half_axes)) mask |= 1u << (view - first_view);
    }
    return mask;
}
