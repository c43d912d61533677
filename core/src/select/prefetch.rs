//! Asks the processor for memory that will be read soon.

use fearless_simd::Simd;

/// Starts loading the cache lines of `items`. Stable Rust can do so on x86 only.
#[inline(always)]
pub(super) fn prefetch<S: Simd, T>(simd: S, items: &[T]) {
    #[cfg(target_arch = "x86_64")]
    if let Some(sse2) = simd.level().as_sse2() {
        let (start, bytes) = (items.as_ptr().cast::<i8>(), size_of_val(items));
        let lead = start.addr() % LINE_BYTES;
        for line in 0..(lead + bytes).div_ceil(LINE_BYTES).min(MAX_LINES) {
            line_at(sse2, start.wrapping_add(line * LINE_BYTES));
        }
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = (simd, items);
}

#[cfg(target_arch = "x86_64")]
const LINE_BYTES: usize = 64;

/// By then the processor has noticed that it is reading a stream.
#[cfg(target_arch = "x86_64")]
const MAX_LINES: usize = 12;

#[cfg(target_arch = "x86_64")]
fearless_simd::kernel!(
    #[inline(always)]
    fn line_at(sse2: Sse2, address: *const i8) {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address);
    }
);
