//! What the user has selected, and the objects that the user has hidden.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use farfield_core::crowd::{Crowd, UnitId};
use farfield_core::file::World;
use farfield_core::glam::{DVec2, DVec3};
use farfield_core::{Bounds, ObjectId, PlacementId};
use farfield_vk::{Picked, Renderer, Scene};
use indicatif::HumanCount;

use super::gestures::Gesture;
use super::run::Run;
use crate::output::tell;

/// The colour of selected units, and of the marks on whatever is selected.
pub(super) const HIGHLIGHT: [u8; 3] = [70, 215, 255];

#[derive(Default)]
enum Selected {
    #[default]
    Nothing,
    Object {
        placement: PlacementId,
        object: ObjectId,
        /// The point at which the object was clicked.
        point: DVec3,
    },
    /// The selected units, each with the tint that it had before.
    Units(Vec<(UnitId, [u8; 3])>),
}

/// The description of a selection.
#[derive(Clone, Default)]
pub(super) struct Label {
    pub(super) name: String,
    pub(super) details: String,
}

#[derive(Default)]
pub(super) struct Selection {
    selected: Selected,
    label: Label,
    hidden: Vec<(PlacementId, ObjectId)>,
}

impl Selection {
    /// Asks what a gesture has selected. [`update`](Self::update) gets the answer a few frames later.
    pub(super) fn ask(gesture: Gesture, renderer: &mut Renderer) {
        let pixel = |at: DVec2| at.max(DVec2::ZERO).as_uvec2();
        match gesture {
            Gesture::Click(at) => renderer.pick(pixel(at)),
            Gesture::Rectangle(from, to) => renderer.pick_units(pixel(from), pixel(to)),
            Gesture::RightClick => return,
        };
    }

    /// Takes in the newest answer, if there is one, and tells the terminal what it was.
    pub(super) fn update(&mut self, run: &mut Run) -> anyhow::Result<()> {
        let Some((_, picked)) = run.renderer.take_picks(&run.scene).pop() else { return Ok(()) };
        self.clear(&mut run.scene.crowd);
        match picked {
            Picked::Object { placement, object, position: point, .. } => {
                let Some((world, _)) = run.scene.streamer().placement(placement) else {
                    return Ok(());
                };
                let name = world.file().read_object(object)?.unwrap_or_default().name;
                let name = if name.is_empty() { "No name".into() } else { name };
                self.label = Label { name, details: format!("object {object} at {point:.1}") };
                self.selected = Selected::Object { placement, object, point };
            }
            Picked::Unit { unit, .. } => self.select_units(&[unit], run),
            Picked::Units(units) if !units.is_empty() => self.select_units(&units, run),
            _ => return Ok(()),
        }
        tell!("Selected {} ({}).", self.label.name.escape_debug(), self.label.details);
        Ok(())
    }

    fn select_units(&mut self, units: &[UnitId], run: &mut Run) {
        let kind =
            |unit| run.simulations.iter().find_map(|it| it.unit_kind(unit)).unwrap_or("Unit");
        self.label = if let &[unit] = units {
            Label { name: kind(unit).into(), details: format!("unit {}", unit.index()) }
        } else {
            let mut counts = BTreeMap::<_, u64>::new();
            units.iter().for_each(|&unit| *counts.entry(kind(unit)).or_default() += 1);
            let mut counts = Vec::from_iter(counts);
            counts.sort_by_key(|&(_, count)| Reverse(count));
            let kinds =
                counts.iter().map(|&(kind, count)| format!("{kind} × {}", HumanCount(count)));
            let name = format!("{} units", HumanCount(units.len() as u64));
            Label { name, details: Vec::from_iter(kinds).join(", ") }
        };
        let tinted = units.iter().filter_map(|&id| {
            let mut unit = run.scene.crowd.unit_mut(id)?;
            let tint = unit.tint();
            unit.set_tint(HIGHLIGHT);
            Some((id, tint))
        });
        self.selected = Selected::Units(tinted.collect());
    }

    pub(super) fn clear(&mut self, crowd: &mut Crowd) {
        if let Selected::Units(units) = std::mem::take(&mut self.selected) {
            for (unit, tint) in units {
                crowd.unit_mut(unit).iter_mut().for_each(|unit| unit.set_tint(tint));
            }
        }
    }

    /// Hides the selected object, and says what it did.
    pub(super) fn hide(&mut self, scene: &mut Scene) -> anyhow::Result<String> {
        let Selected::Object { placement, object, .. } = self.selected else {
            anyhow::bail!("click an object first, to hide it");
        };
        scene.set_hidden_in(placement, object, true)?;
        self.hidden.push((placement, object));
        self.selected = Selected::Nothing;
        Ok(format!("Hid object {object}. U shows it again."))
    }

    /// Shows what [`hide`](Self::hide) has hidden, and says what it did.
    pub(super) fn show_all(&mut self, scene: &mut Scene) -> anyhow::Result<String> {
        let count = self.hidden.len();
        for (placement, object) in self.hidden.drain(..) {
            scene.set_hidden_in(placement, object, false)?;
        }
        Ok(match count {
            0 => "Nothing is hidden.".into(),
            1 => "The hidden object is back.".into(),
            _ => format!("{count} hidden objects are back."),
        })
    }

    /// Selects nothing, and hides in a scene of a newer world what [`hide`](Self::hide) has hidden.
    /// The scene must have the same placements.
    pub(super) fn move_to(
        &mut self,
        scene: &mut Scene,
        old: &World,
        new: &World,
    ) -> anyhow::Result<()> {
        let hidden = std::mem::take(self).hidden;
        if hidden.is_empty() {
            return Ok(());
        }
        // Ids change from one bake to the next, and keys do not.
        let (old, new) = (old.read_keys()?, new.read_keys()?);
        for (placement, object) in hidden {
            if let Some(object) = old.key(object).and_then(|key| new.object(key)) {
                scene.set_hidden_in(placement, object, true)?;
                self.hidden.push((placement, object));
            }
        }
        Ok(())
    }

    /// What is selected, and what it is doing now if a simulation knows.
    pub(super) fn describe(&self, run: &Run) -> Option<(&Label, Option<String>)> {
        let mut simulations = run.simulations.iter();
        let state = match &self.selected {
            Selected::Nothing => return None,
            Selected::Object { object, .. } => simulations.find_map(|it| it.object_state(*object)),
            Selected::Units(units) => match units[..] {
                [(unit, _)] => simulations.find_map(|it| it.unit_state(unit)),
                _ => None,
            },
        };
        Some((&self.label, state))
    }

    /// Where the selected object was clicked, and its box if a simulation knows that.
    pub(super) fn object(&self, run: &Run) -> Option<(DVec3, Option<Bounds>)> {
        let Selected::Object { object, point, .. } = self.selected else { return None };
        Some((point, run.simulations.iter().find_map(|it| it.object_bounds(object))))
    }

    pub(super) fn units(&self) -> impl ExactSizeIterator<Item = UnitId> {
        let units = if let Selected::Units(units) = &self.selected { &units[..] } else { &[] };
        units.iter().map(|&(unit, _)| unit)
    }
}
