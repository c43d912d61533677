//! Where on the Earth a tileset's scene has its origin.

use glam::{DAffine3, DMat3, DVec3};

use super::schema::{Extent, UpAxis};
use super::tree::{Tile, Tileset};
use crate::ImportError;
use crate::ellipsoid::{earth_from_local, location_of};

/// A point is on the Earth if it is at most this far above or below the ellipsoid.
const MAX_HEIGHT_METRES: f64 = 20e3;

/// A bounding volume with a larger radius, such as the whole globe's, does not tell where the
/// content is.
const MAX_RADIUS_METRES: f64 = 1000e3;

/// The root's own origin is kept if it is at most this far outside its bounding volume.
const MAX_OFFSET_METRES: f64 = 10e3;

/// Returns `None` if the tileset is not on the Earth. `place_of` tells where a tile's content is.
pub(super) fn location(
    Tileset { root, extent }: &Tileset,
    place_of: impl FnOnce(&Tile) -> Result<Option<DVec3>, ImportError>,
) -> Result<Option<[f64; 3]>, ImportError> {
    let own_origin = root.setting.tileset_from_tile.translation;
    let origin = match *extent {
        Some(Extent { middle, radius }) if radius <= MAX_RADIUS_METRES => {
            let is_near = own_origin.distance(middle) <= radius + MAX_OFFSET_METRES;
            Some(if is_near { own_origin } else { middle })
        }
        _ => place_of(first_leaf(root))?,
    };
    Ok(origin.map(location_of).filter(|[_, _, height]| height.abs() <= MAX_HEIGHT_METRES))
}

fn first_leaf(tile: &Tile) -> &Tile {
    tile.children.first().map_or(tile, first_leaf)
}

/// The transform from a tileset's coordinates, which have Z up or are Earth-centred, to the scene's.
pub(super) fn world_from_tileset(location: Option<[f64; 3]>) -> DAffine3 {
    let tileset_from_local = location.map_or(DAffine3::IDENTITY, earth_from_local);
    (tileset_from_local * UpAxis::Y.to_z_up()).inverse()
}

/// Whether a mesh's axes are the Earth's and not those of the scene at `location`. The box around
/// flat ground is then as tall as it is wide, so the mesh should be turned and not its object.
pub(in crate::import) fn has_earths_axes(location: [f64; 3], world_from_mesh: DMat3) -> bool {
    let is_aligned = |matrix: DMat3| {
        let axes = matrix.to_cols_array_2d().map(DVec3::from);
        axes.iter().all(|axis| axis.abs().max_element() > axis.length() * (1.0 - 1e-9))
    };
    let earth_from_world = world_from_tileset(Some(location)).matrix3.transpose();
    !is_aligned(world_from_mesh) && is_aligned(earth_from_world * world_from_mesh)
}
