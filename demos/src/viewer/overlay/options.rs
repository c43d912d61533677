//! The panel of options: detail, streaming, lighting, and the means of inspection.

use egui::{Align, Checkbox, ComboBox, Layout, Slider, SliderClamping, Ui, vec2};
use farfield_core::light::LightingPath;
use farfield_core::stream::StreamMode;
use farfield_vk::{Inspect, RenderOptions, Shadows};

use super::nodes::Boxes;
use super::style::{WARNING, heading};
use crate::viewer::run::{CROSS_FADE_SECONDS, Run};
use crate::viewer::settings::Settings;

const MODES: &[(StreamMode, &str)] = &[
    (StreamMode::LoadThenUnload, "Load, then unload"),
    (StreamMode::UnloadAtOnce, "Unload at once"),
    (StreamMode::AllResident, "All resident"),
];
const PATHS: &[(LightingPath, &str)] = &[
    (LightingPath::Forward, "Forward"),
    (LightingPath::Deferred, "Deferred"),
    (LightingPath::PrePass, "Light pre-pass"),
    (LightingPath::VertexLit, "Vertex-lit"),
];
const SHADOWS: &[(Shadows, &str)] =
    &[(Shadows::Off, "Off"), (Shadows::Maps, "Maps"), (Shadows::Screen, "Screen-space for units")];
const VIEWS: &[(Inspect, &str)] = &[
    (Inspect::Nothing, "The picture"),
    (Inspect::Levels, "HLOD levels"),
    (Inspect::BaseColor, "Base colour"),
    (Inspect::Normals, "Normals"),
    (Inspect::RoughnessMetalness, "Roughness, metalness"),
    (Inspect::Depth, "Depth"),
    (Inspect::LightCounts, "Light counts"),
    (Inspect::Cascades, "Shadow cascades"),
    (Inspect::Motion, "Motion vectors"),
];
/// The width of the names before the controls, in points.
const NAMES: f32 = 58.0;

#[derive(Default)]
pub(super) struct Options {
    /// The budget while its slider is held. It is applied on release, since each budget on the way
    /// would evict something.
    draft_mib: Option<u32>,
}

impl Options {
    pub(super) fn show(
        &mut self,
        ui: &mut Ui,
        run: &Run,
        settings: &mut Settings,
        boxes: &mut Boxes,
    ) {
        heading(ui, "Detail");
        let bias = Slider::new(&mut settings.select.bias, 0.1..=8.0).fixed_decimals(2);
        row(ui, "Bias", |ui| ui.add(slider(bias).clamping(SliderClamping::Edits)));
        ui.horizontal(|ui| {
            ui.checkbox(&mut settings.select.full_detail, "Full detail");
            let mut fades = settings.stream.cross_fade_seconds > 0.0;
            if ui.checkbox(&mut fades, "Cross-fade").changed() {
                settings.stream.cross_fade_seconds = if fades { CROSS_FADE_SECONDS } else { 0.0 };
            }
        });
        ui.horizontal(|ui| {
            ui.checkbox(&mut settings.render.unit_splats, "Splats");
            ui.checkbox(&mut settings.render.keep_far_shadows, "Keep shadows");
        });
        let occlusion = Checkbox::new(&mut settings.render.occlusion, "Occlusion culling");
        ui.add_enabled(!settings.is_frozen, occlusion)
            .on_disabled_hover_text("It pauses while the selection is frozen.");

        heading(ui, "Streaming");
        self.budget(ui, &mut settings.stream.budget_bytes);
        choice(ui, "Mode", &mut settings.stream.mode, MODES);

        heading(ui, "Lighting");
        lighting(ui, &mut settings.render);
        if let Some(frame) = run.renderer.last_finished()
            && let Some(reason) = frame.fallback
        {
            ui.colored_label(WARNING, format!("The {} path runs: {reason}.", frame.path));
        }

        heading(ui, "Inspect");
        view(ui, &mut settings.render);
        ui.checkbox(&mut boxes.shown, "Boxes of shown nodes");
        ui.checkbox(&mut boxes.hidden, "Boxes of hidden nodes");
        ui.checkbox(&mut settings.is_frozen, "Freeze the selection camera");
    }

    fn budget(&mut self, ui: &mut Ui, bytes: &mut u64) {
        let mut mib = self.draft_mib.unwrap_or((*bytes >> 20) as u32);
        let budget = slider(Slider::new(&mut mib, 1..=8192)).clamping(SliderClamping::Never);
        let is_held = row(ui, "Budget", |ui| ui.add(budget.suffix(" MiB"))).dragged();
        self.draft_mib = is_held.then_some(mib);
        if !is_held {
            *bytes = u64::from(mib) << 20;
        }
    }
}

fn lighting(ui: &mut Ui, render: &mut RenderOptions) {
    if choice(ui, "Path", &mut render.path, PATHS) {
        render.msaa &= matches!(render.path, LightingPath::Forward | LightingPath::VertexLit);
    }
    choice(ui, "Shadows", &mut render.shadows, SHADOWS);
    ui.horizontal(|ui| {
        ui.add_enabled(!render.taa, Checkbox::new(&mut render.msaa, "Multisampling"))
            .on_disabled_hover_text("Temporal anti-aliasing takes its place.");
        ui.checkbox(&mut render.taa, "TAA").on_hover_text("Temporal anti-aliasing");
    });
}

/// Chooses what is inspected. Choosing a view of the G-buffer also switches to the deferred path.
fn view(ui: &mut Ui, render: &mut RenderOptions) {
    use Inspect::{BaseColor, Normals, RoughnessMetalness};
    if choice(ui, "Show", &mut render.inspect, VIEWS)
        && matches!(render.inspect, BaseColor | Normals | RoughnessMetalness)
    {
        (render.path, render.msaa) = (LightingPath::Deferred, false);
    }
}

/// Makes a slider logarithmic, and has a typed number take effect only once it is entered.
fn slider(slider: Slider) -> Slider {
    slider.logarithmic(true).update_while_editing(false)
}

/// Says whether another value was chosen.
fn choice<T: Copy + PartialEq>(ui: &mut Ui, name: &str, value: &mut T, all: &[(T, &str)]) -> bool {
    let before = *value;
    let chosen = all.iter().find(|it| it.0 == before).map_or("", |it| it.1);
    row(ui, name, |ui| {
        let list = ComboBox::from_id_salt(name).width(ui.available_width()).selected_text(chosen);
        list.show_ui(ui, |ui| {
            for &(option, text) in all {
                ui.selectable_value(value, option, text);
            }
        });
    });
    *value != before
}

fn row<T>(ui: &mut Ui, name: &str, control: impl FnOnce(&mut Ui) -> T) -> T {
    let row = ui.horizontal(|ui| {
        let size = vec2(NAMES, ui.spacing().interact_size.y);
        ui.allocate_ui_with_layout(size, Layout::left_to_right(Align::Center), |ui| {
            ui.set_min_size(size);
            ui.label(name);
        });
        control(ui)
    });
    row.inner
}
