//! The keys that change how a picture is lit, and what the window's title says of them.

use farfield_core::light::LightingPath;
use farfield_vk::{FrameStats, Inspect, PixelLights, RenderOptions};
use winit::keyboard::KeyCode;

pub(super) const KEYS: &str = "keys: 1-4 path, G G-buffer, L light counts, C cascades";

/// The options after a key is pressed.
pub(super) fn press(key: KeyCode, mut options: RenderOptions) -> RenderOptions {
    let toggled = |view| if options.inspect == view { Inspect::Nothing } else { view };
    match key {
        // As with `--path`, multisampling ends, so that the path can run.
        KeyCode::Digit1 => (options.path, options.msaa) = (LightingPath::Forward, false),
        KeyCode::Digit2 => (options.path, options.msaa) = (LightingPath::Deferred, false),
        KeyCode::Digit3 => (options.path, options.msaa) = (LightingPath::PrePass, false),
        KeyCode::Digit4 => (options.path, options.msaa) = (LightingPath::VertexLit, false),
        KeyCode::KeyM => options.msaa = !options.msaa,
        KeyCode::KeyP => {
            options.pixel_lights = match options.pixel_lights {
                PixelLights::All => RenderOptions::default().pixel_lights,
                PixelLights::Count(_) => PixelLights::All,
            }
        }
        KeyCode::KeyG => {
            options.inspect = match options.inspect {
                Inspect::BaseColor => Inspect::Normals,
                Inspect::Normals => Inspect::RoughnessMetalness,
                Inspect::RoughnessMetalness => Inspect::Depth,
                Inspect::Depth => Inspect::Nothing,
                _ => Inspect::BaseColor,
            }
        }
        KeyCode::KeyL => options.inspect = toggled(Inspect::LightCounts),
        KeyCode::KeyC => options.inspect = toggled(Inspect::Cascades),
        _ => {}
    }
    options
}

/// The path that ran, why if it was not the one asked for, and what is shown over the picture.
pub(super) fn describe(options: &RenderOptions, frame: &FrameStats) -> String {
    use LightingPath::{Deferred, Forward, PrePass};
    let path = frame.path;
    let lights = match (path, options.pixel_lights) {
        (Forward, PixelLights::Count(count)) => format!(", {count} pixel lights"),
        (Forward, PixelLights::All) => ", all pixel lights".into(),
        _ => String::new(),
    };
    let fallback = frame.fallback.map(|reason| format!(" (a fallback: {reason})"));
    let view = match (options.inspect, path) {
        (Inspect::BaseColor, Deferred) => ", base colour",
        (Inspect::Normals, Deferred | PrePass) => ", normals",
        (Inspect::RoughnessMetalness, Deferred) => ", roughness and metalness",
        (Inspect::BaseColor | Inspect::Normals | Inspect::RoughnessMetalness, _) => {
            ", no G-buffer to show: press 2"
        }
        (Inspect::Depth, _) => ", depth",
        (Inspect::LightCounts, _) => ", light counts",
        (Inspect::Cascades, _) => ", cascades",
        _ => "",
    };
    format!("{path}{lights}{}{view}", fallback.unwrap_or_default())
}
