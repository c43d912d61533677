//! Fits ellipsoids to one piece of a character: its common mesh, or one variant mesh.

use std::f32::consts::TAU;

use glam::{Mat2, Mat3, Vec2, Vec3, Vec3Swizzles};

use super::Triangle;
use super::facets::{Facet, Look};

/// The side of a view's picture, in pixels.
const SIDE: usize = 24;

/// A picture is this many times as wide as the piece, to show what sticks out of it.
const MARGIN: f32 = 1.4;

/// One more ellipsoid must bring this much more of the piece's pixels under the ellipsoids.
const LEAST_GAIN: f32 = 0.03;

/// The thinnest that an ellipsoid may be, as a share of its spread. Half floats hold this safely.
const LEAST_SPREAD: f32 = 2e-3;

/// A pose, turned so that it is seen along -Z.
pub(super) struct View(Vec<Triangle>);

impl View {
    pub(super) fn new(index: usize, triangles: Vec<Triangle>) -> Self {
        // The steps of a sequence that fills a square evenly (Roberts 2018). Cameras and the sun
        // are mostly above a crowd.
        let square = (Vec2::new(0.754_877_7, 0.569_840_3) * index as f32 + 0.5).fract();
        let turn = Mat3::from_rotation_x(square.x.asin()) * Mat3::from_rotation_y(square.y * TAU);
        Self(triangles.into_iter().map(|corners| corners.map(|corner| turn * corner)).collect())
    }

    /// The longer side of the rectangle around the pose.
    pub(super) fn length(&self) -> f32 {
        let [min, max] = rectangle(self.0.iter());
        (max - min).max_element().max(0.0)
    }
}

fn rectangle<'a>(triangles: impl Iterator<Item = &'a Triangle>) -> [Vec2; 2] {
    let grow = |[min, max]: [Vec2; 2], it: &Vec3| [min.min(it.xy()), max.max(it.xy())];
    triangles.flatten().fold([Vec2::MAX, Vec2::MIN], grow)
}

fn area([a, b, c]: Triangle) -> f32 {
    (b - a).cross(c - a).length() / 2.0
}

/// The mean and the covariance of the points of a surface.
pub(super) struct Ellipsoid {
    pub(super) centre: Vec3,
    pub(super) spread: Mat3,
}

impl Ellipsoid {
    /// That of the facets in `members`, in a pose.
    pub(super) fn of(members: &[usize], facets: &[Facet], pose: &[Triangle]) -> Self {
        let square = |it: Vec3| Mat3::from_cols(it * it.x, it * it.y, it * it.z);
        let (origin, mut sum, mut squares, mut weights) =
            (pose[members[0]][0], Vec3::ZERO, Mat3::ZERO, 0.0);
        for &member in members {
            let weight = area(pose[member]) * facets[member].look.weight;
            let [a, b, c] = pose[member].map(|corner| corner - origin);
            sum += (a + b + c) * (weight / 3.0);
            squares += (square(a) + square(b) + square(c) + square(a + b + c)) * (weight / 12.0);
            weights += weight;
        }
        let weights = weights.max(f32::MIN_POSITIVE);
        let spread = squares / weights - square(sum / weights);
        let least = LEAST_SPREAD * spread.diagonal().element_sum();
        Self { centre: origin + sum / weights, spread: spread + Mat3::IDENTITY * least }
    }
}

/// The facets that one splat stands for, and what they look like.
pub(super) struct Cluster {
    pub(super) facets: Vec<usize>,
    pub(super) look: Look,
}

pub(super) struct Piece {
    pub(super) variant: u8,
    pub(super) clusters: Vec<Cluster>,
    /// What the clusters' spreads are multiplied by, for their outlines to cover the piece's area.
    pub(super) gain: f32,
    /// The area that the piece covers, summed over the views.
    pub(super) area: f32,
    /// The share of that area that the ellipsoids cover.
    overlap: f32,
}

/// A pixel of a view.
struct Pixel {
    view: usize,
    point: Vec2,
    /// The facet that it shows.
    facet: Option<usize>,
}

impl Piece {
    /// Fits at most `most` ellipsoids. `None` if the piece covers nothing.
    pub(super) fn fit(facets: &[Facet], variant: u8, views: &[View], most: usize) -> Option<Self> {
        let is_member = |&at: &usize| facets[at].variant == variant && facets[at].look.weight > 0.0;
        let members = Vec::from_iter((0..facets.len()).filter(is_member));
        let rectangles = views.iter().map(|view| rectangle(members.iter().map(|&at| &view.0[at])));
        let rectangles = Vec::from_iter(rectangles);
        let sides = rectangles.iter().map(|[min, max]| (max - min).max_element());
        let pixel = MARGIN * sides.sum::<f32>() / (views.len() * SIDE) as f32;
        if members.is_empty() || !pixel.is_normal() {
            return None;
        }
        let mut pixels = Vec::new();
        for (index, (view, [min, max])) in views.iter().zip(rectangles).enumerate() {
            let first = min.midpoint(max) - pixel * (SIDE - 1) as f32 / 2.0;
            let shown = draw(view, &members, facets, first, pixel).into_iter().enumerate();
            pixels.extend(shown.map(|(at, facet)| {
                let point = first + Vec2::new((at % SIDE) as f32, (at / SIDE) as f32) * pixel;
                Pixel { view: index, point, facet }
            }));
        }
        let fits = (1..=most).map(|count| {
            let piece = Self::sized(clusters(&members, views, count), facets, views, &pixels);
            Self { variant, area: piece.area * pixel * pixel, ..piece }
        });
        let best = fits.reduce(
            |best, next| if next.overlap > best.overlap + LEAST_GAIN { next } else { best },
        );
        best.filter(|piece| piece.area > 0.0 && piece.gain.is_normal())
    }

