//! The two sides of the battle.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Team {
    Attackers,
    Defenders,
}

impl Team {
    /// The sRGB tint of the team's cloth.
    pub(crate) fn color(self) -> [u8; 3] {
        match self {
            Self::Attackers => [205, 34, 24],
            Self::Defenders => [44, 106, 235],
        }
    }
}
