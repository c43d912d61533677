//! Names that are quick to compare.

/// The name of a shader, a buffer or an image, as its FNV-1a hash. A frame compares hundreds of
/// these, and their text would not be in the cache.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Name(u64);

impl Name {
    pub(crate) const fn new(text: &str) -> Self {
        let (mut hash, mut rest) = (0xcbf2_9ce4_8422_2325_u64, text.as_bytes());
        while let [byte, others @ ..] = rest {
            (hash, rest) = ((hash ^ *byte as u64).wrapping_mul(0x100_0000_01b3), others);
        }
        Self(hash)
    }
}
