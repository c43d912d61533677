//! Reads the parameters and textures of a game's shader from its SPIR-V.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use crate::gpu::shader::{instructions, spv, string};

/// The numbers in 16 KiB, which is the uniform buffer that every device allows.
const MAX_NUMBERS: usize = 4096;

#[derive(Debug, Default)]
pub(crate) struct Inputs {
    pub(super) parameters: Vec<Parameter>,
    pub(crate) textures: Vec<String>,
}

#[derive(Debug)]
pub(super) struct Parameter {
    pub(super) name: String,
    /// Where it is among the numbers of the block, which has no gaps.
    pub(super) numbers: Range<usize>,
}

impl Inputs {
    /// Reads the module that has the code alone. An error continues the words "the shader".
    pub(super) fn read(spirv: &[u8]) -> Result<Self, String> {
        let words = bytemuck::pod_collect_to_vec(spirv);
        let (module, mut inputs) = (Declarations::read(&words), Self::default());
        for &(id, kind, class) in &module.variables {
            let name = |id| module.names.get(&id).cloned().unwrap_or_default();
            match class {
                spv::PRIVATE | spv::FUNCTION => {}
                spv::INPUT if name(id).starts_with("gl_") => {}
                spv::UNIFORM_CONSTANT if module.plain_samplers.contains(&kind) => {
                    inputs.textures.push(name(id));
                }
                spv::UNIFORM if name(kind) == "Parameters" => inputs.add_block(&module, kind)?,
                _ => {
                    let name = if name(id).is_empty() { name(kind) } else { name(id) };
                    return Err(format!(
                        "declares {name:?}, and may only have PARAMETERS and TEXTUREs"
                    ));
                }
            }
        }
        Ok(inputs)
    }

    fn add_block(&mut self, module: &Declarations, block: u32) -> Result<(), String> {
        for (index, kind) in (0..).zip(module.members.get(&block).copied().unwrap_or_default()) {
            let name = module.member_names.get(&(block, index)).cloned().unwrap_or_default();
            let Some(&count) = module.numbers.get(kind) else {
                return Err(format!("has the parameter {name:?}, which is not made of floats"));
            };
            let numbers = self.numbers()..self.numbers().saturating_add(count);
            if numbers.end > MAX_NUMBERS {
                return Err(format!("has more than {MAX_NUMBERS} numbers in its parameters"));
            }
            self.parameters.push(Parameter { name, numbers });
        }
        Ok(())
    }

    pub(super) fn numbers(&self) -> usize {
        self.parameters.last().map_or(0, |last| last.numbers.end)
    }

    pub(super) fn parameter(&self, name: &str) -> Option<Range<usize>> {
        self.parameters.iter().find(|it| it.name == name).map(|it| it.numbers.clone())
    }
}

/// What a module declares. Keys are SPIR-V ids.
#[derive(Default)]
struct Declarations<'a> {
    /// Each variable's id, the type that it points to, and its storage class.
    variables: Vec<(u32, u32, u32)>,
    names: BTreeMap<u32, String>,
    member_names: BTreeMap<(u32, u32), String>,
    members: BTreeMap<u32, &'a [u32]>,
    /// The number of floats in each type that has nothing else.
    numbers: BTreeMap<u32, usize>,
    /// The types that are `sampler2D`.
    plain_samplers: BTreeSet<u32>,
}

impl<'a> Declarations<'a> {
    fn read(words: &'a [u32]) -> Self {
        use spv::*;
        let (mut all, mut pointees) = (Self::default(), BTreeMap::new());
        let (mut constants, mut plain_images) = (BTreeMap::new(), BTreeSet::new());
        for (_, opcode, operands) in instructions(words) {
            let mut repeat = |id, element, count: u32| {
                let numbers = all.numbers.get(&element).map(|it| it.saturating_mul(count as usize));
                all.numbers.extend(numbers.map(|numbers| (id, numbers)));
            };
            match (opcode, operands) {
                (TYPE_VECTOR | TYPE_MATRIX, &[id, element, count]) => repeat(id, element, count),
                (TYPE_ARRAY, &[id, element, length]) if constants.contains_key(&length) => {
                    repeat(id, element, constants[&length]);
                }
                (TYPE_FLOAT, &[id, 32]) => _ = all.numbers.insert(id, 1),
                (CONSTANT, &[_, id, value]) => _ = constants.insert(id, value),
                (TYPE_IMAGE, &[id, texel, DIM_2D, 0, 0, 0, ..])
                    if all.numbers.contains_key(&texel) =>
                {
                    plain_images.insert(id);
                }
                (TYPE_SAMPLED_IMAGE, &[id, image]) if plain_images.contains(&image) => {
                    all.plain_samplers.insert(id);
                }
                (TYPE_STRUCT, [id, members @ ..]) => _ = all.members.insert(*id, members),
                (TYPE_POINTER, &[id, _, pointee]) => _ = pointees.insert(id, pointee),
                (NAME, [id, text @ ..]) => _ = all.names.insert(*id, string(text)),
                (MEMBER_NAME, [id, member, text @ ..]) => {
                    all.member_names.insert((*id, *member), string(text));
                }
                (VARIABLE, &[pointer, id, class, ..]) => {
                    all.variables.extend(pointees.get(&pointer).map(|&kind| (id, kind, class)));
                }
                _ => {}
            }
        }
        all
    }
}
