//! `farfield compare`.

use serde_json::Value;

use crate::folder::Folder;

const VIEW: &str = "town.ffworld --size 96x64 --shadows off";

#[test]
fn compare_measures_the_pictures_that_view_draws() {
    let folder = Folder::new();
    let output = folder.run(&format!("farfield compare {VIEW} --json --out new/pictures"));
    let figures: Value = serde_json::from_slice(&output.stdout).unwrap();
    for (name, flag) in [("drawn", "--settle"), ("full", "--full-detail")] {
        let outputs = "--headless --screenshot own.png --stats own.json";
        folder.run(&format!("farfield view {VIEW} {flag} {outputs}"));
        assert!(
            folder.picture("own.png")
                == folder.picture(format!("new/pictures/{name}.png").as_str())
        );
        assert_eq!(figures["triangles"][name], folder.json("own.json")["triangles"]);
    }
    assert_eq!(folder.picture("new/pictures/heat-map.png").dimensions(), (96, 64));
    let [mean, worst] = ["mean", "worst_tile"].map(|key| figures["error"][key].as_f64().unwrap());
    assert!(0.0 < mean && mean < worst && worst < 1.0, "{figures}");
}

#[test]
fn a_view_of_the_sky_has_no_error_and_full_detail_is_wrong_usage() {
    let folder = Folder::new();
    let output = folder.run(&format!("farfield compare {VIEW} --eye 0,900,0 --target 0,1000,9"));
    assert!(output.stdout.starts_with(b"FLIP error: 0.0000 on average, 0.0000 in the worst"));
    let refused = folder.command(&format!("farfield compare {VIEW} --full-detail")).output();
    assert_eq!(refused.unwrap().status.code(), Some(2));
}
