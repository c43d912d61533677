//! Tiny one-bit pictures, in which a row is one word.

use glam::Vec2;

/// The pixels along each side of a picture.
pub(in crate::character) const SIDE: usize = 64;

/// The pixels that something covers.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::character) struct Mask(pub(super) [u64; SIDE]);

impl Mask {
    pub(super) const EMPTY: Self = Self([0; SIDE]);

    pub(in crate::character) fn area(&self) -> u32 {
        self.0.iter().map(|row| row.count_ones()).sum()
    }

    /// The pixels that are at least two from the edge.
    pub(super) fn core(self) -> Self {
        Self(Self(self.0.map(|row| !row)).grown(false).grown(true).0.map(|row| !row))
    }

    /// The Hausdorff distance between two masks, in pixels.
    pub(in crate::character) fn distance(&self, other: &Self) -> u32 {
        self.steps_to_cover(other).max(other.steps_to_cover(self))
    }

    /// Counts the dilations after which this mask covers `other`. Dilating by a cross and a square
    /// in turn approximates a disc.
    fn steps_to_cover(mut self, other: &Self) -> u32 {
        for step in 0..SIDE as u32 {
            if self.0.iter().zip(other.0).all(|(own, other)| other & !own == 0) {
                return step;
            }
            self = self.grown(step % 2 == 1);
        }
        SIDE as u32
    }

    fn grown(self, diagonally: bool) -> Self {
        let wide = self.0.map(|row| row | row << 1 | row >> 1);
        let tall = if diagonally { wide } else { self.0 };
        Self(std::array::from_fn(|y| {
            wide[y] | tall[y.saturating_sub(1)] | tall[(y + 1).min(SIDE - 1)]
        }))
    }
}

/// Calls `span` with each row and the pixels in it whose centres a convex polygon covers.
pub(in crate::character) fn fill<const N: usize>(
    corners: [Vec2; N],
    mut span: impl FnMut(usize, u64),
) {
    let next_centre = |at: f32| ((at + 0.5) as i32).clamp(0, SIDE as i32) as usize;
    let rows = corners.map(|corner| next_centre(corner.y));
    let lowest = (1..N).fold(0, |best, at| if rows[at] < rows[best] { at } else { best });
    let end = rows.into_iter().fold(0, usize::max);
    // The left and right edges are walked up from the lowest corner. Each keeps its next corner,
    // its X and its slope.
    let mut sides = [(lowest, 0.0, 0.0); 2];
    for row in rows[lowest]..end {
        let mut pixels = 0;
        for ((corner, x, slope), step) in sides.iter_mut().zip([1, N - 1]) {
            if rows[*corner] <= row {
                while rows[*corner] <= row {
                    *corner = (*corner + step) % N;
                }
                let (from, to) = (corners[(*corner + N - step) % N], corners[*corner]);
                *slope = (to.x - from.x) / (to.y - from.y);
                *x = from.x + *slope * (row as f32 + 0.5 - from.y);
            }
            pixels ^= u64::MAX.unbounded_shl(next_centre(*x) as u32);
            *x += *slope;
        }
        span(row, pixels);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn filled<const N: usize>(corners: [[f32; 2]; N]) -> Mask {
        let mut mask = Mask::EMPTY;
        fill(corners.map(Vec2::from), |row, pixels| mask.0[row] |= pixels);
        mask
    }

    #[test]
    fn polygons_cover_the_centres_inside_them_and_are_cut_to_the_picture() {
        let wedge = filled([[1.0, 0.0], [5.2, 0.0], [1.0, 4.2]]);
        assert_eq!(wedge.0[..5], [0b11110, 0b1110, 0b110, 0b10, 0]);
        assert_eq!(filled([[-9.0, -9.0], [-9.0, 99.0], [99.0, 99.0], [99.0, -9.0]]).area(), 4096);
        let square = |x: f32| filled([[x, 8.0], [x + 4.0, 8.0], [x + 4.0, 12.0], [x, 12.0]]);
        assert_eq!(square(3.0).distance(&square(10.0)), 7);
    }
}
