//! Compiling, loading and reloading a game's shaders, and what is said when that fails.

use std::fs;
use std::path::{Path, PathBuf};

use farfield_vk::{Error, PassOptions, ShaderCode};

use crate::studio::*;

/// Writes a file in a folder of this test's own.
fn save(name: &str, text: impl AsRef<[u8]>) -> PathBuf {
    let test = std::thread::current().name().unwrap().replace("::", "-");
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(test + " ü");
    fs::create_dir_all(&folder).unwrap();
    fs::write(folder.join(name), text).unwrap();
    folder.join(name)
}

#[track_caller]
pub(crate) fn compiled(glsl: &str) -> ShaderCode {
    ShaderCode::compile(save("shader.glsl", glsl)).unwrap_or_else(|error| panic!("{error}"))
}

#[track_caller]
fn assert_says<T>(result: Result<T, Error>, words: &str) {
    let Err(Error::Shader(message)) = result else { panic!("no error says {words:?}") };
    assert!(message.contains(words), "{message:?} lacks {words:?}");
}

const WHITE: &str = "vec4 shade_pixel(PassPixel pixel) { return vec4(1.0); }";

#[test]
fn an_error_names_its_file_and_line_also_in_an_include() {
    let noise = save("noise.glsl", "// Noise.\r\nfloat noise() {\r\n    return seed;\r\n}");
    let main = save("main.glsl", format!("#include \"noise.glsl\"\n{WHITE}"));
    let in_noise = format!("{}:3: 'seed' : undeclared", noise.display());
    assert_says(ShaderCode::compile(&main), &in_noise);

    save("noise.glsl", "float noise() { return 1.0; }");
    for (line, cause) in [
        ("float é;", "unexpected"),
        ("#include \"absent.glsl\"", "absent.glsl"),
        ("float private() { return frame.near; }", "'frame' : undeclared"),
    ] {
        save("main.glsl", format!("#include \"noise.glsl\"\n\n\n{line}\n{WHITE}"));
        assert_says(ShaderCode::compile(&main), &format!("{}:4: ", main.display()));
        assert_says(ShaderCode::compile(&main), cause);
    }
    assert_says(ShaderCode::compile(main.with_file_name("gone.glsl")), "gone.glsl: ");
}

#[test]
fn code_that_the_renderer_cannot_run_is_refused() {
    let pass = |declared| format!("{declared}\n{WHITE}");
    let textures = String::from_iter((0..16).map(|at| format!("TEXTURE(t{at});")));
    let sum = String::from_iter((0..16).map(|at| format!("+ texture(t{at}, pixel.uv)")));
    for (glsl, words) in [
        ("// shade_pixel\nfloat helper() { return 1.0; }".to_owned(), "define move_vertex"),
        (pass("void move_vertex(inout MaterialVertex vertex) {}"), "or else shade_pixel"),
        (pass("PARAMETERS { int count; };"), "\"count\", which is not made of floats"),
        (pass("PARAMETERS { vec4 many[1025]; };"), "more than 4096 numbers"),
        (pass("layout(binding = 3) buffer Own { float x; };"), "declares \"Own\""),
        (pass("layout(binding = 3) uniform sampler3D fog;"), "declares \"fog\""),
        ("TEXTURE(fog_map); void move_vertex(inout MaterialVertex it) {}".into(), "'fog_map'"),
        (pass("float luminance(vec3 color) { return color.g; }"), "one of the renderer's too"),
        (format!("{textures} vec4 shade_pixel(PassPixel pixel) {{ return {sum}; }}"), "by 1"),
    ] {
        assert_says(ShaderCode::compile(save("refused.glsl", glsl)), words);
    }
    let wide = Vec::from_iter(WHITE.encode_utf16().flat_map(u16::to_le_bytes));
    assert_says(ShaderCode::compile(save("wide.glsl", wide)), "UTF-16");
}

