//! A window on a Wayland compositor of the test's own: Weston, with no screen.

use std::fs::{self, File};
use std::process::Command;

use image::{GenericImageView, RgbImage};

use crate::desktop::{Process, eventually};
use crate::folder::Folder;

const SOCKET: &str = "compositor";
const VIEW: &str = "farfield view town.ffworld --no-msaa --shadows off --no-overlay";

struct Compositor<'a> {
    folder: &'a Folder,
    _process: Process,
}

impl<'a> Compositor<'a> {
    fn start(folder: &'a Folder, option: &str) -> Self {
        let mut weston = Command::new("weston");
        weston
            .args(["--backend=headless-backend.so", "--no-config", "--idle-time=0"])
            .args(["--width=400", "--height=300", option])
            // This lets a client take a picture of the screen.
            .arg("--debug")
            .arg(format!("--socket={SOCKET}"))
            .env("XDG_RUNTIME_DIR", folder.path(""))
            .stderr(File::create(folder.path("weston.log")).unwrap());
        let mut process = Process(weston.spawn().expect("Weston is needed"));
        eventually(|| {
            process.assert_running(&folder.path("weston.log"));
            folder.path(SOCKET).exists().then_some(())
        });
        Self { folder, _process: process }
    }

    /// Starts a client, whose standard error goes to the file `log`.
    fn spawn(&self, command: &mut Command, log: &str) -> Process {
        command.env("XDG_RUNTIME_DIR", self.folder.path("")).env("WAYLAND_DISPLAY", SOCKET);
        Process(command.stderr(File::create(self.folder.path(log)).unwrap()).spawn().unwrap())
    }

    fn screen(&self) -> RgbImage {
        let output = tempfile::tempdir().unwrap();
        let mut command = Command::new("weston-screenshooter");
        command.current_dir(&output).env("XDG_PICTURES_DIR", output.path());
        self.spawn(&mut command, "screen.log").assert_succeeds(&self.folder.path("screen.log"));
        let file = fs::read_dir(&output).unwrap().next().unwrap().unwrap();
        image::open(file.path()).unwrap().into_rgb8()
    }
}

/// Whether `picture` is anywhere on the screen. The compositor chooses the window's place.
fn shows(screen: &RgbImage, picture: &RgbImage) -> bool {
    let (width, height) = picture.dimensions();
    let is_at = |x, y| {
        let part = screen.view(x, y, width, height);
        part.pixels().zip(picture.pixels()).all(|((_, _, found), expected)| {
            found.0.iter().zip(expected.0).all(|(found, expected)| found.abs_diff(expected) <= 2)
        })
    };
    (0..=screen.height() - height).any(|y| (0..=screen.width() - width).any(|x| is_at(x, y)))
}

#[test]
fn the_compositor_shows_the_picture_that_is_drawn_with_no_window() {
    let folder = Folder::new();
    folder.run(&format!("{VIEW} --size 96x54 --headless --screenshot expected.png"));
    let expected = folder.picture("expected.png");

    let compositor = Compositor::start(&folder, "--use-pixman");
    assert!(!shows(&compositor.screen(), &expected));
    let mut viewer = compositor.spawn(&mut folder.command(&format!("{VIEW} --size 96x54")), "log");
    eventually(|| {
        viewer.assert_running(&folder.path("log"));
        shows(&compositor.screen(), &expected).then_some(())
    });
}

/// A window learns its screen's scale only once it is shown, so its swapchain is made twice.
#[test]
fn a_window_follows_the_scale_of_its_screen_and_closes_cleanly() {
    let folder = Folder::new();
    // Weston 10 crashes if it draws a scaled screen, so this one takes the frames and draws nothing.
    let compositor = Compositor::start(&folder, "--scale=2");
    let options = "--size 81x45 --frames 20 --validate --stats run.json --screenshot last.png";
    let mut viewer = compositor.spawn(&mut folder.command(&format!("{VIEW} {options}")), "log");
    viewer.assert_succeeds(&folder.path("log"));

    let stats = folder.json("run.json");
    assert_eq!(
        [&stats["frames"], &stats["validation_messages"]],
        [21, 0],
        "the picture is drawn as one more frame"
    );
    assert_eq!(folder.picture("last.png").dimensions(), (162, 90));
}
