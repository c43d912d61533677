//! Creatures that march in files around the centre of the town, some with torches on their backs.

use anyhow::Context;
use farfield_core::crowd::{CharacterId, Crowd, Play, Spawn, UnitId};
use farfield_core::glam::{Quat, Vec3, vec3};
use farfield_core::light::Light;
use farfield_core::{ClipId, JointId};
use farfield_jobs::Jobs;
use fastrand::Rng;

use super::track::{Track, TrackPoint};
use crate::city::Circuit;
use crate::city::props::{self, WICK};
use crate::horde::{BACK, Breed, Gear, Team};

/// The breeds that march, each with its height in metres.
const BREEDS: [(Breed, f32); 3] = [(Breed::Knight, 1.9), (Breed::Goblin, 1.3), (Breed::Orc, 2.1)];
/// The position of each file across the circuit, as a share of the way from the middle of the road.
const FILES: [f32; 4] = [0.15, 0.39, 0.63, 0.87];
/// The number of consecutive marchers of one breed.
const COMPANY: usize = 24;
/// The marching speed, in metres a second.
const SPEED: f32 = 1.3;
/// The least distance between ranks, in metres.
const RANKS: f64 = 1.2;
const FIRE: Vec3 = vec3(11.0, 4.2, 0.9);

/// What the marchers of one breed are spawned from.
#[derive(Clone, Copy)]
struct MarcherModel {
    character: CharacterId,
    walk: ClipId,
    /// The joint that carries a torch.
    back: JointId,
    /// The scale from model space to metres.
    scale: f32,
    tint: [u8; 3],
    variants: u32,
}

struct Marcher {
    unit: UnitId,
    /// The marcher's distance along its file at time zero, in metres.
    start: f64,
}

#[derive(Default)]
pub(super) struct Procession {
    files: Vec<Track>,
    /// The marchers, rank by rank.
    marchers: Vec<Marcher>,
    torches: Vec<UnitId>,
}

impl Procession {
    /// As many of `count` marchers as the route has room for, and a torch each for up to `torches`.
    pub(super) fn new(
        crowd: &mut Crowd,
        route: Option<&Circuit>,
        count: usize,
        torches: usize,
        jobs: &Jobs,
    ) -> anyhow::Result<Self> {
        let Some(route) = route.filter(|_| count > 0) else { return Ok(Self::default()) };
        let files = Vec::from(FILES.map(|share| Track::new(&route.line(share))));
        let count = count.min((files[FILES.len() - 1].length() / RANKS) as usize * FILES.len());

        let mut models = Vec::new();
        let characters = jobs.map(&BREEDS, |(breed, _)| breed.character(jobs));
        for ((breed, height), character) in BREEDS.into_iter().zip(characters) {
            let character = character?;
            let walk = character.clip_named("walk").context("a creature cannot walk")?;
            let back = character.joint_named(BACK).context("a creature has no back")?;
            let scale = height
                / character.pose_bounds(walk, 0.0).unwrap_or(character.bounds).size().y as f32;
            let team = if breed == Breed::Knight { Team::Defenders } else { Team::Attackers };
            let gear = Gear::OF_KNIGHT.iter().filter_map(|it| character.variant_named(it.name()));
            let (tint, variants) = (team.color(), gear.sum());
            let character = crowd.add_character(character)?;
            models.push(MarcherModel { character, walk, back, scale, tint, variants });
        }
        let torch = crowd.add_character(props::torch(jobs)?)?;

        let (mut rng, mut procession) = (Rng::with_seed(2), Self { files, ..Self::default() });
        let ranks = count.div_ceil(FILES.len()) as f64;
        for index in 0..count {
            let MarcherModel { character, walk, back, scale, tint, variants } =
                models[index / COMPANY % models.len()];
            let mut body = Spawn::new(character, Vec3::ZERO);
            body.scale = scale * (0.92 + 0.16 * rng.f32());
            (body.tint, body.variants) = (tint, variants);
            body.play = Play::looped(walk).skipping(rng.f32());
            let (unit, rank) = (crowd.spawn(body)?, (index / FILES.len()) as f64 + 0.4 * rng.f64());
            crowd.unit_mut(unit).context("a marcher is missing")?.match_speed(SPEED)?;
            let start = procession.files[index % FILES.len()].length() * rank / ranks;
            procession.marchers.push(Marcher { unit, start });
            if procession.torches.len() * count < torches * (index + 1) {
                let mut pole = Spawn::new(torch, Vec3::ZERO);
                (pole.attachment, pole.scale) = (Some((unit, back)), body.scale.recip());
                // The torch leans back by about as much as its bearer stoops.
                (pole.rotation, pole.play) =
                    (Quat::from_rotation_x(-0.2), pole.play.skipping(rng.f32()));
                procession.torches.push(crowd.spawn(pole)?);
            }
        }
        Ok(procession)
    }

    pub(super) fn light_count(&self) -> usize {
        self.torches.len()
    }

    pub(super) fn place(&self, seconds: f64, crowd: &mut Crowd, lights: &mut Vec<Light>) {
        for (marcher, file) in self.marchers.iter().zip(self.files.iter().cycle()) {
            let TrackPoint { position, ahead } =
                file.at(marcher.start + f64::from(SPEED) * seconds);
            if let Some(mut unit) = crowd.unit_mut(marcher.unit) {
                unit.teleport(position, Quat::from_rotation_y(ahead.x.atan2(ahead.z)));
            }
        }
        let poles = self.torches.iter().filter_map(|&torch| crowd.world_from_unit(torch));
        lights.extend(poles.enumerate().map(|(index, pole)| {
            let phase = 9.0 * seconds + 2.4 * index as f64;
            let flicker = 1.0 + 0.12 * phase.sin() + 0.08 * (2.3 * phase).sin();
            let flame = pole.transform_point3((WICK + 0.3 * Vec3::Y).as_dvec3());
            Light::point(flame, FIRE * flicker as f32, 11.0)
        }));
    }
}
