//! The pipelines of one pass. Each is described when a frame first asks for it, and then kept.

use std::cell::{Ref, RefCell};
use std::sync::{Arc, Weak};

use ash::vk::{self, ShaderStageFlags};

use super::Device;
use super::descriptors::{DescriptorSet, Samplers};
use super::memory::ResourceId;
use super::pipeline::{Graphics, GraphicsState, Program, Settings};
use super::resources::{Resource, Resources};
use super::shader::{Shader, ShaderRef};
use super::shared_pipelines::SharedPipeline;
use super::tracking::Access;
use crate::error::Result;

/// A pass's pipelines, with the descriptor sets that it binds to them.
#[derive(Default)]
pub(crate) struct Pipelines(RefCell<Vec<CachedProgram>>);

struct CachedProgram {
    program: Arc<Program>,
    pipelines: Vec<Arc<SharedPipeline>>,
    sets: Vec<CachedSet>,
    /// The game's code that the program has in it. Once that is dropped, another takes its place.
    code: Option<Weak<()>>,
}

struct CachedSet {
    resources: Vec<ResourceId>,
    set: DescriptorSet,
    /// The number of the last command list that bound the set.
    last_list: u64,
}

/// A pipeline that a command list can bind. It need not be compiled until that list is recorded.
#[derive(Clone, Copy)]
pub(crate) struct Pipeline<'a> {
    /// Pipelines of the same shaders have the same layout, and can share the resources that are
    /// bound.
    pub(crate) layout: vk::PipelineLayout,
    pub(super) push_stages: ShaderStageFlags,
    pub(super) has_material: bool,
    owner: &'a Pipelines,
    program: usize,
    /// Its index among the program's pipelines.
    index: usize,
}

impl<'a> Pipeline<'a> {
    /// Compiles it on this thread, unless that has been done.
    pub(crate) fn compile(self) -> Result<()> {
        self.shared().compile()
    }

    pub(super) fn shared(self) -> Ref<'a, Arc<SharedPipeline>> {
        Ref::map(self.owner.0.borrow(), |all| &all[self.program].pipelines[self.index])
    }
}

impl Pipelines {
    /// The pipeline of a compute shader, with specialization constants that are numbered from zero.
    pub(crate) fn compute(
        &self,
        device: &Arc<Device>,
        shader: Shader,
        constants: &[u32],
    ) -> Result<Pipeline<'_>> {
        let settings = Settings { constants, colors: &[], state: None };
        self.find_or_add(device, &[(ShaderStageFlags::COMPUTE, shader)], settings)
    }

    pub(crate) fn graphics(&self, device: &Arc<Device>, wanted: Graphics) -> Result<Pipeline<'_>> {
        let Graphics { vertex, fragment, constants, colors, depth, blend, samples } = wanted;
        let state = Some(GraphicsState { depth, blend, samples });
        let (vertex, settings) =
            ((ShaderStageFlags::VERTEX, vertex), Settings { constants, colors, state });
        match fragment.map(|fragment| (ShaderStageFlags::FRAGMENT, fragment)) {
            Some(fragment) => self.find_or_add(device, &[vertex, fragment], settings),
            None => self.find_or_add(device, &[vertex], settings),
        }
    }

    fn find_or_add(
        &self,
        device: &Arc<Device>,
        shaders: &[(ShaderStageFlags, ShaderRef)],
        settings: Settings,
    ) -> Result<Pipeline<'_>> {
        let (mut all, key) = (self.0.borrow_mut(), Program::key_of(shaders));
        let is_unused =
            |it: &CachedProgram| it.code.as_ref().is_some_and(|it| it.strong_count() == 0);
        let known = all.iter().position(|known| known.program.key == key);
        let at = known.or_else(|| all.iter().position(is_unused)).unwrap_or(all.len());
        if known.is_none() {
            let program = device.pipelines.program(device, shaders)?;
            let new =
                CachedProgram { program, pipelines: Vec::new(), sets: Vec::new(), code: None };
            match all.get_mut(at) {
                Some(unused) => *unused = new,
                None => all.push(new),
            }
        }
        let CachedProgram { program, pipelines, code, .. } = &mut all[at];
        *code = shaders.iter().find_map(|(_, shader)| shader.alive).map(Arc::downgrade);
        let index = pipelines.iter().position(|known| known.settings() == settings);
        let index = index.unwrap_or(pipelines.len());
        if index == pipelines.len() {
            pipelines.push(device.pipelines.pipeline(program, settings)?);
        }
        Ok(Pipeline {
            layout: program.layout.raw,
            push_stages: program.interface.push_stages,
            has_material: program.interface.material_textures > 0,
            owner: self,
            program: at,
            index,
        })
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
