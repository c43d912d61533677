// All that a game's own shaders may use of the renderer. `docs/shaders.md` describes it, and later
// releases only add to it.

#define PARAMETERS layout(set = 0, binding = 0, scalar) uniform Parameters
#define TEXTURE(name) layout(set = 0, binding = 0) uniform sampler2D name

// The argument of `move_vertex`.
struct MaterialVertex {
    vec3 position;
    vec3 local;
    vec3 pivot;
    vec2 uv;
    vec4 color;
    vec4 value;
    float time;
    // The game's code may change these.
    vec3 offset;
    vec3 normal;
    vec4 custom;
};

// The argument of `shade_surface`.
struct MaterialSurface {
    vec3 position;
    vec3 local;
    vec3 to_eye;
    vec2 uv;
    vec4 value;
    vec4 custom;
    float time;
    bool is_proxy;
    bool is_front;
    vec2 pixel;
    // The game's code may change these.
    vec3 color;
    float alpha;
    vec3 normal;
    vec3 emission;
    float metallic;
    float roughness;
    float occlusion;
    bool is_cut;
};

// The argument of `shade_pixel`.
struct PassPixel {
    vec2 uv;
    // The size of a pixel of the picture, in the units of `uv`.
    vec2 size;
    vec3 eye;
    float time;
};

// What a pass can ask about a point of the picture.
vec4 color_at(vec2 uv);
float depth_at(vec2 uv);
vec3 world_position_at(vec2 uv);
vec3 normal_at(vec2 uv);
const float SKY_DEPTH = 1e30;
