//! What is drawn over a window's picture, with egui: two panels, the help, and lines in the world.

mod canvas;
mod cards;
mod marks;
mod nodes;
mod options;
mod statistics;
mod style;

use std::sync::Arc;

use egui::{Align2, Context, Event, LayerId, Order, Pos2, RawInput, ViewportId, vec2};
use farfield_core::Camera;
use farfield_core::glam::DVec2;
use farfield_vk::Lines;
use winit::event::WindowEvent;
use winit::keyboard::{KeyCode, PhysicalKey};
use winit::window::Window;

use self::canvas::Canvas;
pub(super) use self::cards::Notice;
use self::nodes::Nodes;
use self::options::Options;
use self::statistics::Statistics;
use super::help::Inputs;
use super::painter::Drawing;
use super::run::Run;
use super::selection::Selection;
use super::settings::Settings;
use crate::output::tell;

/// A smaller window, in points, has no room for the panels.
const LEAST_ROOM: egui::Vec2 = vec2(500.0, 200.0);
/// The side of egui's font atlas. Every Vulkan device supports images this large.
const ATLAS_SIDE: usize = 2048;

/// The state that one frame's overlay describes.
pub(super) struct FrameState<'a> {
    pub(super) run: &'a Run<'a>,
    pub(super) camera: &'a Camera,
    pub(super) selection: &'a Selection,
    /// The corners of the rectangle that is being dragged, in pixels.
    pub(super) selection_rect: Option<[DVec2; 2]>,
    /// The time since the frame before.
    pub(super) seconds: f32,
}

pub(super) struct Overlay {
    context: Context,
    input: egui_winit::State,
    /// The events that came after a press, and wait for the next frame.
    backlog: Vec<Event>,
    /// The cursor's position, in pixels.
    cursor: Pos2,
    is_shown: bool,
    shows_help: bool,
    /// A game's inputs. Its card is shown whenever the panels are not, unless `--no-overlay` was given.
    game: Option<Inputs>,
    shows_game: bool,
    statistics: Statistics,
    options: Options,
    nodes: Nodes,
    notice: Option<Notice>,
    /// What the overlay drew in the last frame.
    pub(super) drawing: Drawing,
}

impl Overlay {
    pub(super) fn new(window: &Window, is_shown: bool, game: Option<Inputs>) -> Self {
        let (context, scale) = (Context::default(), Some(window.scale_factor() as f32));
        style::apply(&context);
        // A click takes two frames, which may be slow ones.
        context.options_mut(|options| options.input_options.max_click_duration = f64::INFINITY);
        let (id, atlas_side) = (ViewportId::ROOT, Some(ATLAS_SIDE));
        Self {
            input: egui_winit::State::new(context.clone(), id, window, scale, None, atlas_side),
            context,
            backlog: Vec::new(),
            cursor: Pos2::ZERO,
            is_shown: is_shown && game.is_none(),
            game,
            shows_game: is_shown && game.is_some(),
            shows_help: false,
            statistics: Statistics::default(),
            options: Options::default(),
            nodes: Nodes::default(),
            notice: None,
            drawing: Drawing::default(),
        }
    }

    /// Says whether the overlay consumes an event. It never consumes a release, or a key or button
    /// would stay held.
    pub(super) fn takes(&mut self, window: &Window, event: &WindowEvent) -> bool {
        let has_keyboard = self.context.egui_wants_keyboard_input();
        let taken = match event {
            WindowEvent::CursorMoved { position, .. } => {
                self.cursor = Pos2::new(position.x as f32, position.y as f32);
                false
            }
            WindowEvent::MouseInput { state, .. } => state.is_pressed() && self.has_pointer(),
            WindowEvent::MouseWheel { .. } => self.has_pointer(),
            // Tab is kept from egui, which would move the focus to a widget and then take all keys.
            WindowEvent::KeyboardInput { event, .. }
                if event.physical_key == PhysicalKey::Code(KeyCode::Tab) && !has_keyboard =>
            {
                return false;
            }
            WindowEvent::KeyboardInput { event, .. } => {
                event.state.is_pressed() && (has_keyboard || self.context.any_popup_open())
            }
            _ => false,
        };
        // Egui's own answer is ignored, because it goes by where the pointer was in the last frame.
        let _ = self.input.on_window_event(window, event);
        taken
    }

    /// Whether the pointer belongs to the overlay: it is over a panel, or a list is open, which a
    /// click beside it only closes.
    fn has_pointer(&self) -> bool {
        let layer = self.context.layer_id_at(self.cursor / self.context.pixels_per_point());
        layer.is_some_and(|layer| layer.order != Order::Background) || self.context.any_popup_open()
    }

