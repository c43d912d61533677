//! How a device is chosen, and how much of it is used.

use std::fmt;

use super::DeviceProfile;

/// How a [`Gpu`](crate::Gpu) is opened.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct GpuOptions {
    /// Runs the validation layers, with synchronization checks. [`Gpu::close`](crate::Gpu::close)
    /// returns their messages. Layers as old as Debian 12's can crash if a device is opened or closed
    /// while another thread uses any other, so give each test that validates a process of its own.
    pub validate: bool,
    /// The device to open: its index in [`Gpu::devices`](crate::Gpu::devices), or else a part of
    /// its name, in any case. Default: the fastest kind of device that will do.
    pub device: Option<String>,
    /// Uses no more of the device than this common kind of GPU offers.
    pub profile: Option<DeviceProfile>,
    /// Leaves every [`OptionalFeature`] but BC textures unused. It shows what the least capable
    /// desktop GPU would do.
    pub minimal_features: bool,
    /// Leaves these features unused.
    pub disabled_features: Vec<OptionalFeature>,
    /// Filters anisotropically on a software driver too, where that can make a frame take 25 times
    /// as long. It shows there what a hardware GPU draws.
    pub force_anisotropy: bool,
    /// Draws into at most this many colour attachments at once, whatever the device allows. The
    /// deferred path takes four, and the light pre-pass two.
    pub max_color_attachments: Option<u32>,
    /// Caps the device's [memory budget](crate::Gpu::memory_budget).
    pub max_memory_bytes: Option<u64>,
}

impl GpuOptions {
    pub(super) fn allows(&self, feature: OptionalFeature) -> bool {
        let is_minimal = feature == OptionalFeature::BcTextures;
        (is_minimal || !self.minimal_features) && !self.disabled_features.contains(&feature)
    }
}

/// Something that the renderer uses where a device has it, and can do without.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum OptionalFeature {
    /// The GPU decides how many draws an indirect call makes.
    IndirectCount,
    /// Anisotropic filtering of textures.
    Anisotropy,
    /// A queue that uploads while another draws.
    UploadQueue,
    /// Block-compressed (BC) textures.
    BcTextures,
}

impl OptionalFeature {
    /// Every optional feature.
    pub const ALL: &[Self] =
        &[Self::IndirectCount, Self::Anisotropy, Self::UploadQueue, Self::BcTextures];
}

impl fmt::Display for OptionalFeature {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::IndirectCount => "indirect-count",
            Self::Anisotropy => "anisotropy",
            Self::UploadQueue => "upload-queue",
            Self::BcTextures => "bc-textures",
        })
    }
}
