//! Translates the records that Rust shares with shaders into GLSL.

/// Translates the body of `shared_with_shaders!`. Each line keeps its number, for error messages.
pub(crate) fn records_to_glsl(rust: &str) -> String {
    let mut is_shared = false;
    let mut translate = |line: &str| {
        // The macro's body is the indented lines after its name.
        let Some(line) = line.strip_prefix("    ").map(str::trim) else {
            is_shared = line.starts_with("shared_with_shaders!") || (is_shared && line.is_empty());
            return String::new();
        };
        if !is_shared || line.starts_with("//") {
            String::new()
        } else if let Some(constant) = line.strip_prefix("const ") {
            format!("const uint {constant}")
        } else if let Some((field, kind)) = line.split_once(": ") {
            format!("{} {field};", kind.trim_end_matches(','))
        } else {
            line.replace('}', "};")
        }
    };
    rust.lines().map(|line| translate(line) + "\n").collect()
}
