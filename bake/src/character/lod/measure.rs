//! How far a level strays from the source: at worst within a view, and on average over views.

use glam::Vec3;

use crate::character::body::Body;
use crate::character::sight::{Picture, SIDE, View};
use crate::surface::{Bvh, Corner, Look, Palette, Surface};

/// One of so many views is measured.
const STRIDE: usize = 4;

/// How far what is seen of the source is from the level, in model space.
pub(super) fn distance(level: &Body, views: &[View]) -> f32 {
    mean(views, |view| {
        let corner = |position: Vec3| Corner { position, ..Corner::default() };
        let corners = view.place(level).into_iter().map(corner).collect();
        let posed = Surface { corners, triangles: level.surface.triangles.clone() };
        Bvh::new(&posed).farthest(view.source.fragments().map(|seen| seen.point), 0.0)
    })
}

/// How far the level's pictures are from the source's in outline or in colour, in model space.
pub(super) fn difference(level: &Body, views: &[View], palette: &Palette) -> f32 {
    mean(views, |view| {
        let picture = view.draw(level, palette);
        // The slightest shift moves an outline by a pixel somewhere.
        let outline = picture.outline.distance(&view.source.outline) as f32 - 1.0;
        let blots = [2, 4, 8, 16].map(|side| blot(&picture, &view.source, side));
        blots.into_iter().fold(outline, f32::max)
    })
}

/// The pixels that the level covers, as a share of the source's.
pub(super) fn mass(level: &Body, views: &[View], palette: &Palette) -> f32 {
    let areas = views
        .iter()
        .step_by(STRIDE / 2)
        .map(|view| [view.draw(level, palette).outline.area(), view.source.outline.area()]);
    let [own, source] = areas.fold([1, 1], |[own, source], [a, b]| [own + a, source + b]);
    own as f32 / source as f32
}

fn mean(views: &[View], pixels: impl Fn(&View) -> f32) -> f32 {
    let measured = views.iter().step_by(STRIDE);
    measured.clone().map(|view| pixels(view) * view.pixel).sum::<f32>() / measured.len() as f32
}

/// The width of a black mark on white that shows as much as the worst square of this side.
fn blot(picture: &Picture, source: &Picture, side: usize) -> f32 {
    let mut squares = vec![[Look::default(); 2]; (SIDE / side).pow(2)];
    for (at, pair) in picture.pixels.iter().zip(&source.pixels).enumerate() {
        if let (Some(own), Some(source)) = pair {
            let [a, b] = &mut squares[at / SIDE / side * (SIDE / side) + at % SIDE / side];
            *a += own.look;
            *b += source.look;
        }
    }
    let width = |[a, b]: &[Look; 2]| (a.mean().contrast_squared(b.mean()) * a.weight).sqrt();
    squares.iter().map(width).fold(0.0, f32::max)
}
