//! `farfield bake`: glTF scenes and heightmaps in, one world file out.

use std::path::PathBuf;

use anyhow::{Context, anyhow};
use farfield_bake::{
    Assignment, BakeOptions, BakeReport, Batcher, Compression, Heightmap, Image, Scene,
    TerrainLayer, TerrainOptions, Tree,
};
use farfield_core::file::World;
use farfield_core::glam::DVec3;
use farfield_jobs::Jobs;
use indicatif::{HumanBytes, HumanCount};

use super::import::{self, ImportFlags};
use super::workspace::WorkspaceFlags;
use crate::output::{counted, print, tell};
use crate::progress::Display;
use crate::usage::{has_extension, is_gltf, one_of, wrong_usage};

const FORMATS: &str = "A scene is a .gltf or .glb, a tileset a .json, and a heightmap a .tif, .png, .raw, .r16 or .hgt";

/// The arguments of `farfield bake`.
#[derive(clap::Args)]
pub struct Args {
    /// glTF scenes (.gltf, .glb), 3D Tiles (tileset.json) and a heightmap or its tiles (.tif, .png, .raw, .r16, .hgt)
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// The world file to write
    #[arg(short, long, value_name = "OUT.ffworld")]
    output: PathBuf,
    /// Threads to bake on [default: all cores]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    #[command(flatten)]
    workspace: WorkspaceFlags,
    #[command(flatten)]
    import: ImportFlags,
    #[command(flatten)]
    flags: Flags,
    #[command(flatten)]
    terrain: TerrainFlags,
}

/// One flag for each field of [`BakeOptions`].
#[derive(clap::Args)]
#[command(next_help_heading = "Baking")]
struct Flags {
    /// The axes along which cells split
    #[arg(long, default_value = "octree", value_parser = one_of(&[("octree", Tree::Octree), ("quadtree", Tree::Quadtree)]))]
    tree: Tree,
    /// Sort objects by containment in loose cells, or by their centres
    #[arg(long, default_value = "loose", value_parser = one_of(&[("loose", Assignment::Loose), ("centre", Assignment::Centre)]))]
    assignment: Assignment,
    /// Split cells that have more objects
    #[arg(long, value_name = "N", default_value_t = BakeOptions::default().partition.cell_objects)]
    cell_objects: usize,
    /// Split cells that are wider
    #[arg(long, value_name = "METRES", default_value_t = BakeOptions::default().partition.cell_metres)]
    cell_metres: f64,
    /// Make proxies for only the lowest N levels [default: all]
    #[arg(long, value_name = "N")]
    merged_levels: Option<u32>,
    /// Leave smaller objects out of proxies
    #[arg(long, value_name = "METRES", default_value_t = BakeOptions::default().min_object_metres)]
    min_object_metres: f64,
    /// Keep larger objects on their own
    #[arg(long, value_name = "METRES", default_value_t = BakeOptions::default().max_object_metres)]
    max_object_metres: f64,
    /// A proxy's size over its error: larger is finer
    #[arg(long, value_name = "N", default_value_t = BakeOptions::default().proxy_resolution)]
    proxy_resolution: u32,
    /// Let objects share a proxy's triangles at this many errors long; above 1, hidden ones linger
    #[arg(long, value_name = "N", default_value_t = BakeOptions::default().shared_errors)]
    shared_errors: f32,
    /// What proxies do with materials
    #[arg(long, default_value = "auto", value_parser = one_of(&[("auto", Batcher::Auto), ("atlas", Batcher::Atlas), ("materials", Batcher::Materials)]))]
    batcher: Batcher,
    /// Cut huge meshes into pieces of this many triangles
    #[arg(long, value_name = "N", default_value_t = BakeOptions::default().piece_triangles)]
    piece_triangles: usize,
    /// BC1, BC3 and BC5; BC7 and BC5; or uncompressed textures
    #[arg(long, default_value = "compact", value_parser = one_of(&[("compact", Compression::Compact), ("fine", Compression::Fine), ("none", Compression::None)]))]
    compression: Compression,
    /// Scale larger images down to this
    #[arg(long, value_name = "TEXELS", default_value_t = BakeOptions::default().max_texture_side)]
    max_texture_side: u32,
    /// The longest side of an atlas
    #[arg(long, value_name = "TEXELS", default_value_t = BakeOptions::default().max_atlas_side)]
    max_atlas_side: u32,
    /// Make no proxy of the whole world, which only distant placements need and every change redoes
    #[arg(long)]
    no_whole_world: bool,
}

