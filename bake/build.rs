//! Hashes the baker's source, so that no build reuses another's cached work, and sets
//! `cfg(has_assets)` for the tests that read the sample files in `FARFIELD_ASSETS`.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::{fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rustc-check-cfg=cfg(has_assets)");
    println!("cargo::rerun-if-env-changed=FARFIELD_ASSETS");
    if std::env::var_os("FARFIELD_ASSETS").is_some_and(|folder| !folder.is_empty()) {
        println!("cargo::rustc-cfg=has_assets");
    }

    let mut hasher = DefaultHasher::new();
    std::env::var_os("TARGET").hash(&mut hasher);
    // Only a checkout has the last two. A package pins the version of core instead.
    for path in
        ["src", "../core/src", "../Cargo.lock"].map(Path::new).iter().filter(|it| it.exists())
    {
        hash_files(path, &mut hasher)?;
        println!("cargo::rerun-if-changed={}", path.display());
    }
    println!(
        "cargo::rustc-env=FARFIELD_BAKER_HASH={}-{:x}",
        env!("CARGO_PKG_VERSION"),
        hasher.finish()
    );
    Ok(())
}

fn hash_files(path: &Path, hasher: &mut DefaultHasher) -> io::Result<()> {
    if path.is_file() {
        fs::read(path)?.hash(hasher);
        return Ok(());
    }
    let paths = fs::read_dir(path)?.map(|entry| Ok(entry?.path()));
    let mut paths = paths.collect::<io::Result<Vec<_>>>()?;
    paths.sort();
    paths.iter().try_for_each(|path| hash_files(path, hasher))
}
