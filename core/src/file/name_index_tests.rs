//! Finding objects by name in a written world.

use super::ObjectInfo;
use super::name_index::hash;
use super::test_files::world_of;
use crate::ObjectId;

/// Finds two names with the same hash. With 32 bits, that takes about 80,000 tries.
fn colliding_names() -> [String; 2] {
    let mut seen = ahash::AHashMap::new();
    let mut names = (0..).map(|number| format!("twin {number}"));
    names.find_map(|name| Some([seen.insert(hash(&name), name.clone())?, name])).unwrap()
}

#[test]
fn a_name_finds_its_objects_from_few_pages() {
    let colliding_names = colliding_names();
    let name = |id: usize| match id {
        _ if id.is_multiple_of(3) => "lamp".to_owned(),
        _ if id % 100 == 1 => String::new(),
        _ if id % 1000 == 2 => colliding_names[id / 1000 % 2].clone(),
        _ => format!("hôtel \"{id}\""),
    };
    let objects = Vec::from_iter((0..30_000).map(|id| ObjectInfo::new(name(id), 0)));
    let world = world_of(objects.clone());
    let pages = |name: &str| world.top.names.pages_of(hash(name)).len();
    assert_eq!(world.top.names.pages.len(), 8);

    let ends = objects.iter().map(|object| &object.name);
    let ends = ends.filter(|name| world.top.names.last_hashes.contains(&hash(name)));
    let mut names = std::collections::BTreeSet::from_iter(ends.cloned());
    names.extend((0..30_000).step_by(301).map(name).chain(colliding_names.clone()));
    for name in names.iter().filter(|name| !name.is_empty()) {
        let expected = (0..30_000).map(ObjectId).filter(|id| objects[id.index()].name == *name);
        assert_eq!(world.find_objects(name).unwrap(), Vec::from_iter(expected), "{name}");
        assert!(pages(name) <= if name == "lamp" { 4 } else { 2 });
    }
    for absent in ["", "Lamp", "lam", "hôtel \"3\""] {
        assert_eq!(world.find_objects(absent).unwrap(), []);
    }
    assert_eq!(world_of(vec![ObjectInfo::default()]).find_objects("lamp").unwrap(), []);
}