/// One flag for each field of [`TerrainOptions`].
#[derive(clap::Args)]
#[command(next_help_heading = "Terrain")]
struct TerrainFlags {
    /// The distance between samples [default: a GeoTIFF's or an .hgt's true one, else 1]
    #[arg(long, value_name = "METRES")]
    sample_metres: Option<f64>,
    /// The height of one unit [default: 1 for GeoTIFF and .hgt, else the full range is an eighth of the width]
    #[arg(long, value_name = "METRES")]
    height_scale: Option<f64>,
    /// Cells along the side of a chunk
    #[arg(long, value_name = "N", default_value_t = TerrainOptions::default().chunk_cells)]
    chunk_cells: usize,
    /// Vertices along the side of a chunk [default: every sample]
    #[arg(long, value_name = "N")]
    border_vertices: Option<usize>,
    /// An image to stretch over it [default: colour by height and slope]
    #[arg(long, value_name = "IMAGE")]
    terrain_color: Option<PathBuf>,
    /// A JSON list of up to 8 layers that tile it, with their textures and weight maps
    #[arg(long, value_name = "LAYERS.json", conflicts_with = "terrain_color")]
    terrain_layers: Option<PathBuf>,
    /// Where its middle is
    #[arg(long, value_name = "X,Y,Z", default_value = "0,0,0", allow_hyphen_values = true, value_parser = crate::viewer::point)]
    terrain_origin: DVec3,
}

impl TerrainFlags {
    fn options(&self) -> anyhow::Result<TerrainOptions> {
        let mut options = TerrainOptions::default();
        options.sample_metres = self.sample_metres;
        options.height_scale = self.height_scale;
        options.chunk_cells = self.chunk_cells;
        options.border_vertices = self.border_vertices;
        options.origin = self.terrain_origin;
        options.check().unwrap_or_else(|error| wrong_usage(error));
        options.color = self.terrain_color.as_ref().map(Image::open).transpose()?;
        if let Some(path) = &self.terrain_layers {
            options.layers = TerrainLayer::open_all(path)?;
        }
        Ok(options)
    }
}

impl Flags {
    fn options(&self) -> BakeOptions {
        let mut options = BakeOptions::default();
        options.partition.tree = self.tree;
        options.partition.assignment = self.assignment;
        options.partition.cell_objects = self.cell_objects;
        options.partition.cell_metres = self.cell_metres;
        options.merged_levels = self.merged_levels;
        options.min_object_metres = self.min_object_metres;
        options.max_object_metres = self.max_object_metres;
        options.proxy_resolution = self.proxy_resolution;
        options.shared_errors = self.shared_errors;
        options.batcher = self.batcher;
        options.piece_triangles = self.piece_triangles;
        options.compression = self.compression;
        options.max_texture_side = self.max_texture_side;
        options.max_atlas_side = self.max_atlas_side;
        options.whole_world = !self.no_whole_world;
        options
    }
}

impl Args {
    /// Bakes the inputs and prints a summary.
    pub fn run(self) -> anyhow::Result<()> {
        let options = self.flags.options();
        options.check().unwrap_or_else(|error| wrong_usage(error));
        self.check_output()
            .unwrap_or_else(|error| wrong_usage(format_args!("{} {error}", self.output.display())));
        let terrain = self.terrain.options()?;
        let tiles = Vec::from_iter(self.inputs.iter().filter(|input| Heightmap::reads(input)));
        if tiles.is_empty() && terrain != TerrainOptions::default() {
            wrong_usage(format_args!("the terrain flags need a heightmap. {FORMATS}"))
        } else if tiles.len() > 1 && !tiles.iter().all(Heightmap::may_be_tile) {
            wrong_usage(
                "several heightmaps would lie on top of each other; tiles of one terrain must be \
                 GeoTIFFs, .hgt files, or numbered like hills_x0_y1.png",
            )
        }
        let (import_options, mut reports) = (self.import.options(), Vec::new());
        farfield_bake::check_writable(&self.output)
            .with_context(|| format!("cannot write {}", self.output.display()))?;
        let workspace = self.workspace.options(&self.output);
        let (mut scene, display) = (Scene::in_workspace(&workspace)?, Display::new()?);
        for (done, input) in self.inputs.iter().enumerate() {
            display.reading(done, self.inputs.len());
            if Heightmap::reads(input) {
                if std::ptr::eq(input, tiles[0]) {
                    add_terrain(&mut scene, &tiles, &terrain, &display)?;
                }
                continue;
            }
            let report = import::add(&mut scene, input, &import_options).map_err(|error| {
                if is_gltf(input) || import::is_tileset(input) {
                    error.into()
                } else {
                    anyhow!("{error}. {FORMATS}")
                }
            })?;
            reports.push(report);
        }
        display.suspend(|| import::undrawn(&reports).iter().try_for_each(print))?;
        let jobs = self.threads.map_or_else(Jobs::default, |threads| Jobs::new(threads.into()));
        let baked = self.workspace.bake(&scene, &options, &jobs, &self.output, display);
        let Some(report) =
            baked.with_context(|| format!("cannot bake {}", self.output.display()))?
        else {
            return Ok(());
        };
        print_summary(&report)?;
        if workspace.cache.is_some() {
            let (run, all) = (HumanCount(report.tasks_run), counted(report.tasks, "task"));
            print(format_args!("Ran {run} of {all}, and found the rest in the cache."))?;
        }
        Ok(())
    }

