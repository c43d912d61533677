//! A low-discrepancy sequence, for samples that are spread evenly.

use glam::Vec4;

/// The `index`th of a sequence of points that fills the unit hypercube evenly (Roberts 2018).
pub(crate) fn quasi_random(index: usize) -> Vec4 {
    const STEPS: [u32; 4] = [0xdb4f_0b91, 0xbbe0_5633, 0xa0f2_ec76, 0x89e1_8285];
    STEPS
        .map(|step| {
            (step.wrapping_mul(index as u32).wrapping_add(1 << 31) >> 8) as f32 / 16_777_216.0
        })
        .into()
}
