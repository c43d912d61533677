//! Shaders, and what their SPIR-V says about the resources that they use.
//!
//! A shader declares each buffer and image once, with `layout(BY_NAME)` in place of a binding
//! number. Its layout, its binding numbers and its barriers all follow from that declaration.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::CStr;
use std::sync::Arc;

use ash::vk::{self, DescriptorType, ShaderStageFlags};

use super::name::Name;

/// A compiled shader, with the name of its source file.
#[derive(Clone, Copy)]
pub(crate) struct ShaderRef<'a> {
    pub(crate) name: &'a str,
    pub(crate) key: Name,
    pub(crate) spirv: &'a [u8],
    /// For a game's shader, something that is dropped when its pipelines are no longer needed.
    pub(crate) alive: Option<&'a Arc<()>>,
}

/// One of the renderer's own shaders.
pub(crate) type Shader = ShaderRef<'static>;

/// The [`Shader`] that `cargo shaders` compiled from the file of this name.
macro_rules! shader {
    ($name:literal) => {
        $crate::gpu::shader::Shader {
            name: $name,
            key: const { $crate::gpu::name::Name::new($name) },
            spirv: include_bytes!(concat!(env!("CARGO_MANIFEST_DIR"), "/spirv/", $name, ".spv")),
            alive: None,
        }
    };
}
pub(crate) use shader;

/// A buffer or an image that a program binds by its name.
pub(super) struct NamedBinding {
    /// The name of a buffer's block, or of an image's sampler.
    pub(super) name: String,
    pub(super) key: Name,
    pub(super) kind: DescriptorType,
    pub(super) stages: ShaderStageFlags,
    /// Whether it is a storage buffer that is not declared `readonly`.
    pub(super) is_written: bool,
}

impl NamedBinding {
    pub(super) fn pipeline_stages(&self) -> vk::PipelineStageFlags2 {
        use vk::PipelineStageFlags2 as Stage;
        let pairs = [
            (ShaderStageFlags::COMPUTE, Stage::COMPUTE_SHADER),
            (ShaderStageFlags::VERTEX, Stage::VERTEX_SHADER),
            (ShaderStageFlags::FRAGMENT, Stage::FRAGMENT_SHADER),
        ];
        let used = pairs.into_iter().filter(|&(shader, _)| self.stages.contains(shader));
        used.fold(Stage::NONE, |all, (_, stage)| all | stage)
    }
}

/// What the shaders of one program use.
#[derive(Default)]
pub(crate) struct Interface {
    /// The bindings of set 0, in the order of their numbers.
    pub(super) bindings: Vec<NamedBinding>,
    /// The number of bindings in set 1, which the shader numbers itself.
    pub(super) material_textures: usize,
    /// The stages that read push constants.
    pub(super) push_stages: ShaderStageFlags,
}

impl Interface {
    /// Adds what a shader uses, and returns its SPIR-V with the binding numbers filled in.
    ///
    /// # Panics
    /// If the shader declares something that passes cannot bind.
    pub(crate) fn link(&mut self, stage: ShaderStageFlags, shader: ShaderRef) -> Vec<u32> {
        let words =
            Vec::from_iter(shader.spirv.as_chunks().0.iter().map(|&it| u32::from_le_bytes(it)));
        let (module, mut linked) = (Module::read(&words), words.clone());
        let mut unused = BTreeSet::new();
        for &Variable { id, pointer, class } in &module.variables {
            let block = module.pointees[&pointer];
            let (kind, named) = match class {
                _ if module.in_set_1.contains(&id) => {
                    self.material_textures += 1;
                    continue;
                }
                spv::PUSH_CONSTANT | spv::UNIFORM_CONSTANT | spv::UNIFORM | spv::STORAGE_BUFFER
                    if !module.used.contains(&id) =>
                {
                    unused.insert(id);
                    continue;
                }
                spv::PUSH_CONSTANT => {
                    self.push_stages |= stage;
                    continue;
                }
                spv::UNIFORM_CONSTANT => (DescriptorType::COMBINED_IMAGE_SAMPLER, id),
                spv::UNIFORM => (DescriptorType::UNIFORM_BUFFER, block),
                spv::STORAGE_BUFFER => (DescriptorType::STORAGE_BUFFER, block),
                _ => continue,
            };
            let number = self.number_of(&module.names[&named], kind);
            let binding = &mut self.bindings[number];
            binding.stages |= stage;
            binding.is_written |=
                class == spv::STORAGE_BUFFER && module.writable_members[&block] > 0;
            let (file, name) = (shader.name, &binding.name);
            let is_bindable = module.sampled_images.contains(&block)
                || module.writable_members.contains_key(&block);
            assert!(is_bindable, "`{name}` in {file} must be one buffer or one sampler");
            // Writing in other stages would need features that are not enabled.
            let may_write = stage == ShaderStageFlags::COMPUTE;
            assert!(may_write || !binding.is_written, "`{name}` in {file} must be readonly");
            linked[module.binding_words[&id]] = number as u32;
        }
        remove_from_entry_point(&mut linked, &unused);
        linked
    }

