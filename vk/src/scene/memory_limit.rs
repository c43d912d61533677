//! Holds a scene's budget to the memory that the device has room for.

use crate::gpu::MemoryBudget;

/// The driver is asked once in this many updates, since that can take a system call.
pub(super) const INTERVAL: u64 = 16;

/// This part of the device's budget is left free, and smaller changes of the limit are ignored.
const MARGIN_PART: u64 = 16;

/// The limit for a streaming budget of `asked_bytes`, or `None` if all of that fits. `own_bytes` of
/// the device's usage are the scene's pages, and `current` is the limit so far.
pub(super) fn limit(
    device: MemoryBudget,
    own_bytes: u64,
    asked_bytes: u64,
    current: Option<u64>,
) -> Option<u64> {
    let margin = device.budget_bytes / MARGIN_PART;
    let others = device.usage_bytes.saturating_sub(own_bytes);
    let room = (device.budget_bytes - margin).saturating_sub(others);
    // Each change resizes the staging memory and may evict, so a limit is kept while it is close.
    let limit = current.filter(|it| it.abs_diff(room) < margin / 2).unwrap_or(room);
    (limit < asked_bytes).then_some(limit)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_limit_is_what_others_leave_and_ignores_small_changes() {
        let using = |usage_bytes| MemoryBudget { budget_bytes: 1600, usage_bytes };
        assert_eq!(limit(using(700), 200, 1000, None), None);
        assert_eq!(limit(using(900), 200, 1000, None), Some(800));
        assert_eq!(limit(using(1500), 800, 1000, Some(800)), Some(800));
        assert_eq!(limit(using(1540), 800, 1000, Some(800)), Some(800));
        assert_eq!(limit(using(1600), 800, 1000, Some(800)), Some(700));
        assert_eq!(limit(using(4000), 800, 1000, Some(800)), Some(0));
        assert_eq!(limit(using(900), 800, 1000, Some(800)), None);
    }
}
