//! Makes a new texture from several, texel by texel.

use glam::{UVec2, Vec4};

use super::Conversion;
use super::textures::Mapped;
use crate::texture::Content;
use crate::{Image, InputError};

/// A factor, and the texture that it multiplies.
#[derive(Clone, Copy)]
pub(super) struct Term {
    pub(super) factor: Vec4,
    pub(super) texture: Option<Mapped>,
    pub(super) content: Content,
}

impl Conversion<'_, '_> {
    /// Applies `formula` to the terms' linear values. The result has a texture if any term has,
    /// which is mapped as the first such term's is. A texture that is mapped differently counts
    /// with its mean.
    pub(super) fn combine<const N: usize>(
        &mut self,
        terms: [Term; N],
        content: Content,
        formula: impl Fn([Vec4; N]) -> Vec4,
    ) -> Result<Term, InputError> {
        let Some(mut first) = terms.iter().find_map(|term| term.texture) else {
            return Ok(Term { factor: formula(terms.map(|it| it.factor)), texture: None, content });
        };
        let mapping = |it: Mapped| (it.uv_set, it.used.uv_transform, it.used.sampler.wrap);
        let mut images = [const { None }; N];
        for (image, term) in images.iter_mut().zip(&terms) {
            *image = term.texture.map(|it| self.scene.image(it.used.texture)).transpose()?;
        }
        let sources: [_; N] = std::array::from_fn(|at| {
            let term = terms[at];
            match term.texture.zip(images[at].as_ref()) {
                Some((it, image)) if mapping(it) == mapping(first) => (term, Some(image)),
                Some((_, image)) => {
                    (Term { factor: term.factor * mean(image, term.content), ..term }, None)
                }
                None => (term, None),
            }
        });
        let size_of = |image: &Image| UVec2::new(image.width, image.height);
        let size = sources.iter().filter_map(|it| it.1).map(size_of).fold(UVec2::ONE, UVec2::max);
        self.textures.resources.reserve(size.element_product() as usize, 4)?;
        let texel = |index: u32| {
            let centre = UVec2::new(index % size.x, index / size.x) * 2 + 1;
            content.encode(formula(sources.map(|(term, image)| {
                let Some(image) = image else { return term.factor };
                let at = centre * size_of(image) / (2 * size);
                term.factor
                    * term.content.decode(image.texels[(at.y * image.width + at.x) as usize])
            })))
        };
        let image = Image::new(size.x, size.y, (0..size.element_product()).map(texel).collect())?;
        first.used.texture = self.scene.add_image(image);
        Ok(Term { factor: Vec4::ONE, texture: Some(first), content })
    }
}

fn mean(image: &Image, content: Content) -> Vec4 {
    let sum: glam::DVec4 = image.texels.iter().map(|&texel| content.decode(texel).as_dvec4()).sum();
    (sum / image.texels.len() as f64).as_vec4()
}
