//! The keys that change how a picture is drawn.

use farfield_core::light::LightingPath;
use farfield_vk::{Inspect, PixelLights, RenderOptions};
use winit::keyboard::KeyCode;

use super::settings::Settings;

/// The settings after a key is pressed.
pub(super) fn press(key: KeyCode, mut settings: Settings) -> Settings {
    let options = &mut settings.render;
    let toggled = |view| if options.inspect == view { Inspect::Nothing } else { view };
    match key {
        // As with `--path`, multisampling ends, so that the path can run.
        KeyCode::Digit1 => (options.path, options.msaa) = (LightingPath::Forward, false),
        KeyCode::Digit2 => (options.path, options.msaa) = (LightingPath::Deferred, false),
        KeyCode::Digit3 => (options.path, options.msaa) = (LightingPath::PrePass, false),
        KeyCode::Digit4 => (options.path, options.msaa) = (LightingPath::VertexLit, false),
        KeyCode::KeyM => options.msaa = !options.msaa,
        KeyCode::KeyK => options.taa = !options.taa,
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
        KeyCode::KeyV => options.inspect = toggled(Inspect::Levels),
        KeyCode::KeyF => settings.is_frozen = !settings.is_frozen,
        _ => {}
    }
    settings
}
