//! The JSON file that lists a terrain's layers and names their images.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::{TerrainLayer, WeightMap};
use crate::import::read_file;
use crate::{Image, ImportError, InputError};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct LayerFile {
    layers: Vec<LayerEntry>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct LayerEntry {
    color: PathBuf,
    normal: Option<PathBuf>,
    tile_metres: f32,
    roughness: Option<f32>,
    tint: Option<[f32; 3]>,
    weights: Option<PathBuf>,
    channel: Option<Channel>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Channel {
    #[serde(alias = "r")]
    Red,
    #[serde(alias = "g")]
    Green,
    #[serde(alias = "b")]
    Blue,
    #[serde(alias = "a")]
    Alpha,
}

impl TerrainLayer {
    /// Reads the layers that a JSON file lists. Paths in it are relative to its folder.
    ///
    /// ```json
    /// {"layers": [
    ///     {"color": "grass.png", "tile_metres": 2},
    ///     {"color": "rock.png", "normal": "rock-normal.png", "tile_metres": 8, "roughness": 0.7,
    ///      "tint": [1, 0.9, 0.8], "weights": "weights.png", "channel": "red"}
    /// ]}
    /// ```
    ///
    /// `channel` is `red`, `green`, `blue` or `alpha`, and may be left out for a grey image.
    ///
    /// # Errors
    /// If the file or an image is missing or damaged, there is no layer or there are too many, or
    /// a value is out of range.
    pub fn open_all(path: impl AsRef<Path>) -> Result<Vec<Self>, ImportError> {
        let path = path.as_ref();
        read(path).map_err(|cause| ImportError::new(path, cause))
    }
}

fn read(path: &Path) -> Result<Vec<TerrainLayer>, InputError> {
    let bytes = read_file(path).map_err(|cause| InputError::new("the file", cause))?;
    let LayerFile { layers } = serde_json::from_slice(&bytes)
        .map_err(|cause| InputError::new("the list of terrain layers", cause))?;
    if layers.is_empty() {
        return Err(InputError::new("the list of terrain layers", "it is empty"));
    }
    TerrainLayer::check_count(layers.len())?;
    let folder = path.parent().unwrap_or(Path::new(""));
    let layers = (1..).zip(layers).map(|(number, entry)| {
        entry.read(folder).map_err(|error| error.within(format_args!("terrain layer {number}")))
    });
    let layers = layers.collect::<Result<Vec<_>, _>>()?;
    TerrainLayer::check_all(&layers).map(|()| layers)
}

impl LayerEntry {
    fn read(self, folder: &Path) -> Result<TerrainLayer, InputError> {
        let open = |name: &PathBuf| {
            Image::open(folder.join(name)).map_err(|error| error.cause.within(name.display()))
        };
        let mut layer = TerrainLayer::new(open(&self.color)?, self.tile_metres);
        layer.normal = self.normal.as_ref().map(open).transpose()?;
        layer.roughness = self.roughness.unwrap_or(layer.roughness);
        layer.tint = self.tint.map_or(layer.tint, Into::into);
        layer.weights = match (&self.weights, self.channel) {
            (Some(name), channel) => Some(
                weight_map(&open(name)?, channel)
                    .map_err(|cause| InputError::new(name.display(), cause))?,
            ),
            (None, Some(_)) => return Err(InputError::new("its channel", "it needs \"weights\"")),
            (None, None) => None,
        };
        Ok(layer)
    }
}

fn weight_map(image: &Image, channel: Option<Channel>) -> Result<WeightMap, &'static str> {
    let is_grey = |&[red, green, blue, alpha]: &[u8; 4]| [green, blue, alpha] == [red, red, 255];
    if channel.is_none() && !image.texels.iter().all(is_grey) {
        return Err("it is not grey; give a \"channel\": red, green, blue or alpha");
    }
    Ok(WeightMap::from_channel(image, channel.unwrap_or(Channel::Red) as usize))
}
