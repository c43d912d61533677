//! The settings of a character's bake.

use farfield_core::asset::TextureShape;
use farfield_core::character::Character;

use crate::texture::Storage;
use crate::{BakeError, BakeOptions, Compression, InputError};

/// The settings of [`bake_character`](crate::bake_character).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct CharacterOptions {
    /// The clips to keep, each by its name or else its index. They stay in the source's order.
    /// The default, with none listed, is all.
    pub clips: Vec<String>,
    /// The meshes to keep, each by its name or else its index. The default, with none listed, is
    /// all.
    pub meshes: Vec<String>,
    /// The meshes that each unit may show or hide, each by its name or else its index. They are
    /// kept even if [`meshes`](Self::meshes) leaves them out, and become
    /// [`Character::variants`] in this order. At most 32; the default is none.
    pub variants: Vec<String>,
    /// The meshes and materials that take a unit's tint, by name. With none listed, all do or, if
    /// the rig has [tint masks](crate::Rig::set_tint_mask), the masked materials.
    pub tinted: Vec<String>,
    /// Whether horizontal travel and turning are taken out of the poses, and stored as each clip's
    /// root motion. The default is no.
    pub root_motion: bool,
    /// The clips that keep their motion in their poses all the same, each by its name or else its
    /// index. A clip needs this if another begins where it ends, as lying follows falling.
    pub in_place: Vec<String>,
    /// Whether the character casts shadows, which is the default. If not, it has no shadow proxy.
    pub casts_shadows: bool,
    /// The most frames in a second of a clip. From 1 to 1,000; the default is 240.
    pub max_frame_rate: u32,
    /// How textures are stored. The default is [`Compression::Compact`].
    pub compression: Compression,
    /// The longest side of a texture. Larger images are scaled down. A power of two up to 4,096,
    /// which is the default.
    pub max_texture_side: u32,
}

impl Default for CharacterOptions {
    fn default() -> Self {
        Self {
            clips: Vec::new(),
            meshes: Vec::new(),
            variants: Vec::new(),
            tinted: Vec::new(),
            root_motion: false,
            in_place: Vec::new(),
            casts_shadows: true,
            max_frame_rate: 240,
            compression: Compression::default(),
            max_texture_side: TextureShape::MAX_SIDE,
        }
    }
}

impl CharacterOptions {
    /// Checks the options, as [`bake_character`](crate::bake_character) does.
    ///
    /// # Errors
    /// Describes the first option that is out of range.
    pub fn check(&self) -> Result<(), BakeError> {
        if !(1..=1000).contains(&self.max_frame_rate) {
            return Err(BakeError::Options("the frame rate must be from 1 to 1000"));
        } else if self.variants.len() > Character::MAX_VARIANTS {
            return Err(BakeError::Options("a character may have at most 32 variants"));
        }
        BakeOptions { max_texture_side: self.max_texture_side, ..BakeOptions::default() }.check()
    }

    pub(super) fn storage(&self) -> Storage {
        let Self { compression, max_texture_side: max_side, .. } = *self;
        Storage { compression, max_side, max_mips: u32::MAX }
    }
}

/// Returns the items that are `wanted` by name or else by index, in their own order. If `wanted` is
/// empty, returns all.
pub(super) fn choose<'a, T>(
    kind: &str,
    items: &'a [T],
    name: fn(&T) -> &str,
    wanted: &[String],
) -> Result<Vec<&'a T>, InputError> {
    let mut chosen = vec![wanted.is_empty(); items.len()];
    for wanted in wanted {
        let mut places = Vec::from_iter((0..items.len()).filter(|&at| name(&items[at]) == wanted));
        if places.is_empty() {
            places.extend(wanted.parse().ok().filter(|&at: &usize| at < items.len()));
        }
        if places.is_empty() {
            let known = items.iter().enumerate().map(|(at, item)| format!("{at} {:?}", name(item)));
            let cause = match items {
                [] => "the model has none".to_owned(),
                _ => format!(
                    "there is no such name or index; choose from {}",
                    Vec::from_iter(known).join(", ")
                ),
            };
            return Err(InputError::new(format_args!("{kind} {wanted:?}"), cause));
        }
        places.into_iter().for_each(|at| chosen[at] = true);
    }
    Ok(items.iter().zip(chosen).filter_map(|(item, chosen)| chosen.then_some(item)).collect())
}
