//! Fits ellipsoids to one piece of a character: its common mesh, or one variant mesh.

use glam::{Mat2, Mat3, Vec3, Vec3Swizzles};

use super::Triangle;
use super::facets::{Facet, Gradient};
use super::views::{Pixel, View, draw};

/// One more ellipsoid must bring this much more of the piece's pixels under the ellipsoids.
const LEAST_GAIN: f32 = 0.03;

/// The thinnest that an ellipsoid may be, as a share of its spread. Half floats hold this safely.
const LEAST_SPREAD: f32 = 2e-3;

/// The rounds in which the ellipsoids are stretched to a clip, and the most that a round may change
/// the logarithm of a side.
const STRETCHES: usize = 2;
const MAX_STRETCH: f32 = 0.25;

fn area([a, b, c]: Triangle) -> f32 {
    (b - a).cross(c - a).length() / 2.0
}

fn square(vector: Vec3) -> Mat3 {
    Mat3::from_cols(vector * vector.x, vector * vector.y, vector * vector.z)
}

/// The mean and the covariance of the points of a surface.
#[derive(Clone, Copy)]
pub(super) struct Ellipsoid {
    pub(super) centre: Vec3,
    pub(super) spread: Mat3,
}

impl Ellipsoid {
    /// That of the facets in `members`, in a pose.
    pub(super) fn of(members: &[usize], facets: &[Facet], pose: &[Triangle]) -> Self {
        let (origin, mut sum, mut squares, mut weights) =
            (pose[members[0]][0], Vec3::ZERO, Mat3::ZERO, 0.0);
        for &member in members {
            let weight = area(pose[member]) * facets[member].coverage();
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

    /// Makes it longer along each axis, about its centre.
    pub(super) fn stretched(self, stretch: Vec3) -> Self {
        let stretch = Mat3::from_diagonal(stretch);
        Self { spread: stretch * self.spread * stretch, ..self }
    }
}

pub(super) struct Piece {
    pub(super) variant: u8,
    /// For each splat, the facets that it stands for.
    pub(super) clusters: Vec<Vec<usize>>,
    pub(super) looks: Vec<Gradient>,
    /// What makes the clusters' ellipsoids cover the piece's area, on average over all clips.
    pub(super) stretch: Vec3,
    /// The area that the piece covers, summed over the views.
    pub(super) area: f32,
}

impl Piece {
    /// Fits at most `most` ellipsoids. `None` if the piece covers nothing.
    pub(super) fn fit(facets: &[Facet], variant: u8, views: &[View], most: usize) -> Option<Self> {
        let is_member = |&at: &usize| facets[at].variant == variant && facets[at].coverage() > 0.0;
        let members = Vec::from_iter((0..facets.len()).filter(is_member));
        let (pixels, step) = draw(&members, facets, views)?;
        let area: f32 = pixels.iter().map(Pixel::coverage).sum();
        let fits = (1..=most).map(|count| clusters(&members, views, count)).filter_map(|it| {
            let cover = Cover::new(&it, Vec3::ONE, facets, views, &pixels)?;
            Some((cover.covered().map(Pixel::coverage).sum::<f32>() / area, cover, it))
        });
        let (_, cover, clusters) =
            fits.reduce(|best, next| if next.0 > best.0 + LEAST_GAIN { next } else { best })?;

        let mut looks = vec![Gradient::default(); clusters.len()];
        for (pixel, &(_, cluster)) in pixels.iter().zip(&cover.nearest) {
            let Ellipsoid { centre, spread } = cover.ellipsoids[pixel.view][cluster];
            let height = (views[pixel.view].turn.transpose() * pixel.point - centre).y;
            let height = height / (spread.y_axis.y * cover.gain).sqrt();
            pixel.look.into_iter().for_each(|&look| looks[cluster].add(look, height));
        }
        for (look, members) in looks.iter_mut().zip(&clusters).filter(|it| it.0.is_empty()) {
            members.iter().flat_map(|&at| facets[at].looks).for_each(|it| look.add(it, 0.0));
        }
        let stretch = Vec3::splat(cover.gain.sqrt());
        Some(Self { variant, clusters, looks, stretch, area: area * step * step })
    }

    /// The stretch with which the ellipsoids cover as much as the piece does from each side, in the
    /// poses of some views.
    pub(super) fn stretch_for(&self, facets: &[Facet], views: &[View]) -> Option<Vec3> {
        let (pixels, _) = draw(&self.clusters.concat(), facets, views)?;
        let cover = |stretch| Cover::new(&self.clusters, stretch, facets, views, &pixels);
        let mut stretch = Vec3::ONE;
        for _ in 0..STRETCHES {
            let mut shortfalls = vec![0.0; views.len()];
            pixels.iter().for_each(|pixel| shortfalls[pixel.view] += pixel.coverage());
            let mean_area = shortfalls.iter().sum::<f32>() / views.len() as f32;
            cover(stretch)?.covered().for_each(|pixel| shortfalls[pixel.view] -= 1.0);
            // Least squares, with a pull towards no change. Stretching an axis adds area as far as
            // the axis lies across a view.
            let (mut products, mut sums) = (Mat3::IDENTITY * 0.2, Vec3::ZERO);
            for (view, shortfall) in views.iter().zip(shortfalls) {
                let across = 1.0 - view.turn.row(2).powf(2.0);
                products += square(across);
                sums += across * shortfall / mean_area;
            }
            let change = products.inverse() * sums;
            stretch *= change.map(|it| it.clamp(-MAX_STRETCH, MAX_STRETCH).exp());
        }
        Some(stretch * cover(stretch)?.gain.sqrt())
    }
}

/// How the ellipsoids of some clusters cover the pictures of their facets.
struct Cover<'a> {
    pixels: &'a [Pixel<'a>],
    /// For each view, one for each cluster.
    ellipsoids: Vec<Vec<Ellipsoid>>,
    /// For each pixel, the gain at which an outline first covers it, and whose outline that is.
    nearest: Vec<(f32, usize)>,
    /// What the spreads must be multiplied by, to cover as many pixels as the facets do.
    gain: f32,
}

