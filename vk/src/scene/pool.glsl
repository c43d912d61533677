// The data pool, which is read through device addresses. Everything in it is aligned to 16 bytes.
#define POOL layout(buffer_reference, scalar, buffer_reference_align = 16) readonly buffer

POOL Instances { InstanceRecord at[]; };
POOL Mesh { MeshRecord it; };
POOL Parts { PartRecord at[]; };
POOL Material { MaterialRecord it; };
// Words 0 and 1 hold the quantized position in 16 bits an axis, and then 16 bits of baked light.
// Word 2 is the octahedral normal. Word 3 is the sRGB colour and alpha.
POOL Vertices { uvec4 at[]; };
// Words 0 and 1: four bones. Word 2: their weights.
POOL Influences { uvec3 at[]; };
POOL Uvs { vec2 at[]; };
POOL Tangents { uint at[]; };
// The upper halves of the emission's three floats, then a byte each of metalness and roughness. A
// roughness of zero means that the material's factors apply.
POOL Finishes { uvec2 at[]; };

bool exists(uvec2 address) {
    return (address.x | address.y) != 0;
}
