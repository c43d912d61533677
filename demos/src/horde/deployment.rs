//! Where everyone stands at first: a crescent of regiments west of the town, a line of knights
//! and archers across their way, and a vanguard that is on the avenue already.

use std::f32::consts::TAU;

use farfield_core::glam::{Vec2, vec2};
use fastrand::Rng;

use super::agent::Post;
use super::flow::FlowField;
use super::{Breed, Team};

/// The crescent reaches this many times as far to each side as it is deep.
const SPREAD: f32 = 2.0;
/// The distance between the knights and the first regiments, in metres.
const NO_MANS_LAND: f32 = 26.0;
/// The width of the avenue with its pavements, in metres.
const AVENUE_WIDTH: f32 = 24.0;
/// The steps from one row's charge to the next's, once the first rows are away.
const WAVE: u32 = 240;
/// If regiments are wider than this, the knights' line is long enough to have gaps that lead into
/// the streets.
const BREACHED_FROM: f32 = 20.0;
/// One in this many of the creatures that can carry a banner does so.
const BEARERS: u32 = 90;

/// The breeds of a row's regiments, in turn. Each row starts at a different one.
const REGIMENTS: [Breed; 11] = {
    use Breed::{Archer, Goblin, Knight, Orc, Spider, Wolf};
    [Orc, Archer, Goblin, Wolf, Goblin, Spider, Knight, Goblin, Wolf, Orc, Goblin]
};
/// The depth of the defenders' archers, and of the gap between them and their knights, in metres.
const ARCHERS_DEPTH: f32 = 3.5;
const ARCHERS_GAP: f32 = 2.0;

/// A rectangle of one breed.
#[derive(Clone, Copy, Debug)]
struct Block {
    centre: Vec2,
    facing: Vec2,
    /// The width, and the depth from front to back.
    size: Vec2,
    breed: Breed,
    team: Team,
    /// The step in which it first charges.
    turn: u32,
    /// The block's distance from the middle of the front. Nearer blocks are filled first.
    remoteness: f32,
}

impl Block {
    /// The number of the block's files and ranks.
    fn shape(&self) -> [u32; 2] {
        (self.size / Vec2::from(self.breed.traits().spacing))
            .as_uvec2()
            .to_array()
            .map(|it| it.max(1))
    }

    /// A point of the block, with each coordinate from -0.5 to 0.5.
    fn point(&self, at: Vec2) -> Vec2 {
        self.centre + self.facing.perp() * at.x * self.size.x - self.facing * at.y * self.size.y
    }

    fn corners(&self) -> [Vec2; 4] {
        [(-0.5, -0.5), (-0.5, 0.5), (0.5, -0.5), (0.5, 0.5)].map(|at| self.point(at.into()))
    }
}

/// One creature, before the battle.
pub(super) struct Recruit {
    pub(super) breed: Breed,
    pub(super) post: Post,
    pub(super) variation: f32,
    pub(super) tint: [u8; 3],
    pub(super) has_banner: bool,
}

/// The order of battle, which knows nothing of the ground yet.
pub(super) struct Deployment {
    units: u32,
    /// The blocks in the order in which they are filled, with places to spare.
    blocks: Vec<Block>,
}

impl Deployment {
    /// Plans the blocks for `units` units, with the knights standing `line` metres from the origin.
    pub(super) fn new(units: u32, line: f32) -> Self {
        let side = ((units as f32).sqrt() / 7.0).clamp(7.0, 60.0);
        let mut blocks = crescent(side, line, 1.5 * (units as f32).sqrt() + 80.0);
        blocks.extend(avenue(side, line));
        blocks.sort_by(|a, b| a.remoteness.total_cmp(&b.remoteness));
        let mut deployment = Self { units, blocks };
        deployment.blocks.truncate(deployment.blocks_for(units + units / 2 + 3000).count());
        deployment
    }

    fn blocks_for(&self, units: u32) -> impl Iterator<Item = &Block> {
        self.blocks.iter().scan(0, move |places, block| {
            let is_needed = *places < units;
            *places += block.shape().iter().product::<u32>();
            is_needed.then_some(block)
        })
    }

    /// Half the side of a square about the origin that holds every place.
    pub(super) fn reach(&self) -> f32 {
        self.outline().map(|at| at.abs().max_element()).fold(0.0, f32::max)
    }

    /// Points around the ground that the army usually takes, allowing for some of it being blocked.
    pub(super) fn usual_outline(&self) -> impl Iterator<Item = Vec2> {
        self.blocks_for(self.units + self.units / 10).flat_map(Block::corners)
    }

    /// Points around every place.
    pub(super) fn outline(&self) -> impl Iterator<Item = Vec2> {
        self.blocks.iter().flat_map(Block::corners)
    }

