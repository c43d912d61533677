//! The generated town at night: street lamps, traffic, a procession with torches, and lanterns
//! that drift overhead. Where each is depends on the crowd's clock alone.

mod lamps;
mod lanterns;
mod procession;
#[cfg(test)]
mod tests;
mod track;
mod traffic;

use std::time::Duration;

use farfield_core::crowd::Crowd;
use farfield_core::glam::{DVec3, dvec3, vec3};
use farfield_core::light::Light;
use farfield_core::{Bounds, Environment};
use farfield_jobs::Jobs;
use farfield_vk::{Gpu, Scene, SimulationState};

use self::lamps::Lamps;
use self::lanterns::Lanterns;
use self::procession::Procession;
use self::traffic::Traffic;
use crate::city::Town;
use crate::viewer::{Framing, Pose, Simulation};

/// The lights of a town, and the crowd that carries them.
pub(crate) struct Night {
    /// A tour from the procession to the rooftops and above.
    pub framing: Framing,
    /// The crowd, until a scene takes it.
    crowd: Crowd,
    lamps: Lamps,
    traffic: Traffic,
    procession: Procession,
    lanterns: Lanterns,
}

impl Night {
    /// Exactly `lights` lights, and as many of `marchers` as there is room for. Lanterns make up
    /// for the lights that a small town cannot hold.
    pub(crate) fn new(
        lights: u32,
        marchers: u32,
        town: &Town,
        jobs: &Jobs,
    ) -> anyhow::Result<Self> {
        let (lights, ground) = (lights as usize, &town.ground);
        let (circuits, mut crowd) = (ground.circuits(), Crowd::new());
        let (route, roads) = circuits.split_at(circuits.len().min(1));
        let lamps = Lamps::new(town.street_lamps(), lights / 2);
        let traffic = Traffic::new(&mut crowd, roads, lights / 8, jobs)?;
        let procession =
            Procession::new(&mut crowd, route.first(), marchers as usize, lights / 8, jobs)?;
        let rest = lights - lamps.light_count() - traffic.light_count() - procession.light_count();
        let lanterns = Lanterns::new(&mut crowd, rest, ground.town_radius(), jobs)?;
        Ok(Self {
            framing: framing(ground.town_radius().into()),
            crowd,
            lamps,
            traffic,
            procession,
            lanterns,
        })
    }

    /// Puts everything where it is at the crowd's time.
    fn place(&self, crowd: &mut Crowd, lights: &mut Vec<Light>) {
        let seconds = crowd.time().as_secs_f64();
        lights.clear();
        self.lamps.place(seconds, lights);
        self.traffic.place(seconds, crowd, lights);
        self.procession.place(seconds, crowd, lights);
        self.lanterns.place(seconds, crowd, lights);
    }
}

impl Simulation for Night {
    fn begin(&mut self, scene: &mut Scene, gpu: &Gpu) -> anyhow::Result<()> {
        self.crowd.begin(scene, gpu)?;
        self.place(&mut scene.crowd, &mut scene.lights);
        Ok(())
    }

    fn advance(&mut self, state: &mut SimulationState<'_>, by: Duration, _: &Jobs) {
        state.crowd.advance(by);
        self.place(state.crowd, state.lights);
    }
}

/// Turns a sky to night, with the moon over the main avenue.
pub(crate) fn moonlight(sky: &mut Environment) {
    sky.to_sun = vec3(-0.88, 0.44, 0.12);
    sky.sun_color = vec3(0.05, 0.08, 0.17);
    sky.zenith_color = vec3(0.002, 0.005, 0.02);
    sky.horizon_color = vec3(0.012, 0.021, 0.056);
    sky.ground_color = vec3(0.012, 0.012, 0.02);
}

/// Down the avenue against the procession, up between the towers, and round to look back.
fn framing(radius: f64) -> Framing {
    let corner = dvec3(1.0, 0.2, 1.0) * 0.6 * radius.max(100.0);
    let stop = |eye: [f64; 3], target: [f64; 3]| Pose {
        eye: DVec3::from(eye),
        target: DVec3::from(target),
    };
    let route = vec![
        stop([150.0, 2.4, 0.0], [100.0, 4.0, 3.0]),
        stop([100.0, 3.0, -0.5], [50.0, 4.0, 3.0]),
        stop([50.0, 7.0, -1.0], [0.0, 6.0, 2.0]),
        stop([-30.0, 30.0, 0.0], [-120.0, 5.0, 0.0]),
        stop([-200.0, 90.0, 0.0], [-230.0, 20.0, -120.0]),
        stop([-330.0, 170.0, 200.0], [0.0, 30.0, 0.0]),
    ];
    Framing::new(Bounds { min: -corner.with_y(0.0), max: corner }).with_route(route, 2)
}
