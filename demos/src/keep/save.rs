//! Saved games. A file has one line with the format and a checksum, and then JSON.

use std::io::Write;
use std::path::Path;

use anyhow::{Context, ensure};
use farfield_core::file::ObjectKey;
use farfield_jobs::Jobs;
use serde::{Deserialize, Serialize};

use super::game::{Game, Level};
use super::state::State;

const FORMAT: &str = "farfield-keep 1 ";

#[derive(Serialize, Deserialize)]
struct Saved<S> {
    state: S,
    /// The keys of the hidden objects. Their ids would change when the valley is baked again.
    hidden: Vec<u64>,
}

/// Replaces the file only once all of the new one is on the disk.
pub(super) fn save(game: &Game, level: &Level, path: &Path) -> anyhow::Result<()> {
    let write = || {
        let (json, path) = (to_json(game, level)?, std::path::absolute(path)?);
        let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
        write!(file, "{FORMAT}{}\n{json}", hash(&json))?;
        file.as_file().sync_all()?;
        anyhow::Ok(file.persist(path).map(drop).map_err(|failure| failure.error)?)
    };
    write().with_context(|| format!("cannot save to {}", path.display()))
}

/// Builds a new game, so a failure leaves the present one as it is.
pub(super) fn load(level: &Level, path: &Path, jobs: &Jobs) -> anyhow::Result<Game> {
    let read = || {
        let bytes = std::fs::read(path)?;
        let text = String::from_utf8_lossy(&bytes);
        let rest = text.strip_prefix(FORMAT).context("it is not a game that this version saved")?;
        let (checksum, json) = rest.split_once('\n').unwrap_or_default();
        ensure!(checksum == hash(json), "it is damaged; load another, or start a new game");
        let Saved { state, hidden } = serde_json::from_str::<Saved<State>>(json)?;
        // A key finds nothing if its tree is no longer in the valley.
        let hidden = hidden.into_iter().filter_map(|key| level.keys.object(ObjectKey(key)));
        Game::resume(level, state, hidden, jobs)
    };
    read().with_context(|| format!("cannot load {}", path.display()))
}

/// A hash of all that would be saved.
pub(super) fn checksum(game: &Game, level: &Level) -> anyhow::Result<String> {
    Ok(hash(&to_json(game, level)?))
}

fn to_json(game: &Game, level: &Level) -> serde_json::Result<String> {
    let mut hidden =
        Vec::from_iter(game.hidden_objects().filter_map(|it| Some(level.keys.key(it)?.0)));
    hidden.sort_unstable();
    serde_json::to_string(&Saved { state: &game.state, hidden })
}

/// FNV-1a.
fn hash(text: &str) -> String {
    let mix = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    format!("{:016x}", text.bytes().fold(0xcbf2_9ce4_8422_2325, mix))
}

/// Saves a vector as its bits, since a JSON parser may round a decimal's last digit.
pub(super) mod exact {
    use farfield_core::glam::DVec3;
    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub(in crate::keep) fn serialize<S: Serializer>(it: &DVec3, to: S) -> Result<S::Ok, S::Error> {
        it.to_array().map(f64::to_bits).serialize(to)
    }

    pub(in crate::keep) fn deserialize<'a, D: Deserializer<'a>>(
        from: D,
    ) -> Result<DVec3, D::Error> {
        let vector = DVec3::from(<[u64; 3]>::deserialize(from)?.map(f64::from_bits));
        (vector.length() < 1e4).then_some(vector).ok_or(Error::custom("a vector is out of range"))
    }
}
