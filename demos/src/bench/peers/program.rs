//! Runs a peer's program: the scene and the cameras go in as text, and times and ids come out.

use std::io::{BufWriter, Seek, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{bail, ensure};
use farfield_core::glam::DVec3;
use farfield_core::{Camera, Projection};

use super::{Comparison, ERROR_PX, Frame, Item};

impl Comparison {
    pub(super) fn play_peer(&self, program: &Path, threads: usize) -> anyhow::Result<Vec<Frame>> {
        let mut input = BufWriter::new(tempfile::tempfile()?);
        let words = |point: DVec3| point.as_vec3().to_array().map(|x| x.to_string()).join(" ");
        let (Lens { fov_y, near }, aspect) = (lens(&self.cameras[0])?, self.cameras[0].aspect());
        let (frames, items) = (self.cameras.len(), self.items.len());
        writeln!(input, "{threads} {fov_y} {aspect} {near} {frames} {items}")?;
        for camera in &self.cameras {
            writeln!(input, "{} {}", words(camera.eye), words(camera.forward().as_dvec3()))?;
        }
        for Item { parent, bounds, range } in &self.items {
            let parent = parent.map_or(-1, |parent| i64::from(parent.0));
            let (centre, half) = (words(bounds.centre()), words(bounds.size() / 2.0));
            writeln!(input, "{parent} {centre} {half} {}", *range as f32)?;
        }
        let mut input = input.into_inner()?;
        input.rewind()?;

        let mut command = Command::new(program);
        if let Some(tileset) = &self.tileset {
            let height = self.cameras[0].viewport.y;
            command.arg(tileset.folder()).args([height.to_string(), ERROR_PX.to_string()]);
        }
        let output = command.stdin(input).stderr(Stdio::inherit()).output()?;
        ensure!(output.status.success(), "it ended with {}", output.status);
        let frame = |line: &str| {
            let mut words = line.split(' ');
            let time = Duration::from_nanos(words.next().unwrap_or_default().parse()?);
            Ok(Frame { time, ids: words.map(str::parse).collect::<Result<_, _>>()? })
        };
        String::from_utf8(output.stdout)?.lines().map(frame).collect()
    }
}

pub(super) struct Lens {
    pub(super) fov_y: f32,
    near: f32,
}

/// Returns a camera's vertical field of view and near plane.
pub(super) fn lens(camera: &Camera) -> anyhow::Result<Lens> {
    match camera.projection {
        Projection::Perspective { fov_y, near } => Ok(Lens { fov_y, near }),
        Projection::Orthographic { .. } => bail!("the peers take perspective cameras only"),
    }
}
