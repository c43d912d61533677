//! Characters in the viewer, and the horde.

use farfield_bake::{
    Channel, CharacterOptions, Primitive, Rig, RigClip, RigMesh, RigPrimitive, Transform,
    bake_character, save_character,
};
use farfield_core::asset::Material;
use farfield_core::glam::{Vec3, Vec4};

use crate::errors::assert_fails;
use crate::folder::Folder;

/// Also holds `sail.ffchar`: a red triangle, in centimetres, with the clips `Rest` and `Swell`.
pub(crate) fn folder() -> Folder {
    let (folder, mut rig) = (Folder::new(), Rig::new());
    let root = rig.add_node("root", None, Transform::IDENTITY).unwrap();
    let mut red = Material::default();
    (red.base_color, red.unlit, red.double_sided) = (Vec4::new(0.6, 0.0, 0.0, 1.0), true, true);
    let corners = vec![Vec3::ZERO, Vec3::X * 100.0, Vec3::Y * 180.0];
    let sail = Primitive::new(corners, vec![0, 1, 2], rig.add_material(red).unwrap());
    rig.add_mesh(RigMesh::new("sail", vec![RigPrimitive::rigid(sail, root)])).unwrap();
    for (name, size) in [("Rest", 1.0), ("Swell", 2.0)] {
        let keys = [(0.0, Vec3::ONE), (0.1, Vec3::splat(size))];
        rig.add_clip(RigClip::new(name, vec![Channel::scale(root, keys)])).unwrap();
    }
    let sail = bake_character(&rig, &CharacterOptions::default(), &farfield_jobs::Jobs::new(1));
    save_character(&sail.unwrap(), folder.path("sail.ffchar")).unwrap();
    folder
}

#[test]
fn a_character_is_framed_in_any_number_and_plays_the_chosen_clip() {
    let folder = folder();
    let red_pixels = |options: &str, units: u32| {
        let view = "farfield view sail.ffchar --headless --size 96x54 --no-msaa";
        folder.run(&format!("{view} --screenshot a.png --stats a.json {options}"));
        assert_eq!(folder.json("a.json")["units_visible"], units, "{options}");
        folder.picture("a.png").pixels().filter(|pixel| pixel[0] > 150 && pixel[2] < 40).count()
    };
    assert!(red_pixels("--units 65 --shadows screen --validate", 65) > 100);
    assert_eq!(red_pixels("--units 0 --shadows off", 0), 0);
    // From a scale of 7/6 in the first frame to 11/6 in the fifth, the area grows 2.5 times.
    let early = red_pixels("--clip Swell --shadows off", 1);
    let late = red_pixels("--clip 1 --frames 5 --shadows off", 1);
    assert!(early > 50 && late > 2 * early, "{early} {late}");
}

#[test]
fn a_horde_uploads_its_steps_and_a_frozen_one_is_all_in_view_and_uploads_no_unit() {
    let folder = folder();
    let horde = "farfield-horde --units 3000 --character sail.ffchar --objects 40 --headless";
    let options = "--size 64x36 --no-msaa --shadows off --stats a.json";
    let [moving, frozen] = ["--validate", "--freeze --no-occlusion"].map(|flag| {
        folder.run(&format!("{horde} {options} {flag}"));
        folder.json("a.json")
    });
    assert_eq!(frozen["units_visible"], 3000);
    assert!(frozen["upload_bytes"].as_u64() < Some(16 << 10), "{frozen}");
    assert!(moving["upload_bytes"].as_u64() > Some(500 * 64), "{moving}");
}

#[test]
fn a_crowd_that_cannot_be_shown_is_refused_with_the_cause() {
    let folder = folder();
    std::fs::write(folder.path("empty.ffchar"), "").unwrap();
    for (line, code, words) in [
        ("farfield view sail.ffchar --clip 2", 1, ["sail.ffchar", "1 \"Swell\""]),
        ("farfield view sail.ffchar --units 2097153", 2, ["--units", "2097152"]),
        ("farfield view sail.ffchar --stats sail.ffchar", 2, ["--stats", "would replace"]),
        ("farfield view empty.ffchar", 1, ["empty.ffchar", "not a Farfield character"]),
        ("farfield-horde --units 2097153", 2, ["--units", "2097152"]),
        (
            "farfield-horde --character town.ffworld",
            1,
            ["town.ffworld", "not a Farfield character"],
        ),
        ("farfield view town.ffworld --units 2", 2, ["town.ffworld", "need a character"]),
    ] {
        assert_fails(&mut folder.command(line), code, &words);
    }
}
