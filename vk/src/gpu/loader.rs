//! Finds the Vulkan loader, the library through which all drivers are reached, and keeps threads from
//! racing inside it.

use std::path::PathBuf;

use parking_lot::RwLock;

use crate::error::{Error, Result};

/// The loader lists the instances and devices of the whole process. Before version 1.4.345, it lets
/// one thread free an entry while another searches the lists, even for a device of another instance.
static LISTS: RwLock<()> = RwLock::new(());

/// Runs a call that makes or destroys an instance or a device, or that lists physical devices, which
/// may unload drivers.
pub(super) fn changing_lists<T>(call: impl FnOnce() -> T) -> T {
    let _lists = LISTS.write();
    call()
}

/// Runs a call for which the loader looks up a device: one that finds a device's functions, names an
/// object, labels commands or makes a swapchain.
pub(crate) fn searching_lists<T>(call: impl FnOnce() -> T) -> T {
    let _lists = LISTS.read();
    call()
}

/// Loads the system's loader, or else one that the Vulkan SDK or Homebrew has installed.
pub(super) fn load() -> Result<ash::Entry> {
    // SAFETY: the system's loader is trusted, and the entry keeps it loaded.
    unsafe { ash::Entry::load() }.or_else(|error| {
        let variable = |name| std::env::var_os(name).map(PathBuf::from);
        let prefixes = ["VULKAN_SDK", "HOMEBREW_PREFIX"].into_iter().filter_map(variable);
        let mut places = other_places(prefixes, cfg!(target_os = "macos"));
        // SAFETY: so is a loader that the user has installed.
        let found = places.find_map(|path| unsafe { ash::Entry::load_from(path) }.ok());
        found.ok_or_else(|| Error::NoDriver(error.to_string()))
    })
}

/// Where a loader may be that the system does not find. macOS searches neither `/usr/local`, where
/// the SDK and Homebrew on Intel put it, nor Homebrew's folder on Apple silicon. On Windows it comes
/// with the driver.
fn other_places(
    prefixes: impl Iterator<Item = PathBuf>,
    is_macos: bool,
) -> impl Iterator<Item = PathBuf> {
    let (usual, file): (&[&str], _) = match is_macos {
        true => (&["/usr/local", "/opt/homebrew"], "libvulkan.1.dylib"),
        false => (&[], "libvulkan.so.1"),
    };
    // An empty variable would otherwise load code from the current folder.
    let prefixes = prefixes.filter(|prefix| prefix.has_root());
    prefixes.chain(usual.iter().map(PathBuf::from)).map(move |it| it.join("lib").join(file))
}

#[test]
fn a_mac_looks_in_the_named_sdk_and_then_where_installers_put_the_loader() {
    let places = other_places(["/sdk/macOS", ""].map(PathBuf::from).into_iter(), true);
    let expected = [
        "/sdk/macOS/lib/libvulkan.1.dylib",
        "/usr/local/lib/libvulkan.1.dylib",
        "/opt/homebrew/lib/libvulkan.1.dylib",
    ];
    assert_eq!(Vec::from_iter(places), expected.map(PathBuf::from));
}