    /// The names of the bindings of set 0.
    pub(crate) fn names(&self) -> impl Iterator<Item = Name> {
        self.bindings.iter().map(|binding| binding.key)
    }

    /// The number of images in both sets.
    pub(crate) fn images(&self) -> usize {
        let is_image = |it: &&NamedBinding| it.kind == DescriptorType::COMBINED_IMAGE_SAMPLER;
        self.material_textures + self.bindings.iter().filter(is_image).count()
    }

    fn number_of(&mut self, name: &str, kind: DescriptorType) -> usize {
        self.bindings.iter().position(|binding| binding.name == name).unwrap_or_else(|| {
            let (name, stages) = (name.to_owned(), ShaderStageFlags::empty());
            self.bindings.push(NamedBinding {
                key: Name::new(&name),
                name,
                kind,
                stages,
                is_written: false,
            });
            self.bindings.len() - 1
        })
    }
}

/// Vulkan counts every variable that the entry point lists as used, and glslang lists them all.
fn remove_from_entry_point(words: &mut Vec<u32>, variables: &BTreeSet<u32>) {
    let entry_point = instructions(words).find(|&(_, opcode, _)| opcode == spv::ENTRY_POINT);
    let (start, _, operands) = entry_point.expect("a shader has an entry point");
    // The execution model, the function, and two words for the name "main".
    let (head, listed) = operands.split_at(4);
    let kept = listed.iter().filter(|id| !variables.contains(id));
    let (end, kept) =
        (start + 1 + operands.len(), Vec::from_iter(head.iter().chain(kept).copied()));
    words[start] = (kept.len() as u32 + 1) << 16 | spv::ENTRY_POINT;
    words.splice(start + 1..end, kept);
}

/// Numbers from the SPIR-V specification: opcodes, decorations, storage classes and a dimension.
pub(crate) mod spv {
    pub(crate) const NAME: u32 = 5;
    pub(crate) const MEMBER_NAME: u32 = 6;
    pub(crate) const ENTRY_POINT: u32 = 15;
    pub(crate) const TYPE_FLOAT: u32 = 22;
    pub(crate) const TYPE_VECTOR: u32 = 23;
    pub(crate) const TYPE_MATRIX: u32 = 24;
    pub(crate) const TYPE_IMAGE: u32 = 25;
    pub(crate) const TYPE_SAMPLED_IMAGE: u32 = 27;
    pub(crate) const TYPE_ARRAY: u32 = 28;
    pub(crate) const TYPE_STRUCT: u32 = 30;
    pub(crate) const TYPE_POINTER: u32 = 32;
    pub(crate) const CONSTANT: u32 = 43;
    pub(crate) const FUNCTION_CALL: u32 = 57;
    pub(crate) const VARIABLE: u32 = 59;
    pub(crate) const LOAD: u32 = 61;
    pub(crate) const ACCESS_CHAIN: u32 = 65;
    pub(crate) const ARRAY_LENGTH: u32 = 68;
    pub(crate) const DECORATE: u32 = 71;
    pub(crate) const MEMBER_DECORATE: u32 = 72;

    pub(crate) const NON_WRITABLE: u32 = 24;
    pub(crate) const BINDING: u32 = 33;
    pub(crate) const DESCRIPTOR_SET: u32 = 34;

    pub(crate) const UNIFORM_CONSTANT: u32 = 0;
    pub(crate) const INPUT: u32 = 1;
    pub(crate) const UNIFORM: u32 = 2;
    pub(crate) const PRIVATE: u32 = 6;
    pub(crate) const FUNCTION: u32 = 7;
    pub(crate) const PUSH_CONSTANT: u32 = 9;
    pub(crate) const STORAGE_BUFFER: u32 = 12;

    pub(crate) const DIM_2D: u32 = 1;
}

/// A module's instructions, each as the index of its first word, its opcode and its operands.
pub(crate) fn instructions(words: &[u32]) -> impl Iterator<Item = (usize, u32, &[u32])> {
    const HEADER_WORDS: usize = 5;
    let mut next = HEADER_WORDS;
    std::iter::from_fn(move || {
        let (start, first) = (next, *words.get(next)?);
        next += (first >> 16) as usize;
        Some((start, first & 0xffff, &words[start + 1..next]))
    })
}

/// Decodes a string operand.
pub(crate) fn string(words: &[u32]) -> String {
    let bytes = Vec::from_iter(words.iter().flat_map(|word| word.to_le_bytes()));
    CStr::from_bytes_until_nul(&bytes).unwrap_or_default().to_string_lossy().into_owned()
}

