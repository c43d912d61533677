//! The options of selection, and the distance factors that follow from them for each camera.
//!
//! Every test has the same form: it compares the distance from the camera with `length × factor`.
//! An orthographic camera treats everything as being at a distance of 1.

use super::SelectError;
use crate::camera::is_positive;
use crate::file::NodeInfo;
use crate::{Camera, Projection};

const DEFAULT_PIXELS: f32 = 1.5;
const DEFAULT_HYSTERESIS: f32 = 0.15;

/// The error that an object's LOD may have, as a fraction of the picture's height, under a metric
/// that is not measured in pixels.
pub(super) const NOMINAL_ERROR: f32 = DEFAULT_PIXELS / 1080.0;

/// The radius of the sphere around a cube with sides of 1, rounded up.
const RADIUS_PER_SIDE: f32 = 0.867;

/// What makes a proxy too coarse.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Metric {
    /// A proxy is too coarse when its error, projected at the nearest point of its bounds, covers
    /// too many pixels.
    ScreenError {
        /// The largest error to accept, in pixels.
        pixels: f32,
    },
    /// A proxy is too coarse when its longest side, projected at its centre, fills too much of the
    /// picture's height, as in Unity's LODGroup. Objects' LODs may then be off by 1.5 pixels in
    /// 1080, whatever the viewport.
    RelativeHeight {
        /// The largest fraction of the picture's height to accept.
        fraction: f32,
    },
}

/// What decides that a node opens.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Policy {
    /// A node opens when its own proxy is too coarse by the [`Metric`].
    #[default]
    TopDown,
    /// A node opens when an object beneath it may need its finest LOD. If an object has only one
    /// LOD, the proxy of its node counts as its second LOD.
    BottomUp,
}

/// How much farther than where it opened the camera must go before a node closes again.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Hysteresis {
    /// A fraction of the distance at which the node opens.
    Fraction(f32),
    /// A fixed distance. Orthographic cameras have no distance, and use the default fraction.
    Metres(f32),
}

/// The settings of selection. They may change in any frame.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct SelectOptions {
    /// What makes a proxy too coarse. The default is a screen error of 1.5 pixels.
    pub metric: Metric,
    /// Multiplies every distance at which detail appears: 2 keeps it twice as far. The default is
    /// 1.
    pub bias: f32,
    /// What decides that a node opens. The default is top-down.
    pub policy: Policy,
    /// A root or an object vanishes when it fills less than this fraction of the picture's height.
    /// Zero keeps everything. The default is 0.0005, about half a pixel in 1080.
    pub cull_fraction: f32,
    /// How much farther the camera must go before an open node closes. The default is a fraction of
    /// 0.15.
    pub hysteresis: Hysteresis,
    /// Keeps the cut until a view has moved farther than this. Views are widened to match, so
    /// nothing is missing meanwhile. The default is zero.
    pub reevaluate_metres: f32,
    /// Keeps the cut until a perspective camera has turned by more than this angle. Its frustum is
    /// widened to match. The default is zero.
    pub reevaluate_radians: f32,
    /// If set, every visible node wants to open, objects use their finest LOD, and nothing
    /// vanishes.
    pub full_detail: bool,
    /// Reuses the results of the last call where the cameras' movement cannot have changed them.
    /// The cut is the same either way. The default is on.
    pub coherence: bool,
    /// Makes selection also write out the id of every node, for [`Cut::lists`](super::Cut::lists).
    /// The default is off.
    pub list_ids: bool,
}

impl Default for SelectOptions {
    fn default() -> Self {
        Self {
            metric: Metric::ScreenError { pixels: DEFAULT_PIXELS },
            bias: 1.0,
            policy: Policy::TopDown,
            cull_fraction: 0.0005,
            hysteresis: Hysteresis::Fraction(DEFAULT_HYSTERESIS),
            reevaluate_metres: 0.0,
            reevaluate_radians: 0.0,
            full_detail: false,
            coherence: true,
            list_ids: false,
        }
    }
}

/// How one camera picks the LODs of objects.
///
/// `d` is the distance from the eye to an object's bounding sphere, or 1 if not
/// [`by_distance`](Self::by_distance). Either factor may be infinite.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct ObjectDetail {
    /// A LOD with an error of `e` metres is too coarse when `d < e * lod_factor`.
    pub lod_factor: f32,
    /// An object that is `s` metres across vanishes when `d > s * cull_factor`.
    pub cull_factor: f32,
    /// Whether `d` depends on distance. It is false for an orthographic camera.
    pub by_distance: bool,
}

/// Which length of a node is compared with which distance.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum OpenRule {
    /// The node's error is compared with the distance to its box.
    Error,
    /// The node's longest side is compared with the distance to its centre.
    Height,
    /// The error of the node's objects is compared with the distance to its box.
    Objects,
    /// Every node wants to open.
    Always,
}

/// The factors with which one camera decides which nodes open, in a forest's own units.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct OpenFactors {
    /// A node opens within its reach: `length × factor + object size × overhang`.
    pub(super) factor: f32,
    /// The fraction of an object's size that is added to the reach. Objects' LODs depend on the
    /// distance to their spheres, which may stick out of the node's box.
    pub(super) overhang: f32,
    /// An open node stays open within `reach × stretch + slack`.
    pub(super) stretch: f32,
    pub(super) slack: f32,
    pub(super) cull_factor: f32,
    pub(super) by_distance: bool,
}

