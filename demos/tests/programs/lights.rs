//! The city at night.

use crate::folder::Folder;

#[test]
fn windows_glow_by_themselves_and_forward_and_deferred_agree_on_the_lights() {
    let folder = Folder::new();
    let picture = |options: &str, path: &str| {
        let street = "--objects 600 --units 0 --eye 70,6,0 --target 0,3,0 --shadows off";
        let outputs = "--headless --size 96x54 --screenshot a.png --stats a.json";
        folder.run(&format!("farfield-lights {street} {outputs} {options}"));
        assert_eq!(folder.json("a.json")["path"], path);
        folder.picture("a.png")
    };
    let [dark, deferred, forward] = [
        picture("--lights 0", "deferred"),
        picture("--lights 200", "deferred"),
        picture("--lights 200 --path forward --pixel-lights all", "forward"),
    ];
    let warm = dark.pixels().filter(|pixel| pixel[0] > 130 && pixel[0] > pixel[2]).count();
    assert!(warm > 10, "{warm} pixels of lit windows");
    let [dark, forward] = [dark, forward].map(|other| {
        let gaps = other.iter().zip(deferred.iter()).map(|(a, b)| f64::from(a.abs_diff(*b)));
        gaps.sum::<f64>() / deferred.len() as f64
    });
    assert!(dark > 5.0 && forward <= 1.0, "{dark} {forward}");
}
