//! A square of placements of one world, side by side.

use farfield_core::file::World;
use farfield_core::glam::{DVec3, UVec2};
use farfield_core::stream::WorldId;
use farfield_core::{Bounds, Placement};
use farfield_vk::Scene;

use super::tour::{Framing, Pose};

/// The number of stops that the grid's tour takes from the tour of its middle world.
const STREET_STOPS: u32 = 10;

/// From the overview of one world to that of all, each stop is this many times as far away.
const CLIMB: f64 = 2.0;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Grid {
    /// The placements along each side, at least one.
    pub side: u32,
    /// The bounds of the world where its file has it, which is placement `side / 2` in each
    /// direction.
    pub world: Bounds,
}

impl Grid {
    pub(super) fn of(world: &World, side: u32) -> Self {
        Self { side, world: world.info().bounds }
    }

    /// Adds the world with all its placements, and leaves the scene's budget unlimited. A budget
    /// that is set afterwards and is too small is then refused with the true minimum.
    pub(super) fn add_to(self, scene: &mut Scene, world: &World) -> anyhow::Result<WorldId> {
        let mut stream = *scene.streamer().options();
        stream.budget_bytes = u64::MAX;
        scene.set_stream_options(stream)?;
        let id = scene.add_world(world.clone(), Placement::default())?;
        self.others().try_for_each(|other| scene.add_placement(id, other).map(drop))?;
        Ok(id)
    }

    /// Returns every placement except the one where the file has the world, row by row.
    pub(crate) fn others(self) -> impl Iterator<Item = Placement> {
        let cells = (0..self.side).flat_map(move |z| (0..self.side).map(move |x| UVec2::new(x, z)));
        let others = cells.filter(move |&cell| cell != UVec2::splat(self.side / 2));
        others.map(move |cell| Placement { translation: self.offset(cell), ..Placement::default() })
    }

    /// The box around all the placements.
    pub(crate) fn bounds(self) -> Bounds {
        let [first, last] = [0, self.side - 1].map(|cell| self.offset(UVec2::splat(cell)));
        Bounds { min: self.world.min + first, max: self.world.max + last }
    }

    /// The world's own tour, which then climbs until all placements are in view.
    pub(crate) fn framing(self, viewport: UVec2) -> Framing {
        let one = Framing::new(self.world);
        if self.side == 1 {
            return one;
        }
        let all = Framing::new(self.bounds());
        let stop = |stop: u32| one.tour(f64::from(stop) / f64::from(STREET_STOPS), viewport);
        let Pose { eye, target } = one.overview(viewport);
        let farther = (1..).map(|step| CLIMB.powi(step));
        let climb = farther.take_while(|times| times * CLIMB.sqrt() < self.side.into());
        let climb = climb.map(|times| Pose { eye: target + (eye - target) * times, target });
        all.with_route((0..=STREET_STOPS).map(stop).chain(climb).collect(), STREET_STOPS as usize)
    }

    fn offset(self, cell: UVec2) -> DVec3 {
        let (steps, size) = (cell.as_dvec2() - f64::from(self.side / 2), self.world.size());
        // Copies of something flat, such as a wall, must not coincide.
        let spacing = |side: f64| if side > 0.0 { side } else { size.max_element() };
        DVec3::new(steps.x * spacing(size.x), 0.0, steps.y * spacing(size.z))
    }
}

#[test]
fn placements_touch_and_the_one_numbered_half_the_side_is_the_worlds_own() {
    let world = Bounds { min: DVec3::new(5.0, 0.0, 5.0), max: DVec3::new(15.0, 3.0, 25.0) };
    let offsets = |side| Vec::from_iter(Grid { side, world }.others().map(|it| it.translation));
    assert_eq!(offsets(1), []);
    assert_eq!(
        offsets(2),
        [[-10.0, 0.0, -20.0], [0.0, 0.0, -20.0], [-10.0, 0.0, 0.0]].map(DVec3::from)
    );
    assert_eq!((offsets(3).len(), offsets(3)[7]), (8, DVec3::new(10.0, 0.0, 20.0)));
}