impl OpenFactors {
    /// Converts the factors to the units of a forest that is placed at this scale.
    pub(super) fn at_scale(self, scale: f32) -> Self {
        // Under perspective, lengths and distances scale alike.
        let magnified = if self.by_distance { 1.0 } else { scale };
        Self {
            factor: self.factor * magnified,
            slack: self.slack / scale,
            cull_factor: self.cull_factor * magnified,
            ..self
        }
    }
}

impl SelectOptions {
    /// The factors with which a renderer picks the LODs of the objects in opened nodes.
    pub fn object_detail(&self, camera: &Camera) -> ObjectDetail {
        let error_fraction = match self.metric {
            Metric::ScreenError { pixels } => pixels / camera.viewport.y as f32,
            Metric::RelativeHeight { .. } => NOMINAL_ERROR,
        };
        ObjectDetail {
            lod_factor: self.factor(camera, error_fraction),
            cull_factor: self.factor(camera, self.cull_fraction.abs()),
            by_distance: matches!(camera.projection, Projection::Perspective { .. }),
        }
    }

    /// Checks that every option is in its range.
    ///
    /// # Errors
    /// If an option is out of its range or is not a number.
    pub fn check(&self) -> Result<(), SelectError> {
        let require = |holds: bool, range| holds.then_some(()).ok_or(SelectError::Options(range));
        let is_amount = |value: f32| value.is_finite() && value >= 0.0;
        let (Metric::ScreenError { pixels: threshold }
        | Metric::RelativeHeight { fraction: threshold }) = self.metric;
        let (Hysteresis::Fraction(band) | Hysteresis::Metres(band)) = self.hysteresis;
        require(is_positive(threshold), "the metric's threshold must be above zero")?;
        require(is_positive(self.bias), "the bias must be above zero")?;
        require(is_amount(self.cull_fraction), "the cull fraction must be zero or more")?;
        require(is_amount(band), "the hysteresis must be zero or more")?;
        require(
            is_amount(self.reevaluate_metres) && is_amount(self.reevaluate_radians),
            "the re-evaluation thresholds must be zero or more",
        )
    }

    /// The distance in metres within which a node wants to open, at a scale of 1. For an
    /// orthographic camera, which has no distance, the node wants to open where this exceeds 1.
    pub(crate) fn open_distance(&self, camera: &Camera, node: &NodeInfo) -> f32 {
        let node = node.record();
        let OpenFactors { factor, overhang, .. } = self.open_factors(camera);
        match self.rule() {
            _ if node.error == f32::INFINITY => f32::INFINITY,
            OpenRule::Error => node.error * factor,
            OpenRule::Height => (node.max - node.min).max_element() * factor,
            OpenRule::Objects => super::block::ObjectLengths::of(node).reach(factor, overhang),
            OpenRule::Always => f32::INFINITY,
        }
    }

    pub(super) fn rule(&self) -> OpenRule {
        match (self.policy, self.metric) {
            _ if self.full_detail => OpenRule::Always,
            (Policy::BottomUp, _) => OpenRule::Objects,
            (Policy::TopDown, Metric::ScreenError { .. }) => OpenRule::Error,
            (Policy::TopDown, Metric::RelativeHeight { .. }) => OpenRule::Height,
        }
    }

    pub(super) fn open_factors(&self, camera: &Camera) -> OpenFactors {
        let ObjectDetail { lod_factor, cull_factor, by_distance } = self.object_detail(camera);
        let factor = match (self.rule(), self.metric) {
            (OpenRule::Height, Metric::RelativeHeight { fraction }) => {
                self.factor(camera, fraction)
            }
            _ => lod_factor,
        };
        let (fraction, metres) = match self.hysteresis {
            Hysteresis::Fraction(fraction) => (fraction, 0.0),
            Hysteresis::Metres(metres) if by_distance => (0.0, metres),
            Hysteresis::Metres(_) => (DEFAULT_HYSTERESIS, 0.0),
        };
        OpenFactors {
            factor,
            overhang: if by_distance { RADIUS_PER_SIDE } else { 0.0 },
            stretch: 1.0 + fraction,
            slack: metres,
            cull_factor,
            by_distance,
        }
    }

    /// [`object_detail`](Self::object_detail), in the units of a forest that is placed at a scale.
    pub(super) fn scaled_object_detail(&self, camera: &Camera, scale: f32) -> ObjectDetail {
        let ObjectDetail { lod_factor, cull_factor, by_distance } = self.object_detail(camera);
        let magnified = if by_distance { 1.0 } else { scale };
        let (lod_factor, cull_factor) = (lod_factor * magnified, cull_factor * magnified);
        ObjectDetail { lod_factor, cull_factor, by_distance }
    }

    /// The distance at which one metre fills `fraction` of the picture's height.
    fn factor(&self, camera: &Camera, fraction: f32) -> f32 {
        let height_at_one = match camera.projection {
            Projection::Perspective { fov_y, .. } => 2.0 * (fov_y / 2.0).tan(),
            Projection::Orthographic { height, .. } => height,
        };
        if self.full_detail { f32::INFINITY } else { self.bias / (height_at_one * fraction) }
    }
}
