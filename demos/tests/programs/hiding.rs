//! Hiding the objects of a baked town.

use crate::folder::Folder;

#[test]
fn a_town_with_every_object_hidden_leaves_only_sky_at_every_distance() {
    let folder = Folder::new();
    let inspected = folder.run("farfield inspect town.ffworld --json").stdout;
    let objects =
        serde_json::from_slice::<serde_json::Value>(&inspected).unwrap()["objects"].clone();
    let all = Vec::from_iter((0..objects.as_u64().unwrap()).map(|id| id.to_string())).join(",");
    let shoot = |height: u32, x: u32, more: &str| {
        let place = format!("--eye {x},{height},{height} --target {x},0,0");
        let view = "farfield view town.ffworld --headless --size 96x64 --shadows off";
        folder.run(&format!("{view} --screenshot a.png {place}{more}"));
        folder.picture("a.png")
    };
    let sky = shoot(100, 10_000_000, "");
    assert!(shoot(2000, 0, "") != sky);
    for height in [60, 400, 2000] {
        assert!(shoot(height, 0, &format!(" --hide-ids {all}")) == sky, "from {height} m");
    }
}

#[test]
fn an_unknown_name_or_id_is_refused() {
    let folder = Folder::new();
    for (flag, cause) in
        [("--hide Atlantis", "\"Atlantis\""), ("--hide-ids 0,99999", "object 99999")]
    {
        let line = format!("farfield view town.ffworld --headless {flag}");
        let output = folder.command(&line).output().unwrap();
        let message = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.code() == Some(1) && message.contains(cause), "{message}");
        assert!(message.contains("town.ffworld"), "{message}");
    }
}
