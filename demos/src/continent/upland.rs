//! Woods, wooded hills and mountains. The rim of each lies beneath the lowland, so that
//! it can stand anywhere, at any turn and scale, and run into its neighbours without a seam.

use farfield_bake::{InputError, Scene};
use farfield_core::glam::{Vec2, Vec3, ivec2, vec2, vec3};

use crate::city::kit::{self, Kind, Kit, Model, SlopePoint};
use crate::city::layout::land_cover::{MOOR, ROCK, WOODS, step};
use crate::city::layout::{HeightGrid, Instance, Lot, Site};
use crate::city::noise::{RandomChoice, ridges, smooth};
use crate::city::{Hour, assemble, rgb};

/// The distance between the trees of a forest, in metres.
const TREE_SPACING: f32 = 10.0;
/// Trees run on over the fields, to where the terrain lies this many metres beneath them.
const TREE_LINE: f32 = -1.6;
/// The y of the edge of a forest's floor.
const RIM: f32 = -0.7;
pub(super) const FOREST_FLOOR: u32 = 0x3c5630;
const GLADE: u32 = 0x6c8448;
const SNOW: u32 = 0xf0f2f6;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Upland {
    BroadleafHill,
    ConiferHill,
    /// A small wood, which is almost level.
    Wood,
    /// A mountain, whose woods are only painted on.
    Mountain,
    /// A lower mountain, with no snow.
    Fell,
}

impl Upland {
    /// The side of its square, in tiles.
    pub(super) fn tiles(self) -> f32 {
        match self {
            Self::Wood => 0.9,
            Self::BroadleafHill | Self::ConiferHill => 2.0,
            Self::Mountain | Self::Fell => 10.0,
        }
    }

    /// The height that its summits aim at, as a share of its side.
    fn steepness(self) -> f32 {
        match self {
            Self::Wood => 0.018,
            Self::BroadleafHill => 0.055,
            Self::ConiferHill => 0.085,
            Self::Fell => 0.095,
            Self::Mountain => 0.16,
        }
    }

    pub(super) fn has_trees(self) -> bool {
        !matches!(self, Self::Mountain | Self::Fell)
    }
}

/// The shape of one upland. Points are (x, z), in metres from its middle.
pub(super) struct UplandTerrain {
    kind: Upland,
    seed: u64,
    pub grid: HeightGrid,
}

impl UplandTerrain {
    pub(super) fn new(kind: Upland, tile_metres: f32, seed: u64) -> Self {
        let side = kind.tiles() * tile_metres;
        let spacing = if kind.has_trees() { 45.0 } else { 75.0 };
        let cells = ((side / spacing / 32.0).round() as i32).max(1) * 32;
        let grid = HeightGrid::new(side / 2.0, cells, |at| side * height(kind, at / side, seed));
        Self { kind, seed, grid }
    }

    pub(super) fn scene(&self) -> Result<Scene, InputError> {
        if self.kind.has_trees() {
            let mut kit = Kit::new();
            let instances = self.lay_out(&mut kit);
            return assemble(&kit, &instances, Hour::Day);
        }
        let (mut scene, side) = (Scene::new(), (self.grid.cells as u32 * 5).next_power_of_two());
        self.grid.add_to(&mut scene, self.grid.paint(side, |at| self.mountain_color(at))?)?;
        Ok(scene)
    }

    /// A forest's trees and its floor, which is added to the kit.
    pub(super) fn lay_out(&self, kit: &mut Kit) -> Vec<Instance> {
        let mut instances = self.plant(kit);
        instances.push(Instance::of_new(kit, self.floor(), Vec3::ZERO));
        instances
    }

    /// Makes the forest's floor, which ends just under the fields. A square terrain would not do,
    /// since from afar the baker takes all of it for ground, and a low hill would sink out of sight
    /// with its corners.
    fn floor(&self) -> Model {
        let corner = |at: Vec2| vec3(at.x, self.grid.height(at).max(RIM), at.y);
        let vertex = |at: Vec2| {
            let across = |by: Vec2| {
                corner(at + by * self.grid.spacing()) - corner(at - by * self.grid.spacing())
            };
            let normal = across(Vec2::Y).cross(across(Vec2::X)).normalize();
            SlopePoint { position: corner(at), normal, color: self.floor_color(at) }
        };
        let shows = |triangle: &[Vec2; 3]| triangle.iter().any(|&at| self.grid.height(at) > 0.0);
        kit::slope(self.grid.triangles().filter(shows).map(|triangle| triangle.map(vertex)))
    }