    /// Keeps a mistyped output from replacing an input, or one of the buffers and images that a
    /// scene names.
    fn check_output(&self) -> Result<(), &'static str> {
        let (output, real) = (&self.output, self.output.canonicalize().ok());
        let TerrainFlags { terrain_color, terrain_layers, .. } = &self.terrain;
        let mut inputs = self.inputs.iter().chain(terrain_color).chain(terrain_layers);
        let has_content = output.metadata().is_ok_and(|file| file.is_file() && file.len() > 0);
        if real.is_some() && inputs.any(|input| input.canonicalize().ok() == real) {
            Err("is an input; choose another output")
        } else if is_gltf(output) || Heightmap::reads(output) {
            Err("is named like an input; end it in .ffworld")
        } else if has_content
            && !has_extension(output, &["ffworld"])
            && World::open(output).is_err()
        {
            Err("exists and is not a world; choose another output, or delete it")
        } else {
            Ok(())
        }
    }
}

/// Adds the heightmaps among the inputs as one terrain.
fn add_terrain(
    scene: &mut Scene,
    tiles: &[&PathBuf],
    options: &TerrainOptions,
    display: &Display,
) -> anyhow::Result<()> {
    let (heightmap, name) = (Heightmap::open_tiles(tiles)?, tiles[0].display());
    let percent = heightmap.filled_share() * 100.0;
    if percent >= 1.0 {
        let filled = "is void or in no tile, and was filled from the heights around it";
        display.suspend(|| tell!("warning: {name}: {percent:.0}% of the terrain {filled}"));
    }
    scene.add_terrain(&heightmap, options).map(drop).with_context(|| name.to_string())
}

fn print_summary(report: &BakeReport) -> anyhow::Result<()> {
    let BakeReport { info, levels, whole_world, kept_tiles, dropped_tiles, .. } = report;
    if *kept_tiles > 0 {
        print(format_args!("Kept the content of {} as proxies.", counted(*kept_tiles, "tile")))?;
    }
    for dropped in dropped_tiles {
        print(format_args!("Rebuilt from finer content: {dropped}."))?;
    }
    let objects = counted(info.objects.into(), "object");
    let triangles = counted(info.source_triangles, "triangle");
    print(format_args!("{objects}, {triangles}, {}", HumanBytes(info.bytes.total)))?;
    if !levels.is_empty() {
        print("level    nodes  atlases    triangles        size  largest error")?;
    }
    for (number, level) in (1..).zip(levels) {
        let (triangles, size) =
            (HumanCount(level.triangles).to_string(), HumanBytes(level.bytes).to_string());
        print(format_args!(
            "{number:5} {:8} {:8} {triangles:>12} {size:>11} {:12.2} m",
            level.nodes, level.atlases, level.max_error
        ))?;
    }
    if !whole_world.is_empty() {
        let lods = whole_world.iter().map(|lod| HumanCount(lod.triangles).to_string());
        let lods = Vec::from_iter(lods).join(" > ");
        print(format_args!("The last level is the whole world, in LODs of {lods} triangles."))?;
    }
    Ok(())
}
