//! Declares constants and records once, for both Rust and GLSL.

/// GLSL's types, as they lie in memory under scalar block layout.
#[allow(non_camel_case_types)]
pub(crate) mod glsl {
    pub(crate) type float = f32;
    pub(crate) type uint = u32;
    pub(crate) type uvec2 = [u32; 2];
    pub(crate) type vec2 = [f32; 2];
    pub(crate) type vec3 = [f32; 3];
    pub(crate) type vec4 = [f32; 4];
    pub(crate) type mat4 = [f32; 16];
}

/// Declares constants, and then records whose fields have GLSL's types, one item to a line. A
/// shader gets the same declarations by including the `.rs` file, which the shader compiler
/// translates.
macro_rules! shared_with_shaders {
    (@field $kind:ident) => { $kind };
    (@field $kind:ident $length:expr) => { [$kind; $length] };
    ($(#[$doc:meta])* const $name:ident = $value:expr; $($rest:tt)*) => {
        $(#[$doc])*
        pub(crate) const $name: usize = $value;
        shared_with_shaders! { $($rest)* }
    };
    ($($(#[$doc:meta])* struct $name:ident {
        $($(#[$field_doc:meta])* $field:ident: $kind:ident $([$length:expr])?,)*
    })*) => {
        use $crate::gpu::shared::glsl::*;
        $(
            $(#[$doc])*
            #[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
            #[repr(C)]
            pub(crate) struct $name {
                $($(#[$field_doc])* pub(crate) $field: shared_with_shaders!(@field $kind $($length)?),)*
            }

            impl Default for $name {
                fn default() -> Self {
                    bytemuck::Zeroable::zeroed()
                }
            }
        )*

        #[test]
        fn shaders_lay_these_records_out_as_rust_does() {
            $($crate::gpu::shared::check_layout(
                stringify!($name),
                size_of::<$name>(),
                &[$(std::mem::offset_of!($name, $field)),*],
            );)*
        }
    };
}
pub(crate) use shared_with_shaders;

/// Splits a device address into two words, so that shaders need no 64-bit integers.
pub(crate) fn address(address: u64) -> glsl::uvec2 {
    [address as u32, (address >> 32) as u32]
}

/// The three rows of an affine transform.
pub(crate) fn rows(transform: glam::Affine3A) -> [glsl::vec4; 3] {
    let [x, y, z, _] = glam::Mat4::from(transform).transpose().to_cols_array_2d();
    [x, y, z]
}

/// Asserts that at least one shipped shader uses the record `name`, and that every shader that does
/// gives it this size and these field offsets.
#[cfg(test)]
pub(crate) fn check_layout(name: &str, size: usize, offsets: &[usize]) {
    use std::collections::{BTreeMap, BTreeSet};

    use super::shader::spv::{DECORATE, MEMBER_DECORATE, NAME};
    use super::shader::{instructions, string};

    const RUNTIME_ARRAY: u32 = 29;
    const ARRAY_STRIDE: u32 = 6;
    const OFFSET: u32 = 35;

    let mut is_used = false;
    for file in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/spirv")).unwrap() {
        let words = bytemuck::pod_collect_to_vec(&std::fs::read(file.unwrap().path()).unwrap());
        let (mut ids, mut strides) = (BTreeSet::new(), BTreeMap::new());
        for (_, opcode, operands) in instructions(&words) {
            match (opcode, operands) {
                (NAME, [id, text @ ..]) if string(text) == name => _ = ids.insert(id),
                (DECORATE, [id, ARRAY_STRIDE, stride]) => _ = strides.insert(id, *stride as usize),
                (RUNTIME_ARRAY, [id, element]) if ids.contains(element) => {
                    assert_eq!(strides[id], size, "{name}");
                }
                (MEMBER_DECORATE, [id, member, OFFSET, offset]) if ids.contains(id) => {
                    assert_eq!(
                        offsets[*member as usize], *offset as usize,
                        "{name}, field {member}"
                    );
                    is_used = true;
                }
                _ => {}
            }
        }
    }
    assert!(is_used, "no shader has {name}");
}
