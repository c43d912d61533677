//! Typed indices.

macro_rules! typed_index {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(bytemuck::Pod, bytemuck::Zeroable)]
        #[repr(transparent)]
        pub struct $name(pub u32);

        impl $name {
            /// The number as an index into an array.
            pub const fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                self.0.fmt(formatter)
            }
        }
    };
}

typed_index! {
    /// A node of one world's hierarchy.
    NodeId
}

typed_index! {
    /// A source object of one world: its position in the baker's input.
    ObjectId
}

typed_index! {
    /// A mesh, texture or instance list of one world. Equal content has one id.
    AssetId
}

typed_index! {
    /// A clip of one character, in the source's order.
    ClipId
}

typed_index! {
    /// A joint of one character.
    JointId
}
