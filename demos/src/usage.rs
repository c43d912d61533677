//! Reads the arguments that several commands take, and refuses wrong ones.

use std::path::Path;

use farfield_core::file::FileError;

/// Parses the name of a library's enum, which cannot derive clap's trait.
pub(crate) fn one_of<T: Copy + Send + Sync>(
    choices: &'static [(&'static str, T)],
) -> impl clap::builder::TypedValueParser<Value = T> {
    use clap::builder::{PossibleValuesParser, TypedValueParser};
    PossibleValuesParser::new(choices.iter().map(|(name, _)| name)).map(|chosen| {
        choices.iter().find(|(name, _)| *name == chosen).expect("clap has checked the name").1
    })
}

pub(crate) fn is_gltf(path: &Path) -> bool {
    has_extension(path, &["gltf", "glb"])
}

pub(crate) fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|own| extensions.iter().any(|one| own.eq_ignore_ascii_case(one)))
}

/// Says which file could not be opened, unless the error does.
pub(crate) fn opened<T>(path: &Path, outcome: Result<T, FileError>) -> anyhow::Result<T> {
    outcome.map_err(|error| match error {
        FileError::Io(error) => anyhow::anyhow!("cannot open {error}"),
        _ => anyhow::anyhow!("cannot open {}: {error}", path.display()),
    })
}

pub(crate) fn wrong_usage(message: impl std::fmt::Display) -> ! {
    clap::Error::raw(clap::error::ErrorKind::ValueValidation, format!("{message}\n")).exit()
}