struct Variable {
    id: u32,
    /// The id of its pointer type.
    pointer: u32,
    class: u32,
}

/// The parts of a SPIR-V module that linking needs. Keys and members of sets are SPIR-V ids.
#[derive(Default)]
struct Module {
    variables: Vec<Variable>,
    names: BTreeMap<u32, String>,
    /// The type that each pointer type points to.
    pointees: BTreeMap<u32, u32>,
    /// For each variable, the index of the word that holds its binding number.
    binding_words: BTreeMap<u32, usize>,
    in_set_1: BTreeSet<u32>,
    sampled_images: BTreeSet<u32>,
    /// For each struct or block, the number of its members that are not `readonly`.
    writable_members: BTreeMap<u32, isize>,
    /// The ids that some function uses. A shader need not be given the other resources that its
    /// includes declare.
    used: BTreeSet<u32>,
}

impl Module {
    fn read(words: &[u32]) -> Self {
        use spv::*;
        let mut module = Self::default();
        for (start, opcode, operands) in instructions(words) {
            match (opcode, operands) {
                (NAME, [id, text @ ..]) => _ = module.names.insert(*id, string(text)),
                (TYPE_POINTER, &[id, _, pointee]) => _ = module.pointees.insert(id, pointee),
                (VARIABLE, &[pointer, id, class, ..]) => {
                    module.variables.push(Variable { id, pointer, class });
                }
                (DECORATE, &[id, BINDING, _]) => _ = module.binding_words.insert(id, start + 3),
                (DECORATE, &[id, DESCRIPTOR_SET, 1]) => _ = module.in_set_1.insert(id),
                (TYPE_SAMPLED_IMAGE, &[id, _]) => _ = module.sampled_images.insert(id),
                (TYPE_STRUCT, [id, members @ ..]) => {
                    *module.writable_members.entry(*id).or_default() += members.len() as isize;
                }
                (MEMBER_DECORATE, &[id, _, NON_WRITABLE]) => {
                    *module.writable_members.entry(id).or_default() -= 1;
                }
                (LOAD | ACCESS_CHAIN | ARRAY_LENGTH, &[_, _, id, ..]) => _ = module.used.insert(id),
                (FUNCTION_CALL, [_, _, _, arguments @ ..]) => module.used.extend(arguments),
                _ => {}
            }
        }
        module
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(interface: &Interface, keep: impl Fn(&NamedBinding) -> bool) -> BTreeSet<&str> {
        interface.bindings.iter().filter(|it| keep(it)).map(|it| &*it.name).collect()
    }

    #[test]
    fn a_shader_asks_only_for_what_it_touches_and_says_what_it_writes() {
        let mut interface = Interface::default();
        interface.link(ShaderStageFlags::COMPUTE, shader!("light_clusters.comp"));
        assert_eq!(names(&interface, |it| it.is_written), ["Clusters"].into());
        assert_eq!(
            names(&interface, |it| !it.is_written),
            ["Frame", "LightChunks", "Lights"].into()
        );

        // This shader declares the G-buffer, which it draws into and so cannot sample.
        let mut interface = Interface::default();
        interface.link(ShaderStageFlags::FRAGMENT, shader!("gbuffer.frag"));
        let used = names(&interface, |_| true);
        assert!(used.contains("probe_layers") && !used.contains("stored_normals"), "{used:?}");
    }

    #[test]
    fn the_variables_that_an_entry_point_lists_all_have_bindings_of_their_own() {
        let mut interface = Interface::default();
        let words = interface.link(ShaderStageFlags::COMPUTE, shader!("late_objects.comp"));
        let (_, _, listed) = instructions(&words).find(|it| it.1 == spv::ENTRY_POINT).unwrap();
        let binding_words = Module::read(&words).binding_words;
        let numbers = listed[4..].iter().filter_map(|id| Some(words[*binding_words.get(id)?]));
        let mut numbers = Vec::from_iter(numbers);
        numbers.sort();
        assert!(binding_words.len() > numbers.len(), "the shader should include unused buffers");
        assert_eq!(numbers, Vec::from_iter(0..interface.bindings.len() as u32));
    }

    #[test]
    fn two_stages_that_use_one_name_share_one_binding() {
        let mut interface = Interface::default();
        interface.link(ShaderStageFlags::VERTEX, shader!("object.vert"));
        interface.link(ShaderStageFlags::FRAGMENT, shader!("forward.frag"));
        let in_both = names(&interface, |it| it.stages.as_raw().count_ones() == 2);
        assert_eq!(in_both, ["Frame", "Lights", "Ranks", "probe_layers"].into());
        assert_eq!(
            (interface.material_textures, interface.push_stages),
            (6, ShaderStageFlags::VERTEX)
        );
    }
}
