//! Accessors of any component type and layout, as floats or indices.

use std::rc::Rc;

use ahash::AHashMap;
use bytemuck::pod_read_unaligned as read;
use gltf::json::Accessor;
use gltf::json::accessor::ComponentType;

use super::items::{follow, known, lookup};
use super::resources::Resources;
use crate::{InputError, SourceMesh};

/// The most elements that an accessor may have: the indices of the largest mesh.
pub(super) const MAX_ELEMENTS: usize = 3 * SourceMesh::MAX_TRIANGLES;

/// An accessor's elements, each of `width` finite numbers.
#[derive(Clone)]
pub(super) struct Numbers {
    pub(super) values: Rc<[f32]>,
    pub(super) width: usize,
}

impl Numbers {
    pub(super) fn new(
        mut values: Vec<f32>,
        width: usize,
        accessor: &Accessor,
    ) -> Result<Self, InputError> {
        if accessor.normalized {
            let unit = unit(known(accessor.component_type, "componentType")?.0);
            values.iter_mut().for_each(|value| *value = (*value / unit).max(-1.0));
        }
        match values.iter().position(|value| !value.is_finite()) {
            Some(at) => Err(InputError::new(
                format_args!("element {}", at / width),
                format_args!("it holds {}, not a finite number", values[at]),
            )),
            None => Ok(Self { values: values.into(), width }),
        }
    }

    pub(super) fn len(&self) -> usize {
        self.values.len() / self.width
    }

    /// Returns an element, truncated to the length of `defaults` or padded from it.
    pub(super) fn get<const N: usize>(&self, index: usize, defaults: [f32; N]) -> [f32; N] {
        let element = &self.values[index * self.width..][..self.width];
        std::array::from_fn(|k| element.get(k).copied().unwrap_or(defaults[k]))
    }
}

/// The integer that stands for one in a normalized accessor.
fn unit(component: ComponentType) -> f32 {
    match component {
        ComponentType::I8 => 127.0,
        ComponentType::U8 => 255.0,
        ComponentType::I16 => 32_767.0,
        ComponentType::U16 => 65_535.0,
        ComponentType::U32 | ComponentType::F32 => 1.0,
    }
}

/// Decodes each accessor once, however many primitives share it.
pub(super) struct Accessors<'a> {
    pub(super) resources: &'a Resources<'a>,
    decoded: AHashMap<usize, Numbers>,
}

impl<'a> Accessors<'a> {
    pub(super) fn new(resources: &'a Resources<'a>) -> Self {
        Self { resources, decoded: AHashMap::new() }
    }

    pub(super) fn numbers(&mut self, index: usize) -> Result<Numbers, InputError> {
        if let Some(numbers) = self.decoded.get(&index) {
            return Ok(numbers.clone());
        }
        let accessor = lookup(&self.resources.document.accessors, "accessor", index)?;
        let numbers = (self.decode(accessor, |value| value as f32))
            .and_then(|(values, width)| Numbers::new(values, width, accessor))
            .map_err(|error| error.within(format_args!("accessor {index}")))?;
        self.decoded.insert(index, numbers.clone());
        Ok(numbers)
    }

    pub(super) fn indices(&self, index: usize) -> Result<Vec<u32>, InputError> {
        let accessor = lookup(&self.resources.document.accessors, "accessor", index)?;
        let decoded = self.decode(accessor, |value| value as i64 as u32);
        Ok(decoded.map_err(|error| error.within(format_args!("accessor {index}")))?.0)
    }

    fn decode<T: Copy>(
        &self,
        accessor: &Accessor,
        convert: impl Fn(f64) -> T + Copy,
    ) -> Result<(Vec<T>, usize), InputError> {
        let component = known(accessor.component_type, "componentType")?.0;
        let width = known(accessor.type_, "type")?.multiplicity();
        let count = accessor.count.0 as usize;
        if count > MAX_ELEMENTS {
            return Err(InputError::new(
                "count",
                format_args!("{count} is over the limit of {MAX_ELEMENTS}"),
            ));
        }
        self.resources.reserve(count, width * size_of::<T>())?;
        let layout = Layout { component, width, count, offset: 0, stride: None };
        let mut values = match accessor.buffer_view {
            Some(view) => {
                let offset = accessor.byte_offset.map_or(0, |offset| offset.0 as usize);
                let views = &self.resources.document.buffer_views;
                let stride = follow(views, "buffer view", view)?.byte_stride.map(|stride| stride.0);
                Layout { offset, stride, ..layout }.read(self.resources, view.value(), convert)?
            }
            None => vec![convert(0.0); count * width],
        };
        self.apply_sparse(accessor, layout, &mut values, convert)
            .map_err(|error| error.within("sparse"))?;
        Ok((values, width))
    }

    fn apply_sparse<T: Copy>(
        &self,
        accessor: &Accessor,
        dense: Layout,
        values: &mut [T],
        convert: impl Fn(f64) -> T,
    ) -> Result<(), InputError> {
        let Some(sparse) = &accessor.sparse else { return Ok(()) };
        let (count, offset) = (sparse.count.0 as usize, sparse.indices.byte_offset.0 as usize);
        let component = known(sparse.indices.component_type, "componentType")?.0;
        let places = Layout { component, width: 1, count, offset, stride: None }.read(
            self.resources,
            sparse.indices.buffer_view.value(),
            |place| place as usize,
        )?;
        let changes = Layout { count, offset: sparse.values.byte_offset.0 as usize, ..dense }
            .read(self.resources, sparse.values.buffer_view.value(), convert)?;
        for (&place, change) in places.iter().zip(changes.chunks(dense.width)) {
            if place >= dense.count {
                let cause = format!("it is out of range: there are {} elements", dense.count);
                return Err(InputError::new(format_args!("index {place}"), cause));
            }
            values[place * dense.width..][..dense.width].copy_from_slice(change);
        }
        Ok(())
    }
}

/// Where elements lie in a buffer view.
#[derive(Clone, Copy)]
struct Layout {
    component: ComponentType,
    width: usize,
    count: usize,
    offset: usize,
    stride: Option<usize>,
}

impl Layout {
    fn read<T>(
        self,
        resources: &Resources,
        view: usize,
        convert: impl Fn(f64) -> T,
    ) -> Result<Vec<T>, InputError> {
        let bytes = resources.view(view)?;
        let element_bytes = self.width * self.component.size();
        let stride = self.stride.unwrap_or(0).max(element_bytes);
        let Some(last) = self.count.checked_sub(1) else { return Ok(Vec::new()) };
        let end =
            last.saturating_mul(stride).saturating_add(element_bytes).saturating_add(self.offset);
        let Some(bytes) = bytes.get(self.offset..end) else {
            let cause = format!("it has {} bytes, and {end} are needed", bytes.len());
            return Err(InputError::new(format_args!("buffer view {view}"), cause));
        };
        let mut values = Vec::with_capacity(self.count * self.width);
        for element in bytes.chunks(stride) {
            let components = element[..element_bytes].chunks_exact(self.component.size());
            values.extend(components.map(|bytes| convert(self.component_value(bytes))));
        }
        Ok(values)
    }

    fn component_value(self, bytes: &[u8]) -> f64 {
        match self.component {
            ComponentType::I8 => read::<i8>(bytes).into(),
            ComponentType::U8 => read::<u8>(bytes).into(),
            ComponentType::I16 => read::<i16>(bytes).into(),
            ComponentType::U16 => read::<u16>(bytes).into(),
            ComponentType::U32 => read::<u32>(bytes).into(),
            ComponentType::F32 => read::<f32>(bytes).into(),
        }
    }
}