impl<'a> Cover<'a> {
    /// `None` if the facets or the ellipsoids have no area.
    fn new(
        clusters: &[Vec<usize>],
        stretch: Vec3,
        facets: &[Facet],
        views: &[View],
        pixels: &'a [Pixel],
    ) -> Option<Self> {
        let ellipsoids = Vec::from_iter(views.iter().map(|view| {
            let posed = clusters.iter().map(|members| Ellipsoid::of(members, facets, &view.pose));
            Vec::from_iter(posed.map(|it| it.stretched(stretch)))
        }));
        let outlines =
            Vec::from_iter(views.iter().zip(&ellipsoids).map(|(View { turn, .. }, all)| {
                Vec::from_iter(all.iter().map(|Ellipsoid { centre, spread }| {
                    (
                        (turn * centre).xy(),
                        Mat2::from_mat3(turn * spread * turn.transpose()).inverse(),
                    )
                }))
            }));
        let nearest = Vec::from_iter(pixels.iter().map(|pixel| {
            let gains = outlines[pixel.view].iter().map(|&(centre, outline)| {
                let offset = pixel.point.xy() - centre;
                Some(offset.dot(outline * offset)).filter(|&it| it >= 0.0).unwrap_or(f32::INFINITY)
            });
            gains.zip(0..).min_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default()
        }));
        let area = pixels.iter().map(Pixel::coverage).sum::<f32>() as usize;
        let mut gains = Vec::from_iter(nearest.iter().map(|it| it.0));
        let gain = *gains.select_nth_unstable_by(area.min(pixels.len() - 1), f32::total_cmp).1;
        (area > 0 && gain.is_normal()).then_some(Self { pixels, ellipsoids, nearest, gain })
    }

    fn covered(&self) -> impl Iterator<Item = &Pixel<'a>> {
        let all = self.pixels.iter().zip(&self.nearest);
        all.filter(|(_, nearest)| nearest.0 < self.gain).map(|(pixel, _)| pixel)
    }
}

/// Divides facets into at most `count` clusters that stay together in all views, by k-means.
fn clusters(members: &[usize], views: &[View], count: usize) -> Vec<Vec<usize>> {
    const ROUNDS: usize = 6;
    let path = |at: usize| views.iter().map(move |view| view.pose[at].iter().sum::<Vec3>() / 3.0);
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
