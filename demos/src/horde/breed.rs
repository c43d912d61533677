//! The kinds of creature, and how each fights.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Breed {
    Goblin,
    Orc,
    Wolf,
    Spider,
    Ogre,
    /// Knights and archers serve in both teams.
    Knight,
    Archer,
}

pub(super) struct Traits {
    /// The creature's height in metres, or half its length if that is more.
    pub(super) size: f32,
    /// The radius of the ground that the creature needs in a dense crowd.
    pub(super) radius: f32,
    /// The distances between files and between ranks, in metres.
    pub(super) spacing: [f32; 2],
    /// The running speed, in metres a second.
    pub(super) speed: f32,
    pub(super) health: u8,
    pub(super) damage: u8,
    /// Whether a blow also strikes all around its victim.
    pub(super) sweeps: bool,
    /// The share of the breed that attacks any building that it passes.
    pub(super) batters: f32,
}

impl Breed {
    pub(crate) const ALL: [Self; 7] =
        [Self::Goblin, Self::Orc, Self::Wolf, Self::Spider, Self::Ogre, Self::Knight, Self::Archer];

    pub(super) fn name(self) -> &'static str {
        ["Goblin", "Orc", "Wolf", "Spider", "Ogre", "Knight", "Archer"][self as usize]
    }

    #[inline]
    pub(super) fn traits(self) -> &'static Traits {
        #[rustfmt::skip]
        const TRAITS: [Traits; 7] = [
            Traits { size: 1.3, radius: 0.42, spacing: [0.95, 1.0], speed: 3.8, health: 2, damage: 1, sweeps: false, batters: 0.2 },
            Traits { size: 2.1, radius: 0.56, spacing: [1.3, 1.3], speed: 3.8, health: 5, damage: 2, sweeps: false, batters: 0.5 },
            Traits { size: 1.2, radius: 0.6, spacing: [1.2, 2.0], speed: 5.6, health: 3, damage: 1, sweeps: false, batters: 0.0 },
            Traits { size: 0.9, radius: 0.72, spacing: [1.7, 1.7], speed: 3.6, health: 3, damage: 1, sweeps: false, batters: 0.0 },
            Traits { size: 5.4, radius: 1.05, spacing: [14.0, 3.0], speed: 3.4, health: 90, damage: 9, sweeps: true, batters: 1.0 },
            Traits { size: 1.9, radius: 0.45, spacing: [1.05, 1.15], speed: 3.0, health: 14, damage: 3, sweeps: false, batters: 0.0 },
            Traits { size: 1.9, radius: 0.45, spacing: [1.5, 1.7], speed: 3.2, health: 4, damage: 1, sweeps: false, batters: 0.0 },
        ];
        &TRAITS[self as usize]
    }
}
