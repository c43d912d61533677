//! The overlay's cards: the help, a game's status, the description of the selection, and notices.

use std::fmt;

use egui::{Align2, Area, Context, Frame, Grid, Id, Order, RichText, ScrollArea, Ui, vec2};

use super::style::{ACCENT, MARGIN, WARNING, heading};
use crate::viewer::help::{Inputs, sections};
use crate::viewer::selection::Label;

const NOTICE_SECONDS: f32 = 6.0;

/// What was done, or why it was not.
pub(in crate::viewer) struct Notice {
    text: String,
    is_refusal: bool,
    seconds_left: f32,
}

impl Notice {
    pub(in crate::viewer) fn new(outcome: anyhow::Result<String>) -> Self {
        let is_refusal = outcome.is_err();
        let text = outcome.unwrap_or_else(|error| format!("Refused: {error:#}."));
        Self { text, is_refusal, seconds_left: NOTICE_SECONDS }
    }

    pub(in crate::viewer) fn failure(text: String) -> Self {
        Self { text, is_refusal: true, seconds_left: NOTICE_SECONDS }
    }

    /// Counts down the notice's time, and says whether it is over. A long frame counts as a short
    /// one, so that a stall does not swallow the notice.
    pub(super) fn has_expired_after(&mut self, seconds: f32) -> bool {
        self.seconds_left -= seconds.min(0.5);
        self.seconds_left < 0.0
    }
}

impl fmt::Display for Notice {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.text)
    }
}

pub(super) fn help(context: &Context, game: Option<Inputs>) {
    let area = Area::new(Id::new("help")).order(Order::Foreground);
    card(context, area.anchor(Align2::CENTER_CENTER, [0.0; 2]), |ui| {
        let room = (context.content_rect().height() - 6.0 * MARGIN).max(1.0);
        ScrollArea::vertical()
            .max_height(room)
            .min_scrolled_height(room)
            .show(ui, |ui| inputs(ui, &sections(game)));
    });
}

/// Shows a game's status and its inputs in the top left corner. Clicks go through them.
pub(super) fn game(context: &Context, [headline, figures]: [String; 2], list: Option<Inputs>) {
    let area = Area::new(Id::new("game")).order(Order::Foreground).interactable(false);
    card(context, area.anchor(Align2::LEFT_TOP, [MARGIN; 2]), |ui| {
        ui.set_max_width(340.0);
        ui.label(RichText::new(headline).size(14.0).color(ACCENT));
        ui.strong(figures);
        if let Some(list) = list {
            inputs(ui, &[("Play", list)]);
            ui.weak("W A S D and the wheel move the camera. H for all keys");
        }
    });
}

fn inputs(ui: &mut Ui, sections: &[(&str, Inputs)]) {
    Grid::new("inputs").spacing([18.0, 1.0]).min_row_height(15.0).show(ui, |ui| {
        for &(title, inputs) in sections {
            ui.vertical(|ui| heading(ui, title));
            ui.end_row();
            for &(input, effect) in inputs {
                ui.strong(input);
                ui.label(effect);
                ui.end_row();
            }
        }
    });
}

/// Shows the selection and any notice at the foot of the window. Clicks go through them.
pub(super) fn status(
    context: &Context,
    selected: Option<(&Label, Option<String>)>,
    notice: Option<&Notice>,
) {
    let mut lines = Vec::new();
    if let Some((label, state)) = selected {
        lines.push(RichText::new(&label.name).size(16.0).color(ACCENT));
        lines.extend(state.map(|state| RichText::new(state).strong()));
        lines.push(RichText::new(&label.details));
    }
    lines.extend(notice.map(|Notice { text, is_refusal, .. }| match is_refusal {
        true => RichText::new(text).color(WARNING),
        false => RichText::new(text).strong(),
    }));
    if lines.is_empty() {
        return;
    }
    let area = Area::new(Id::new("status")).order(Order::Foreground).interactable(false);
    card(context, area.anchor(Align2::CENTER_BOTTOM, vec2(0.0, -MARGIN)), |ui| {
        // An area would otherwise wrap at the width of what it last held.
        ui.set_max_width((context.content_rect().width() - 6.0 * MARGIN).clamp(1.0, 420.0));
        lines.into_iter().for_each(|line| _ = ui.label(line));
    });
}

fn card(context: &Context, area: Area, contents: impl FnOnce(&mut Ui)) {
    area.fade_in(false)
        .show(context, |ui| Frame::window(ui.style()).inner_margin(10).show(ui, contents));
}
