//! Makes a scene show a game. It only reads the game, so nothing that is drawn can change the result.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Context;
use farfield_core::asset::AlphaMode;
use farfield_core::crowd::{Spawn, UnitId};
use farfield_core::dynamic::{DynamicId, ModelId};
use farfield_core::glam::{DAffine3, DQuat, DVec3, Quat, ivec2, uvec2, vec4};
use farfield_core::{ObjectId, PlacementId};
use farfield_jobs::Jobs;
use farfield_vk::{Decal, DecalShape, Gpu, GpuTexture, Icon, LineStyle, Lines, Scene, TexelFormat};

use super::content::{self, BANNER, GATE, ICON_SIDE, ICONS};
use super::figures::{Cast, Figure, side_color, sprite};
use super::fog::Fog;
use super::game::{BANNER_REACH, GATE_REACH, Game, Level};
use super::navigation::ground;
use super::state::{Gate, Outcome, STEP, Wall};

pub(super) struct View {
    valley: PlacementId,
    cast: Cast,
    fog: Fog,
    wall_model: ModelId,
    arrow_model: ModelId,
    /// The wall that the player is planning.
    ghost: DynamicId,
    banner: UnitId,
    /// The lifted leaves of the gate, each with its transform when it is closed.
    gate: Vec<(DynamicId, DAffine3)>,
    /// The gate's angle before the last step, and after it.
    gate_degrees: [f64; 2],
    figures: Vec<Figure>,
    walls: Vec<DynamicId>,
    arrows: BTreeMap<u32, DynamicId>,
    hidden: BTreeSet<ObjectId>,
}

impl View {
    pub(super) fn new(
        level: &Level,
        game: &Game,
        scene: &mut Scene,
        gpu: &Gpu,
        jobs: &Jobs,
    ) -> anyhow::Result<Self> {
        let valley =
            scene.streamer().worlds().next().context("there is no valley")?.first_placement();
        let mut gate = Vec::new();
        for &leaf in &level.gate_leaves {
            let leaf = scene.lift(valley, leaf)?;
            gate.extend(scene.objects.transform(leaf).map(|closed| (leaf, closed)));
        }
        let wall = content::wall()?;
        let ghost = wall
            .with_materials(|it| (it.alpha_mode, it.casts_shadows) = (AlphaMode::Blend, false))?;
        let ghost = scene.objects.add_model(ghost);

        let mut banner =
            Spawn::precise(scene.crowd.add_character(crate::horde::banner(jobs)?)?, BANNER);
        (banner.scale, banner.rotation) = (2.2, Quat::from_rotation_y(-1.3));
        let mut flag = Icon::new(BANNER + 9.0 * DVec3::Y, sprite(2));
        (flag.size, flag.offset, flag.color) = (flag.size * 2, ivec2(6, -8), [255, 215, 90, 255]);
        scene.marks.icons.add(flag)?;
        scene.marks.atlas = Some(atlas(gpu)?);
        for (middle, reach) in [(BANNER, BANNER_REACH), (GATE, GATE_REACH)] {
            let mut ring = Decal::ring(middle, reach as f32, [255, 215, 90, 170]);
            (ring.shape, ring.height) = (DecalShape::Ring { width: 0.15 }, 1.0);
            scene.marks.decals.add(ring)?;
        }
        Ok(Self {
            valley,
            cast: Cast::new(&mut scene.crowd, jobs)?,
            fog: Fog::new(game, scene, gpu, jobs)?,
            wall_model: scene.objects.add_model(wall),
            arrow_model: scene.objects.add_model(content::arrow()?),
            ghost: scene.objects.add(ghost, DAffine3::IDENTITY)?,
            banner: scene.crowd.spawn(banner)?,
            gate,
            gate_degrees: [0.0; 2],
            figures: Vec::new(),
            walls: Vec::new(),
            arrows: BTreeMap::new(),
            hidden: BTreeSet::new(),
        })
    }

    /// Takes away what was shown of another game, and shows this one.
    pub(super) fn start(
        &mut self,
        game: &Game,
        scene: &mut Scene,
        jobs: &Jobs,
    ) -> anyhow::Result<()> {
        for figure in self.figures.drain(..) {
            scene.crowd.remove(figure.unit);
        }
        for object in self.walls.drain(..).chain(std::mem::take(&mut self.arrows).into_values()) {
            scene.objects.remove(object);
        }
        for soldier in &game.state.soldiers {
            self.figures.push(Figure::new(soldier, &self.cast, scene)?);
        }
        self.gate_degrees = [game.state.gate.degrees.into(); 2];
        self.fog.forget();
        self.show_step(game, scene, jobs)
    }

