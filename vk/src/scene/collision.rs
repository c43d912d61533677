//! A collision scene that follows the drawn one, so that a game places and hides things once.

use std::collections::BTreeMap;

use farfield_core::collision::{Bodies, CollisionError, CollisionScene, CollisionWorld};
use farfield_core::stream::WorldId;
use farfield_core::{ObjectId, PlacementId};

use super::Scene;

#[derive(Default)]
pub(super) struct SceneCollision {
    scene: CollisionScene,
    /// The worlds that collide.
    worlds: BTreeMap<WorldId, CollisionWorld>,
}

impl Scene {
    /// Makes a world collide, in all the placements that it has or gets. From then on,
    /// [`collision`](Self::collision) follows every placement that moves and every object that is
    /// hidden. Call it again to swap in another region of the world.
    ///
    /// # Errors
    /// If the scene has no such world, or `collision` was read from a world with another number of
    /// objects.
    pub fn set_collision(
        &mut self,
        world: WorldId,
        collision: &CollisionWorld,
    ) -> Result<(), CollisionError> {
        let objects = self.streamer.world(world).map(|world| world.file().info().objects);
        if objects != Some(collision.objects()) {
            return Err(CollisionError::WrongWorld);
        }
        self.collision.worlds.insert(world, collision.clone());
        for placement in Vec::from_iter(self.streamer.placements_of(world)) {
            self.place_collision(placement);
            for object in Vec::from_iter(self.hidden_objects(placement)) {
                self.collision.set_hidden(placement, object, true);
            }
        }
        Ok(())
    }

    /// What rays hit and walkers stand on: the worlds that were [made to
    /// collide](Self::set_collision), and the bodies. It sees changes at once, with no update.
    pub fn collision(&self) -> &CollisionScene {
        &self.collision.scene
    }

    /// The bodies of [`collision`](Self::collision), to add, move and remove. They are not drawn.
    pub fn bodies_mut(&mut self) -> &mut Bodies {
        self.collision.scene.bodies_mut()
    }

    /// Follows a placement that has been added, moved or removed, or whose world has new data.
    pub(super) fn place_collision(&mut self, id: PlacementId) {
        let SceneCollision { scene, worlds } = &mut self.collision;
        let placed = self.streamer.placement(id);
        let Some((world, &to)) = placed.and_then(|(it, to)| Some((worlds.get(&it.id())?, to)))
        else {
            scene.remove_placement(id);
            return;
        };
        let outcome = match scene.placement(id) {
            Some((known, _)) if known == world => scene.move_placement(id, to),
            _ => scene.insert_placement(id, world, to),
        };
        outcome.expect("the streamer has checked the placement");
    }

    pub(super) fn remove_collision(&mut self, world: WorldId) {
        if self.collision.worlds.remove(&world).is_some() {
            let placements = Vec::from_iter(self.collision.scene.placements());
            placements.into_iter().for_each(|placement| self.place_collision(placement));
        }
    }
}

impl SceneCollision {
    pub(super) fn set_hidden(&mut self, placement: PlacementId, object: ObjectId, hidden: bool) {
        // The caller has checked the object, so this fails only for a world that does not collide.
        _ = self.scene.set_hidden_in(placement, object, hidden);
    }
}