    fn plant(&self, kit: &Kit) -> Vec<Instance> {
        let mut site = Site::new(kit, self.seed);
        let reach = (self.grid.reach / TREE_SPACING) as i32;
        let conifers = if self.kind == Upland::ConiferHill { 0.75 } else { 0.08 };
        for cell in (-reach..reach).flat_map(|z| (-reach..reach).map(move |x| ivec2(x, z))) {
            let at = (cell.as_vec2() + vec2(site.rng.f32(), site.rng.f32())) * TREE_SPACING;
            let height = self.grid.height(at);
            if height < TREE_LINE * site.rng.within(0.5..1.0) || site.rng.chance(self.glade(at)) {
                continue;
            }
            // Trees of one kind and age stand together.
            let is_conifer = site.rng.chance(conifers + 0.6 * self.noise(at, 260.0, 41));
            let kind = if is_conifer { Kind::ForestSpruce } else { Kind::ForestTree };
            let foot = Lot::spot(vec3(at.x, (height - 0.8).max(RIM), at.y));
            site.plant(kind, foot, Vec2::ZERO, 1.1 + 0.2 * self.noise(at, 150.0, 42));
        }
        site.instances
    }

    fn noise(&self, at: Vec2, metres: f32, salt: u64) -> f32 {
        smooth(Vec2::from_angle(0.5).rotate(at) / metres, self.seed ^ salt)
    }

    /// How open a point is: 1 in a clearing, and 0 among trees.
    fn glade(&self, at: Vec2) -> f32 {
        step(0.85, 0.1, self.noise(at, 210.0, 43) + 0.3 * self.noise(at, 60.0, 44))
    }

    fn floor_color(&self, at: Vec2) -> Vec3 {
        rgb(FOREST_FLOOR).lerp(rgb(GLADE), self.glade(at)) * (1.0 + 0.08 * self.noise(at, 20.0, 45))
    }

    fn mountain_color(&self, at: Vec2) -> Vec3 {
        let side = 2.0 * self.grid.reach;
        let noise = |share: f32, salt| self.noise(at, share * side, salt);
        let (patches, ragged, grain) = (noise(0.05, 31), noise(0.012, 32), noise(0.0025, 33));
        let slope = self.grid.slope(at, side / 250.0);
        let altitude =
            self.grid.height(at) / (0.1 * side) + 0.08 * patches + 0.04 * ragged + 0.02 * grain;
        let woods = rgb(WOODS) * (1.0 + 0.16 * grain + 0.08 * ragged);
        let moor = rgb(GLADE).lerp(rgb(MOOR), step(0.5, 0.2, altitude)) * (1.0 + 0.04 * grain);
        let rock = rgb(ROCK) * (0.92 + 0.07 * grain + 0.06 * ragged);
        woods
            .lerp(moor, step(0.42, 0.06, altitude))
            .lerp(rock, step(1.02, 0.2, altitude + 0.55 * slope))
            .lerp(rgb(SNOW), step(0.84, 0.07, altitude - 0.2 * slope))
    }
}

/// The height of an upland at a point. Both are in units of the upland's side.
fn height(kind: Upland, at: Vec2, seed: u64) -> f32 {
    /// The slope at the foot, and beneath the lowland.
    const FOOT_SLOPE: f32 = 0.05;
    let noise = |size: f32, salt: u64| smooth(at / size + 0.37, seed ^ salt);
    let warp =
        vec2(noise(0.22, 1), noise(0.22, 2)) * 0.14 + vec2(noise(0.08, 3), noise(0.08, 4)) * 0.05;
    // `inside` is how far the point is inside the foot, which never reaches the edge of the square.
    let narrowing = if kind == Upland::Wood { vec2(0.9, 1.6) } else { Vec2::ONE };
    let inside =
        (0.43 - ((at + warp) * narrowing).length()).min(2.0 * (0.47 - at.abs().max_element()));
    if inside < 0.0 {
        return FOOT_SLOPE * inside.max(-0.1);
    }
    let share = (inside / 0.4).min(1.0);
    let rise = share * share * (3.0 - 2.0 * share);
    let crests = if kind.has_trees() {
        0.65 + 0.35 * noise(0.2, 5)
    } else {
        0.3 + 0.85 * ridges((at + 0.15 * warp) / 0.25, seed)
    };
    FOOT_SLOPE * inside.min(0.08) + kind.steepness() * rise * crests
}
