//! Shows soldiers as units of the crowd, with their health bars, icons and selection rings.

use anyhow::Context;
use farfield_core::crowd::{CharacterId, Crowd, Play, Spawn, UnitId};
use farfield_core::glam::{Quat, Vec3, ivec2, uvec2};
use farfield_jobs::Jobs;
use farfield_vk::{Anchor, Bar, Decal, Icon, MarkId, Scene, Sprite};

use super::content::ICON_SIDE;
use super::state::{Activity, Kind, Soldier};
use crate::horde::{Breed, Gear, Team};

/// The characters of the player's soldiers and the sentries, of the orcs, and of the goblins.
pub(super) struct Cast(Vec<CharacterId>);

impl Cast {
    pub(super) fn new(crowd: &mut Crowd, jobs: &Jobs) -> anyhow::Result<Self> {
        let baked = jobs.map(&[Breed::Knight, Breed::Orc, Breed::Goblin], |it| it.character(jobs));
        let added = baked.into_iter().map(|character| Ok(crowd.add_character(character?)?));
        Ok(Self(added.collect::<anyhow::Result<_>>()?))
    }
}

pub(super) struct Figure {
    pub unit: UnitId,
    character: CharacterId,
    activity: Option<Activity>,
    bar: MarkId<Bar>,
    icon: MarkId<Icon>,
    ring: MarkId<Decal>,
}

/// The icon with this index in the atlas.
pub(super) fn sprite(index: u32) -> Sprite {
    Sprite::new([index * ICON_SIDE, 0], [ICON_SIDE; 2])
}

pub(super) fn side_color(is_ours: bool) -> [u8; 3] {
    if is_ours { Team::Defenders.color() } else { Team::Attackers.color() }
}

impl Figure {
    pub(super) fn new(soldier: &Soldier, cast: &Cast, scene: &mut Scene) -> anyhow::Result<Self> {
        let ([human, orc, goblin], kind) = ([0, 1, 2].map(|it| cast.0[it]), soldier.kind);
        let (character, gear): (_, &[_]) = match kind {
            Kind::Knight => (human, &Gear::OF_KNIGHT),
            Kind::Archer | Kind::Sentry => (human, &[Gear::Hood, Gear::Bow, Gear::SlackString]),
            Kind::Orc => (orc, &[]),
            Kind::Goblin => (goblin, &[]),
        };
        let model = scene.crowd.character(character).context("a character is gone")?;
        let mut spawn = Spawn::precise(character, soldier.position);
        spawn.variants = gear.iter().filter_map(|it| model.variant_named(it.name())).sum();
        (spawn.rotation, spawn.tint) = (rotation(soldier), side_color(kind.is_ours()));
        spawn.scale = if kind == Kind::Goblin { 0.7 } else { 1.0 };
        let unit = scene.crowd.spawn(spawn)?;

        // Marks on a unit follow it on the GPU, and are hidden and removed with it.
        let (marks, overhead) = (&mut scene.marks, Anchor::Unit(unit, 2.3 * spawn.scale * Vec3::Y));
        let (mut bar, mut icon) =
            (Bar::new(overhead, 1.0), Icon::new(overhead, sprite(kind.shoots().into())));
        (bar.size, bar.max_distance) = (uvec2(16, 4), 110.0);
        (icon.offset, icon.max_distance) = (ivec2(0, -9), 60.0);
        if !kind.is_ours() {
            bar.color = [235, 60, 40, 255];
        }
        let (bar, icon) = (marks.bars.add(bar)?, marks.icons.add(icon)?);
        let ring = marks.decals.add(Decal::ring(unit, 0.7, [120, 255, 120, 255]))?;
        Ok(Self { unit, character, activity: None, bar, icon, ring })
    }

    pub(super) fn show(
        &mut self,
        soldier: &Soldier,
        is_seen: bool,
        scene: &mut Scene,
    ) -> anyhow::Result<()> {
        let traits = soldier.kind.traits();
        let clip = match soldier.activity {
            Activity::Stand => "idle",
            Activity::Run => "run",
            Activity::Attack if soldier.kind.shoots() => "shoot",
            Activity::Attack => "attack",
            Activity::Dead => "death",
        };
        let clip = scene.crowd.character(self.character).and_then(|it| it.clip_named(clip));
        let clip = clip.context("a character lacks a clip")?;
        let mut unit = scene.crowd.unit_mut(self.unit).context("a unit is gone")?;
        unit.move_to_precise(soldier.position, rotation(soldier));
        // In no layer, a unit has no picture, no shadow and no marks.
        unit.set_layers(is_seen.into());
        let before = self.activity.replace(soldier.activity);
        match soldier.activity {
            same if before == Some(same) => {}
            Activity::Dead if before.is_none() => unit.play(Play::held(clip).skipping(60.0))?,
            Activity::Dead => unit.play(Play::held(clip).fading(0.2))?,
            Activity::Attack => unit.play(Play::looped(clip).fading(0.2))?,
            // Neighbours start at different moments, so that they are out of step.
            _ => {
                unit.play(Play::looped(clip).fading(0.2).skipping(self.unit.index() as f32 * 0.37))?
            }
        }
        if soldier.activity == Activity::Run {
            unit.match_speed(traits.speed as f32)?;
        }

        let health = f32::from(soldier.health) / f32::from(traits.health);
        let has_bar = soldier.is_selected || (soldier.is_alive() && health < 1.0);
        let (marks, is_selected) = (&mut scene.marks, soldier.is_selected.into());
        marks.bars.edit(self.bar, |bar| (bar.value, bar.layers) = (health, has_bar.into()))?;
        marks.icons.edit(self.icon, |icon| icon.layers = is_selected)?;
        Ok(marks.decals.edit(self.ring, |ring| ring.layers = is_selected)?)
    }
}

fn rotation(soldier: &Soldier) -> Quat {
    Quat::from_rotation_y(soldier.facing.x.atan2(soldier.facing.z) as f32)
}
