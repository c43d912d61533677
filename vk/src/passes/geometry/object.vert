#version 460
// Pulls a vertex of a visible instance from the data pool, the same way for every pass.
#extension GL_GOOGLE_include_directive : require
#include "frame.glsl"
#include "scene/pool.glsl"
#include "culling/spans.glsl"
#include "culling/flags.glsl"
#include "records.rs"
#include "surface.glsl"

layout(BY_NAME, scalar) readonly buffer Items { ItemRecord items[]; };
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
    vertex.rows = items[instance.item].rows;
    vertex.words = Vertices(vertex.part.at[0].vertices).at[gl_VertexIndex];
    vertex.world_position = transform_point(vertex.rows, cell_of(vertex.words));
    gl_Position = frame.views[view].clip_from_world * vec4(vertex.world_position, 1.0);
    uint span = items[instance.item].span;
    if (!IS_DEPTH_ONLY) {
        vec3 color = has(WITH_LEVELS) ? linear_color(spans[span].color).rgb : vec3(1.0);
        output_surface(vertex, color, items[instance.item].layers, instance.item);
    }
    if (has(WITH_PICKING)) {
        picked = uvec2(1 + span, Instances(spans[span].instances).at[instance.item - spans[span].first_item].object);
    } else if (ALPHA == BLEND && !is_listed && (items[instance.item].flags & SORTED) != 0) {
        gl_Position = NOWHERE;
    }
    // Culling has left out hidden objects, but for their triangles in proxies.
    if ((has(WITH_PICKING) || spans[span].hidden_count != 0) && exists(vertex.part.at[0].owners)) {
        uint owner = shown_owner(span, vertex.part, gl_VertexIndex);
        if (owner == NO_OBJECT) gl_Position = NOWHERE;
        if (has(WITH_PICKING)) picked.y = owner;
    }
}
