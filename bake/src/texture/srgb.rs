//! The sRGB transfer function.

use std::sync::LazyLock;

static LINEAR: LazyLock<[f32; 256]> =
    LazyLock::new(|| std::array::from_fn(|code| linear(code as f32)));

/// The code for each of 4,096 even steps of linear light, which are finer than the darkest codes.
static CODES: LazyLock<[u8; 4096]> = LazyLock::new(|| {
    let mut code = 0;
    std::array::from_fn(|step| {
        code += u8::from(step as f32 / 4095.0 > linear(f32::from(code) + 0.5));
        code
    })
});

fn linear(code: f32) -> f32 {
    let encoded = code / 255.0;
    if encoded <= 0.04045 { encoded / 12.92 } else { ((encoded + 0.055) / 1.055).powf(2.4) }
}

#[inline]
pub(crate) fn decode(code: u8) -> f32 {
    LINEAR[usize::from(code)]
}

#[inline]
pub(crate) fn encode(linear: f32) -> u8 {
    encoder()(linear)
}

/// [`encode`] for many values, which then wait for its table only once.
pub(super) fn encoder() -> impl Fn(f32) -> u8 {
    let codes = &*CODES;
    |linear| codes[usize::from((linear * 4095.0 + 0.5) as u16).min(4095)]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_code_survives_and_half_the_light_is_188() {
        assert!((0..=255).all(|code| encode(decode(code)) == code));
        assert_eq!(encode(0.5), 188);
    }
}
