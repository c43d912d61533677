//! The JSON of a tileset.

use std::f64::consts::TAU;

use glam::{DAffine3, DMat3, DMat4, DVec3};
use serde::Deserialize;

use crate::ellipsoid::earth_from_local;
use crate::export::GENERATOR;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct TilesetJson {
    pub(super) asset: Asset,
    pub(super) root: TileJson,
    #[serde(default)]
    pub(super) extensions_required: Vec<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Asset {
    pub(super) version: String,
    /// It is from before version 1.0, but tilers still write it and viewers honour it.
    pub(super) gltf_up_axis: Option<UpAxis>,
    #[serde(default)]
    extras: serde_json::Value,
}

impl Asset {
    /// The [scale](crate::ExportOptions::error_scale) of the errors, if Farfield wrote the tileset.
    pub(super) fn error_scale(&self) -> f64 {
        let scale = self.extras["errorScale"].as_f64();
        scale.filter(|&it| it > 0.0 && self.extras["generator"] == GENERATOR).unwrap_or(1.0)
    }
}

#[derive(Clone, Copy, Deserialize)]
pub(super) enum UpAxis {
    #[serde(alias = "x")]
    X,
    #[serde(alias = "y")]
    Y,
    #[serde(alias = "z")]
    Z,
}

impl UpAxis {
    /// Turns this axis to +Z, exactly.
    pub(super) fn to_z_up(self) -> DAffine3 {
        DAffine3::from_mat3(match self {
            Self::X => DMat3::from_cols(DVec3::Z, DVec3::Y, DVec3::NEG_X),
            Self::Y => DMat3::from_cols(DVec3::X, DVec3::Z, DVec3::NEG_Y),
            Self::Z => DMat3::IDENTITY,
        })
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct TileJson {
    pub(super) bounding_volume: Option<Volume>,
    #[serde(default)]
    pub(super) geometric_error: f64,
    pub(super) refine: Option<Refine>,
    transform: Option<Box<[f64; 16]>>,
    content: Option<Link>,
    #[serde(default)]
    contents: Vec<Link>,
    #[serde(default)]
    pub(super) children: Vec<TileJson>,
    pub(super) implicit_tiling: Option<ImplicitTiling>,
}

impl TileJson {
    pub(super) fn parent_from_tile(&self) -> DAffine3 {
        let matrix = self.transform.as_deref().map(DMat4::from_cols_array);
        matrix.map_or(DAffine3::IDENTITY, DAffine3::from_mat4)
    }

    pub(super) fn content_uris(&self) -> impl Iterator<Item = &str> {
        self.content.iter().chain(&self.contents).map(|link| &*link.uri)
    }
}

/// Whether a tile's children are drawn beside its content or instead of it.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub(super) enum Refine {
    #[serde(alias = "add")]
    Add,
    #[serde(alias = "replace")]
    Replace,
}

#[derive(Deserialize)]
pub(super) struct Link {
    #[serde(alias = "url")]
    pub(super) uri: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct ImplicitTiling {
    pub(super) subdivision_scheme: Scheme,
    pub(super) subtree_levels: u32,
    pub(super) available_levels: u32,
    pub(super) subtrees: Link,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub(super) enum Scheme {
    Quadtree,
    Octree,
}

#[derive(Deserialize)]
pub(super) struct Volume {
    /// The centre, and three half axes.
    #[serde(rename = "box")]
    cuboid: Option<[f64; 12]>,
    /// West, south, east and north in radians, and the least and greatest height.
    region: Option<[f64; 6]>,
    sphere: Option<[f64; 4]>,
}

/// Roughly where a tile is, in the coordinates of its tileset.
#[derive(Clone, Copy)]
pub(super) struct Extent {
    /// The middle of a box or a sphere, or of the bottom of a region.
    pub(super) middle: DVec3,
    pub(super) radius: f64,
}

impl Volume {
    pub(super) fn extent(&self, tileset_from_tile: DAffine3) -> Option<Extent> {
        let (middle, radius) = match *self {
            Self { region: Some([west, south, east, north, lowest, _]), .. } => {
                // A region may cross the antimeridian. No transform applies to it.
                let width = if east < west { east + TAU - west } else { east - west };
                let [latitude, longitude] = [(south + north) / 2.0, west + width / 2.0];
                let location = [latitude.to_degrees(), longitude.to_degrees(), lowest];
                let middle = earth_from_local(location).translation;
                let radius = width.hypot(north - south) / 2.0 * middle.length();
                return Some(Extent { middle, radius });
            }
            Self { cuboid: Some(numbers), .. } => {
                let squares = numbers[3..].iter().map(|number| number * number);
                (DVec3::from_slice(&numbers), squares.sum::<f64>().sqrt())
            }
            Self { sphere: Some(numbers), .. } => (DVec3::from_slice(&numbers), numbers[3]),
            _ => return None,
        };
        let middle = tileset_from_tile.transform_point3(middle);
        Some(Extent { middle, radius: radius * largest_scale(tileset_from_tile) })
    }
}

pub(super) fn largest_scale(transform: DAffine3) -> f64 {
    let axes = transform.matrix3.to_cols_array_2d();
    DVec3::from(axes.map(|axis| DVec3::from(axis).length())).max_element()
}
