//! What the import of a tileset found.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::ImportReport;
use crate::import::options::is_about_unmatched_pattern;

/// What [`Scene::import_tileset`](crate::Scene::import_tileset) found besides the scene itself.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct TilesetReport {
    /// The reports of all the tiles' glTF files, as one.
    pub content: ImportReport,
    /// If the tileset lies on the Earth, where the scene's origin is: degrees of latitude and
    /// longitude, and metres above the WGS 84 ellipsoid. +X is east there, +Y up and -Z north.
    pub location: Option<[f64; 3]>,
}

/// Joins the reports of many glTF files, which mostly repeat each other.
#[derive(Default)]
pub(super) struct Findings {
    report: ImportReport,
    models: usize,
    /// For each warning, the first file that had it, and how many did.
    warnings: BTreeMap<String, (PathBuf, usize)>,
}

impl Findings {
    pub(super) fn warn(&mut self, path: &Path, warning: impl Into<String>) {
        self.warnings.entry(warning.into()).or_insert_with(|| (path.to_owned(), 0)).1 += 1;
    }

    pub(super) fn add(&mut self, path: &Path, report: ImportReport) {
        self.models += 1;
        report.warnings.into_iter().for_each(|warning| self.warn(path, warning));
        self.report.colliders.extend(report.colliders);
        self.report.excluded.extend(report.excluded);
        self.report.invisible.extend(report.invisible);
    }

    /// Names files relative to the `folder` of the tileset.
    pub(super) fn finish(self, folder: &Path) -> ImportReport {
        let describe = |(warning, (first, count)): (String, (PathBuf, usize))| {
            let first = first.strip_prefix(folder).unwrap_or(&first).display();
            match count {
                _ if is_about_unmatched_pattern(&warning) => {
                    (count == self.models).then_some(warning)
                }
                1 => Some(format!("{first}: {warning}")),
                _ => Some(format!("{first} and {} more: {warning}", count - 1)),
            }
        };
        ImportReport {
            warnings: self.warnings.into_iter().filter_map(describe).collect(),
            ..self.report
        }
    }
}
