//! How engines and editors name collision meshes, and the objects that those are made for.

/// How Unreal names convex, box, capsule and sphere collision meshes. A lower-case `usp_` is
/// more often a pistol.
const UNREAL_PREFIXES: [&str; 8] =
    ["UCX_", "ucx_", "UBX_", "ubx_", "UCP_", "ucp_", "USP_", "MCDCX_"];

/// The last word of a collision mesh's name: Godot's two, and those that are common in Unity
/// projects. Godot's `-col` is not among them, since such a mesh is also drawn.
const LAST_WORDS: [&str; 8] = [
    "colonly",
    "convcolonly",
    "collider",
    "colliders",
    "collision",
    "collisions",
    "collidermesh",
    "collisionmesh",
];

const SEPARATORS: [char; 4] = ['-', '_', '$', '.'];

/// A name without its LOD, apart from the number that an editor gives a copy.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Name<'a> {
    pub(super) stem: &'a str,
    /// As in `Crate.001` or `Crate (2)`, or empty.
    pub(super) copy: &'a str,
}

impl<'a> Name<'a> {
    pub(super) fn new(name: &'a str) -> Self {
        let before_number = |text: &'a str, start: &str| {
            let (stem, number) = text.rsplit_once(start)?;
            is_number(number).then_some(stem)
        };
        let stem = name.strip_suffix(')').and_then(|name| before_number(name, " ("));
        let stem = stem.or_else(|| before_number(name, ".")).unwrap_or(name);
        Self { stem: before_number(stem, "_LOD").unwrap_or(stem), copy: &name[stem.len()..] }
    }
}

fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|letter| letter.is_ascii_digit())
}

/// Splits a name before its last word, leaving out a LOD and any numbers after that word.
fn split_last_word(name: &str) -> (&str, &str) {
    let name = name.rsplit_once("_LOD").map_or(name, |(stem, _)| stem);
    // Editors number copies, as in `Crate_collider.001` or `Crate_collider (2)`.
    let stem =
        name.trim_end_matches(|letter: char| letter.is_ascii_digit() || "._- ()".contains(letter));
    stem.rsplit_once(SEPARATORS).unwrap_or(("", stem))
}

pub(super) fn is_collider(name: &str) -> bool {
    let (_, last_word) = split_last_word(name);
    UNREAL_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
        || LAST_WORDS.iter().any(|word| word.eq_ignore_ascii_case(last_word))
}

/// In Godot such a mesh is a thing of its own, such as an invisible wall, wherever it hangs.
pub(super) fn is_godot_collider(name: &str) -> bool {
    split_last_word(name).1.to_ascii_lowercase().ends_with("colonly")
}

/// The stems of the objects that a collision mesh may be named after, the likeliest first. A bare
/// `Collider` has none.
pub(super) fn owner_stems(name: &str) -> Vec<&str> {
    let stem = Name::new(name).stem;
    let mut stems = match UNREAL_PREFIXES.iter().find_map(|prefix| stem.strip_prefix(prefix)) {
        // `UCX_Wall_01` belongs to `Wall_01`, or is the first hull of `Wall`.
        Some(rest) => {
            let shorter = rest.rsplit_once('_').filter(|(_, number)| is_number(number));
            [rest].into_iter().chain(shorter.map(|(stem, _)| stem)).collect()
        }
        None => vec![split_last_word(name).0],
    };
    stems.retain(|stem| !stem.is_empty());
    stems.into_iter().map(|stem| Name::new(stem).stem).collect()
}
