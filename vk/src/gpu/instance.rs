//! The Vulkan instance, its validation messages, and window surfaces.

use std::ffi::{CStr, c_void};
use std::sync::Arc;

use ash::{ext, khr, vk};
use parking_lot::Mutex;

use super::loader::{self, changing_lists};
use crate::error::{Error, Result};

pub(super) const API_VERSION: u32 = vk::API_VERSION_1_3;

const VALIDATION_LAYER: &CStr = c"VK_LAYER_KHRONOS_validation";

type Messages = Mutex<Vec<String>>;

pub(crate) struct Instance {
    pub(crate) raw: ash::Instance,
    pub(crate) entry: ash::Entry,
    messenger: Option<(ext::debug_utils::Instance, vk::DebugUtilsMessengerEXT)>,
    messages: Arc<Messages>,
    /// Whether `raw` is a host's, and so never destroyed.
    is_adopted: bool,
}

impl Instance {
    pub(crate) fn new(validate: bool, required_extensions: &[&CStr]) -> Result<Arc<Self>> {
        let entry = loader::load()?;
        // SAFETY: these queries have no preconditions.
        let (layers, offered) = unsafe {
            (
                entry.enumerate_instance_layer_properties()?,
                entry.enumerate_instance_extension_properties(None)?,
            )
        };
        let mut extensions = required_extensions.to_vec();
        let mut flags = vk::InstanceCreateFlags::empty();
        // MoltenVK is listed only to programs that ask for it.
        if offers(&offered, khr::portability_enumeration::NAME) {
            extensions.push(khr::portability_enumeration::NAME);
            flags |= vk::InstanceCreateFlags::ENUMERATE_PORTABILITY_KHR;
        }
        if validate {
            if !layers.iter().any(|layer| layer.layer_name_as_c_str() == Ok(VALIDATION_LAYER)) {
                return Err(Error::NoValidationLayers);
            }
            extensions.push(ext::validation_features::NAME);
        }
        // Objects are always named, so that any run can be captured in a graphics debugger.
        if validate || offers(&offered, ext::debug_utils::NAME) {
            extensions.push(ext::debug_utils::NAME);
        }

        let messages = Arc::<Messages>::default();
        let application =
            vk::ApplicationInfo::default().engine_name(c"Farfield").api_version(API_VERSION);
        let extensions: Vec<_> = extensions.iter().map(|name| name.as_ptr()).collect();
        let mut info = vk::InstanceCreateInfo::default()
            .flags(flags)
            .application_info(&application)
            .enabled_extension_names(&extensions);
        let (layers, mut messenger) = ([VALIDATION_LAYER.as_ptr()], messenger_info(&messages));
        let checks = [vk::ValidationFeatureEnableEXT::SYNCHRONIZATION_VALIDATION];
        let mut checks = vk::ValidationFeaturesEXT::default().enabled_validation_features(&checks);
        if validate {
            info =
                info.enabled_layer_names(&layers).push_next(&mut checks).push_next(&mut messenger);
        }
        // SAFETY: all that `info` points to is alive, and `messages` outlives the instance.
        let created = changing_lists(|| unsafe { entry.create_instance(&info, None) });
        let raw = created.map_err(|result| match result {
            vk::Result::ERROR_INCOMPATIBLE_DRIVER | vk::Result::ERROR_EXTENSION_NOT_PRESENT => {
                Error::NoDriver(format!("{result:?}"))
            }
            other => other.into(),
        })?;

        let mut instance = Self { raw, entry, messenger: None, messages, is_adopted: false };
        if validate {
            let utils = ext::debug_utils::Instance::new(&instance.entry, &instance.raw);
            // SAFETY: the extension is enabled, and `messages` outlives the messenger.
            let messenger = unsafe {
                utils.create_debug_utils_messenger(&messenger_info(&instance.messages), None)
            }?;
            instance.messenger = Some((utils, messenger));
        }
        Ok(Arc::new(instance))
    }

    pub(super) fn adopt(entry: &ash::Entry, raw: &ash::Instance) -> Arc<Self> {
        let (raw, entry, messages) = (raw.clone(), entry.clone(), Arc::default());
        Arc::new(Self { raw, entry, messenger: None, messages, is_adopted: true })
    }

    /// The validation messages, which go on arriving until the instance is gone.
    pub(super) fn messages(&self) -> Arc<Messages> {
        self.messages.clone()
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        if self.is_adopted {
            return;
        }
        // SAFETY: devices and surfaces hold the instance, so none is left.
        unsafe {
            if let Some((utils, messenger)) = &self.messenger {
                utils.destroy_debug_utils_messenger(*messenger, None);
            }
            changing_lists(|| self.raw.destroy_instance(None));
        }
    }
}

pub(super) fn offers(extensions: &[vk::ExtensionProperties], name: &CStr) -> bool {
    extensions.iter().any(|extension| extension.extension_name_as_c_str() == Ok(name))
}

/// General messages are left out: they are the loader's remarks on other drivers and layers.
fn messenger_info(messages: &Arc<Messages>) -> vk::DebugUtilsMessengerCreateInfoEXT<'static> {
    use vk::{
        DebugUtilsMessageSeverityFlagsEXT as Severity, DebugUtilsMessageTypeFlagsEXT as Kind,
    };
    vk::DebugUtilsMessengerCreateInfoEXT::default()
        .message_severity(Severity::WARNING | Severity::ERROR)
        .message_type(Kind::VALIDATION | Kind::PERFORMANCE)
        .pfn_user_callback(Some(keep_message))
        .user_data(Arc::as_ptr(messages).cast_mut().cast())
}

unsafe extern "system" fn keep_message(
    _: vk::DebugUtilsMessageSeverityFlagsEXT,
    kind: vk::DebugUtilsMessageTypeFlagsEXT,
    data: *const vk::DebugUtilsMessengerCallbackDataEXT,
    messages: *mut c_void,
) -> vk::Bool32 {
    // SAFETY: Vulkan passes valid data, and the pointer that `messenger_info` gave it.
    let (text, messages) = unsafe { ((*data).message_as_c_str(), &*messages.cast::<Messages>()) };
    let text = text.unwrap_or_default().to_string_lossy();
    // Older layers advise against copies in the general layout, which a second queue needs.
    let is_advice = kind == vk::DebugUtilsMessageTypeFlagsEXT::PERFORMANCE;
    if !(is_advice && text.contains("vkCmdCopy") && text.ends_with("instead of GENERAL.")) {
        messages.lock().push(text.into_owned());
    }
    vk::FALSE
}

/// A window's surface.
pub(crate) struct Surface {
    pub(crate) raw: vk::SurfaceKHR,
    pub(crate) functions: khr::surface::Instance,
    _instance: Arc<Instance>,
}

impl Surface {
    /// # Safety
    /// `raw` must be a surface of the instance that nothing else destroys.
    pub(crate) unsafe fn adopt(instance: &Arc<Instance>, raw: vk::SurfaceKHR) -> Self {
        let functions = khr::surface::Instance::new(&instance.entry, &instance.raw);
        Self { raw, functions, _instance: instance.clone() }
    }
}

impl Drop for Surface {
    fn drop(&mut self) {
        // SAFETY: its owner has destroyed the swapchain first.
        unsafe { self.functions.destroy_surface(self.raw, None) };
    }
}
