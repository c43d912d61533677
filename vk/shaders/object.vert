#version 460
// Pulls a vertex of a visible instance from the data pool, the same way for every pass.
#extension GL_GOOGLE_include_directive : require
#include "frame.glsl"
#include "pool.glsl"
#include "surface.glsl"

layout(set = 0, binding = 3, scalar) readonly buffer Items { ItemRecord items[]; };
layout(set = 0, binding = 7, scalar) readonly buffer Visible { VisibleRecord visible[]; };
layout(set = 0, binding = 18, scalar) readonly buffer Blended { BlendRecord blended[]; };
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
    if (SHAPE == SURFACE) output_surface(vertex, vec3(1.0), items[instance.item].layers, instance.item);
    if (ALPHA == BLEND && !is_listed && items[instance.item].lanes >= SORTED) gl_Position = NOWHERE;
}
