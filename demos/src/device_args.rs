//! The flags that choose a GPU, which every command that draws shares.

use clap::builder::NonEmptyStringValueParser;
use farfield_vk::{DeviceProfile, GpuOptions, OptionalFeature};

use crate::usage::by_name;

#[derive(clap::Args, Clone, Debug)]
pub(crate) struct DeviceArgs {
    /// A device that `farfield devices` lists, by its index or a part of its name [default: the fastest kind]
    #[arg(long, value_name = "NAME|INDEX", value_parser = NonEmptyStringValueParser::new())]
    gpu: Option<String>,
    /// Use no more of the device than such a GPU offers
    #[arg(long, value_name = "KIND", value_parser = by_name(DeviceProfile::ALL))]
    device_profile: Option<DeviceProfile>,
    /// Leave these optional features of the device unused
    #[arg(long, value_name = "FEATURE", value_delimiter = ',',
        value_parser = by_name(OptionalFeature::ALL))]
    disable_feature: Vec<OptionalFeature>,
    /// Filter anisotropically on a software driver too, where it is very slow
    #[arg(long)]
    force_anisotropy: bool,
}

impl DeviceArgs {
    pub(crate) fn options(&self) -> GpuOptions {
        let mut options = GpuOptions::default();
        (options.device, options.profile) = (self.gpu.clone(), self.device_profile);
        options.disabled_features = self.disable_feature.clone();
        options.force_anisotropy = self.force_anisotropy;
        options
    }

    /// The same flags, for another program's command line.
    pub(crate) fn flags(&self) -> Vec<String> {
        (self.gpu.iter().map(|gpu| format!("--gpu={gpu}")))
            .chain(self.device_profile.map(|profile| format!("--device-profile={profile}")))
            .chain(self.disable_feature.iter().map(|it| format!("--disable-feature={it}")))
            .chain(self.force_anisotropy.then(|| "--force-anisotropy".into()))
            .collect()
    }
}
