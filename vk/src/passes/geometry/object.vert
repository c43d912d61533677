#version 460
// Pulls a vertex of a visible instance from the data pool, the same way for every pass.
#extension GL_GOOGLE_include_directive : require
#include "frame.glsl"
#include "scene/pool.glsl"
#include "culling/spans.glsl"
#include "culling/flags.glsl"
#include "records.rs"
#include "surface.glsl"

layout(BY_NAME, scalar) readonly buffer CulledInstances { CulledInstanceRecord culled[]; };
layout(BY_NAME, scalar) readonly buffer VisibleObjects { VisibleRecord visible[]; };
layout(BY_NAME, scalar) readonly buffer BlendedParts { BlendRecord blended[]; };
layout(push_constant) uniform Pass { uint view; uint sorted; };

void main() {
    bool is_listed = ALPHA == BLEND && sorted != 0;
    VisibleRecord instance = is_listed
        ? VisibleRecord(blended[gl_InstanceIndex].part, blended[gl_InstanceIndex].instance)
        : visible[gl_InstanceIndex];
    Vertex vertex;
    vertex.part = Parts(instance.part);
    vertex.rows = culled[instance.cut_index].rows;
    vertex.words = Vertices(vertex.part.at[0].vertices).at[gl_VertexIndex];
    vertex.world_position = transform_point(vertex.rows, quantized_position(vertex.words));
    gl_Position = frame.views[view].clip_from_world * vec4(vertex.world_position, 1.0);
    uint span = culled[instance.cut_index].span;
    if (!IS_DEPTH_ONLY) {
        vec3 color = has(WITH_LEVEL_COLORS) ? linear_color(spans[span].color).rgb : vec3(1.0);
        output_surface(vertex, color, culled[instance.cut_index].layers, instance.cut_index);
    }
    if (has(WITH_PICKING)) {
        picked = uvec2(1 + span, Instances(spans[span].instances).at[instance.cut_index - spans[span].first_cut_index].object);
    } else if (ALPHA == BLEND && !is_listed && (culled[instance.cut_index].flags & SORTED) != 0) {
        gl_Position = CLIPPED_POSITION;
    }
    // Culling has removed hidden objects, but not their triangles within proxies.
    if ((has(WITH_PICKING) || spans[span].hidden_count != 0) && exists(vertex.part.at[0].owners)) {
        uint owner = shown_owner(span, vertex.part, gl_VertexIndex);
        if (owner == NO_OBJECT) gl_Position = CLIPPED_POSITION;
        if (has(WITH_PICKING)) picked.y = owner;
    }
}
