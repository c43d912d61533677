//! How a pass hands its buffers and images to a shader, which finds them by their names.

use ash::vk::{self, AccessFlags2 as Flags};

use super::descriptors::{Binding, Samplers};
use super::memory::{Buffer, Image, ResourceId};
use super::name::Name;
use super::shader::NamedBinding;
use super::tracking::{Access, Tracked, Tracker};

/// A buffer, an image, or a group of them.
pub(crate) trait Resources {
    /// The resource that a shader declares under this name.
    fn find(&self, name: Name) -> Option<Resource<'_>>;
}

/// Searches several groups. Where two have the name, the first wins.
pub(crate) fn find_in<'a>(groups: &[&'a dyn Resources], name: Name) -> Option<Resource<'a>> {
    groups.iter().find_map(|group| group.find(name))
}

/// A buffer or an image that is about to be bound.
#[derive(Clone, Copy)]
pub(crate) struct Resource<'a> {
    object: Object<'a>,
    /// `None` for a scene's resources, which no frame writes and which so need no barrier.
    pub(super) tracker: Option<Tracker<'a>>,
}

#[derive(Clone, Copy)]
enum Object<'a> {
    Buffer(&'a Buffer),
    Image(&'a Image),
    /// An image that brings its own sampler.
    Texture(&'a Image, vk::Sampler),
}

impl<'a> Resource<'a> {
    pub(super) fn texture(image: &'a Image, sampler: vk::Sampler) -> Self {
        Self { object: Object::Texture(image, sampler), tracker: None }
    }

    pub(super) fn id(self) -> ResourceId {
        match self.object {
            Object::Buffer(buffer) => buffer.id,
            Object::Image(image) | Object::Texture(image, _) => image.id,
        }
    }

    pub(super) fn descriptor(self, samplers: &Samplers) -> Binding<'a> {
        match self.object {
            Object::Buffer(buffer) => Binding::Buffer(buffer),
            Object::Image(it) => Binding::Image(it, self.layout(), samplers.get(it.shape.sampling)),
            Object::Texture(image, sampler) => Binding::Image(image, self.layout(), sampler),
        }
    }

    /// How a shader accesses the resource through this binding.
    pub(super) fn access(self, binding: &NamedBinding) -> Access {
        let (stages, layout) = (binding.pipeline_stages(), self.layout());
        if binding.is_written {
            Access::write(stages, Flags::SHADER_READ | Flags::SHADER_WRITE, layout)
        } else if binding.kind == vk::DescriptorType::UNIFORM_BUFFER {
            Access::read(stages, Flags::UNIFORM_READ, layout)
        } else {
            Access::read(stages, Flags::SHADER_READ, layout)
        }
    }

    fn layout(self) -> vk::ImageLayout {
        match self.object {
            Object::Buffer(_) => vk::ImageLayout::GENERAL,
            // In this layout, depth can be tested against while it is sampled.
            Object::Image(image) if image.shape.is_depth() => Access::DEPTH_READ.layout,
            Object::Image(image) | Object::Texture(image, _) => image.layout_for(Access::SAMPLED),
        }
    }
}

impl Resources for Buffer {
    fn find(&self, name: Name) -> Option<Resource<'_>> {
        (name == self.name).then_some(Resource { object: Object::Buffer(self), tracker: None })
    }
}

impl Resources for Image {
    fn find(&self, name: Name) -> Option<Resource<'_>> {
        (name == self.name).then_some(Resource { object: Object::Image(self), tracker: None })
    }
}

impl Resources for Tracked<Buffer> {
    fn find(&self, name: Name) -> Option<Resource<'_>> {
        self.resource.find(name).map(|found| Resource { tracker: Some(self.tracker()), ..found })
    }
}

impl Tracked<Image> {
    /// The image, to be bound under any name.
    pub(crate) fn as_resource(&self) -> Resource<'_> {
        Resource { object: Object::Image(&self.resource), tracker: Some(self.tracker()) }
    }
}

impl Resources for Tracked<Image> {
    fn find(&self, name: Name) -> Option<Resource<'_>> {
        (name == self.name).then(|| self.as_resource())
    }
}

impl<T: Resources> Resources for Option<T> {
    fn find(&self, name: Name) -> Option<Resource<'_>> {
        self.as_ref()?.find(name)
    }
}

impl Resources for &[&dyn Resources] {
    fn find(&self, name: Name) -> Option<Resource<'_>> {
        find_in(self, name)
    }
}

/// Binds a buffer under another name.
pub(crate) struct Renamed<'a> {
    pub(crate) name: Name,
    pub(crate) buffer: &'a Tracked<Buffer>,
}

impl Resources for Renamed<'_> {
    fn find(&self, name: Name) -> Option<Resource<'_>> {
        self.buffer.find(self.buffer.name).filter(|_| name == self.name)
    }
}
