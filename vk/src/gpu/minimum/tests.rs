//! Holds every compiled shader against what a device must offer.

use ash::vk::{DescriptorType, ShaderStageFlags};

use super::*;
use crate::gpu::name::Name;
use crate::gpu::shader::{Interface, Shader, instructions, spv};

/// Limits that Vulkan 1.3 promises, so that no device is asked about them.
const UNIFORM_BUFFERS: usize = 12;
const PIPELINE_STORAGE_BUFFERS: usize = 24;
const WORK_GROUP_INVOCATIONS: u32 = 128;
const LOCATIONS: u32 = 16;

/// What Metal gives a shader. Buffers of all kinds count together, and MoltenVK takes some for push
/// constants and for data of its own.
const METAL_SAMPLERS: u32 = 16;
const METAL_BUFFERS: usize = 31;
const MOLTENVK_OWN_BUFFERS: usize = 8;

/// More numbers from the SPIR-V specification.
const EXECUTION_MODE: u32 = 16;
const CAPABILITY: u32 = 17;
const LOCAL_SIZE: u32 = 17;
const LOCATION: u32 = 30;
/// The capabilities `Shader`, `ImageQuery`, `GroupNonUniform`, `GroupNonUniformBallot` and
/// `PhysicalStorageBufferAddresses`.
const ENABLED_CAPABILITIES: [u32; 5] = [1, 50, 61, 64, 5347];

struct Compiled {
    name: &'static str,
    stage: ShaderStageFlags,
    interface: Interface,
    words: Vec<u32>,
}

impl Compiled {
    fn count(&self, kind: DescriptorType) -> usize {
        self.interface.bindings.iter().filter(|binding| binding.kind == kind).count()
    }
}

fn all_shaders() -> Vec<Compiled> {
    let files = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/spirv")).unwrap();
    let shaders = Vec::from_iter(files.map(|file| {
        let path = file.unwrap().path();
        let name = &*path.file_stem().unwrap().to_str().unwrap().to_owned().leak();
        let stage = match name.rsplit_once('.').unwrap().1 {
            "vert" => ShaderStageFlags::VERTEX,
            "frag" => ShaderStageFlags::FRAGMENT,
            _ => ShaderStageFlags::COMPUTE,
        };
        let (spirv, mut interface) = (std::fs::read(&path).unwrap().leak(), Interface::default());
        let words =
            interface.link(stage, Shader { name, key: Name::new(name), spirv, alive: None });
        Compiled { name, stage, interface, words }
    }));
    assert!(shaders.iter().any(|shader| shader.interface.material_textures > 0));
    shaders
}

#[test]
fn every_shader_binds_no_more_than_a_device_must_allow_and_metal_does() {
    const { assert!(STAGE_TEXTURES <= METAL_SAMPLERS) };
    let shaders = all_shaders();
    for shader in &shaders {
        let (name, materials) = (shader.name, shader.interface.material_textures);
        // A material's set is declared for the fragment stage, whichever shader names it.
        assert!(materials == 0 || shader.stage == ShaderStageFlags::FRAGMENT, "{name}");
        let textures = shader.count(DescriptorType::COMBINED_IMAGE_SAMPLER) + materials;
        let storage = shader.count(DescriptorType::STORAGE_BUFFER);
        let uniform = shader.count(DescriptorType::UNIFORM_BUFFER);
        assert!(textures <= STAGE_TEXTURES as usize, "{name} samples {textures} textures");
        assert!(storage <= STAGE_STORAGE_BUFFERS as usize, "{name} has {storage} storage buffers");
        assert!(uniform <= UNIFORM_BUFFERS, "{name} has {uniform} uniform buffers");
        assert!(storage + uniform + MOLTENVK_OWN_BUFFERS <= METAL_BUFFERS, "{name}");
    }
    let most = |stage| {
        let of_stage = shaders.iter().filter(|shader| shader.stage == stage);
        of_stage.map(|shader| shader.count(DescriptorType::STORAGE_BUFFER)).max().unwrap()
    };
    let in_pipeline = most(ShaderStageFlags::VERTEX) + most(ShaderStageFlags::FRAGMENT);
    assert!(in_pipeline <= PIPELINE_STORAGE_BUFFERS);
}

#[test]
fn no_shader_needs_a_capability_a_work_group_or_a_location_that_a_device_may_lack() {
    let mut work_groups = 0;
    for Compiled { name, words, .. } in all_shaders() {
        for (_, opcode, operands) in instructions(&words) {
            match (opcode, operands) {
                (CAPABILITY, [capability]) => {
                    assert!(ENABLED_CAPABILITIES.contains(capability), "{name} has {capability}");
                }
                (EXECUTION_MODE, &[_, LOCAL_SIZE, x, y, z]) => {
                    work_groups += 1;
                    assert!(x * y * z <= WORK_GROUP_INVOCATIONS, "{name} has {x}x{y}x{z}");
                }
                (spv::DECORATE, &[_, LOCATION, at]) => assert!(at < LOCATIONS, "{name} has {at}"),
                _ => {}
            }
        }
    }
    assert!(work_groups > 0);
}
