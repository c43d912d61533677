//! The renderer's settings.

use farfield_core::light::LightingPath;

use crate::passes::post::records::TAA_FRAMES;

/// How a [`Renderer`](crate::Renderer) draws.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct RenderOptions {
    /// The lighting path for a camera that does not choose its own. Default: forward.
    pub path: LightingPath,
    /// How many lights the forward path computes for each pixel. Default: four.
    pub pixel_lights: PixelLights,
    /// Leaves out every light but the brightest directional one. Default: off.
    pub main_light_only: bool,
    /// Finds a pixel's lights through light clusters. When this is off, each pixel tests every
    /// light. Default: on.
    pub light_clusters: bool,
    /// The highest shader LOD that a material's shader variant may have and still be used. The
    /// standard variants have LODs of 400, 300, 200 and 100. Default: no limit.
    pub max_shader_lod: u16,
    /// How the main light casts shadows.
    pub shadows: Shadows,
    /// How far shadows reach, in metres. They reach farther for a camera that is far from
    /// everything. Default: 1,024.
    pub shadow_distance: f32,
    /// The side of each of the four shadow maps, in texels, from 64 up. Default: 2,048.
    pub shadow_map_size: u32,
    /// How far below a unit's feet its shadow can fall with [`Shadows::Screen`], in metres. A
    /// longer drop suits units that stand on walls or fly, and costs more. Default: 4.
    pub unit_shadow_drop: f32,
    /// Draws units of up to five pixels, and shadows of a few texels, without triangles, and bins
    /// the small shadows of [`Shadows::Screen`] by tile. A far crowd then costs a fraction of its
    /// meshes, and looks nearly the same. Default: off.
    pub unit_splats: bool,
    /// Keeps the world's shadows in the two far cascades from frame to frame. While the camera
    /// moves, their detail may lag by up to eight frames. It takes two more shadow maps of memory.
    /// Default: off.
    pub keep_far_shadows: bool,
    /// The number of shadow maps that spot and point lights share, up to 64. A spot light takes
    /// one. A point light, or a spot light wider than 70° from its axis, takes six. The lights that
    /// are largest on screen get maps first. Default: 12.
    pub local_shadow_maps: u32,
    /// The side of each spot or point light's shadow map, in texels, from 64 up. Default: 512.
    pub local_shadow_size: u32,
    /// Whether spot and point lights also cast shadows in the forward path. Default: off.
    pub forward_local_shadows: bool,
    /// Smooths edges with four samples a pixel. Only the forward and vertex-lit paths can do this.
    /// Default: off.
    pub msaa: bool,
    /// Temporal anti-aliasing: each frame is shifted by a fraction of a pixel, and averaged with those
    /// before it. It smooths edges, far detail and cross-fades in every path, and takes the place of
    /// `msaa`, which is then ignored. Call [`reset_history`](crate::Renderer::reset_history) when the
    /// camera cuts. Default: off.
    pub taa: bool,
    /// Is added to the mipmap level of materials' textures, from -4 to 4. Under a temporal filter, a
    /// negative bias gives sharper textures without shimmer. Default: 0.
    pub mip_bias: f32,
    /// Turns on occlusion culling, which skips the objects and units that are behind others. It
    /// saves time among buildings, but doubles the camera's draw calls. Default: off.
    pub occlusion: bool,
    /// The debug view that is shown over the picture. Default: nothing.
    pub inspect: Inspect,
    /// Compiles, on background threads, the pipelines that later frames may need: those of every
    /// lighting path and of picking, for the scene's materials and the usual ones. That is some
    /// seconds of work. The default, `None`, does it unless the device is a software driver, whose
    /// frames need the same cores.
    pub compile_ahead: Option<bool>,
}

impl RenderOptions {
    /// The number of frames after which [`taa`](Self::taa) has converged on a still picture.
    pub const TAA_FRAMES: u32 = TAA_FRAMES as u32;
}

impl Default for RenderOptions {
    fn default() -> Self {
        Self {
            path: LightingPath::Forward,
            pixel_lights: PixelLights::Count(4),
            main_light_only: false,
            light_clusters: true,
            max_shader_lod: u16::MAX,
            shadows: Shadows::Maps,
            shadow_distance: 1024.0,
            shadow_map_size: 2048,
            unit_shadow_drop: 4.0,
            unit_splats: false,
            keep_far_shadows: false,
            local_shadow_maps: 12,
            local_shadow_size: 512,
            forward_local_shadows: false,
            msaa: false,
            taa: false,
            mip_bias: 0.0,
            occlusion: false,
            inspect: Inspect::Nothing,
            compile_ahead: None,
        }
    }
}

/// How the main light casts shadows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Shadows {
    /// No light casts shadows.
    Off,
    /// Everything casts shadows through cascaded shadow maps.
    #[default]
    Maps,
    /// Worlds cast shadows through cascaded shadow maps. Units cast the shadows of their capsules
    /// into a screen-space mask.
    Screen,
}

/// Which lights the forward path computes for each pixel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PixelLights {
    /// Up to this many lights on each object or unit, from 0 to 8. The main light and important
    /// lights count towards the limit, but are never left out. Proxies get every light.
    Count(u32),
    /// Every light, found through light clusters.
    All,
}

/// A debug view that is shown over the picture. The views of the G-buffer lack any surface that the
/// forward pass drew.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Inspect {
    /// No debug view.
    #[default]
    Nothing,
    /// The G-buffer's colours, in the deferred path.
    BaseColor,
    /// The G-buffer's normals, in the deferred and pre-pass paths.
    Normals,
    /// The G-buffer's roughness in green and metalness in blue, in the deferred path.
    RoughnessMetalness,
    /// The distance from the camera.
    Depth,
    /// The number of lights in each pixel's cluster: blue for 1, green for 8 and red for 64 or
    /// more.
    LightCounts,
    /// The main light's cascades: red, green, blue and yellow from the nearest.
    Cascades,
    /// Source objects and each level of proxies in their [`level_color`](Self::level_color).
    Levels,
    /// The motion vectors, in place of the picture. What stands still on the screen is grey. It gets
    /// redder as it moves to the right, and greener as it moves down.
    Motion,
}

impl Inspect {
    /// The sRGB colour that [`Levels`](Self::Levels) gives to the proxies whose nodes are `depth`
    /// levels below the root, or to source objects if `depth` is `None`. The colours repeat after
    /// eight levels.
    pub fn level_color(depth: Option<u32>) -> [u8; 3] {
        const COLORS: [[u8; 3]; 8] = [
            [120, 85, 50],
            [220, 45, 45],
            [245, 145, 30],
            [235, 225, 60],
            [70, 185, 70],
            [50, 205, 215],
            [60, 90, 230],
            [195, 80, 215],
        ];
        depth.map_or([200; 3], |depth| COLORS[depth as usize % COLORS.len()])
    }
}
