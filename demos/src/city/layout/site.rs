//! Puts models on lots.

use std::collections::BTreeMap;
use std::f32::consts::TAU;

use farfield_core::glam::{Affine3A, Quat, Vec2, Vec3, vec2, vec3};
use fastrand::Rng;

use super::lot::Lot;
use crate::city::kit::{Kind, Kit, Model};
use crate::city::noise::RandomChoice;

/// One object of the town.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Instance {
    /// An index into [`Kit::models`].
    pub model: usize,
    pub world_from_model: Affine3A,
}

impl Instance {
    /// Adds a model that is placed only once to a kit.
    pub(crate) fn of_new(kit: &mut Kit, model: Model, at: Vec3) -> Self {
        kit.models.push(model);
        Self { model: kit.models.len() - 1, world_from_model: Affine3A::from_translation(at) }
    }
}

/// The town so far.
pub(crate) struct Site<'a> {
    kit: &'a Kit,
    /// The variants of each kind that have not been used since its deck was last refilled.
    decks: BTreeMap<Kind, Vec<usize>>,
    pub rng: Rng,
    pub instances: Vec<Instance>,
}

impl<'a> Site<'a> {
    pub(crate) fn new(kit: &'a Kit, seed: u64) -> Self {
        Self { kit, decks: BTreeMap::new(), rng: Rng::with_seed(seed), instances: Vec::new() }
    }

    /// Picks a model of a kind. Dealing from a shuffled deck keeps identical models apart.
    fn deal(&mut self, kind: Kind) -> usize {
        let deck = self.decks.entry(kind).or_default();
        if deck.is_empty() {
            deck.extend(self.kit.variants(kind));
        }
        deck.swap_remove(self.rng.u32(..deck.len() as u32) as usize)
    }

    fn footprint(&self, model: usize) -> Vec2 {
        self.kit.models[model].shape.footprint
    }

    fn stretch(&mut self, model: usize, lot: Lot, height: f32) {
        let scale = lot.size / self.footprint(model);
        let stretch = Affine3A::from_scale(vec3(scale.x, height, scale.y));
        self.instances.push(Instance { model, world_from_model: lot.world_from_lot * stretch });
    }

    /// Stretches a model over exactly the lot.
    pub(crate) fn cover(&mut self, kind: Kind, lot: Lot) {
        self.build(kind, lot, 1.0);
    }

    /// Stretches a model over exactly the lot, and scales its height.
    pub(crate) fn build(&mut self, kind: Kind, lot: Lot, height: f32) {
        let model = self.deal(kind);
        self.stretch(model, lot, height);
    }

    /// The lot or its mirror image, at random.
    pub(crate) fn either_way(&mut self, lot: Lot) -> Lot {
        if self.rng.bool() { lot.mirrored() } else { lot }
    }

    /// Fills a strip with models side by side, stretched as little as it takes.
    pub(super) fn line(&mut self, kind: Kind, strip: Lot) {
        let (mut models, mut length) = (Vec::new(), 0.0);
        loop {
            let model = self.deal(kind);
            let width = self.footprint(model).x;
            if length > 0.0 && length + width / 2.0 > strip.size.x {
                break;
            }
            models.push(model);
            length += width;
        }
        let mut left = -strip.size.x / 2.0;
        for model in models {
            let width = self.footprint(model).x * strip.size.x / length;
            let lot = strip.part(vec2(left + width / 2.0, 0.0), strip.size.with_x(width));
            let (lot, height) = (self.either_way(lot), self.rng.within(0.95..1.06));
            self.stretch(model, lot, height);
            left += width;
        }
    }

    fn rigid(&mut self, kind: Kind, position: Vec3, yaw: f32, scale: Vec3) {
        let model = self.deal(kind);
        let rotation = Quat::from_rotation_y(yaw);
        let world_from_model = Affine3A::from_scale_rotation_translation(scale, rotation, position);
        self.instances.push(Instance { model, world_from_model });
    }

    /// Stands a model on a point of the lot, undistorted and with its x axis along the lot's.
    pub(crate) fn stand(&mut self, kind: Kind, lot: Lot, at: Vec2) {
        let along = lot.world_from_lot.x_axis;
        self.rigid(kind, lot.point(at), (-along.z).atan2(along.x), Vec3::ONE);
    }

    /// Stands a model on a point of the lot, turned at random and about `size` times its own size.
    pub(crate) fn plant(&mut self, kind: Kind, lot: Lot, at: Vec2, size: f32) {
        let scale = vec3(1.0, self.rng.within(0.9..1.15), 1.0) * size * self.rng.within(0.8..1.15);
        let yaw = self.rng.within(0.0..TAU);
        self.rigid(kind, lot.point(at), yaw, scale);
    }

    /// Plants a tree of any kind somewhere on the lot.
    pub(crate) fn tree(&mut self, lot: Lot, size: f32) {
        let kind = match self.rng.u8(..12) {
            0 | 1 => Kind::Conifer,
            2 => Kind::Poplar,
            3 | 4 => Kind::StreetTree,
            _ => Kind::Broadleaf,
        };
        let at = self.anywhere(lot);
        self.plant(kind, lot, at, size);
    }

    /// A random point of the lot.
    pub(super) fn anywhere(&mut self, lot: Lot) -> Vec2 {
        (vec2(self.rng.f32(), self.rng.f32()) - 0.5) * lot.size
    }
}
