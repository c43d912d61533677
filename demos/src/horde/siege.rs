//! The town's buildings: how much battering each can take, and which have fallen.

use farfield_core::glam::Vec3;
use farfield_core::{Bounds, ObjectId};

use super::ground::Ground;
use crate::city::Town;

/// The damage that a building can take, for each metre of wall around it and each metre of its
/// height.
const STRENGTH_PER_SQUARE_METRE: f64 = 0.1;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Building {
    pub(super) object: ObjectId,
    pub(super) bounds: Bounds,
    pub(super) strength: u32,
    pub(super) damage: u32,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Siege {
    /// The buildings by their numbers on the ground, which are in the order of their object ids.
    buildings: Vec<Building>,
    /// The buildings that have fallen, in the order in which they fell.
    pub(super) fallen: Vec<ObjectId>,
}

impl Siege {
    /// Puts a town on the ground.
    pub(super) fn lay(town: &Town, ground: &mut Ground) -> Self {
        // Other objects are added first, so that the buildings know what lies beneath them.
        town.things().filter(|it| !it.is_building()).for_each(|it| ground.add(it.triangles()));
        let mut siege = Self::default();
        for building in town.things().filter(|it| it.is_building()) {
            siege.add(building.id, building.triangles().map(|(corners, _)| corners), ground);
        }
        siege
    }

    pub(super) fn add(
        &mut self,
        object: ObjectId,
        triangles: impl Iterator<Item = [Vec3; 3]>,
        ground: &mut Ground,
    ) {
        let (mut min, mut max) = (Vec3::MAX, Vec3::MIN);
        let walls = ground.add_building(triangles.inspect(|&[a, b, c]| {
            (min, max) = (min.min(a).min(b).min(c), max.max(a).max(b).max(c));
        }));
        let bounds = Bounds { min: min.into(), max: max.into() };
        let strength = (STRENGTH_PER_SQUARE_METRE * walls as f64 * bounds.size().y) as u32 + 1;
        self.buildings.push(Building { object, bounds, strength, damage: 0 });
    }

    /// Lands a blow, and says whether it has brought the building down.
    pub(super) fn batter(&mut self, building: usize, damage: u8) -> bool {
        let building = &mut self.buildings[building];
        let stood = building.damage < building.strength;
        building.damage = building.strength.min(building.damage + u32::from(damage));
        let falls = stood && building.damage == building.strength;
        self.fallen.extend(falls.then_some(building.object));
        falls
    }

    pub(super) fn building(&self, object: ObjectId) -> Option<&Building> {
        let number = self.buildings.binary_search_by_key(&object, |building| building.object);
        Some(&self.buildings[number.ok()?])
    }
}
