//! The models that the town is assembled from: several variants of each kind.

mod furniture;
mod ground;
mod houses;
mod industry;
mod landmarks;
mod plants;
mod roofs;
mod terraces;
mod towers;
mod vehicles;

use std::ops::Range;

use fastrand::Rng;

pub(super) use self::ground::{
    AVENUE_WIDTH, BLOCK, FOOTPATH, KERB, PARK_RING, PAVEMENT, RIVER_WIDTH, STREET_WIDTH,
    WATER_LEVEL,
};
pub(crate) use self::ground::{Cover, SlopePoint, plot, slope};
pub(super) use self::houses::DRIVE;
pub(super) use self::terraces::DEPTH as TERRACE_DEPTH;
use super::shape::Shape;

/// A model's importance to the town, from the most needed to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Role {
    Road,
    Land,
    Building,
    Detail,
}

macro_rules! kinds {
    ($($role:ident { $($kind:ident: $variants:literal x $build:path,)* })*) => {
        /// A family of models that can stand in for each other.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub(crate) enum Kind { $($($kind,)*)* }

        const RECIPES: &[Recipe] = &[$($(Recipe {
            name: stringify!($kind),
            role: Role::$role,
            variants: $variants,
            build: $build,
        },)*)*];
    };
}

kinds! {
    Road {
        Junction: 1 x ground::junction,
        Avenue: 1 x ground::avenue,
        Street: 1 x ground::street,
        Lane: 1 x ground::lane,
        Highway: 1 x ground::highway,
        Track: 1 x ground::track,
        AvenueBridge: 1 x ground::avenue_bridge,
        StreetBridge: 1 x ground::street_bridge,
    }
    Land {
        Canal: 1 x ground::canal,
        River: 1 x ground::river,
        PavedBlock: 1 x ground::paved_block,
        GreenBlock: 1 x ground::green_block,
        GardenBlock: 2 x ground::garden_block,
        Yard: 1 x ground::yard,
        Park: 3 x ground::park,
        Common: 1 x ground::common,
        Meadow: 2 x ground::meadow,
        Undergrowth: 1 x ground::undergrowth,
        Field: 9 x ground::field,
    }
    Building {
        Tower: 24 x towers::tower,
        Office: 12 x towers::office,
        Flats: 7 x towers::flats,
        HighTerrace: 18 x terraces::high,
        HighCorner: 7 x terraces::high_corner,
        LowTerrace: 12 x terraces::low,
        LowCorner: 5 x terraces::low_corner,
        House: 20 x houses::house,
        Farm: 2 x houses::farm,
        Works: 8 x industry::works,
        Skyscraper: 1 x landmarks::skyscraper,
        TelevisionTower: 1 x landmarks::television_tower,
        Church: 2 x landmarks::church,
        TownHall: 1 x landmarks::town_hall,
        Stadium: 1 x landmarks::stadium,
        WindTurbine: 2 x landmarks::wind_turbine,
    }
    Detail {
        StreetTree: 3 x plants::street_tree,
        Broadleaf: 7 x plants::broadleaf,
        Conifer: 2 x plants::conifer,
        Poplar: 1 x plants::poplar,
        ForestTree: 5 x plants::forest_tree,
        ForestSpruce: 2 x plants::forest_spruce,
        Grove: 3 x plants::grove,
        Hedgerow: 2 x plants::hedgerow,
        Car: 10 x vehicles::car,
        Lorry: 2 x vehicles::lorry,
        Boat: 2 x vehicles::boat,
        StreetLamp: 1 x furniture::street_lamp,
        TrafficLight: 1 x furniture::traffic_light,
        Parapet: 1 x furniture::parapet,
        Bench: 1 x furniture::bench,
        BusShelter: 1 x furniture::bus_shelter,
        CafeTable: 2 x furniture::cafe_table,
        Fountain: 1 x furniture::fountain,
    }
}

struct Recipe {
    name: &'static str,
    role: Role,
    variants: usize,
    build: fn(usize, &mut Rng) -> Shape,
}

pub(crate) struct Model {
    /// The name of the model's [`Kind`].
    pub name: &'static str,
    pub role: Role,
    pub shape: Shape,
}

/// Every model. It is the same for all seeds.
pub(crate) struct Kit {
    pub models: Vec<Model>,
    by_kind: Vec<Range<usize>>,
}

impl Kit {
    pub(crate) fn new() -> Self {
        let (mut models, mut by_kind) = (Vec::new(), Vec::new());
        for &Recipe { name, role, variants, build } in RECIPES {
            let mut rng = Rng::with_seed(name.bytes().map(u64::from).sum());
            by_kind.push(models.len()..models.len() + variants);
            let shapes = (0..variants).map(|variant| build(variant, &mut rng));
            models.extend(shapes.map(|shape| Model { name, role, shape }));
        }
        Self { models, by_kind }
    }

    /// The indices of a kind's models.
    pub(crate) fn variants(&self, kind: Kind) -> Range<usize> {
        self.by_kind[kind as usize].clone()
    }
}

/// Gives each variant the next of the choices, so that all of them appear.
fn in_turn<T: Copy>(variant: usize, choices: &[T]) -> T {
    choices[variant % choices.len()]
}

/// The centres of `count` equal parts of a length that is centred on zero.
pub(super) fn spread(length: f32, count: u32) -> impl Iterator<Item = f32> + Clone {
    (0..count).map(move |part| length * ((part as f32 + 0.5) / count as f32 - 0.5))
}
