//! Worlds on a web server of the test's own. `core/tests/stream/http.rs` has the servers that misbehave.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::thread;

use crate::errors::assert_fails;
use crate::folder::Folder;

/// Serves `/town.ffworld`, which grows by a byte after some requests, and returns its URL.
fn serve(folder: &Folder, unchanged_requests: usize) -> String {
    let town = std::fs::read(folder.path("town.ffworld")).unwrap();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/town.ffworld", listener.local_addr().unwrap());
    thread::spawn(move || {
        for (number, mut stream) in listener.incoming().map(Result::unwrap).enumerate() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let lines = Vec::from_iter(lines.take_while(|line| !line.is_empty()));
            let Some(range) = lines.iter().find_map(|it| it.strip_prefix("range: bytes=")) else {
                continue;
            };
            let (first, last) = range.split_once('-').unwrap();
            let body = &town[first.parse().unwrap()..=last.parse().unwrap()];
            let is_found = lines[0].starts_with("GET /town.ffworld ");
            let status = if is_found { "206 Partial Content" } else { "404 Not Found" };
            let length = town.len() + usize::from(number >= unchanged_requests);
            let head = format!(
                "HTTP/1.1 {status}\r\nContent-Range: bytes {range}/{length}\r\nConnection: close\r\n\r\n"
            );
            _ = stream.write_all(&[head.as_bytes(), body].concat());
        }
    });
    url
}

#[test]
fn a_world_at_a_url_is_inspected_and_drawn_as_its_file_is() {
    let folder = Folder::new();
    let url = serve(&folder, usize::MAX);
    let [local, remote] = ["town.ffworld", &url].map(|world| {
        let view = "--headless --size 64x36 --shadows off --screenshot a.png";
        folder.run(&format!("farfield view {world} {view}"));
        let facts = folder.run(&format!("farfield inspect {world} --json --find Terrain")).stdout;
        (facts, folder.picture("a.png"))
    });
    assert!(local == remote);
    let wrong = format!("{url}.old");
    assert_fails(&mut folder.command(&format!("farfield view {wrong}")), 1, &[&wrong, "404"]);
}

#[test]
fn a_world_that_changes_on_the_server_is_reported_once_and_fails_the_run() {
    let folder = Folder::new();
    let url = serve(&folder, 12);
    let view = format!("farfield view {url} --headless --size 8x8 --shadows off --full-detail");
    let output = folder.command(&view).output().unwrap();
    let told = String::from_utf8(output.stderr).unwrap();
    let lines = told.lines().filter(|line| line.contains(&url) && line.contains("has changed"));
    let kinds = Vec::from_iter(lines.filter_map(|line| line.split(':').next()));
    assert_eq!((output.status.code(), kinds), (Some(1), vec!["warning", "error"]), "{told}");
}
