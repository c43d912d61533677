//! The tutorial's program, with all its steps. `program.rs` is the tutorial's code, put together.

use std::process::Command;

use crate::keep;

include!("program.rs");

const TUTORIAL: &str = include_str!("../../../../docs/tutorial.md");

fn blocks(language: &str) -> impl Iterator<Item = &'static str> {
    TUTORIAL.split("```").skip(1).step_by(2).filter_map(move |block| block.strip_prefix(language))
}

#[test]
fn the_program_that_is_tested_is_the_one_in_the_tutorial() {
    let steps = String::from_iter(blocks("rust").skip(1));
    let program =
        blocks("rust").next().unwrap().replace("// The code of the later steps goes here.", &steps);
    // Two frames are enough for a test.
    let program = program.replace("0..30", "0..2");
    let tested = include_str!("program.rs");
    assert!(
        tested.split_whitespace().eq(program.split_whitespace()),
        "program.rs should be:\n{program}"
    );
}

/// The program uses the current folder, so it runs in a process of its own.
#[test]
fn the_program_draws_its_marks_and_loads_and_saves_what_is_hidden() {
    if std::env::var_os("FARFIELD_TUTORIAL").is_some() {
        return main().unwrap();
    }
    let folder = keep::folder();
    std::fs::copy(folder.path(keep::valley_file()), folder.path("town.ffworld")).unwrap();
    std::fs::write(folder.path("wind.glsl"), blocks("glsl").next().unwrap()).unwrap();
    let valley = World::open(folder.path("town.ffworld")).unwrap();
    let tree = valley.find_objects("Tree").unwrap()[0];
    let felled = valley.read_keys().unwrap().key(tree).unwrap();
    std::fs::write(folder.path("town.save"), format!("0123456789abcdef\n{felled}\n")).unwrap();
    let output = Command::new(std::env::current_exe().unwrap())
        .args([
            "--exact",
            "tutorial::the_program_draws_its_marks_and_loads_and_saves_what_is_hidden",
        ])
        .env("FARFIELD_TUTORIAL", "1")
        .current_dir(folder.path(""))
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));

    let picture = folder.picture("town.png");
    assert!(picture.pixels().filter(|it| keep::is_ring(it.0)).count() > 300);
    assert_eq!(std::fs::read_to_string(folder.path("town.save")).unwrap(), format!("{felled}\n"));
}
