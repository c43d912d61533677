#version 460
// A vertex of a visible unit, for every pass: of its skinned body, or of a capsule's shadow volume.
#extension GL_GOOGLE_include_directive : require
#include "crowd.glsl"
#include "surface.glsl"

layout(set = 0, binding = 8, scalar) readonly buffer Posed { PosedRecord posed[]; };
layout(set = 0, binding = 11, scalar) readonly buffer Visible { uint visible[]; };
layout(set = 0, binding = 12, scalar) readonly buffer Rests { PosedRestRecord rests[]; };
layout(set = 0, binding = 18, scalar) readonly buffer Blended { BlendRecord blended[]; };
layout(set = 2, binding = 1, scalar) readonly buffer Characters { CharacterRecord characters[]; };
layout(set = 2, binding = 2, scalar) readonly buffer Capsules { CapsuleRecord capsules[]; };
layout(push_constant, scalar) uniform Draw { DrawRecord draw; };

Rows skin(Pose pose, uvec3 influences) {
    Rows sum = Rows(0.0);
    do {
        sum += posed_bone(pose, influences.x & 0xffff, draw.bones) * (float(influences.z & 0xff) / 255.0);
        influences = uvec3(influences.x >> 16 | influences.y << 16, influences.y >> 16, influences.z >> 8);
    } while (influences.z != 0);
    return sum;
}

vec4 body(uint index, PosedRecord unit, Pose pose) {
    Rows rows = compose(to_rows(unit.rows), skin(pose, Influences(draw.influences).at[gl_VertexIndex]));
    uvec4 words = Vertices(draw.vertices).at[gl_VertexIndex];
    vec3 position = vec4(draw.grid_origin + cell_of(words) * draw.grid_step, 1.0) * rows;
    if (SHAPE == SURFACE) {
        Vertex vertex = Vertex(Parts(draw.part), vec4[3](rows[0], rows[1], rows[2]), words, position);
        output_surface(vertex, linear_color(unit.tint_character).rgb, rests[index].layers, frame.item_count + index);
    }
    if ((SHAPE == DEPTH_ONLY || ALPHA == MASK) && draw.view != 0 && draw.view < FIRST_FACE_VIEW) {
        // A coarser LOD would shadow the body that the camera sees, wherever it sticks out.
        float error = characters[unit.tint_character >> 24].lod_errors[level_in(unit.levels, draw.view)];
        position -= frame.to_main * 0.5 * error * length(unit.rows[0].xyz);
    }
    return frame.views[draw.view].clip_from_world * vec4(position, 1.0);
}

// A corner of the box around everything that a capsule can shade.
vec4 shadow_volume(uint index, PosedRecord unit, Pose pose) {
    CapsuleRecord capsule = capsules[gl_VertexIndex >> 3];
    Rows rows = to_rows(unit.rows);
    vec3 ends[2];
    for (uint i = 0; i < 2; i++) {
        vec3 in_model = vec4(capsule.ends[i], 1.0) * posed_bone(pose, capsule.end_bones[i], capsule.bones);
        ends[i] = vec4(in_model, 1.0) * rows;
    }
    float radius = capsule.radius * length(rows[0].xyz), reach = radius * (1.0 + PENUMBRA);
    float stretch = shadow_length(max(ends[0].y, ends[1].y) - rests[index].feet);
    vec3 axis = ends[1] - ends[0];
    capsule_start = vec4(ends[0], radius);
    capsule_axis = vec4(axis, stretch);

    vec3 z = -frame.to_main, across = axis - z * dot(axis, z);
    vec3 other = cross(z, abs(z.x) < 0.7 ? vec3(1, 0, 0) : vec3(0, 0, 1));
    vec3 x = normalize(length(across) > 0.01 * radius ? across : other);
    mat3 box = mat3(x, cross(z, x), z);
    vec3 centre = ends[0] + 0.5 * (axis + z * stretch);
    vec3 half_size = 0.5 * abs(axis * box) + vec3(reach, reach, 0.5 * stretch);

    // From inside there are no front faces, so the box is turned inside out and put before everything.
    bool is_inside = frame.perspective != 0 && all(lessThan(abs(centre * box), half_size + frame.near_reach));
    vec3 corner = vec3(ivec3(gl_VertexIndex) >> ivec3(0, 1, 2) & 1) * 2.0 - 1.0;
    if (is_inside) corner *= -(1.0 + frame.near_reach / half_size);
    vec4 clip = frame.views[0].clip_from_world * vec4(centre + box * (corner * half_size), 1.0);
    return is_inside ? clip.xyww : clip;
}

void main() {
    bool is_listed = ALPHA == BLEND && draw.sorted != 0;
    uint index = is_listed ? blended[gl_InstanceIndex].instance - frame.item_count : visible[gl_InstanceIndex];
    PosedRecord unit = posed[index];
    Pose pose = Pose(uvec2(unit.frames[0], unit.frames[1]), unit.levels >> 24);
    gl_Position = SHAPE == SHADOW_VOLUME ? shadow_volume(index, unit, pose) : body(index, unit, pose);
    if (has(WITH_PICKING)) {
        picked = uvec2(0, index);
    } else if (ALPHA == BLEND && !is_listed && rests[index].faces >= SORTED) {
        gl_Position = NOWHERE;
    }
}
