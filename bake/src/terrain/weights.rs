//! Weight maps, which say how much of each layer a terrain shows at each point.

use std::borrow::Cow;
use std::fmt;

use farfield_core::asset::Wrap;

use super::TerrainLayer;
use crate::texture::{Content, common_size, resample};
use crate::{Image, InputError};

/// How much there is of one [`TerrainLayer`]. It is stretched over the terrain with north at the top,
/// so it may have any size.
///
/// At each point, the layers' weights are divided by their sum. Where all are zero, the first layer
/// shows.
#[derive(Clone, PartialEq, Eq)]
pub struct WeightMap {
    size: [u32; 2],
    weights: Vec<u8>,
}

impl WeightMap {
    /// A map from its weights, in rows from north to south and from west to east in each.
    ///
    /// # Errors
    /// If a side is zero or beyond [`Image::MAX_SIDE`], or the weights do not fill the map.
    pub fn new(width: u32, height: u32, weights: Vec<u8>) -> Result<Self, InputError> {
        Image::check_size(width, height)?;
        if weights.len() != width as usize * height as usize {
            let cause = format!("it was given {} weights", weights.len());
            return Err(InputError::new(format_args!("{width}×{height} weight map"), cause));
        }
        Ok(Self { size: [width, height], weights })
    }

    /// The maps in an image's red, green, blue and alpha. The first is the map of a grey image.
    pub fn from_channels(image: &Image) -> [Self; 4] {
        [0, 1, 2, 3].map(|channel| Self::from_channel(image, channel))
    }

    pub(super) fn from_channel(image: &Image, channel: usize) -> Self {
        let weights = image.texels.iter().map(|texel| texel[channel]).collect();
        Self { size: [image.width, image.height], weights }
    }

    fn at_size(&self, size: [u32; 2]) -> Cow<'_, [u8]> {
        if size == self.size {
            return Cow::Borrowed(&self.weights);
        }
        let ([width, height], texels) = (self.size, self.weights.iter().map(|&it| [it; 4]));
        let grey = Image { width, height, texels: texels.collect() };
        resample(&grey, size, Content::Data, Wrap::Clamp).texels.iter().map(|it| it[0]).collect()
    }
}

impl fmt::Debug for WeightMap {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "WeightMap({}×{})", self.size[0], self.size[1])
    }
}

/// The layers' weights at one size and with a sum of one, as an image for each four layers.
pub(super) fn normalized(layers: &[TerrainLayer]) -> Vec<Image> {
    let maps = layers.iter().map(|layer| layer.weights.as_ref());
    let size @ [width, height] = common_size(maps.clone().flatten().map(|map| map.size));
    let base = maps.clone().position(|map| map.is_none());
    let maps = Vec::from_iter(maps.map(|map| map.map(|map| map.at_size(size))));
    let count = (width * height) as usize;
    let image = |_| Image { width, height, texels: Vec::with_capacity(count) };
    let mut images = Vec::from_iter(layers.chunks(4).map(image));
    for at in 0..count {
        let mut weights = [0_u32; TerrainLayer::MAX];
        for (weight, map) in weights.iter_mut().zip(&maps) {
            *weight = map.as_ref().map_or(0, |map| map[at].into());
        }
        let given: u32 = weights.iter().sum();
        if base.is_some() || given == 0 {
            weights[base.unwrap_or(0)] = 255_u32.saturating_sub(given);
        }
        let sum: u32 = weights.iter().sum();
        for (image, four) in images.iter_mut().zip(weights.as_chunks().0) {
            image.texels.push(four.map(|weight| ((weight * 255 + sum / 2) / sum) as u8));
        }
    }
    images
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shares<const N: usize>(maps: [Option<&[u8]>; N]) -> Vec<[u8; 4]> {
        let layers = maps.map(|map| TerrainLayer {
            weights: map.map(|it| WeightMap::new(it.len() as u32, 1, it.into()).unwrap()),
            ..TerrainLayer::new(Image::new(1, 1, vec![[0; 4]]).unwrap(), 1.0)
        });
        normalized(&layers).remove(0).texels
    }

    #[test]
    fn weights_are_divided_by_their_sum_and_bare_ground_shows_the_first_layer() {
        assert_eq!(
            shares([Some(&[10, 255, 0, 0]), Some(&[40, 255, 7, 0])]),
            [[51, 204, 0, 0], [128, 128, 0, 0], [0, 255, 0, 0], [255, 0, 0, 0]]
        );
    }

    #[test]
    fn the_layer_without_a_map_takes_what_is_left() {
        assert_eq!(
            shares([Some(&[55, 240]), None, Some(&[100, 60])]),
            [[55, 100, 100, 0], [204, 0, 51, 0]]
        );
    }

    #[test]
    fn a_smaller_map_is_stretched_smoothly() {
        let shares = shares([None, Some(&[0, 200]), Some(&[0; 4])]);
        assert_eq!(Vec::from_iter(shares.iter().map(|texel| texel[1])), [0, 50, 150, 200]);
    }
}
