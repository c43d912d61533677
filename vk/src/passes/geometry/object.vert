#version 460
// Pulls a vertex of a visible instance from the data pool, the same way for every pass.
#extension GL_GOOGLE_include_directive : require
#include "frame.glsl"
#include "scene/pool.glsl"
#include "culling/spans.glsl"
#include "culling/flags.glsl"
#include "culling/dynamic.glsl"
#include "fading/dither.glsl"
#include "motion/records.rs"
#include "sorted_parts.glsl"
#include "surface.glsl"
#include "impostor.glsl"

layout(BY_NAME, scalar) readonly buffer CulledInstances { CulledInstanceRecord culled[]; };
layout(BY_NAME, scalar) readonly buffer ObjectFades { ObjectFadeRecord fades[]; };
layout(BY_NAME, scalar) readonly buffer VisibleObjects { VisibleRecord visible[]; };
layout(BY_NAME, scalar) readonly buffer ObjectChanges { ObjectChangeRecord changes[]; };
// The start of a `DrawRecord`.
layout(push_constant, scalar) uniform Pass { uint view; uvec2 pulled_indices; uint pick_layers; };

uint dither_range_of(VisibleRecord instance, uint span) {
    if ((culled[instance.cut_index].flags & FADING) == 0) return UNDITHERED;
    ObjectFadeRecord fade = fades[instance.cut_index];
    bool is_coarse = instance.part.x - culled[instance.cut_index].parts.x >= fade.fine_parts * PART_BYTES;
    return lod_range(spans[span].dither_range, fade.split, is_coarse);
}

#ifdef GAME_CODE
GameInputs game_inputs(Vertex vertex, uint span, uint cut_index) {
    uint index = cut_index - spans[span].first_cut_index;
    bool is_proxy = exists(spans[span].proxy_mesh);
    Mesh mesh = Mesh(is_proxy ? spans[span].proxy_mesh : Instances(spans[span].instances).at[index].mesh);
    vec3 local = mesh.it.grid_origin + quantized_position(vertex.words) * mesh.it.grid_step;
    vec3 pivot = transform_point(vertex.rows, -mesh.it.grid_origin / mesh.it.grid_step);
    return GameInputs(local, pivot, object_value(cut_index), is_proxy);
}
#endif

// The vector to where a vertex was in the last frame. It moves as this cell of its mesh's grid does.
vec3 way_to_last(Vertex vertex, vec3 cell, uint span, uint cut_index) {
    vec4 change[3] = changes[cut_index].rows;
    vec3 way = transform_point(change, cell);
#ifdef GAME_VERTEX
    Vertex last = vertex;
    last.world_position += way;
    for (uint i = 0; i < 3; i++) last.rows[i] += change[i];
    way += game_motion(last, game_inputs(last, span, cut_index), vertex, game_inputs(vertex, span, cut_index));
#endif
    return way;
}

void main() {
    Vertex vertex;
    VisibleRecord instance;
    if (is_sorted()) {
        uint part = find_sorted_part(pulled_indices, vertex.index);
        instance = VisibleRecord(blended[part].part, blended[part].instance);
    } else {
        vertex.index = gl_VertexIndex;
        instance = visible[gl_InstanceIndex];
    }
    vertex.part = Parts(instance.part);
    vertex.rows = culled[instance.cut_index].rows;
    vertex.words = Vertices(vertex.part.at[0].vertices).at[vertex.index];
    vertex.world_position = transform_point(vertex.rows, quantized_position(vertex.words));
    vec3 impostor_right, impostor_centre = vec3(0.0);
    if (TEXTURES == ANY_TEXTURES && ALPHA == MASK) {
        impostor_centre = quantized_position(Material(vertex.part.at[0].material).it.impostor_centre.xyxy);
    }
    bool is_impostor = impostor_centre != vec3(0.0);
    vec2 impostor_uv = is_impostor ? turn_impostor(vertex, impostor_centre, view, impostor_right) : vec2(0.0);
    uint span = culled[instance.cut_index].span;
    vec3 cell = is_impostor ? impostor_centre : quantized_position(vertex.words);
    vec3 to_last = has(WITH_MOTION) ? way_to_last(vertex, cell, span, instance.cut_index) : vec3(0.0);
#ifdef GAME_CODE
    run_game_code(vertex, game_inputs(vertex, span, instance.cut_index));
#endif
    gl_Position = clip_position(view, vertex.world_position);
    if (has(WITH_DITHER)) dither_range = dither_range_of(instance, span);
    if (!IS_DEPTH_ONLY) {
        vec3 color = has(WITH_LEVEL_COLORS) ? linear_color(spans[span].color).rgb : vec3(1.0);
        output_surface(vertex, color, culled[instance.cut_index].layers, instance.cut_index);
        if (!has(WITH_LEVEL_COLORS)) tint *= object_tint(instance.cut_index);
    }
    if (has(WITH_MOTION)) to_last_position = to_last;
    if (is_impostor) {
        uvs.xy = impostor_uv;
        vertex_tangent = vec4(normalize(transform_vector(vertex.rows, impostor_right)), handedness(vertex));
    }
    if (has(WITH_PICKING)) {
        picked = uvec2(1 + span, Instances(spans[span].instances).at[instance.cut_index - spans[span].first_cut_index].object);
    }
    if (has(WITH_PICKING) && (culled[instance.cut_index].layers & pick_layers) == 0) gl_Position = CLIPPED_POSITION;
    // Culling has removed hidden objects, but not their triangles within proxies.
    if ((has(WITH_PICKING) || spans[span].hidden_count != 0) && exists(vertex.part.at[0].owners)) {
        uint owner = shown_owner(span, vertex.part, vertex.index);
        if (owner == NO_OBJECT) gl_Position = CLIPPED_POSITION;
        if (has(WITH_PICKING)) picked.y = owner;
    }
}
