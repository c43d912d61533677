//! The level sheet under everything, and the ocean around it.
//!
//! It shows as the sea, the beach and the fields between that and the first whole tile. Under the
//! tiles it has their colour, so that nothing shows where two far ones part by their error.

use farfield_bake::{InputError, Scene};
use farfield_core::glam::{IVec2, Vec2, Vec3};

use super::layout::{Layout, SHORE, square};
use super::upland::FOREST_FLOOR;
use crate::city::layout::HeightGrid;
use crate::city::layout::land_cover::{field, step};
use crate::city::noise::smooth;
use crate::city::rgb;

/// The ocean's side, as a multiple of the map's. Haze hides its edge from as high as the tour goes.
const OCEAN_WIDTHS: f32 = 48.0;

const DEEP: u32 = 0x214563;
const SHELF: u32 = 0x2a5c78;
const SHALLOWS: u32 = 0x4a8c90;
const SAND: u32 = 0xc8bc94;
const DUNES: u32 = 0x848e58;
const FARMLAND: u32 = 0x768c4c;

pub(super) fn land(layout: &Layout) -> Result<Scene, InputError> {
    let metres = layout.size.tile_metres as f32;
    let grid = HeightGrid::new(layout.map.reach as f32 * metres, 32, |_| 0.0);
    let side = (layout.size.tiles * 24).next_power_of_two().min(4096);
    let mut scene = Scene::new();
    let (reach, middle) = (layout.map.reach, layout.map.middle);
    let plain =
        Vec::from_iter(square(reach).map(|tile| plain_color(layout, middle.as_ivec2() + tile)));
    let color = |at: Vec2| {
        let tile = (at / metres).round().as_ivec2() + reach;
        plain[(tile.y * (2 * reach + 1) + tile.x) as usize]
            .unwrap_or_else(|| color(layout, at / metres + middle))
    };
    grid.add_to(&mut scene, grid.paint(side, color)?)?;
    Ok(scene)
}

/// Makes the ocean. It passes beneath the land's sheet, whose edge has the same colour.
pub(super) fn ocean(layout: &Layout) -> Result<Scene, InputError> {
    let reach = layout.map.reach as f32 * layout.size.tile_metres as f32;
    let grid = HeightGrid::new(reach * OCEAN_WIDTHS, 32, |_| 0.0);
    let mut scene = Scene::new();
    // An image of this size is compressed, as the land's is, and so gets the same colour.
    grid.add_to(&mut scene, grid.paint(64, |_| rgb(DEEP))?)?;
    Ok(scene)
}

/// The one colour of a tile that is hidden or far out at sea, which saves working out each texel.
fn plain_color(layout: &Layout, tile: IVec2) -> Option<Vec3> {
    if layout.hidden.contains(&tile) {
        Some(rgb(FOREST_FLOOR))
    } else if square(1).all(|by| layout.dry.contains(&(tile + by))) {
        Some(rgb(FARMLAND))
    } else {
        square(1).all(|by| layout.map.inland((tile + by).as_vec2()) < -1.0).then(|| rgb(DEEP))
    }
}

/// The sRGB colour of the sheet at a point, which is given in tiles.
fn color(layout: &Layout, at: Vec2) -> Vec3 {
    let inland = layout.map.inland(at);
    if inland < -0.02 {
        return sea(inland);
    }

    let inland = inland + 0.003 * smooth(at * 9.0, 70);
    sea(inland)
        .lerp(rgb(SAND), step(0.0, 0.003, inland))
        .lerp(rgb(DUNES), step(0.4 * SHORE, 0.004, inland))
        .lerp(field(at * layout.size.tile_metres as f32 * 0.8, 71), step(SHORE, 0.008, inland))
}

fn sea(inland: f32) -> Vec3 {
    let shelf = rgb(DEEP).lerp(rgb(SHELF), step(-0.3, 0.6, inland).powi(2));
    shelf.lerp(rgb(SHALLOWS), step(-0.05, 0.1, inland).powi(3))
}
