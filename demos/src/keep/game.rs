//! The rules. They need no GPU, and give the same result on any number of threads.

use anyhow::{Context, ensure};
use farfield_core::collision::{Body, BodyId, CollisionScene, CollisionWorld, Ray, Shape};
use farfield_core::file::{ObjectKeys, World};
use farfield_core::glam::{DAffine3, DVec3, vec3};
use farfield_core::{ObjectId, Placement, PlacementId};
use farfield_jobs::Jobs;

use super::content::{BANNER, BUILDINGS, GATE, GROUND, TREES, WALL_SIZE};
use super::navigation::{Navigation, ground};
use super::state::{Activity, Gate, Order, Outcome, State, Wall, formation};

/// How far the player's soldiers see, in metres.
const SIGHT: f64 = 30.0;
/// A soldier this near to the gate can work it.
pub(super) const GATE_REACH: f64 = 6.0;
/// The keep is taken when the player's soldiers alone are this near to its banner.
pub(super) const BANNER_REACH: f64 = 7.0;
/// No tree, wall or leaf of the gate reaches farther from its origin, in metres.
const SURVEY_REACH: i32 = 8;

/// The collision layer of the player's soldiers, or of the enemy's.
pub(super) fn side_layer(is_ours: bool) -> u32 {
    if is_ours { 8 } else { 16 }
}

/// What is read from the world's file, once for all matches.
pub(super) struct Level {
    collision: CollisionWorld,
    pub keys: ObjectKeys,
    pub gate_leaves: Vec<ObjectId>,
}

impl Level {
    pub(super) fn read(world: &World, jobs: &Jobs) -> anyhow::Result<Self> {
        let (collision, keys) = (world.read_collision(jobs)?, world.read_keys()?);
        Ok(Self { collision, keys, gate_leaves: world.find_objects("Gate")? })
    }
}

/// A match: its state and hidden objects, and what follows from those.
pub(super) struct Game {
    pub state: State,
    pub collision: CollisionScene,
    pub navigation: Navigation,
    /// The body of each of the state's soldiers, for arrows to hit.
    pub soldier_bodies: Vec<BodyId>,
    /// The body of each leaf of the gate, and its transform when it is closed.
    pub gate_bodies: Vec<(BodyId, DAffine3)>,
    valley: PlacementId,
}

impl Game {
    pub(super) fn new(level: &Level, jobs: &Jobs) -> anyhow::Result<Self> {
        let mut game = Self::resume(level, State::new(), [], jobs)?;
        for soldier in game.state.soldiers.iter_mut().filter(|it| it.position.y == 0.0) {
            let foot = ground(&game.collision, soldier.position);
            soldier.position = foot.context("a soldier has no ground to start on")?;
        }
        game.place_bodies()?;
        Ok(game)
    }

    pub(super) fn resume(
        level: &Level,
        state: State,
        hidden: impl IntoIterator<Item = ObjectId>,
        jobs: &Jobs,
    ) -> anyhow::Result<Self> {
        let mut collision = CollisionScene::new();
        let valley = collision.add_placement(&level.collision, Placement::default())?;
        for object in hidden {
            collision.set_hidden_in(valley, object, true)?;
        }
        // A baked object cannot move, so a body takes the place of each leaf.
        let mut gate_bodies = Vec::new();
        for &leaf in &level.gate_leaves {
            let mut body = collision.body_of(valley, leaf)?;
            let closed = body.transform;
            body.transform = Gate::swung(closed, state.gate.degrees.into());
            gate_bodies.push((collision.bodies_mut().add(body)?, closed));
            collision.set_hidden_in(valley, leaf, true)?;
        }
        let figure = Shape::cuboid(vec3(-0.35, 0.0, -0.35), vec3(0.35, 1.8, 0.35))?;
        let bodies = collision.bodies_mut();
        let add_figure = |_| bodies.add(Body::new(&figure, DAffine3::IDENTITY));
        let soldier_bodies = state.soldiers.iter().map(add_figure).collect::<Result<_, _>>()?;
        state.walls.iter().try_for_each(|&wall| add_wall(&mut collision, wall))?;
        let navigation = Navigation::new(&collision, jobs);
        let mut game = Self { state, collision, navigation, soldier_bodies, gate_bodies, valley };
        game.place_bodies()?;
        Ok(game)
    }

    /// The felled trees, and the leaves of the gate.
    pub(super) fn hidden_objects(&self) -> impl Iterator<Item = ObjectId> {
        self.collision.hidden_objects(self.valley)
    }

    pub(super) fn step(&mut self, jobs: &Jobs) -> anyhow::Result<()> {
        self.state.step += 1;
        self.swing_gate(jobs)?;
        self.move_soldiers(jobs)?;
        self.fly_arrows(jobs);
        self.place_bodies()?;

        let state = &mut self.state;
        let holds_banner = |position: DVec3| position.distance(BANNER) < BANNER_REACH;
        let is_taken = state.troops().any(|it| holds_banner(it.position))
            && !state.enemies().any(|it| holds_banner(it.position));
        let is_lost = state.troops().next().is_none();
        if state.outcome.is_none() && (is_taken || is_lost) {
            state.outcome = Some((if is_lost { Outcome::Lost } else { Outcome::Won }, state.step));
        }
        Ok(())
    }

