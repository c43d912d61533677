//! Adds the clips of a separate file to a rig.

use std::path::Path;

use super::{ImportOptions, ImportReport, import, rig};
use crate::character::retarget;
use crate::{ImportError, InputError, Rig};

impl Rig {
    /// Adds the animations of a `.gltf` or `.glb` file, which needs no mesh, after the rig's own
    /// clips. Add the rig's nodes and meshes first.
    ///
    /// Nodes are matched by name, and keys are converted to the rig's units, proportions and axes.
    /// A warning names the animated nodes that have no match. A clip takes the file's name if it
    /// has none, if it has Mixamo's placeholder, or if its own is taken.
    ///
    /// # Errors
    /// If the file is missing or malformed, has no animation, or animates no node of the rig. The
    /// rig is then as it was.
    pub fn import_clips(&mut self, path: impl AsRef<Path>) -> Result<ImportReport, ImportError> {
        let path = path.as_ref();
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        let report = import(path, &ImportOptions::default(), |reader| {
            let mut source = Self::new();
            rig::import_clips(reader, &mut source)?;
            if source.clips.is_empty() {
                return Err(InputError::new("the file", "it has no animation"));
            }
            let mut taken = ahash::AHashSet::from_iter(self.clips.iter().map(|it| it.name.clone()));
            for (clip, animation) in source.clips.iter_mut().zip(&reader.document.animations) {
                let own = animation.name.clone();
                let own = own.filter(|name| !name.is_empty() && !name.contains("mixamo.com"));
                let numbered = (2..).map(|number: u32| format!("{stem}_{number}"));
                let mut names = own.into_iter().chain([stem.to_string()]).chain(numbered);
                clip.name =
                    names.find(|name| taken.insert(name.clone())).expect("a number is free");
            }
            reader.warnings.extend(retarget::add_clips(self, &source)?);
            Ok(())
        })?;
        Ok(ImportReport {
            warnings: report.warnings,
            files: report.files,
            ..ImportReport::default()
        })
    }
}
