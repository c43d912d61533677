//! The view options that hide objects from the start.

use anyhow::ensure;
use farfield_core::ObjectId;
use farfield_core::file::World;
use farfield_core::stream::WorldId;
use farfield_vk::Scene;

#[derive(clap::Args, Clone, Debug)]
#[command(next_help_heading = "View options")]
pub(super) struct HidingArgs {
    /// Hide all objects of this name; may be repeated
    #[arg(long, value_name = "NAME")]
    hide: Vec<String>,
    /// Hide the objects with these ids
    #[arg(long, value_name = "ID,ID", value_delimiter = ',')]
    hide_ids: Vec<u32>,
}

impl HidingArgs {
    pub(super) fn apply(
        &self,
        scene: &mut Scene,
        id: WorldId,
        world: &World,
    ) -> anyhow::Result<()> {
        let mut objects = Vec::from_iter(self.hide_ids.iter().copied().map(ObjectId));
        for name in &self.hide {
            let found = world.find_objects(name)?;
            ensure!(!found.is_empty(), "no object is named {name:?}; case matters");
            objects.extend(found);
        }
        Ok(objects.into_iter().try_for_each(|object| scene.set_hidden(id, object, true))?)
    }
}
