// Turns an octahedral impostor's quad towards a view. `Material::is_impostor` has the layout.

// In a shadow map the quad lies this share of its radius farther from the light, so that it does not
// cut through the quad that the camera sees.
const float SHADOW_OFFSET = 0.25;

// The direction, in the mesh's grid, in which a point can move without moving in the picture.
vec3 towards_viewer(mat4 clip_from_world, vec4 rows[3], vec3 cell) {
    mat4 clip_from_grid = clip_from_world * transpose(mat4(rows[0], rows[1], rows[2], vec4(0, 0, 0, 1)));
    vec4 clip = clip_from_grid * vec4(cell, 1.0);
    mat4 gradients = transpose(clip_from_grid);
    vec3 across = gradients[0].xyz * clip.w - gradients[3].xyz * clip.x;
    vec3 down = gradients[1].xyz * clip.w - gradients[3].xyz * clip.y;
    vec3 nearer = gradients[2].xyz * clip.w - gradients[3].xyz * clip.z;
    vec3 along = cross(normalize(across), normalize(down));
    return dot(along, nearer) < 0.0 ? -along : along;
}

// Moves a vertex of the stored quad, and gives it the normal of its frame. Returns its texture
// coordinates, and writes the frame's direction to the right into `right`.
vec2 turn_impostor(inout Vertex vertex, vec3 centre, uint view, out vec3 right) {
    vec2 square = octahedral_encode(towards_viewer(frame.views[view].clip_from_world, vertex.rows, centre).xzy);
    vec2 cell = clamp(floor((square * 0.5 + 0.5) * IMPOSTOR_FRAMES), 0.0, IMPOSTOR_FRAMES - 1.0);
    vec3 to_viewer = normalize(octahedral_decode((cell + 0.5) / IMPOSTOR_FRAMES * 2.0 - 1.0).xzy);
    right = normalize(cross(vec3(0.0, 1.0, 0.0), to_viewer));

    // The grid begins at the corner of the mesh's box, so the centre's length is the radius.
    vec2 side = sign(quantized_position(vertex.words).xy - centre.xy);
    vec3 offset = right * side.x + cross(to_viewer, right) * side.y - to_viewer * (view == 0 ? 0.0 : SHADOW_OFFSET);
    vertex.world_position = transform_point(vertex.rows, centre + offset * length(centre));
    vertex.words.z = packSnorm2x16(octahedral_encode(to_viewer));
    return (cell + 0.5 + vec2(0.5, -0.5) * side) / IMPOSTOR_FRAMES;
}
