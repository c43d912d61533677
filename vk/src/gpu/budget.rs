//! How much memory the device has room for.

use ash::vk;

use super::Device;

/// The room in the memory that holds meshes, textures and render targets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MemoryBudget {
    /// How much the process can use before allocations fail or become slow.
    pub budget_bytes: u64,
    /// How much the process uses. It may exceed the budget.
    pub usage_bytes: u64,
}

impl Device {
    /// The driver's budget, or the cap of the options or the profile if that leaves less room.
    /// Against a cap, only Farfield's own memory counts as used.
    pub(crate) fn memory_budget(&self) -> Option<MemoryBudget> {
        let capped = self.adapter.max_memory_bytes.map(|budget_bytes| MemoryBudget {
            budget_bytes,
            usage_bytes: self.stats().device_bytes,
        });
        let room = |it: &MemoryBudget| i128::from(it.budget_bytes) - i128::from(it.usage_bytes);
        capped.into_iter().chain(self.reported_budget()).min_by_key(room)
    }

    /// The extension only adds to a query of the physical device, so it need not be enabled, and a
    /// host has nothing to do for it.
    fn reported_budget(&self) -> Option<MemoryBudget> {
        let heaps = self.adapter.budget_heaps.as_ref()?;
        let mut budgets = vk::PhysicalDeviceMemoryBudgetPropertiesEXT::default();
        let mut chain = vk::PhysicalDeviceMemoryProperties2::default().push_next(&mut budgets);
        // SAFETY: the device offers the extension.
        unsafe {
            self.instance.raw.get_physical_device_memory_properties2(self.adapter.raw, &mut chain);
        }
        let [budget_bytes, usage_bytes] = [budgets.heap_budget, budgets.heap_usage]
            .map(|bytes| heaps.iter().map(|&heap| bytes[heap]).fold(0, u64::saturating_add));
        // Vulkan allows no budget of zero, but some drivers give one.
        (budget_bytes > 0).then_some(MemoryBudget { budget_bytes, usage_bytes })
    }
}
