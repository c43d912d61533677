//! A collision scene that follows the drawn one, so that a game places and hides things once.

use std::collections::BTreeMap;
use std::ops::Deref;

use farfield_core::collision::{Bodies, CollisionError, CollisionScene, CollisionWorld};
use farfield_core::stream::WorldId;
use farfield_core::{ObjectId, PlacementId};

use super::Scene;

/// [`Scene::collision`]: a [`CollisionScene`] whose placements and hidden objects follow the
/// scene's. It has all the queries of one, and the game changes only its bodies.
#[derive(Debug)]
pub struct SceneCollision {
    scene: CollisionScene,
    /// The worlds that collide.
    worlds: BTreeMap<WorldId, CollisionWorld>,
}

impl Scene {
    /// Makes a world collide, in all the placements that it has or gets. From then on,
    /// [`collision`](field@Self::collision) follows every placement that moves and every object that is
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
    pub(super) fn new() -> Self {
        Self { scene: CollisionScene::new(), worlds: BTreeMap::new() }
    }

    /// The game's own bodies, to add, move and remove. They are not drawn.
    pub fn bodies_mut(&mut self) -> &mut Bodies {
        self.scene.bodies_mut()
    }

    pub(super) fn set_hidden(&mut self, placement: PlacementId, object: ObjectId, hidden: bool) {
        // A world may not collide, and the drawn scene reports an unknown placement or object.
        _ = self.scene.set_hidden_in(placement, object, hidden);
    }
}

impl Deref for SceneCollision {
    type Target = CollisionScene;

    fn deref(&self) -> &CollisionScene {
        &self.scene
    }
}
