//! Starts the programs in a folder of their own, with no display.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::LazyLock;

use farfield_bake::{BakeOptions, bake};
use serde_json::Value;
use tempfile::TempDir;

static TOWN: LazyLock<Vec<u8>> = LazyLock::new(|| town(BakeOptions::default()));

/// A small generated town.
pub(crate) fn town(mut options: BakeOptions) -> Vec<u8> {
    let (folder, scene) =
        (TempDir::new().unwrap(), farfield_demos::city::generate(1500, 1).unwrap());
    let path = folder.path().join("town");
    options.max_texture_side = 64;
    bake(&scene, &options, &farfield_jobs::Jobs::default(), &path, |_| {}).unwrap();
    std::fs::read(path).unwrap()
}

pub(crate) struct Folder(TempDir);

impl Folder {
    /// It holds `town.ffworld`.
    pub(crate) fn new() -> Self {
        // The name is as awkward as the system allows.
        let prefix = if cfg!(windows) { "färfield 'test' " } else { "färfield \"test\" " };
        let folder = Self(TempDir::with_prefix(prefix).unwrap());
        std::fs::write(folder.path("town.ffworld"), &*TOWN).unwrap();
        folder
    }

    pub(crate) fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    /// A command line that starts with the name of a program.
    pub(crate) fn command(&self, line: &str) -> Command {
        let mut words = line.split(' ');
        let mut command = Command::new(match words.next() {
            Some("farfield") => env!("CARGO_BIN_EXE_farfield"),
            Some("farfield-continent") => env!("CARGO_BIN_EXE_farfield-continent"),
            Some("farfield-horde") => env!("CARGO_BIN_EXE_farfield-horde"),
            Some("farfield-keep") => env!("CARGO_BIN_EXE_farfield-keep"),
            Some("farfield-lights") => env!("CARGO_BIN_EXE_farfield-lights"),
            _ => env!("CARGO_BIN_EXE_farfield-city"),
        });
        command.args(words).current_dir(&self.0).env("XDG_CACHE_HOME", self.path("cache"));
        // Mesa would follow that variable, and compile every shader again in each test.
        command.env("MESA_SHADER_CACHE_DIR", env!("CARGO_TARGET_TMPDIR"));
        command.env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY").env_remove("WAYLAND_SOCKET");
        command
    }

    /// Runs a command that must succeed. It must not look for a display: on Windows and macOS it
    /// would find one, and wait for its window to be closed.
    pub(crate) fn run(&self, line: &str) -> Output {
        let output = self.command(line).output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success(), "{line}: {message}");
        assert!(!message.contains("There is no display"), "{line}: add --headless");
        output
    }

    pub(crate) fn json(&self, name: &str) -> Value {
        serde_json::from_slice(&std::fs::read(self.path(name)).unwrap()).unwrap()
    }

    pub(crate) fn picture(&self, name: &str) -> image::RgbImage {
        image::open(self.path(name)).unwrap().into_rgb8()
    }
}
