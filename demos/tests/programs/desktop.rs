//! An X server of a test's own, and a viewer on it that the test works as a user would.

use std::ffi::CString;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use farfield_core::glam::UVec2;
use x11rb::connection::Connection;
use x11rb::protocol::xproto::*;
use x11rb::protocol::xtest::ConnectionExt as _;
use x11rb::xcb_ffi::XCBConnection;

use crate::folder::Folder;

/// A process that does not outlive its test.
pub(crate) struct Process(pub(crate) Child);

impl Process {
    /// Fails with the text of the process's log if it has ended.
    #[track_caller]
    pub(crate) fn assert_running(&mut self, log: &Path) {
        assert!(self.0.try_wait().unwrap().is_none(), "{}", std::fs::read_to_string(log).unwrap());
    }

    /// Waits for the process to end, and fails with the text of its log unless it succeeds.
    #[track_caller]
    pub(crate) fn assert_succeeds(&mut self, log: &Path) {
        let status = eventually(|| self.0.try_wait().unwrap());
        assert!(status.success(), "{}", std::fs::read_to_string(log).unwrap());
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).unwrap();
    }
}

pub(crate) struct Desktop {
    pub(crate) x: XCBConnection,
    display: String,
    _server: Process,
}

impl Desktop {
    pub(crate) fn start() -> Self {
        let arguments = ["-displayfd", "1", "-screen", "0", "640x480x24", "-nolisten", "tcp"];
        let mut server = Process(
            Command::new("Xvfb")
                .args(arguments)
                .stdout(Stdio::piped())
                .spawn()
                .expect("Xvfb is needed"),
        );
        let number =
            BufReader::new(server.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let display = format!(":{number}");
        let (x, _) = XCBConnection::connect(Some(&CString::new(&*display).unwrap())).unwrap();
        Self { x, display, _server: server }
    }

    pub(crate) fn root(&self) -> Window {
        self.x.setup().roots[0].root
    }

    pub(crate) fn resize(&self, window: Window, size: UVec2) {
        self.x
            .configure_window(window, &ConfigureWindowAux::new().width(size.x).height(size.y))
            .unwrap()
            .check()
            .unwrap();
    }

    /// The red, green and blue on the screen at a window's last pixel.
    pub(crate) fn corner(&self, size: UVec2) -> [u8; 3] {
        let image = self.x.get_image(
            ImageFormat::Z_PIXMAP,
            self.root(),
            size.x as i16 - 1,
            size.y as i16 - 1,
            1,
            1,
            !0,
        );
        let pixel = image.unwrap().reply().unwrap().data;
        [pixel[2], pixel[1], pixel[0]]
    }

    /// Waits for a window of some width.
    fn window(&self, width: u16) -> Window {
        eventually(|| {
            let windows = self.x.query_tree(self.root()).unwrap().reply().unwrap().children;
            let geometry = |window| self.x.get_geometry(window).unwrap().reply();
            windows.into_iter().find(|&it| geometry(it).is_ok_and(|it| it.width == width))
        })
    }

    pub(crate) fn title(&self, window: Window) -> String {
        let name = self.x.get_property(false, window, AtomEnum::WM_NAME, AtomEnum::ANY, 0, 256);
        String::from_utf8(name.unwrap().reply().unwrap().value).unwrap()
    }

    /// Does what a window manager does when the close button is pressed.
    fn ask_to_close(&self, window: Window) {
        let atom =
            |name: &str| self.x.intern_atom(false, name.as_bytes()).unwrap().reply().unwrap().atom;
        let message = ClientMessageEvent::new(
            32,
            window,
            atom("WM_PROTOCOLS"),
            [atom("WM_DELETE_WINDOW"), 0, 0, 0, 0],
        );
        self.x.send_event(false, window, EventMask::NO_EVENT, message).unwrap().check().unwrap();
    }
}

#[track_caller]
pub(crate) fn eventually<T>(mut attempt: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(result) = attempt() {
            return result;
        }
        assert!(start.elapsed() < Duration::from_secs(120), "it never happened");
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// A program in a window at the screen's top left corner.
pub(crate) struct Viewer<'a> {
    process: Process,
    pub(crate) desktop: Desktop,
    pub(crate) window: Window,
    folder: &'a Folder,
}

impl<'a> Viewer<'a> {
    pub(crate) fn open(folder: &'a Folder, line: &str, [width, height]: [u16; 2]) -> Self {
        let (desktop, log) = (Desktop::start(), File::create(folder.path("log")).unwrap());
        let mut command = folder.command(&format!("{line} --size {width}x{height}"));
        command.env("DISPLAY", &desktop.display).env("WINIT_X11_SCALE_FACTOR", "1").stderr(log);
        let process = Process(command.spawn().unwrap());
        let viewer = Self { process, window: desktop.window(width), desktop, folder };
        eventually(|| (viewer.pixel([0, 0]) != [0; 3]).then_some(()));
        let focus = viewer.desktop.x.set_input_focus(InputFocus::NONE, viewer.window, 0_u32);
        focus.unwrap().check().unwrap();
        viewer
    }

    pub(crate) fn pixel(&self, at: [i16; 2]) -> [u8; 3] {
        self.desktop.corner(UVec2::from(at.map(|it| it as u32)) + 1)
    }

    /// The pixels of the window that are of some kind.
    pub(crate) fn count(&self, is_counted: impl Fn([u8; 3]) -> bool) -> usize {
        let x = &self.desktop.x;
        let size = x.get_geometry(self.window).unwrap().reply().unwrap();
        let image =
            x.get_image(ImageFormat::Z_PIXMAP, self.window, 0, 0, size.width, size.height, !0);
        let pixels = image.unwrap().reply().unwrap().data;
        pixels.chunks(4).filter(|it| is_counted([it[2], it[1], it[0]])).count()
    }

    /// Waits until the program has said something on standard error.
    #[track_caller]
    pub(crate) fn hears(&self, words: &str) {
        let log = || std::fs::read_to_string(self.folder.path("log")).unwrap();
        eventually(|| log().contains(words).then_some(()));
    }

    fn input(&self, kind: u8, detail: u8, [x, y]: [i16; 2]) {
        let desktop = &self.desktop;
        desktop
            .x
            .xtest_fake_input(kind, detail, 0, desktop.root(), x, y, 0)
            .unwrap()
            .check()
            .unwrap();
    }

    /// Holds the key with an X11 code while something is done.
    pub(crate) fn holding(&self, key: u8, meanwhile: impl FnOnce()) {
        self.input(KEY_PRESS_EVENT, key, [0; 2]);
        meanwhile();
        self.input(KEY_RELEASE_EVENT, key, [0; 2]);
    }

    pub(crate) fn tap(&self, keys: &[u8]) {
        keys.iter().for_each(|&key| self.holding(key, || {}));
    }

    /// Presses an X11 button at one pixel and releases it at another, all within a frame.
    pub(crate) fn drag(&self, button: u8, from: [i16; 2], to: [i16; 2]) {
        self.input(MOTION_NOTIFY_EVENT, 0, from);
        self.input(BUTTON_PRESS_EVENT, button, from);
        self.input(MOTION_NOTIFY_EVENT, 0, to);
        self.input(BUTTON_RELEASE_EVENT, button, to);
    }

    pub(crate) fn click(&self, at: [i16; 2]) {
        self.drag(1, at, at);
    }

    /// It must end with success.
    pub(crate) fn close(mut self) {
        self.desktop.ask_to_close(self.window);
        self.process.assert_succeeds(&self.folder.path("log"));
    }
}