    /// Sizes and colours ellipsoids for some clusters of facets. The area is in pixels.
    fn sized(
        clusters: Vec<Vec<usize>>,
        facets: &[Facet],
        views: &[View],
        pixels: &[Pixel],
    ) -> Self {
        let outlines = Vec::from_iter(views.iter().map(|view| {
            Vec::from_iter(clusters.iter().map(|members| {
                let Ellipsoid { centre, spread } = Ellipsoid::of(members, facets, &view.0);
                (centre.xy(), Mat2::from_mat3(spread).inverse())
            }))
        }));
        // For each pixel, the gain at which an outline first covers it, and whose outline that is.
        let mut ranked = Vec::from_iter(pixels.iter().map(|&Pixel { view, point, facet }| {
            let gains = outlines[view].iter().map(|&(centre, outline)| {
                let gain = (point - centre).dot(outline * (point - centre));
                if gain >= 0.0 { gain } else { f32::INFINITY }
            });
            let (cluster, gain) =
                gains.enumerate().min_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default();
            (gain, cluster, facet)
        }));
        let mut clusters = Vec::from_iter(
            clusters.into_iter().map(|facets| Cluster { facets, look: Look::default() }),
        );
        for &(_, cluster, facet) in &ranked {
            clusters[cluster].look += facet.map_or_else(Look::default, |at| facets[at].look);
        }
        for Cluster { facets: members, look } in
            clusters.iter_mut().filter(|it| it.look.weight == 0.0)
        {
            members.iter().for_each(|&at| *look += facets[at].look);
        }
        let area: f32 = ranked.iter().filter_map(|it| it.2).map(|at| facets[at].look.weight).sum();
        let count = (area as usize).min(ranked.len() - 1);
        let (covered, &mut (gain, ..), _) =
            ranked.select_nth_unstable_by(count, |a, b| a.0.total_cmp(&b.0));
        let overlap = covered.iter().filter(|it| it.2.is_some()).count() as f32 / area;
        Self { variant: 0, clusters, gain, area, overlap }
    }
}

/// The nearest facet in each pixel of a picture whose first pixel is at `first`.
fn draw(
    view: &View,
    members: &[usize],
    facets: &[Facet],
    first: Vec2,
    pixel: f32,
) -> Vec<Option<usize>> {
    let (mut shown, mut depths) = (vec![None; SIDE * SIDE], [f32::MIN; SIDE * SIDE]);
    for &member in members {
        let [a, b, c] = view.0[member].map(|corner| (corner.xy() - first) / pixel);
        let twice_area = (b - a).perp_dot(c - a);
        if twice_area <= 0.0 && !facets[member].is_double_sided {
            continue;
        }
        let low = a.min(b).min(c).ceil().as_usizevec2();
        let high = (a.max(b).max(c) + 1.0).min(Vec2::splat(SIDE as f32)).as_usizevec2();
        for (x, y) in (low.y..high.y).flat_map(|y| (low.x..high.x).map(move |x| (x, y))) {
            let [a, b, c] = [a, b, c].map(|corner| corner - Vec2::new(x as f32, y as f32));
            let shares = Vec3::new(b.perp_dot(c), c.perp_dot(a), a.perp_dot(b)) / twice_area;
            let depth = shares.dot(view.0[member].map(|corner| corner.z).into());
            if shares.cmpge(Vec3::ZERO).all() && depth > depths[y * SIDE + x] {
                (shown[y * SIDE + x], depths[y * SIDE + x]) = (Some(member), depth);
            }
        }
    }
    shown
}

/// Divides facets into at most `count` clusters that stay together in all views, by k-means.
fn clusters(members: &[usize], views: &[View], count: usize) -> Vec<Vec<usize>> {
    const ROUNDS: usize = 6;
    let path = |at: usize| views.iter().map(move |view| view.0[at].iter().sum::<Vec3>() / 3.0);
    let gap = |at: usize, centre: &[Vec3]| {
        path(at).zip(centre).map(|(a, &b)| a.distance_squared(b)).sum::<f32>()
    };
    let nearest = |at: usize, centres: &[Vec<Vec3>]| {
        let gaps = centres.iter().map(|centre| gap(at, centre)).enumerate();
        gaps.min_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default()
    };
    let mean = |cluster: &Vec<usize>| {
        let mut sums = vec![Vec3::ZERO; views.len()];
        cluster
            .iter()
            .for_each(|&at| sums.iter_mut().zip(path(at)).for_each(|(sum, it)| *sum += it));
        Vec::from_iter(sums.into_iter().map(|sum| sum / cluster.len() as f32))
    };
    let mut clusters = vec![members.to_vec()];
    for _ in 1..count {
        let mut centres = Vec::from_iter(clusters.iter().map(mean));
        let remoteness = |at: &&usize| nearest(**at, &centres).1.to_bits();
        let farthest = members.iter().max_by_key(remoteness).map(|&at| path(at).collect());
        centres.extend(farthest);
        for _ in 0..ROUNDS {
            clusters = vec![Vec::new(); centres.len()];
            members.iter().for_each(|&at| clusters[nearest(at, &centres).0].push(at));
            clusters.retain(|cluster| !cluster.is_empty());
            centres = clusters.iter().map(mean).collect();
        }
    }
    clusters
}
