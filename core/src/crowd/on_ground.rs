//! Moves all units over the ground, with one batched query for each group.

use farfield_jobs::Jobs;
use fearless_simd::{Level, Simd, dispatch};
use glam::{DVec3, Quat};

use super::batches::Group;
use super::edit::{GROUP, set_slots};
use super::packed_batch::PackedBatch;
use super::{Crowd, UnitId, UnitMut};
use crate::collision::{CollisionScene, Walkable};
use crate::ground::{Ground, PointBatch};
use crate::select::prefetch::prefetch;

/// Where the units of one group go, in the world.
struct Moves {
    positions: PointBatch,
    rotations: [Quat; GROUP],
    /// One bit for each unit that moves.
    lanes: u64,
}

impl Crowd {
    /// Moves units over the ground, in parallel. It is like [`write_all`](Self::write_all) with
    /// [`Ground::at`] and [`move_to_precise`](UnitMut::move_to_precise), but much faster.
    ///
    /// `step` is called for every unit that is not attached to another, and may change it. It returns
    /// the unit's next position and rotation, or `None` to leave it where it is. The position is in
    /// the world, so it includes the crowd's [`origin`](Self::origin). The unit goes to the ground
    /// above or beneath that position or, if there is none, to the position itself.
    ///
    /// ```
    /// # use farfield_core::{crowd::Crowd, glam::Vec3, ground::Ground};
    /// fn march(crowd: &mut Crowd, ground: &Ground, jobs: &farfield_jobs::Jobs) {
    ///     let origin = crowd.origin;
    ///     crowd.move_all_on(jobs, ground, |unit| {
    ///         let step = unit.rotation() * Vec3::Z * 0.02;
    ///         Some((origin + unit.precise_position() + step.as_dvec3(), unit.rotation()))
    ///     });
    /// }
    /// ```
    pub fn move_all_on(
        &mut self,
        jobs: &Jobs,
        ground: &Ground,
        step: impl Fn(&mut UnitMut) -> Option<(DVec3, Quat)> + Sync,
    ) {
        self.move_all(jobs, |points, lanes| ground.project_batch(points, lanes), step);
    }

    /// Like [`move_all_on`](Self::move_all_on), but each unit goes to the
    /// [ground below](CollisionScene::ground_below) its next position, which may be a bridge, a
    /// floor or a body. Give that position the unit's present height, so that it stays on its level.
    pub fn move_all_over(
        &mut self,
        jobs: &Jobs,
        scene: &CollisionScene,
        walkable: &Walkable,
        step: impl Fn(&mut UnitMut) -> Option<(DVec3, Quat)> + Sync,
    ) {
        let project = |points: &mut PointBatch, lanes| {
            for lane in set_slots(0, lanes) {
                if let Some(foot) = scene.ground_below(points.get(lane), walkable) {
                    points.set(lane, foot.position);
                }
            }
        };
        self.move_all(jobs, project, step);
    }

    /// `project` moves those of a group's points to the ground whose bits are set.
    fn move_all(
        &mut self,
        jobs: &Jobs,
        project: impl Fn(&mut PointBatch, u64) + Sync,
        step: impl Fn(&mut UnitMut) -> Option<(DVec3, Quat)> + Sync,
    ) {
        let origin = self.origin;
        jobs.with_min_batch(2).for_each_mut(&mut self.batches(), |_, batch| {
            let mut moves = Moves {
                positions: PointBatch::new(),
                rotations: [Quat::IDENTITY; GROUP],
                lanes: 0,
            };
            for mut group in batch.groups() {
                group.plan(&mut moves, &step);
                project(&mut moves.positions, moves.lanes);
                group.carry_out(&moves, origin);
            }
        });
    }
}

impl Group<'_> {
    #[inline]
    fn plan(&mut self, moves: &mut Moves, step: impl Fn(&mut UnitMut) -> Option<(DVec3, Quat)>) {
        let mut lanes = 0;
        for lane in 0..self.units.len().min(GROUP) {
            let mut unit = self.unit_mut(lane);
            if unit.is_alive()
                && unit.attachment().is_none()
                && let Some((position, rotation)) = step(&mut unit)
            {
                moves.positions.set(lane, position);
                moves.rotations[lane] = rotation;
                lanes |= 1 << lane;
            }
        }
        moves.lanes = lanes;
    }

    fn carry_out(&mut self, moves: &Moves, origin: DVec3) {
        if self.context.is_stepping {
            for lane in set_slots(0, moves.lanes) {
                let position = moves.positions.get(lane) - origin;
                self.unit_mut(lane).move_to_precise(position, moves.rotations[lane]);
            }
        } else {
            dispatch!(Level::new(), simd => self.teleport(simd, moves, origin));
        }
    }

    #[inline(always)]
    fn teleport<S: Simd>(&mut self, simd: S, moves: &Moves, origin: DVec3) {
        let packed = PackedBatch::new(simd, &moves.positions, origin, &moves.rotations);
        self.dirty.changed |= moves.lanes;
        for lane in set_slots(0, moves.lanes) {
            // The processor's own prefetching does not run on while the ground is searched.
            prefetch(simd, self.units, lane + 2 * GROUP);
            let unit = &mut self.units[lane];
            packed.place(lane, unit);
            unit.stop_interpolating();
        }
    }

    #[inline]
    fn unit_mut(&mut self, lane: usize) -> UnitMut<'_> {
        UnitMut {
            id: UnitId {
                slot: (self.first_slot + lane) as u32,
                generation: self.generations[lane],
            },
            unit: &mut self.units[lane],
            dirty: self.dirty,
            side: self.side,
            context: self.context,
        }
    }
}
