//! Chooses the queue families that draw and upload.

use ash::vk::{self, QueueFamilyProperties, QueueFlags};

/// What the family of the queue that draws must do.
pub(super) const DRAWING: QueueFlags =
    QueueFlags::from_raw(QueueFlags::GRAPHICS.as_raw() | QueueFlags::COMPUTE.as_raw());

/// The first family that draws, and of which `presents` is true.
pub(super) fn for_drawing(
    families: &[QueueFamilyProperties],
    presents: impl Fn(u32) -> bool,
) -> Option<u32> {
    let mut drawing = (0..).zip(families).filter(|(_, it)| it.queue_flags.contains(DRAWING));
    drawing.find(|&(index, _)| presents(index)).map(|(index, _)| index)
}

/// A family that uploads while another draws. A copy engine is best. AMD's may copy images only in
/// whole tiles, and then a compute family takes its place.
pub(super) fn for_uploads(families: &[QueueFamilyProperties]) -> Option<u32> {
    [QueueFlags::TRANSFER, QueueFlags::COMPUTE].into_iter().find_map(|wanted| {
        let suits = |family| speciality(family) == Some(wanted) && copies_any_rows(family);
        families.iter().position(suits).map(|index| index as u32)
    })
}

/// The most demanding work that a family can do. It is `None` for a video engine or the like, which
/// may be able to copy too, but is not there for it.
pub(super) fn speciality(family: &QueueFamilyProperties) -> Option<QueueFlags> {
    let flags = family.queue_flags & !(QueueFlags::SPARSE_BINDING | QueueFlags::PROTECTED);
    let general =
        [QueueFlags::GRAPHICS, QueueFlags::COMPUTE].into_iter().find(|&it| flags.contains(it));
    general.or((flags == QueueFlags::TRANSFER).then_some(flags))
}

pub(super) fn copies_any_rows(family: &QueueFamilyProperties) -> bool {
    family.queue_flags.intersects(DRAWING | QueueFlags::TRANSFER)
        && family.min_image_transfer_granularity == vk::Extent3D { width: 1, height: 1, depth: 1 }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::DeviceProfile::*;

    #[test]
    fn uploads_take_a_copy_engine_or_else_a_compute_family() {
        for (profile, uploads) in [(Nvidia, Some(1)), (Amd, Some(1)), (Intel, None), (Apple, None)]
        {
            let families = profile.model().families;
            assert_eq!(for_drawing(&families, |_| true), Some(0), "{profile}");
            assert_eq!(for_uploads(&families), uploads, "{profile}");
        }
        // In reverse, NVIDIA's video decoder and compute family come before its copy engine.
        let reversed = Vec::from_iter(Nvidia.model().families.into_iter().rev());
        assert_eq!((for_drawing(&reversed, |_| true), for_uploads(&reversed)), (Some(3), Some(2)));
    }

    #[test]
    fn a_window_takes_the_first_family_that_both_draws_and_presents() {
        assert_eq!(for_drawing(&Apple.model().families, |family| family >= 2), Some(2));
        assert_eq!(for_drawing(&Nvidia.model().families, |family| family >= 2), None);
    }
}
