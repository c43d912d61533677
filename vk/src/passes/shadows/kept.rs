//! Decides when the far cascades can keep the world's shadows of an earlier frame.
//!
//! A kept cascade also keeps its place, for as long as that covers all that it must shade. It is
//! drawn with a margin for that. Its texels lie on the same grid wherever it is, so nothing shimmers.
//! Dynamic objects, like units, are not kept: each frame draws them on top.

use farfield_core::Camera;
use glam::{DVec3, Quat};

use super::cascades::{Cascade, Cascades};
use crate::passes::records::{CASCADES, FIRST_KEPT, FrameRecord};
use crate::scene::Scene;
use crate::scene::shaders::ShadowInputs;

/// While the camera moves, each cascade may lag behind the world's detail by this many frames. They
/// differ, so that the two are seldom drawn in the same frame.
const MAX_AGES: [u64; CASCADES - FIRST_KEPT] = [5, 8];

/// A cascade is drawn again once the camera has moved by this share of the depth at which it begins.
/// Until then, the detail that it was drawn with is about that of the picture.
const MAX_TRAVEL: f64 = 0.03;

/// A change of LOD can wait for one cross-fade to end, and then takes another.
const FADES_TO_SETTLE: f64 = 2.0;

/// What decides the world's shadows. A change to any of it shows in the next frame.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Setting {
    arrangement: u64,
    shader_code: u64,
    to_light: [f32; 3],
    map_side: u32,
    layers: [u32; 2],
    detail: [f32; 2],
}

impl Setting {
    pub(crate) fn new(scene: &Scene, frame: &FrameRecord, map_side: u32) -> Self {
        Self {
            arrangement: scene.arrangement,
            shader_code: scene.shaders.code_changed,
            to_light: frame.to_main,
            map_side,
            layers: [frame.layers, frame.main.layers],
            detail: [frame.lod_factor, frame.cull_factor],
        }
    }
}

/// What decides the detail that the world is drawn with.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Detail {
    pub(crate) eye: DVec3,
    /// A hash of the cut.
    pub(crate) cut: u64,
    /// The number of updates that have uploaded meshes or textures.
    pub(crate) uploads: u64,
    pub(crate) shaders: Option<ShadowInputs>,
}

impl Detail {
    /// Whether the two differ at most in what the game's shaders do.
    fn is_like(self, other: Self) -> bool {
        Self { shaders: other.shaders, ..self } == other
    }
}

/// A cascade as it was last drawn.
#[derive(Clone, Copy)]
struct Drawn {
    cascade: Cascade,
    frame: u64,
    detail: Detail,
    /// Whether every cross-fade had ended.
    is_settled: bool,
}

struct LastFrame {
    number: u64,
    setting: Setting,
    camera: (DVec3, Quat),
    fade_clock: f64,
}

#[derive(Default)]
pub(crate) struct KeptCascades {
    last: Option<LastFrame>,
    drawn: [Option<Drawn>; CASCADES - FIRST_KEPT],
    /// Whether this frame has the setting of the last. A world that moves in every frame is not
    /// worth keeping.
    is_steady: bool,
    is_camera_moving: bool,
    /// The time of the game's shaders in the last frame, if they could change a shadow.
    shader_time: Option<f64>,
    /// The detail, and the fade clock when it last changed.
    detail: Option<(Detail, f64)>,
}

impl KeptCascades {
    /// Moves the far cascades back to where they were drawn if that still serves, and otherwise gives
    /// them a margin. Every frame that keeps cascades must call it, before it selects.
    pub(crate) fn place(
        &mut self,
        cascades: &mut Cascades,
        number: u64,
        setting: Setting,
        scene: &Scene,
        camera: &Camera,
    ) {
        let (fade_clock, pose) = (scene.fade_clock, (camera.eye, camera.orientation));
        // A frame that never ran leaves its number to the next, and nothing in its maps.
        let last = (self.last.replace(LastFrame { number, setting, camera: pose, fade_clock }))
            .filter(|last| last.number + 1 == number && last.setting == setting);
        self.is_steady = last.is_some();
        // Finishing the fades marks a cut to another view, which is not a move.
        self.is_camera_moving = last
            .is_some_and(|it| it.camera != pose && fade_clock - it.fade_clock < FADES_TO_SETTLE);
        for (index, drawn) in (FIRST_KEPT..).zip(&mut self.drawn) {
            *drawn = drawn.filter(|it| {
                self.is_steady && cascades.reuse(index, &it.cascade, camera.eye - it.detail.eye)
            });
            if self.is_steady && drawn.is_none() {
                cascades.widen(index);
            }
        }
    }

    /// Writes which cascades the frame keeps, and which it draws and stores for later.
    pub(crate) fn decide(&mut self, cascades: &Cascades, detail: Detail, frame: &mut FrameRecord) {
        let Some(&LastFrame { number, fade_clock, .. }) = self.last.as_ref() else { return };
        let time = detail.shaders.map(|inputs| inputs.time);
        let is_time_running = std::mem::replace(&mut self.shader_time, time) != time;
        let unchanged = self.detail.filter(|it| self.is_steady && it.0.is_like(detail));
        let (_, since) = *self.detail.insert(unchanged.unwrap_or((detail, fade_clock)));
        let is_settled = frame.fade_step >= 1.0 || fade_clock - since >= FADES_TO_SETTLE;
        for ((index, drawn), max_age) in (FIRST_KEPT..).zip(&mut self.drawn).zip(MAX_AGES) {
            let max_travel = MAX_TRAVEL * f64::from(frame.cascade_fades[index - 1]);
            let may_lag = |it: &Drawn| {
                let travel = it.detail.eye.distance(detail.eye);
                let is_only_animated =
                    is_time_running && it.is_settled && it.detail.is_like(detail);
                (self.is_camera_moving || is_only_animated)
                    && number - it.frame <= max_age
                    && travel <= max_travel
            };
            if drawn.is_some_and(|it| it.detail == detail && it.is_settled || may_lag(&it)) {
                frame.kept_cascades |= 1 << index;
            } else if self.is_steady {
                let cascade = cascades.each[index];
                *drawn = Some(Drawn { cascade, frame: number, detail, is_settled });
                frame.stored_cascades |= 1 << index;
            }
        }
    }
}
