//! How alike two pictures of a crowd are.

use farfield_core::glam::{UVec2, Vec3};

/// The side of the box filter, in pixels.
const BOX: u32 = 4;

/// The side of the regions among which the worst is found, in boxes.
const REGION: u32 = 8;

/// A pixel shows something else if a channel differs by more than this, of 255.
const NOTICEABLE: f32 = 2.0;

/// The colours of a picture's pixels, from 0 to 255.
pub(super) struct Picture {
    size: UVec2,
    pixels: Vec<Vec3>,
}

/// The differences between two pictures' boxes, of 255, over the boxes that show a crowd or its
/// shadows.
pub(super) struct Difference {
    pub(super) mean: f32,
    /// The mean of the worst region of 32 by 32 pixels that the crowd at least half fills.
    pub(super) worst_region: f32,
}

impl Picture {
    pub(super) fn new(size: UVec2, rgba: &[u8]) -> Self {
        let color =
            |&[red, green, blue, _]: &[u8; 4]| Vec3::from([red, green, blue].map(f32::from));
        Self { size, pixels: rgba.as_chunks().0.iter().map(color).collect() }
    }

    fn differs(&self, other: &Self, at: usize) -> bool {
        !self.pixels[at].abs_diff_eq(other.pixels[at], NOTICEABLE)
    }

    /// The number of pixels that differ from the picture without the crowd.
    pub(super) fn covered(&self, empty: &Self) -> f64 {
        (0..self.pixels.len()).filter(|&at| self.differs(empty, at)).count() as f64
    }

    /// How much darker the ground is than in the picture without shadows, summed over its pixels. It
    /// is in proportion to the area of the shadows, however soft they are.
    pub(super) fn shaded(&self, unshadowed: &Self, empty: &Self) -> f64 {
        let ground = (0..self.pixels.len()).filter(|&at| !unshadowed.differs(empty, at));
        ground.map(|at| f64::from((unshadowed.pixels[at] - self.pixels[at]).element_sum())).sum()
    }

    pub(super) fn difference(&self, other: &Self, empty: &Self) -> Difference {
        let boxes = self.size / BOX;
        let across = boxes.x.div_ceil(REGION);
        let mut regions = vec![(0.0, 0); (across * boxes.y.div_ceil(REGION)) as usize];
        for (x, y) in (0..boxes.y).flat_map(|y| (0..boxes.x).map(move |x| (x, y))) {
            let pixel =
                |at: u32| ((y * BOX + at / BOX) * self.size.x + x * BOX + at % BOX) as usize;
            let pixels = (0..BOX * BOX).map(pixel);
            if pixels.clone().any(|at| self.differs(empty, at) || other.differs(empty, at)) {
                let sum: Vec3 = pixels.map(|at| self.pixels[at] - other.pixels[at]).sum();
                let (total, count) = &mut regions[(y / REGION * across + x / REGION) as usize];
                *total += sum.abs().element_sum() / (3 * BOX * BOX) as f32;
                *count += 1;
            }
        }
        let (total, count) = regions.iter().fold((0.0, 0), |all, it| (all.0 + it.0, all.1 + it.1));
        let filled = regions.iter().filter(|(_, count)| 2 * count >= REGION * REGION);
        Difference {
            mean: total / count.max(1) as f32,
            worst_region: filled.map(|&(total, count)| total / count as f32).fold(0.0, f32::max),
        }
    }
}

#[test]
fn a_dot_that_moves_within_its_box_is_no_difference_and_empty_boxes_do_not_count() {
    let with_dots = |dots: &[usize]| {
        let mut rgba = [200; 4 * 16 * 4];
        dots.iter().for_each(|dot| rgba[4 * dot..][..3].fill(40));
        Picture::new(UVec2::new(16, 4), &rgba)
    };
    let (empty, one, other) = (with_dots(&[]), with_dots(&[0]), with_dots(&[17, 5]));
    // The second of two boxes differs by a sixteenth of 160.
    assert_eq!(one.difference(&other, &empty).mean, 5.0);
    assert_eq!((other.covered(&empty), with_dots(&[0, 9]).shaded(&one, &empty)), (2.0, 480.0));
}
