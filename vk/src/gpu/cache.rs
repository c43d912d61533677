//! The pipeline cache as bytes: a checksum, then the driver's own data.

use ash::vk;
use xxhash_rust::xxh3::Xxh3;

use super::{Device, Gpu};
use crate::error::Result;

impl Gpu {
    /// What the driver has compiled so far, for a later run to [load](Self::load_pipeline_cache).
    ///
    /// # Errors
    /// If memory runs out.
    pub fn pipeline_cache(&self) -> Result<Vec<u8>> {
        let device = &self.device;
        // SAFETY: the lock keeps the cache from changing meanwhile.
        let data = unsafe { device.raw.get_pipeline_cache_data(*device.cache.write()) }?;
        Ok([&checksum(device, &data)[..], &data].concat())
    }

    /// Loads the result of an earlier [`pipeline_cache`](Self::pipeline_cache), so that the driver
    /// need not compile those pipelines again. Returns whether the bytes were accepted. Bytes that
    /// are damaged, or from another device, driver or version of Farfield, never reach the driver.
    ///
    /// # Errors
    /// If memory runs out.
    ///
    /// # Safety
    /// The bytes must not be forged to pass a checksum, because a driver runs the code that is in
    /// them. Keep them where only the program's user can write.
    pub unsafe fn load_pipeline_cache(&self, bytes: &[u8]) -> Result<bool> {
        let device = &self.device;
        let Some((_, data)) =
            bytes.split_first_chunk().filter(|(sum, data)| **sum == checksum(device, data))
        else {
            return Ok(false);
        };
        // Copying gives the data the alignment of an allocation, which drivers may rely on.
        let data = data.to_vec();
        let info = vk::PipelineCacheCreateInfo::default().initial_data(&data);
        // SAFETY: this driver wrote the data, and the lock keeps other threads off the cache.
        unsafe {
            let loaded = device.raw.create_pipeline_cache(&info, None)?;
            let merged = device.raw.merge_pipeline_caches(*device.cache.write(), &[loaded]);
            device.raw.destroy_pipeline_cache(loaded, None);
            merged?;
        }
        Ok(true)
    }
}

/// A checksum of the data and of the device, driver and version of Farfield that wrote it.
fn checksum(device: &Device, data: &[u8]) -> [u8; 16] {
    // SAFETY: the physical device is of the instance.
    let driver = unsafe { device.instance.raw.get_physical_device_properties(device.adapter.raw) };
    let numbers = [driver.vendor_id, driver.device_id, driver.driver_version, usize::BITS];
    let mut hash = Xxh3::new();
    let version = env!("CARGO_PKG_VERSION").as_bytes();
    for part in [bytemuck::bytes_of(&numbers), &driver.pipeline_cache_uuid, version, data] {
        hash.update(part);
    }
    hash.digest128().to_le_bytes()
}
