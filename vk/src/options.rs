//! The renderer's settings.

use farfield_core::light::LightingPath;

/// How a [`Renderer`](crate::Renderer) draws.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct RenderOptions {
    /// For a camera that names none. Default: forward.
    pub path: LightingPath,
    /// Of the forward path. Default: four.
    pub pixel_lights: PixelLights,
    /// Leaves out every light but the brightest directional one. Default: off.
    pub main_light_only: bool,
    /// Finds a pixel's lights through clusters. Without them it tries every light. Default: on.
    pub light_clusters: bool,
    /// The highest LOD of a material's variant that is used. The standard ones have 400, 300, 200
    /// and 100. Default: any.
    pub max_shader_lod: u16,
    /// How the main light casts shadows.
    pub shadows: Shadows,
    /// How far shadows reach, in metres. They reach farther for a camera that is far from
    /// everything. Default: 1,024.
    pub shadow_distance: f32,
    /// The side of each of the four shadow maps, in texels, from 64 up. Default: 2,048.
    pub shadow_map_size: u32,
    /// How far beneath a unit's feet its shadow can fall under [`Shadows::Screen`], in metres. A
    /// longer drop suits walls and flying units, and costs more. Default: 4.
    pub unit_shadow_drop: f32,
    /// The shadow maps that spot and point lights share, up to 64. A spot takes one, and a point or a
    /// spot wider than 70° from its axis takes six. The largest on screen get them. Default: 12.
    pub local_shadow_maps: u32,
    /// The side of each, in texels, from 64 up. Default: 512.
    pub local_shadow_size: u32,
    /// Whether the forward path has those shadows too. Default: off.
    pub forward_local_shadows: bool,
    /// Smooths edges with four samples a pixel, which only the forward and vertex-lit paths can.
    /// Default: off.
    pub msaa: bool,
    /// Leaves out the objects and units that others hide. It pays among buildings, and doubles the
    /// camera's draws. Default: off.
    pub occlusion: bool,
    /// Default: nothing.
    pub inspect: Inspect,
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
            local_shadow_maps: 12,
            local_shadow_size: 512,
            forward_local_shadows: false,
            msaa: false,
            occlusion: false,
            inspect: Inspect::Nothing,
        }
    }
}

/// How the main light casts shadows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Shadows {
    /// Not at all, and nor does any other light.
    Off,
    /// Through cascaded shadow maps.
    #[default]
    Maps,
    /// The world through maps, and units through a screen-sized mask of their capsules' shadows.
    Screen,
}

/// Which lights the forward path computes for each pixel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PixelLights {
    /// Up to this many on each object or unit, from 0 to 8. The main light and the important ones
    /// count, and are never left out. Proxies get all.
    Count(u32),
    /// All of them, through light clusters.
    All,
}

/// What is shown over the picture. Where a surface was drawn in forward, the G-buffer does not have it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Inspect {
    /// Nothing.
    #[default]
    Nothing,
    /// The G-buffer's colours, in the deferred path.
    BaseColor,
    /// Its normals, in the deferred and pre-pass paths.
    Normals,
    /// Its roughness in green and metalness in blue, in the deferred path.
    RoughnessMetalness,
    /// The distance from the camera.
    Depth,
    /// The lights in each pixel's cluster: blue for 1, green for 8 and red for 64 or more.
    LightCounts,
    /// The main light's cascades: red, green, blue and yellow from the nearest.
    Cascades,
    /// Source objects and each level of proxies in their [`level_color`](Self::level_color).
    Levels,
}

impl Inspect {
    /// The sRGB colour under [`Levels`](Self::Levels) of the proxies whose nodes are `depth` levels
    /// beneath the root, or with `None` of source objects. The colours repeat after eight levels.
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
