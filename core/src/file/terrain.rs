//! The heights of terrains, in tiles that are read on demand.

use bytemuck::{Pod, Zeroable};
use glam::{DVec2, DVec3, UVec2, Vec3Swizzles};

use super::FileError;
use super::asset_codec::{decode_stream, encode_stream};
use super::chunk::ChunkRef;
use super::error::require;
use super::sections::{SectionWriter, Sections};
use crate::ObjectId;
use crate::ground::{GridRange, Rect, Terrain, TerrainGrid};

/// A terrain's entry in the top chunk. 64 bytes.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct TerrainRef {
    pub(super) extent: Rect,
    pub(super) chunk: ChunkRef,
    pub(super) object: ObjectId,
    reserved: u32,
}

/// The layout of a terrain's grid, as the file stores it. 32 bytes.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct GridRecord {
    origin: DVec3,
    chunk_cells: u32,
    border_vertices: u32,
}

const BAD_HEIGHTS: &str = "a terrain's heights are missing or not finite";

/// Copies a rectangle of samples out of a grid that holds its own heights.
pub(super) fn own_heights(
    grid: &TerrainGrid,
    first: UVec2,
    size: UVec2,
) -> Result<Vec<f32>, FileError> {
    let columns = grid.xs.len();
    if grid.heights.len() != columns * grid.zs.len() {
        return Err(FileError::Unwritable(BAD_HEIGHTS));
    }
    let rows = grid.heights.chunks(columns).skip(first.y as usize).take(size.y as usize);
    Ok(rows.flat_map(|row| &row[first.x as usize..][..size.x as usize]).copied().collect())
}

/// Calls `store` to write each tile of heights, and then the chunk that describes the terrain.
/// `heights_of` is given a tile's first sample and its size.
pub(super) fn write<E: From<FileError>>(
    object: ObjectId,
    grid: &TerrainGrid,
    mut heights_of: impl FnMut(UVec2, UVec2) -> Result<Vec<f32>, E>,
    mut store: impl FnMut(&[u8]) -> Result<ChunkRef, FileError>,
) -> Result<TerrainRef, E> {
    grid.check_layout().map_err(FileError::Unwritable)?;
    let mut tiles = Vec::new();
    for GridRange { first, size } in grid.tiles() {
        let heights = heights_of(first, size)?;
        if heights.len() != size.element_product() as usize || !all_finite(&heights) {
            return Err(FileError::Unwritable(BAD_HEIGHTS).into());
        }
        let stream = encode_stream(&heights)
            .map_err(|_| FileError::Unwritable("a terrain's heights cannot be encoded"))?;
        tiles.push(store(&SectionWriter::default().list(b"HGHT", &stream).finish())?);
    }
    let TerrainGrid { origin, chunk_cells, border_vertices, .. } = *grid;
    let content = SectionWriter::default()
        .one(b"GRID", GridRecord { origin, chunk_cells, border_vertices })
        .list(b"XPOS", &grid.xs)
        .list(b"ZPOS", &grid.zs)
        .list(b"TILE", &tiles);
    Ok(TerrainRef { extent: grid.extent(), chunk: store(&content.finish())?, object, reserved: 0 })
}

fn all_finite(heights: &[f32]) -> bool {
    heights.iter().all(|height| height.is_finite())
}

/// Reads a terrain with those of its tiles that overlap `region`. `read_chunk` gives a chunk's
/// content.
pub(super) fn read(
    terrain: &TerrainRef,
    region: Rect,
    read_chunk: impl Fn(&ChunkRef) -> Result<Vec<u8>, FileError>,
) -> Result<Terrain, FileError> {
    let content = read_chunk(&terrain.chunk)?;
    let content = Sections(&content);
    let GridRecord { origin, chunk_cells, border_vertices } = content.one(b"GRID")?;
    let (xs, zs, heights) = (content.list(b"XPOS")?, content.list(b"ZPOS")?, Vec::new());
    let grid = TerrainGrid { origin, xs, zs, heights, chunk_cells, border_vertices };
    grid.check_layout().map_err(FileError::Damaged)?;
    let chunks: Vec<ChunkRef> = content.list(b"TILE")?;
    let expected = grid.extent() == terrain.extent && chunks.len() == grid.tiles().count();
    require(expected, "a terrain's size differs from the index")?;

    let corner = |at: UVec2| -> DVec2 { origin.xz() + grid.sample_xz(at) };
    let read_tile = |(GridRange { first, size }, chunk): (GridRange, ChunkRef)| {
        if !region.intersects(Rect { min: corner(first), max: corner(first + size - 1) }) {
            return Ok(Box::default());
        }
        let (content, count) = (read_chunk(&chunk)?, size.element_product());
        let heights: Vec<f32> = decode_stream(Sections(&content), b"HGHT", count)?;
        let is_whole = heights.len() == count as usize && all_finite(&heights);
        require(is_whole, BAD_HEIGHTS)?;
        Ok(heights.into_boxed_slice())
    };
    let tiles = grid.tiles().zip(chunks).map(read_tile).collect::<Result<_, FileError>>()?;
    Ok(Terrain::new(terrain.object, grid, tiles))
}
