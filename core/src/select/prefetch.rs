//! Asks the processor for memory that will be read soon.

use fearless_simd::Simd;

/// Starts loading `items[index]` into the cache. The index may be out of range. Stable Rust can
/// prefetch only on x86, so elsewhere this does nothing.
#[inline(always)]
pub(crate) fn prefetch<S: Simd, T>(simd: S, items: &[T], index: usize) {
    #[cfg(target_arch = "x86_64")]
    if let Some(sse2) = simd.level().as_sse2() {
        const LINE_BYTES: usize = 64;
        let start = items.as_ptr().wrapping_add(index).cast::<i8>();
        for offset in (0..size_of::<T>()).step_by(LINE_BYTES) {
            line_at(sse2, start.wrapping_add(offset));
        }
        if align_of::<T>() < LINE_BYTES.min(size_of::<T>()) {
            line_at(sse2, start.wrapping_add(size_of::<T>() - 1));
        }
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = (simd, items, index);
}

#[cfg(target_arch = "x86_64")]
fearless_simd::kernel!(
    #[inline(always)]
    fn line_at(sse2: Sse2, address: *const i8) {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address);
    }
);