    /// Says whether the key is one of the overlay's.
    pub(super) fn press(&mut self, key: KeyCode) -> bool {
        let switch = match key {
            KeyCode::Tab => &mut self.is_shown,
            KeyCode::KeyH | KeyCode::F1 => &mut self.shows_help,
            KeyCode::Escape if self.shows_help => &mut self.shows_help,
            KeyCode::KeyB => &mut self.nodes.boxes.shown,
            KeyCode::KeyN => &mut self.nodes.boxes.hidden,
            _ => return false,
        };
        *switch = !*switch;
        true
    }

    /// Shows what was done or why it was refused, for some seconds and in the terminal.
    pub(super) fn report(&mut self, outcome: anyhow::Result<String>) {
        let notice = Notice::new(outcome);
        tell!("{notice}");
        self.notify(notice);
    }

    /// Shows a notice for some seconds.
    pub(super) fn notify(&mut self, notice: Notice) {
        self.notice = Some(notice);
    }

    /// Makes the next [`drawing`](Self::drawing), and returns the settings as the user has left them.
    pub(super) fn lay_out(
        &mut self,
        window: &Window,
        frame_state: &FrameState,
    ) -> anyhow::Result<Settings> {
        let mut settings = Settings::of(frame_state.run);
        self.statistics.note(frame_state.run, frame_state.seconds);
        self.nodes.select(frame_state.run, frame_state.camera)?;
        self.notice.take_if(|notice| notice.has_expired_after(frame_state.seconds));

        let (context, input) = (self.context.clone(), self.take_input(window));
        let mut output =
            context.run_ui(input, |ui| self.show(ui.ctx(), frame_state, &mut settings));
        self.input.handle_platform_output(window, output.platform_output);
        // The font atlas is the overlay's only texture.
        if !output.textures_delta.is_empty() {
            self.drawing.atlas = Arc::new(context.fonts(|fonts| fonts.image()));
            output.textures_delta.clear();
        }
        self.drawing.pixels_per_point = output.pixels_per_point;
        self.drawing.primitives = context.tessellate(output.shapes, output.pixels_per_point);
        Ok(settings)
    }

    /// Returns the input up to the first press, since a slider misses a click that begins and ends
    /// in the same frame.
    fn take_input(&mut self, window: &Window) -> RawInput {
        let mut input = self.input.take_egui_input(window);
        self.backlog.append(&mut input.events);
        let is_press = |event: &Event| matches!(event, Event::PointerButton { pressed: true, .. });
        let end = self.backlog.iter().position(is_press).map_or(self.backlog.len(), |at| at + 1);
        input.events.extend(self.backlog.drain(..end));
        input
    }

    fn show(&mut self, context: &Context, frame_state: &FrameState, settings: &mut Settings) {
        if self.shows_help {
            cards::help(context, self.game);
        }
        self.drawing.lines = Lines::default();
        let (painter, lines) =
            (context.layer_painter(LayerId::background()), &mut self.drawing.lines);
        let canvas = &mut Canvas { painter, camera: frame_state.camera, lines };
        frame_state
            .selection_rect
            .iter()
            .for_each(|&corners| marks::selection_rect(canvas, corners));
        if !self.is_shown {
            let status = || frame_state.run.simulations.iter().find_map(|game| game.status());
            if self.shows_game
                && let Some(status) = status()
            {
                cards::game(context, status, self.game);
                cards::status(context, None, self.notice.as_ref());
            }
            return;
        }
        let FrameState { run, selection, .. } = *frame_state;
        self.nodes.draw(canvas, run);
        run.frozen.iter().for_each(|camera| marks::frustum(canvas, camera, run.framing.radius()));
        marks::selection(canvas, selection, run);
        cards::status(context, selection.describe(run), self.notice.as_ref());

        let room = context.content_rect().size();
        if room.x >= LEAST_ROOM.x && room.y >= LEAST_ROOM.y {
            style::panel(context, "Statistics", Align2::LEFT_TOP, 196.0, |ui| {
                self.statistics.show(ui, run, self.nodes.stats());
            });
            style::panel(context, "Options", Align2::RIGHT_TOP, 236.0, |ui| {
                self.options.show(ui, run, settings, &mut self.nodes.boxes);
                self.nodes.legend(ui, run);
                ui.add_space(4.0);
                ui.weak("H for help, Tab to hide");
            });
        }
    }
}
