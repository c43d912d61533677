//! Scores shapes by how well they cover the source's silhouettes.

use super::{Mask, Picture, SIDE, View};

/// The cost of a wrong total area, relative to that of wrong pixels. It holds the area to within a
/// few per cent.
const AREA_WEIGHT: f32 = 12.0;

/// The extra cost of an uncovered pixel deep inside the silhouette, in wrong pixels.
const HOLE_WEIGHT: f32 = 3.0;

/// Something convex that follows bones.
pub(in crate::character) trait Shape {
    /// Calls `span` once for each row that it covers in a view.
    fn fill(&self, view: &View, span: impl FnMut(usize, u64));
}

/// The union of some shapes in every view. Shapes can be removed again, so that trying another
/// position for one costs only its own rows.
pub(in crate::character) struct CoverageBuffer<'a> {
    views: &'a [View],
    /// For each view and row, how many shapes cover each pixel, with a word for each binary digit.
    counts: Vec<[[u64; 6]; SIDE]>,
    covered: Vec<Mask>,
    pixel_counts: PixelCounts,
    /// The number of pixels that the source covers, over all views.
    target: f32,
}

/// Counts of covered pixels (`area`), of those that the source covers too (`hits`), and of
/// uncovered pixels in the source's core (`holes`).
#[derive(Clone, Copy)]
struct PixelCounts {
    area: i32,
    hits: i32,
    holes: i32,
}

impl PixelCounts {
    fn count(&mut self, row: usize, pixels: u64, source: &Picture, sign: i32) {
        if pixels != 0 {
            self.area += pixels.count_ones() as i32 * sign;
            self.hits += (pixels & source.outline.0[row]).count_ones() as i32 * sign;
            self.holes -= (pixels & source.core.0[row]).count_ones() as i32 * sign;
        }
    }
}

impl<'a> CoverageBuffer<'a> {
    pub(in crate::character) fn new(views: &'a [View], shapes: &[impl Shape]) -> Self {
        let target = views.iter().map(|view| view.source.outline.area()).sum::<u32>().max(1) as f32;
        let (counts, covered) = (vec![[[0; 6]; SIDE]; views.len()], vec![Mask::EMPTY; views.len()]);
        let holes = views.iter().map(|view| view.source.core.area() as i32).sum();
        let mut canvas = Self {
            views,
            counts,
            covered,
            pixel_counts: PixelCounts { area: 0, hits: 0, holes },
            target,
        };
        canvas.add(shapes);
        canvas
    }

    pub(in crate::character) fn add(&mut self, shapes: &[impl Shape]) {
        self.change(shapes, 1);
    }

    /// Takes off shapes that were added.
    pub(in crate::character) fn remove(&mut self, shapes: &[impl Shape]) {
        self.change(shapes, -1);
    }

    pub(in crate::character) fn outlines(&self) -> &[Mask] {
        &self.covered
    }

    /// The wrong pixels if these shapes were added, as a share of the source's pixels.
    pub(in crate::character) fn mismatch_with(&self, shapes: &[impl Shape]) -> f32 {
        self.mismatch(self.pixel_counts_with(shapes))
    }

    /// The mismatch, plus a penalty for a wrong total area. Wrong pixels alone would favour thin
    /// shapes.
    pub(in crate::character) fn cost_with(&self, shapes: &[impl Shape]) -> f32 {
        let pixel_counts = self.pixel_counts_with(shapes);
        self.mismatch(pixel_counts)
            + AREA_WEIGHT * (pixel_counts.area as f32 / self.target - 1.0).powi(2)
    }

    /// The share of the source's pixels that is left uncovered with these shapes added.
    pub(in crate::character) fn missed_with(&self, shapes: &[impl Shape]) -> f32 {
        1.0 - self.pixel_counts_with(shapes).hits as f32 / self.target
    }

    fn mismatch(&self, PixelCounts { area, hits, holes }: PixelCounts) -> f32 {
        1.0 + ((area - 2 * hits) as f32 + HOLE_WEIGHT * holes as f32) / self.target
    }

    fn pixel_counts_with(&self, shapes: &[impl Shape]) -> PixelCounts {
        let mut pixel_counts = self.pixel_counts;
        for (view, &(mut covered)) in self.views.iter().zip(&self.covered) {
            for shape in shapes {
                shape.fill(view, |row, pixels| {
                    pixel_counts.count(row, pixels & !covered.0[row], &view.source, 1);
                    covered.0[row] |= pixels;
                });
            }
        }
        pixel_counts
    }

    fn change(&mut self, shapes: &[impl Shape], sign: i32) {
        let borrows = if sign < 0 { u64::MAX } else { 0 };
        for ((view, counts), covered) in
            self.views.iter().zip(&mut self.counts).zip(&mut self.covered)
        {
            for shape in shapes {
                shape.fill(view, |row, mut carry| {
                    let mut any = 0;
                    for digit in &mut counts[row] {
                        (*digit, carry) = (*digit ^ carry, (*digit ^ borrows) & carry);
                        any |= *digit;
                    }
                    let before = std::mem::replace(&mut covered.0[row], any);
                    self.pixel_counts.count(row, any ^ before, &view.source, sign);
                });
            }
        }
    }
}
