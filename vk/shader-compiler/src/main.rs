//! `cargo shaders`: compiles the shaders of this checkout into the files that are committed.

use std::process::ExitCode;

fn main() -> ExitCode {
    let checkout = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");
    farfield_shader_compiler::shipped::refresh(checkout.as_ref(), false)
        .inspect_err(|error| eprintln!("error: {error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
