//! The overlay's look, and the pieces that its panels share.

use egui::{
    Align, Align2, Color32, Context, FontId, Layout, RichText, ScrollArea, Shadow, Stroke,
    TextStyle, Theme, Ui, Window, vec2,
};

use crate::viewer::selection::HIGHLIGHT;

pub(super) const ACCENT: Color32 = rgb(HIGHLIGHT);
pub(super) const BAR: Color32 = Color32::from_rgb(32, 96, 128);
pub(super) const WARNING: Color32 = Color32::from_rgb(255, 175, 70);
/// The gap between a panel and the window's edge, in points.
pub(super) const MARGIN: f32 = 8.0;

pub(super) const fn rgb([red, green, blue]: [u8; 3]) -> Color32 {
    Color32::from_rgb(red, green, blue)
}

pub(super) fn apply(context: &Context) {
    context.set_theme(Theme::Dark);
    context.global_style_mut(|style| {
        let fonts = [
            (TextStyle::Heading, FontId::proportional(14.0)),
            (TextStyle::Monospace, FontId::monospace(11.5)),
        ];
        style.text_styles.extend(fonts);
        style.interaction.selectable_labels = false;
        (style.spacing.item_spacing, style.spacing.slider_width) = (vec2(6.0, 3.0), 88.0);
        let visuals = &mut style.visuals;
        visuals.window_fill = Color32::from_rgb(20, 23, 28);
        visuals.window_stroke = Stroke::new(1.0, Color32::from_gray(58));
        (visuals.window_shadow, visuals.popup_shadow) = (Shadow::NONE, Shadow::NONE);
        (visuals.window_highlight_topmost, visuals.slider_trailing_fill) = (false, true);
        visuals.selection.bg_fill = BAR;
        visuals.widgets.noninteractive.fg_stroke.color = Color32::from_gray(185);
        visuals.weak_text_color = Some(Color32::from_gray(135));
    });
}

/// A panel in an upper corner, which folds up, and scrolls if the window is low.
pub(super) fn panel(
    context: &Context,
    title: &str,
    corner: Align2,
    width: f32,
    contents: impl FnOnce(&mut Ui),
) {
    const TITLE_AND_FRAME: f32 = 48.0;
    let height = context.content_rect().height() - 2.0 * MARGIN - TITLE_AND_FRAME;
    let window = Window::new(title).anchor(corner, -MARGIN * corner.to_sign());
    window.auto_sized().fade_in(false).show(context, |ui| {
        ui.set_width(width);
        ScrollArea::vertical().max_height(height).min_scrolled_height(height).show(ui, contents);
    });
}

pub(super) fn heading(ui: &mut Ui, text: &str) {
    ui.add_space(3.0);
    ui.label(RichText::new(text.to_uppercase()).size(10.5).color(ACCENT));
}

/// A name on the left, and its figure on the right.
pub(super) fn figure(ui: &mut Ui, name: &str, value: impl ToString) {
    let row = vec2(ui.available_width(), 14.0);
    ui.allocate_ui_with_layout(row, Layout::left_to_right(Align::Center), |ui| {
        ui.label(name);
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            ui.label(RichText::new(value.to_string()).monospace().strong());
        });
    });
}
