//! Names objects and labels commands, for tools such as RenderDoc and for validation messages.

use std::ffi::{CStr, CString};

use ash::{ext, vk};

use super::instance::Instance;
use super::loader::searching_lists;

/// The functions of `VK_EXT_debug_utils`. If the instance lacks it, every method does nothing.
pub(crate) struct DebugUtils(Option<ext::debug_utils::Device>);

impl DebugUtils {
    pub(super) fn new(instance: &Instance, device: &ash::Device) -> Self {
        // An instance gives out an extension's functions only if that extension is enabled, which
        // is the only way to learn this of a host's instance.
        let name = c"vkSetDebugUtilsObjectNameEXT".as_ptr();
        // SAFETY: the instance is alive, and the name ends in a null.
        let found = unsafe { instance.entry.get_instance_proc_addr(instance.raw.handle(), name) };
        Self(
            found.map(|_| searching_lists(|| ext::debug_utils::Device::new(&instance.raw, device))),
        )
    }

    /// # Safety
    /// The object must be a live one of this device, which no other thread uses meanwhile.
    pub(crate) unsafe fn name(&self, object: impl vk::Handle, name: &str) {
        let (Some(functions), Ok(name)) = (&self.0, CString::new(name)) else { return };
        let info = vk::DebugUtilsObjectNameInfoEXT::default().object_handle(object);
        let info = info.object_name(&name);
        // SAFETY: the caller's promise. If memory runs out, the object works without a name.
        _ = searching_lists(|| unsafe { functions.set_debug_utils_object_name(&info) });
    }

    /// Begins a label, which is cut to 63 bytes. The text is copied on the stack, so that frames do
    /// not allocate.
    ///
    /// # Safety
    /// The command buffer must be recording, and [`end_label`](Self::end_label) must follow.
    pub(super) unsafe fn begin_label(&self, commands: vk::CommandBuffer, name: &str) {
        let Some(functions) = &self.0 else { return };
        let mut text = [0; 64];
        let name = &name[..name.floor_char_boundary(text.len() - 1)];
        text[..name.len()].copy_from_slice(name.as_bytes());
        let name = CStr::from_bytes_until_nul(&text).unwrap_or_default();
        let label = vk::DebugUtilsLabelEXT::default().label_name(name);
        // SAFETY: the caller's promise.
        searching_lists(|| unsafe { functions.cmd_begin_debug_utils_label(commands, &label) });
    }

    /// # Safety
    /// The command buffer must be recording, and a label must have been begun in it.
    pub(super) unsafe fn end_label(&self, commands: vk::CommandBuffer) {
        let Some(functions) = &self.0 else { return };
        // SAFETY: the caller's promise.
        searching_lists(|| unsafe { functions.cmd_end_debug_utils_label(commands) });
    }
}