    fn swing_gate(&mut self, jobs: &Jobs) -> anyhow::Result<()> {
        let gate = self.state.gate.after_step();
        if std::mem::replace(&mut self.state.gate, gate).degrees != gate.degrees {
            for &(leaf, closed) in &self.gate_bodies {
                let transform = Gate::swung(closed, gate.degrees.into());
                self.collision.bodies_mut().set_transform(leaf, transform)?;
            }
            self.navigation.survey(&self.collision, GATE, SURVEY_REACH, jobs);
        }
        Ok(())
    }

    pub(super) fn has_line_of_sight(&self, from: DVec3, to: DVec3) -> bool {
        !self.collision.is_blocked(&Ray::between(from, to).in_layers(GROUND | BUILDINGS))
    }

    /// Whether any of the player's soldiers sees a point.
    pub(super) fn sees(&self, point: DVec3) -> bool {
        let mut near = self.state.troops().filter(|it| it.position.distance(point) < SIGHT);
        near.any(|soldier| self.has_line_of_sight(soldier.eyes(), point))
    }

    /// Selects those of the player's soldiers that have these indices, and no others.
    pub(super) fn select(&mut self, indices: &[usize]) {
        for (index, soldier) in self.state.soldiers.iter_mut().enumerate() {
            soldier.is_selected =
                soldier.kind.is_ours() && soldier.is_alive() && indices.contains(&index);
        }
    }

    /// Sends the selected soldiers to a point.
    pub(super) fn march(&mut self, to: DVec3) -> anyhow::Result<()> {
        ensure!(self.state.troops().any(|it| it.is_selected), "select some soldiers first");
        let rally = self.navigation.nearest_open(to).context("nobody can stand there")?;
        let posts =
            Vec::from_iter(formation(rally).filter(|&it| self.navigation.is_clear(rally, it)));
        let selected = self.state.soldiers.iter_mut().filter(|it| it.is_selected);
        for (soldier, &post) in selected.zip(posts.iter().cycle()) {
            (soldier.order, soldier.activity) = (Some(Order { rally, post }), Activity::Run);
        }
        Ok(())
    }

    /// Says why a wall cannot be built, if it cannot.
    pub(super) fn check_site(&self, wall: Wall) -> anyhow::Result<()> {
        ensure!(self.state.timber > 0, "fell a tree for timber first");
        ensure!(self.sees(wall.position + DVec3::Y), "none of your soldiers sees that place");
        // The ends are left out, so that a wall can join another.
        let half = f64::from(WALL_SIZE.x) / 2.0 - 1.0;
        let [left, right] = [-half, half].map(|x| wall.transform().transform_point3(DVec3::X * x));
        let sweep = Ray::between(left + DVec3::Y, right + DVec3::Y).with_radius(0.4);
        let is_free = !self.collision.is_blocked(&sweep.in_layers(!GROUND));
        ensure!(is_free && self.navigation.is_open(wall.position), "there is no room for a wall");
        Ok(())
    }

    pub(super) fn build(&mut self, wall: Wall, jobs: &Jobs) -> anyhow::Result<()> {
        self.check_site(wall)?;
        add_wall(&mut self.collision, wall)?;
        self.state.walls.push(wall);
        self.state.timber -= 1;
        self.navigation.survey(&self.collision, wall.position, SURVEY_REACH, jobs);
        Ok(())
    }

    /// Fells the first tree on a ray.
    pub(super) fn fell(&mut self, ray: Ray, jobs: &Jobs) -> anyhow::Result<()> {
        let tree = self.collision.cast(&ray.in_layers(TREES)).and_then(|hit| hit.object());
        let tree = tree.context("point at a tree to fell it")?;
        let foot = self.collision.body_of(self.valley, tree)?.transform.translation;
        ensure!(self.sees(foot + 2.0 * DVec3::Y), "none of your soldiers sees that tree");
        self.collision.set_hidden_in(self.valley, tree, true)?;
        self.state.timber += 1;
        self.navigation.survey(&self.collision, foot, SURVEY_REACH, jobs);
        Ok(())
    }

    /// Opens the gate, or closes it.
    pub(super) fn work_gate(&mut self) -> anyhow::Result<()> {
        let is_near = self.state.troops().any(|it| it.position.distance(GATE) < GATE_REACH);
        ensure!(is_near, "send a soldier to the gate first");
        self.state.gate.is_opening ^= true;
        Ok(())
    }
}

fn add_wall(collision: &mut CollisionScene, wall: Wall) -> anyhow::Result<()> {
    let shape =
        Shape::cuboid((WALL_SIZE / -2.0).with_y(-1.0), (WALL_SIZE / 2.0).with_y(WALL_SIZE.y))?;
    collision.bodies_mut().add(Body::new(&shape, wall.transform()).in_layers(BUILDINGS))?;
    Ok(())
}