    /// Fills the places from which a path leads to the town, until creatures and banners make up
    /// the number of units, and drops the blocks that are left over. Returns `None` if there are
    /// too few places.
    pub(super) fn recruit(
        &mut self,
        flow: &FlowField,
        bears: impl Fn(Breed) -> bool,
    ) -> Option<Vec<Recruit>> {
        let last_turn = self.blocks_for(self.units).map(|block| block.turn).max().unwrap_or(0);
        let (mut rng, period) = (Rng::with_seed(0), last_turn + 3 * WAVE);
        let (mut recruits, mut wanted) = (Vec::with_capacity(self.units as usize), self.units);
        self.blocks.retain(|block| {
            if wanted == 0 {
                return false;
            }
            let Block { breed, team, facing, turn, .. } = *block;
            let [files, ranks] = block.shape();
            for place in 0..files * ranks {
                let slack = (vec2(rng.f32(), rng.f32()) - 0.5) * 0.3;
                let at = vec2((place % files) as f32, (place / files) as f32) + 0.5 + slack;
                let position = block.point(at / vec2(files as f32, ranks as f32) - 0.5);
                if wanted == 0 || !flow.at(position).is_open() {
                    continue;
                }
                let is_bearer =
                    wanted > 1 && breed != Breed::Ogre && bears(breed) && rng.u32(..BEARERS) == 0;
                wanted -= 1 + u32::from(is_bearer);
                let facing = (facing + facing.perp() * 0.4 * (rng.f32() - 0.5)).normalize();
                // The front ranks start first, and not quite together.
                let post = Post {
                    team,
                    position,
                    facing,
                    turn: turn + place / files / 3 + rng.u32(..4),
                    period,
                };
                let shade = 0.82 + 0.18 * rng.f32();
                let tint = team.color().map(|channel| (f32::from(channel) * shade) as u8);
                recruits.push(Recruit {
                    breed,
                    post,
                    variation: rng.f32(),
                    tint,
                    has_banner: is_bearer,
                });
            }
            true
        });
        (wanted == 0).then_some(recruits)
    }
}

/// Rings of regiments that are `side` wide, with ogres before them, and defenders facing the first.
fn crescent(side: f32, line: f32, deepest: f32) -> Vec<Block> {
    let (size, gap) = (vec2(side, 0.7 * side), 3.0 + 0.06 * side);
    let (mut blocks, mut rng) = (Vec::new(), Rng::with_seed(1));
    for row in 0..(deepest / (size.y + gap)) as u32 {
        let depth = row as f32 * (size.y + gap);
        let front = line + NO_MANS_LAND + depth;
        let columns = (TAU * front / (side + gap)) as i32;
        for column in (1 - columns) / 2..=columns / 2 {
            let angle = TAU * column as f32 / columns as f32;
            let (facing, breed) = (
                Vec2::from_angle(angle),
                REGIMENTS[(column + 4 * row as i32).rem_euclid(REGIMENTS.len() as i32) as usize],
            );
            let turn =
                row.saturating_sub(2) * WAVE + row.min(2) * 30 + rng.u32(..20 + 20 * row.min(5));
            let remoteness = depth.hypot(angle * line / SPREAD);
            let block = |breed, radius: f32, size| Block {
                centre: -facing * radius,
                facing,
                size,
                breed,
                team: Team::Attackers,
                turn,
                remoteness,
            };
            blocks.push(block(breed, front + size.y / 2.0, size));
            if matches!(breed, Breed::Goblin | Breed::Orc) {
                blocks.push(block(Breed::Ogre, front - gap / 2.0, vec2(side, 1.0)));
            }
            let is_breach = side > BREACHED_FROM && column % 5 == 0;
            if row == 0 && !is_breach {
                let company = vec2(TAU * line / columns as f32, 1.5 + 0.16 * side);
                let behind = line - (company.y + ARCHERS_DEPTH) / 2.0 - ARCHERS_GAP;
                let archers = block(Breed::Archer, behind, vec2(0.9 * company.x, ARCHERS_DEPTH));
                for defenders in [block(Breed::Knight, line, company), archers] {
                    blocks.push(Block { facing: -facing, team: Team::Defenders, ..defenders });
                }
            }
        }
    }
    blocks
}

/// The garrison of the central crossing, and a column that is on its way there.
fn avenue(side: f32, line: f32) -> impl Iterator<Item = Block> {
    let (size, remoteness) = (vec2(AVENUE_WIDTH.min(side), side), 1.5 * side);
    let at = move |x: f32, facing, breed| Block {
        centre: Vec2::X * x,
        facing,
        size,
        breed,
        team: Team::Attackers,
        turn: 0,
        remoteness,
    };
    let column = [Breed::Wolf, Breed::Goblin, Breed::Orc, Breed::Spider, Breed::Goblin, Breed::Orc];
    let column = (0..)
        .zip(column)
        .map(move |(place, breed)| at(-0.12 * line - side * (place as f32 + 1.0), Vec2::X, breed));
    let inside = column.filter(move |block| block.centre.x > side - line);
    let garrison = at(-0.3 * side, Vec2::NEG_X, Breed::Knight);
    inside.chain([Block { team: Team::Defenders, ..garrison }])
}
