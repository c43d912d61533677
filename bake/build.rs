//! Sets `cfg(has_assets)` for the tests that read the sample files in `FARFIELD_ASSETS`.

fn main() {
    println!("cargo::rustc-check-cfg=cfg(has_assets)");
    println!("cargo::rerun-if-env-changed=FARFIELD_ASSETS");
    if std::env::var_os("FARFIELD_ASSETS").is_some_and(|folder| !folder.is_empty()) {
        println!("cargo::rustc-cfg=has_assets");
    }
}
