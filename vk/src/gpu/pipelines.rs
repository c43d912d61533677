//! The pipelines of one pass. Each is made when a frame first asks for it, and then kept.

use std::cell::{RefCell, RefMut};
use std::sync::Arc;

use ash::vk::{self, ShaderStageFlags};

use super::descriptors::{DescriptorSet, Samplers};
use super::memory::ResourceId;
use super::name::Name;
use super::pipeline::{Blend, Depth, Graphics, Program};
use super::resources::{Resource, Resources};
use super::shader::Shader;
use super::tracking::Access;
use super::{Device, Owned};
use crate::error::Result;

/// A pass's pipelines, with the descriptor sets that it binds to them.
#[derive(Default)]
pub(crate) struct Pipelines(RefCell<Vec<CachedProgram>>);

struct CachedProgram {
    shaders: [Option<Name>; 2],
    program: Program,
    pipelines: Vec<CachedPipeline>,
    sets: Vec<CachedSet>,
}

struct CachedPipeline {
    constants: Vec<u32>,
    colors: Vec<vk::Format>,
    /// `None` for a compute pipeline.
    state: Option<(Depth, Blend, vk::SampleCountFlags)>,
    owned: Owned<vk::Pipeline>,
}

struct CachedSet {
    resources: Vec<ResourceId>,
    set: DescriptorSet,
    /// The number of the last command list that bound the set.
    last_list: u64,
}

/// A pipeline that is ready to be bound.
#[derive(Clone, Copy)]
pub(crate) struct Pipeline<'a> {
    pub(super) raw: vk::Pipeline,
    /// Pipelines of the same shaders and the same pass have the same layout, and can share the
    /// resources that are bound.
    pub(crate) layout: vk::PipelineLayout,
    pub(super) push_stages: ShaderStageFlags,
    pub(super) has_material: bool,
    owner: &'a Pipelines,
    program: usize,
}

impl Pipelines {
    /// The pipeline of a compute shader, with specialization constants that are numbered from zero.
    pub(crate) fn compute(
        &self,
        device: &Arc<Device>,
        shader: Shader,
        constants: &[u32],
    ) -> Result<Pipeline<'_>> {
        let (index, mut cached) = self.program(device, &[(ShaderStageFlags::COMPUTE, shader)])?;
        let raw = match cached.pipelines.iter().find(|known| known.constants == constants) {
            Some(known) => known.owned.raw,
            None => {
                let owned = cached.program.compute_pipeline(constants)?;
                let (constants, colors) = (constants.to_vec(), Vec::new());
                let new = CachedPipeline { constants, colors, state: None, owned };
                cached.pipelines.push_mut(new).owned.raw
            }
        };
        Ok(self.handle(index, &cached.program, raw))
    }

    pub(crate) fn graphics(&self, device: &Arc<Device>, wanted: Graphics) -> Result<Pipeline<'_>> {
        let Graphics { vertex, fragment, constants, colors, depth, blend, samples } = wanted;
        let vertex = (ShaderStageFlags::VERTEX, vertex);
        let (index, mut cached) = match fragment {
            Some(fragment) => {
                self.program(device, &[vertex, (ShaderStageFlags::FRAGMENT, fragment)])
            }
            None => self.program(device, &[vertex]),
        }?;
        let state = Some((depth, blend, samples));
        let is_wanted = |it: &&CachedPipeline| {
            it.constants == constants && it.colors == colors && it.state == state
        };
        let raw = match cached.pipelines.iter().find(is_wanted) {
            Some(known) => known.owned.raw,
            None => {
                let owned = cached.program.graphics_pipeline(wanted)?;
                let (constants, colors) = (constants.to_vec(), colors.to_vec());
                let new = CachedPipeline { constants, colors, state, owned };
                cached.pipelines.push_mut(new).owned.raw
            }
        };
        Ok(self.handle(index, &cached.program, raw))
    }

    fn program(
        &self,
        device: &Arc<Device>,
        stages: &[(ShaderStageFlags, Shader)],
    ) -> Result<(usize, RefMut<'_, CachedProgram>)> {
        let shaders = [0, 1].map(|stage| stages.get(stage).map(|(_, shader)| shader.key));
        let mut all = self.0.borrow_mut();
        let index = all.iter().position(|known| known.shaders == shaders).unwrap_or(all.len());
        if index == all.len() {
            let program = Program::new(device, stages)?;
            all.push(CachedProgram { shaders, program, pipelines: Vec::new(), sets: Vec::new() });
        }
        Ok((index, RefMut::map(all, |all| &mut all[index])))
    }

    fn handle(&self, index: usize, program: &Program, raw: vk::Pipeline) -> Pipeline<'_> {
        Pipeline {
            raw,
            layout: program.layout.raw,
            push_stages: program.interface.push_stages,
            has_material: program.interface.material_textures > 0,
            owner: self,
            program: index,
        }
    }
}

/// Makes descriptor sets for the command lists of one renderer.
pub(super) struct SetWriter {
    samplers: Samplers,
    /// The number of the command list that is being built.
    pub(super) list: u64,
    scratch: Vec<ResourceId>,
}

impl SetWriter {
    pub(super) fn new(device: &Arc<Device>) -> Result<Self> {
        Ok(Self { samplers: Samplers::new(device)?, list: 0, scratch: Vec::new() })
    }

    /// Returns a descriptor set (set 0) with the resources that a pipeline's shaders name, and
    /// calls `used` for each of them. The set is reused for as long as the resources stay the same.
    ///
    /// # Panics
    /// If a shader names a resource that is not in `resources`.
    pub(super) fn set_for<'a>(
        &mut self,
        pipeline: Pipeline,
        resources: &'a dyn Resources,
        mut used: impl FnMut(Resource<'a>, Access),
    ) -> Result<vk::DescriptorSet> {
        let CachedProgram { program, sets, .. } =
            &mut pipeline.owner.0.borrow_mut()[pipeline.program];
        let found = program.interface.bindings.iter().map(|binding| {
            let missing = || panic!("{} was not given `{}`", program.name, binding.name);
            (binding, resources.find(binding.key).unwrap_or_else(missing))
        });
        self.scratch.clear();
        for (binding, resource) in found.clone() {
            self.scratch.push(resource.id());
            used(resource, resource.access(binding));
        }
        if let Some(known) = sets.iter_mut().find(|known| known.resources == self.scratch) {
            known.last_list = self.list;
            return Ok(known.set.raw);
        }
        // The sets of the last list may be wanted again later in this one.
        sets.retain(|known| known.last_list + 1 >= self.list);
        let descriptors = Vec::from_iter(found.map(|(_, it)| it.descriptor(&self.samplers)));
        let (resources, set) = (self.scratch.clone(), program.set_layout.set(&descriptors)?);
        Ok(sets.push_mut(CachedSet { resources, set, last_list: self.list }).set.raw)
    }
}
