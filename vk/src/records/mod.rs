//! The records that shaders read and write, declared once for Rust and GLSL.

#![allow(non_camel_case_types)]

type float = f32;
type uint = u32;
type uvec2 = [u32; 2];
type vec2 = [f32; 2];
type vec3 = [f32; 3];
type vec4 = [f32; 4];
type mat4 = [f32; 16];

macro_rules! field_type {
    ($kind:ident) => {
        $kind
    };
    ($kind:ident $length:expr) => {
        [$kind; $length]
    };
}

/// Turns the shared declarations into Rust. `vk/shader-compiler` turns them into GLSL.
macro_rules! shared_with_shaders {
    (
        $($(#[$constant_doc:meta])* const $constant:ident = $value:expr;)*
        ---
        $($(#[$doc:meta])* struct $name:ident {
            $($(#[$field_doc:meta])* $field:ident: $kind:ident $([$length:expr])?,)*
        })*
    ) => {
        $($(#[$constant_doc])* pub(crate) const $constant: usize = $value;)*
        $(
            $(#[$doc])*
            #[derive(Clone, Copy, Debug, Default, bytemuck::Pod, bytemuck::Zeroable)]
            #[repr(C)]
            pub(crate) struct $name {
                $($(#[$field_doc])* pub(crate) $field: field_type!($kind $($length)?),)*
            }
        )*

        /// Each record's name, size and field offsets.
        #[cfg(test)]
        const LAYOUTS: &[(&str, usize, &[usize])] = &[
            $((stringify!($name), size_of::<$name>(), &[$(std::mem::offset_of!($name, $field)),*])),*
        ];
    };
}
include!("shared.rs");

const _: () = {
    use farfield_core::asset::{Instance, Mesh, TextureSlot};
    assert!(MAX_LODS == Mesh::MAX_LODS && TEXTURE_SLOTS == TextureSlot::ALL.len());
    assert!(size_of::<[u32; 4]>() == size_of::<[farfield_core::ObjectId; Mesh::OWNERS]>());
    assert!(size_of::<InstanceRecord>() == size_of::<Instance>());
    assert!(size_of::<PartRecord>() == PART_BYTES);
    assert!(size_of::<UnitRecord>() == size_of::<farfield_core::crowd::Unit>());
    assert!(FIRST_SHADOW_LIST + CASCADES + MAX_FACES <= 30);
    assert!(size_of::<CommandRecord>() == size_of::<ash::vk::DrawIndexedIndirectCommand>());
};

impl FrameRecord {
    /// Up to the end of the views that it has.
    pub(crate) fn used_bytes(&self) -> &[u8] {
        let unused = size_of_val(&self.views[self.view_count as usize..]);
        &bytemuck::bytes_of(self)[..size_of::<Self>() - unused]
    }
}

/// A device address as shaders take it, which spares them 64-bit integers.
pub(crate) fn address(address: u64) -> uvec2 {
    [address as u32, (address >> 32) as u32]
}

/// The three rows of an affine transform.
pub(crate) fn rows(transform: glam::Affine3A) -> [vec4; 3] {
    let [x, y, z, _] = glam::Mat4::from(transform).transpose().to_cols_array_2d();
    [x, y, z]
}

#[cfg(test)]
mod tests {
    use std::collections::{BTreeMap, BTreeSet};

    use super::LAYOUTS;

    /// A module's instructions, each as its opcode and operands.
    fn instructions(words: &[u32]) -> impl Iterator<Item = (u32, &[u32])> {
        let mut rest = &words[5..];
        std::iter::from_fn(move || {
            let instruction = rest.split_off(..(*rest.first()? >> 16) as usize)?;
            Some((instruction[0] & 0xffff, &instruction[1..]))
        })
    }

    #[test]
    fn the_shader_compiler_lays_records_out_as_rust_does() {
        const NAME: u32 = 5;
        const RUNTIME_ARRAY: u32 = 29;
        const DECORATE: u32 = 71;
        const MEMBER_DECORATE: u32 = 72;
        const ARRAY_STRIDE: u32 = 6;
        const OFFSET: u32 = 35;

        let mut checked = BTreeSet::new();
        for file in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/spirv")).unwrap() {
            let words: Vec<u32> =
                bytemuck::pod_collect_to_vec(&std::fs::read(file.unwrap().path()).unwrap());
            let (mut records, mut strides) = (BTreeMap::<_, &(_, _, _)>::new(), BTreeMap::new());
            for instruction in instructions(&words) {
                match instruction {
                    (NAME, [id, text @ ..]) => {
                        let name = std::ffi::CStr::from_bytes_until_nul(bytemuck::cast_slice(text))
                            .unwrap();
                        let layout = LAYOUTS.iter().find(|layout| name.to_str() == Ok(layout.0));
                        records.extend(layout.map(|layout| (id, layout)));
                    }
                    (DECORATE, [id, ARRAY_STRIDE, stride]) => {
                        _ = strides.insert(id, *stride as usize)
                    }
                    (RUNTIME_ARRAY, [id, element]) if records.contains_key(element) => {
                        assert_eq!(strides[id], records[element].1, "{}", records[element].0);
                    }
                    (MEMBER_DECORATE, [id, member, OFFSET, offset]) if records.contains_key(id) => {
                        let (name, _, offsets) = records[id];
                        assert_eq!(
                            offsets[*member as usize], *offset as usize,
                            "{name}, field {member}"
                        );
                        checked.insert(*name);
                    }
                    _ => {}
                }
            }
        }
        assert_eq!(checked, LAYOUTS.iter().map(|layout| layout.0).collect());
    }
}