    /// Called after each step. The GPU moves the units to their new places until the next.
    pub(super) fn show_step(
        &mut self,
        game: &Game,
        scene: &mut Scene,
        jobs: &Jobs,
    ) -> anyhow::Result<()> {
        let (state, now) = (&game.state, scene.crowd.time());
        scene.crowd.begin_step(now..now + STEP);
        let seen = jobs.map(&state.soldiers, |it| it.kind.is_ours() || game.sees(it.eyes()));
        for ((figure, soldier), is_seen) in self.figures.iter_mut().zip(&state.soldiers).zip(seen) {
            figure.show(soldier, is_seen, scene)?;
        }
        if let Some(mut banner) = scene.crowd.unit_mut(self.banner) {
            banner.set_tint(side_color(matches!(state.outcome, Some((Outcome::Won, _)))));
        }
        self.gate_degrees = [self.gate_degrees[1], state.gate.degrees.into()];
        Ok(())
    }

    /// Called for each frame, which is `share` of the way from the last step to the next.
    pub(super) fn show_frame(
        &mut self,
        game: &Game,
        share: f64,
        scene: &mut Scene,
        jobs: &Jobs,
    ) -> anyhow::Result<()> {
        self.fog.update(game, scene.crowd.time(), jobs)?;
        let hidden = BTreeSet::from_iter(game.hidden_objects());
        for object in hidden.symmetric_difference(&self.hidden) {
            scene.set_hidden_in(self.valley, *object, hidden.contains(object))?;
        }
        self.hidden = hidden;

        let (state, objects) = (&game.state, &mut scene.objects);
        for wall in &state.walls[self.walls.len()..] {
            self.walls.push(objects.add(self.wall_model, wall.transform())?);
        }
        let [before, after] = self.gate_degrees;
        for &(leaf, closed) in &self.gate {
            objects.set_transform(leaf, Gate::swung(closed, before + (after - before) * share))?;
        }
        for (_, gone) in self.arrows.extract_if(.., |key, _| !state.arrows.contains_key(key)) {
            objects.remove(gone);
        }
        for (&key, arrow) in &state.arrows {
            let turn = DQuat::from_rotation_arc(DVec3::Z, arrow.velocity.normalize_or(DVec3::Z));
            let transform =
                DAffine3::from_rotation_translation(turn, arrow.from.lerp(arrow.position, share));
            match self.arrows.get(&key) {
                Some(&object) => objects.set_transform(object, transform)?,
                None => _ = self.arrows.insert(key, objects.add(self.arrow_model, transform)?),
            }
        }
        Ok(())
    }

    /// Shows a planned wall in green, or in red if it cannot be built.
    pub(super) fn show_ghost(
        &self,
        game: &Game,
        plan: Option<Wall>,
        scene: &mut Scene,
    ) -> anyhow::Result<()> {
        scene.objects.set_layers(self.ghost, plan.is_some().into())?;
        let Some(wall) = plan else { return Ok(()) };
        let color = if game.check_site(wall).is_ok() {
            vec4(0.8, 5.0, 4.0, 0.6)
        } else {
            vec4(5.0, 0.4, 0.4, 0.6)
        };
        scene.objects.set_tint(self.ghost, color)?;
        Ok(scene.objects.teleport(self.ghost, wall.transform())?)
    }
}

/// Draws each soldier's path, each arrow's last ray, and the boxes that arrows can hit.
pub(super) fn draw_lines(game: &Game, lines: &mut Lines) {
    for soldier in &game.state.soldiers {
        let Some(order) = soldier.order else { continue };
        let path = game.navigation.path(soldier.position, order.rally);
        let path = path.filter_map(|it| Some(ground(&game.collision, it)? + 0.3 * DVec3::Y));
        let color = if soldier.kind.is_ours() { [90, 220, 255, 255] } else { [255, 110, 70, 255] };
        lines.path([soldier.chest()].into_iter().chain(path), color);
    }
    for arrow in game.state.arrows.values() {
        match arrow.is_stuck {
            true => lines.sphere(arrow.position, 0.2, [255, 240, 80, 255]),
            false => {
                lines.line(arrow.from, arrow.position, LineStyle::new([255, 240, 80, 255]).on_top())
            }
        }
    }
    for (_, body) in game.collision.bodies().iter().filter(|(_, it)| it.layers != 0) {
        lines.cuboid(body.shape.bounds(), body.transform, [255, 255, 255, 70]);
    }
}

fn atlas(gpu: &Gpu) -> anyhow::Result<GpuTexture> {
    let texels = ICONS.concat().into_bytes().into_iter().flat_map(|texel| match texel {
        b'#' => [255; 4],
        b'.' => [0, 0, 0, 200],
        _ => [0; 4],
    });
    let size = uvec2(3 * ICON_SIDE, ICON_SIDE);
    Ok(GpuTexture::new(gpu, size, TexelFormat::Srgba8, &Vec::from_iter(texels))?)
}