#[test]
fn a_build_scripts_bytes_load_however_the_file_was_saved_and_not_once_damaged() {
    let compile = |text: &[u8]| farfield_shader_compiler::compile(save("a.glsl", text)).unwrap();
    let mut bytes = compile(WHITE.as_bytes()).bytes;
    let as_windows_saves = [b"\xef\xbb\xbf// \xe9t\xe9\r\n", WHITE.as_bytes(), b" // end"].concat();
    assert!(compile(&as_windows_saves).bytes == bytes);
    ShaderCode::from_bytes(&bytes).unwrap();
    assert_says(ShaderCode::from_bytes(&bytes[..bytes.len() - 1]), "damaged");
    assert_says(ShaderCode::from_bytes(&[]), "damaged");

    // The last entry is the checksum of the renderer's sources.
    *bytes.last_mut().unwrap() ^= 1;
    let checksum = xxhash_rust::xxh3::xxh3_64(&bytes[16..]);
    bytes[8..16].copy_from_slice(&checksum.to_le_bytes());
    assert_says(ShaderCode::from_bytes(&bytes), "another version of Farfield");
}

#[test]
fn wrong_names_and_numbers_are_refused() {
    let mut studio = Studio::empty(&validated());
    let (shaders, code) =
        (&mut studio.scene.shaders, compiled(&format!("PARAMETERS {{ vec2 a[2]; }};{WHITE}")));
    assert_says(shaders.set_material("grade", &code, 0.0), "a material needs");
    let mut halved = PassOptions::default();
    halved.divisor = 2;
    assert_says(shaders.set_pass("grade", &code, halved), "writes an image");
    assert_says(shaders.set_parameter("grade", "a", &[0.0; 4]), "none of that name");
    shaders.set_pass("grade", &code, PassOptions::default()).unwrap();
    assert_says(shaders.set_parameter("grade", "b", &[0.0]), "not among [\"a\"]");
    assert_says(shaders.set_parameter("grade", "a", &[0.0; 3]), "takes 4");
    assert_says(shaders.set_parameter("grade", "a", &[f32::NAN; 4]), "finite");
    assert_eq!([shaders.remove("grade"), shaders.remove("grade")], [true, false]);
    studio.close();
}

#[test]
fn a_changed_include_is_reloaded_with_its_parameters_and_a_broken_one_keeps_the_old_code() {
    let (mut studio, view) = (Studio::empty(&validated()), camera([0.0; 3], [0.0, 0.0, -1.0]));
    save("color.glsl", "PARAMETERS { float level; };\n#define COLOR vec3(level, 0, 0)");
    let main = "#include \"color.glsl\"\nvec4 shade_pixel(PassPixel p) { return vec4(COLOR, 1); }";
    let code = ShaderCode::compile(save("main.glsl", main)).unwrap();
    studio.scene.shaders.set_pass("fill", &code, PassOptions::default()).unwrap();
    drop(code);
    studio.scene.shaders.set_parameter("fill", "level", &[0.5]).unwrap();
    assert!(!studio.scene.shaders.reload_changed().unwrap());
    assert_color(studio.shoot(&view).pixel(9, 9), [188, 0, 0]);

    save("color.glsl", "oops");
    assert_says(studio.scene.shaders.reload_changed(), ".glsl:");
    assert!(!studio.scene.shaders.reload_changed().unwrap());
    assert_color(studio.shoot(&view).pixel(9, 9), [188, 0, 0]);

    save(
        "color.glsl",
        "PARAMETERS { vec2 added; float level; };\n#define COLOR vec3(added, level)",
    );
    assert!(studio.scene.shaders.reload_changed().unwrap());
    assert_color(studio.shoot(&view).pixel(9, 9), [0, 0, 188]);
    studio.close();
}

#[test]
fn a_surface_has_room_for_three_textures_on_every_device() {
    let textures = String::from_iter((0..4).map(|at| format!("TEXTURE(t{at});")));
    let sum = String::from_iter((0..4).map(|at| format!("+ texture(t{at}, it.uv).r")));
    let code = format!("void shade_surface(inout MaterialSurface it) {{ it.alpha = {sum}; }}");
    assert_says(ShaderCode::compile(save("four.glsl", textures + &code)), "GPUs, by 1");
}
