//! What a script or a program may rely on since the last release: flags, JSON keys and defaults.
//!
//! `released.txt` has one such fact in each line. To add those of a new release, append the lines
//! that it lacks from `target/tmp/interface.txt`, which the test writes. Never remove or change one.

use std::collections::BTreeSet;
use std::fmt::Debug;
use std::path::Path;

use serde_json::Value;

use crate::folder::Folder;

type Facts = BTreeSet<String>;

#[test]
fn every_released_flag_json_key_and_default_is_still_there() {
    let (folder, mut facts) = (crate::crowds::folder(), Facts::new());
    for program in
        ["farfield", "farfield-city", "farfield-continent", "farfield-horde", "farfield-lights"]
    {
        add_flags(&folder, program, &mut facts);
    }
    for line in [
        "farfield inspect town.ffworld --json --find Nothing --ground 0,0",
        "farfield inspect sail.ffchar --json --pose 0:0",
        "farfield bench traversal --json --threads 1,2 --nodes 600 --workload forest",
    ] {
        add_keys(line, &serde_json::from_slice(&folder.run(line).stdout).unwrap(), &mut facts);
    }
    folder.run("farfield view town.ffworld --headless --size 32x18 --stats a.json");
    add_keys("--stats", &folder.json("a.json"), &mut facts);
    add_defaults(&mut facts);

    let lines = String::from_iter(facts.iter().map(|fact| format!("{fact}\n")));
    std::fs::write(Path::new(env!("CARGO_TARGET_TMPDIR")).join("interface.txt"), lines).unwrap();
    let released = include_str!("released.txt").lines();
    let lost = Vec::from_iter(released.filter(|&fact| !facts.contains(fact)));
    assert!(lost.is_empty(), "{lost:#?}");
}

/// Each flag of a command and of its subcommands, with its default and its possible values.
fn add_flags(folder: &Folder, command: &str, facts: &mut Facts) {
    let help = String::from_utf8(folder.run(&format!("{command} -h")).stdout).unwrap();
    let mut flags = Vec::new();
    for section in help.split("\n\n") {
        for line in section.lines().skip(1).map(str::trim) {
            let mut words = line.split([' ', ',']).filter(|word| !word.is_empty()).peekable();
            if section.starts_with("Commands:") {
                let name = words.next().filter(|&name| name != "help");
                name.inspect(|name| add_flags(folder, &format!("{command} {name}"), facts));
                continue;
            }
            if line.starts_with(['-', '<']) {
                flags =
                    std::iter::from_fn(|| words.next_if(|word| word.starts_with('-'))).collect();
            }
            let between = |start| line.split_once(start)?.1.split(']').next();
            let default = between("[default: ").filter(|value| !value.contains(' '));
            for flag in &flags {
                facts.insert(format!("{command} {flag}"));
                facts
                    .extend(default.map(|value| format!("{command} {flag} is {value} by default")));
                let values =
                    between("[possible values: ").into_iter().flat_map(|it| it.split(", "));
                facts.extend(values.map(|value| format!("{command} {flag} takes {value}")));
            }
        }
    }
}

/// The path to each value, with its kind.
fn add_keys(path: &str, value: &Value, facts: &mut Facts) {
    let kind = match value {
        Value::Object(all) => {
            return all.iter().for_each(|(key, it)| add_keys(&format!("{path} .{key}"), it, facts));
        }
        Value::Array(all) => {
            all.iter().for_each(|item| add_keys(&format!("{path}[]"), item, facts));
            " is a list"
        }
        Value::Number(_) => " is a number",
        Value::String(_) => " is text",
        Value::Bool(_) => " is true or false",
        Value::Null => "",
    };
    facts.extend([path.to_owned(), format!("{path}{kind}")]);
}

fn add_defaults(facts: &mut Facts) {
    let all: [&dyn Debug; _] = [
        &farfield_bake::BakeOptions::default(),
        &farfield_bake::CharacterOptions::default(),
        &farfield_bake::ExportOptions::default(),
        &farfield_bake::TerrainOptions::default(),
        &farfield_core::Environment::default(),
        &farfield_core::select::SelectOptions::default(),
        &farfield_core::stream::StreamOptions::default(),
        &farfield_vk::GpuOptions::default(),
        &farfield_vk::RenderOptions::default(),
    ];
    for text in all.map(|options| format!("{options:#?}")) {
        // Each line, after the lines that open the brackets around it.
        let mut path = Vec::new();
        for line in text.lines() {
            path.truncate((line.len() - line.trim_start().len()) / 4);
            path.push(line.trim().trim_end_matches([',', '{', '(', ' ']));
            facts.extend(
                line.ends_with(',')
                    .then(|| path.join(" "))
                    .filter(|it| !it.ends_with([')', '}', ']'])),
            );
        }
    }
}
