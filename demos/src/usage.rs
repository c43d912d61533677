//! Reads the arguments that several commands take, and refuses wrong ones.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use clap::builder::{PathBufValueParser, PossibleValuesParser, TypedValueParser};
use farfield_core::file::FileError;

/// Parses the name of a library's enum, which cannot derive clap's trait.
pub(crate) fn one_of<T: Copy + Send + Sync>(
    choices: &'static [(&'static str, T)],
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(choices.iter().map(|(name, _)| name)).map(|chosen| {
        choices.iter().find(|(name, _)| *name == chosen).expect("clap has checked the name").1
    })
}

/// Like [`one_of`], for an enum that prints its own names.
pub(crate) fn by_name<T: Copy + Display + Send + Sync>(
    all: &'static [T],
) -> impl TypedValueParser<Value = T> {
    // clap keeps only static names, and makes each parser once or twice.
    one_of(Vec::from_iter(all.iter().map(|&it| (&*it.to_string().leak(), it))).leak())
}

/// Refuses to write over a file that programs read.
pub(crate) fn output_file() -> impl TypedValueParser<Value = PathBuf> {
    PathBufValueParser::new().try_map(|path| {
        if has_extension(&path, &["ffworld", "ffchar", "gltf", "glb"]) {
            Err("this would replace a world, a character or a scene; give it another extension")
        } else {
            Ok(path)
        }
    })
}

pub(crate) fn is_gltf(path: &Path) -> bool {
    has_extension(path, &["gltf", "glb"])
}

pub(crate) fn is_url(path: &Path) -> bool {
    let scheme = path.to_str().and_then(|text| text.split_once("://")).map(|(scheme, _)| scheme);
    scheme.is_some_and(|scheme| ["http", "https"].iter().any(|it| scheme.eq_ignore_ascii_case(it)))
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

pub(crate) fn wrong_usage(message: impl Display) -> ! {
    clap::Error::raw(clap::error::ErrorKind::ValueValidation, format!("{message}\n")).exit()
}
