//! glTF files with the habits of real exporters and artists.

use std::fs;

use farfield_bake::{
    BakeOptions, CharacterOptions, ImportOptions, ImportReport, Rig, Scene, bake_character,
};
use farfield_core::ObjectId;
use farfield_core::asset::{AlphaMode, Material, TextureSlot};
use farfield_core::file::World;
use glam::{Vec3, Vec4};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::baked::{Baked, decode, mip_texels};
use crate::gltf::{triangle, write_triangle_data};

const POINTER: &str = "version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12345\n";

/// A folder with the triangle's data, and the JSON that is to be imported from it.
struct Export {
    folder: TempDir,
    file: Value,
    options: ImportOptions,
}

impl Export {
    fn new() -> Self {
        let folder = TempDir::new().unwrap();
        write_triangle_data(folder.path());
        Self { folder, file: triangle(), options: ImportOptions::default() }
    }

    /// Every node without a parent is a root.
    fn of_nodes(nodes: Value) -> Self {
        let mut export = Self::new();
        (export.file["nodes"], export.file["scenes"]) = (nodes, json!([]));
        export
    }

    /// Texture `n` shows the image at `uris[n]`.
    fn of_material(material: Value, uris: &[&str]) -> Self {
        let mut export = Self::new();
        export.file["materials"] = json!([material]);
        export.file["meshes"][0]["primitives"][0]["material"] = json!(0);
        export.file["images"] = uris.iter().map(|uri| json!({"uri": uri})).collect();
        export.file["textures"] = (0..uris.len()).map(|at| json!({"source": at})).collect();
        export
    }

    fn with_image(self, name: &str, texels: &[[u8; 4]]) -> Self {
        let path = self.folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        let image = image::RgbaImage::from_raw(texels.len() as u32, 1, texels.concat()).unwrap();
        image.save_with_format(path, image::ImageFormat::Png).unwrap();
        self
    }

    fn save(&self) -> std::path::PathBuf {
        let path = self.folder.path().join("model.gltf");
        fs::write(&path, self.file.to_string()).unwrap();
        path
    }

    fn import(&self) -> Result<(Scene, ImportReport), String> {
        let mut scene = Scene::new();
        let report = scene.import_gltf_with(self.save(), &self.options);
        report.map(|report| (scene, report)).map_err(|error| error.to_string())
    }

    fn drawn(&self) -> Vec<bool> {
        self.import().unwrap().0.objects().iter().map(|object| object.is_drawn).collect()
    }

    fn bake(&self) -> Baked {
        Baked::new(&self.import().unwrap().0, &BakeOptions::default())
    }

    fn material(&self) -> Material {
        self.bake().source().materials[0].clone()
    }

    /// The linear texels of one of the material's textures.
    fn texels(&self, slot: TextureSlot) -> Vec<Vec4> {
        let baked = self.bake();
        let texture = &baked.textures[&baked.source().materials[0].texture(slot).unwrap().texture];
        mip_texels(texture, 0).iter().map(|&texel| decode(texel, texture.shape.srgb)).collect()
    }
}

fn named(names: &[&str]) -> Value {
    names.iter().map(|name| json!({"mesh": 0, "name": name})).collect()
}

#[test]
fn collision_meshes_are_not_drawn_unless_asked_for() {
    let colliders = [
        "UCX_Crate_00",
        "UBX_Crate",
        "Crate-colonly",
        "Crate_ConvColOnly.001",
        "Crate_collider_LOD0",
        "Collider (2)",
    ];
    let others = ["Crate", "Crate-col", "Supercollider", "Collider_Museum", "usp_pistol"];
    let mut export = Export::of_nodes(named(&[&colliders[..], &others].concat()));
    let (scene, report) = export.import().unwrap();
    let drawn = scene.objects().iter().filter(|object| object.is_drawn);
    assert_eq!(Vec::from_iter(drawn.map(|object| &object.name)), others);
    assert_eq!(report.colliders, colliders);
    export.options.draw_colliders = true;
    assert_eq!(export.drawn(), [true; 11]);

    let export = Export::of_nodes(json!([
        {"name": "Colliders", "children": [1]}, {"mesh": 0, "name": "Box"},
        {"mesh": 0, "name": "Door-colonly", "children": [3]}, {"mesh": 0, "name": "Handle"},
    ]));
    assert_eq!(export.drawn(), [false, false, true]);
}

#[test]
fn invisible_and_excluded_branches_keep_their_ids_and_lose_their_lights() {
    let visible = |is: bool| json!({"KHR_node_visibility": {"visible": is}});
    let mut export = Export::of_nodes(json!([
        {"extensions": visible(false), "children": [1, 2]},
        {"mesh": 0, "name": "Ghost", "extensions": visible(true)},
        {"extensions": {"KHR_lights_punctual": {"light": 0}}},
        {"name": "Helper.01", "children": [4]}, {"mesh": 0, "name": "Arrow", "translation": [900, 0, 0]},
        {"mesh": 0, "name": "Sail"},
    ]));
    export.file["extensions"] = json!({"KHR_lights_punctual": {"lights": [{"type": "point"}]}});
    export.file["extensionsRequired"] = json!(["KHR_node_visibility"]);
    export.options.exclude = vec!["Helper.**".into(), "Tpyo".into()];
    let report = export.import().unwrap().1;
    assert_eq!(
        (&report.invisible[..], &report.excluded[..]),
        (&["Ghost".into()][..], &["Arrow".into()][..])
    );
    assert_eq!(report.warnings, ["no node's name matches \"Tpyo\""]);

    let baked = export.bake();
    let world = World::from_source(baked.file.clone()).unwrap();
    assert_eq!(
        ["Ghost", "Sail"].map(|it| world.find_objects(it).unwrap()),
        [[ObjectId(0)], [ObjectId(2)]]
    );
    assert_eq!(
        (baked.objects(0).len(), baked.lights.len(), world.info().source_triangles),
        (1, 0, 1)
    );
    assert!(world.info().bounds.max.x < 2.0);

    let (rig, _) = Rig::import_gltf_with(export.save(), &export.options).unwrap();
    let mut options = CharacterOptions::default();
    for meshes in [vec![], vec!["2".to_owned()]] {
        options.meshes = meshes;
        let character = bake_character(&rig, &options, &farfield_jobs::Jobs::new(1)).unwrap();
        assert_eq!(character.mesh.lods[0].triangles(), 1);
    }
}

#[test]
fn a_lod_group_keeps_its_first_eight_drawn_levels() {
    let names = Vec::from_iter((0..9).map(|level| format!("Oak_LOD{level}")));
    let mut export = Export::of_nodes(named(&Vec::from_iter(names.iter().map(|it| &**it))));
    let warning = "node 0 \"Oak_LOD0\" has 9 LODs; only the first 8 are kept";
    assert_eq!(export.import().unwrap().1.warnings, [warning]);
    assert_eq!(Rig::import_gltf(export.save()).unwrap().1.warnings, [warning]);
    export.options.exclude = vec!["*_LOD[0-5]".into()];
    assert_eq!(export.bake().source().lods.len(), 3);
    export.options.exclude = vec!["Oak*".into()];
    assert_eq!(export.drawn(), [false]);
}

#[test]
fn specular_glossiness_becomes_plastic_or_metal() {
    let glossy =
        |values: Value| json!({"extensions": {"KHR_materials_pbrSpecularGlossiness": values}});
    let plastic = json!({"diffuseFactor": [0.9, 0.1, 0, 1], "specularFactor": [0.04, 0.04, 0.04], "glossinessFactor": 0.25});
    let mut export = Export::of_material(glossy(plastic), &[]);
    export.file["extensionsRequired"] = json!(["KHR_materials_pbrSpecularGlossiness"]);
    let material = export.material();
    assert_eq!(material.base_color, Vec4::new(0.9, 0.1, 0.0, 1.0));
    assert!(material.metallic < 1e-4 && material.roughness == 0.75, "{material:?}");

    // One texel of red plastic, and one of polished gold.
    let textured =
        json!({"diffuseTexture": {"index": 0}, "specularGlossinessTexture": {"index": 1}});
    let export = Export::of_material(glossy(textured), &["diffuse.png", "specular.png"])
        .with_image("diffuse.png", &[[255, 0, 0, 255], [0, 0, 0, 255]])
        .with_image("specular.png", &[[56, 56, 56, 51], [255, 188, 0, 255]]);
    let [colors, packed] =
        [TextureSlot::BaseColor, TextureSlot::MetallicRoughness].map(|it| export.texels(it));
    let expected = [(Vec3::X, 0.8, 0.0), (Vec3::new(1.0, 0.5, 0.0), 0.0, 1.0)];
    for (at, (color, roughness, metallic)) in expected.into_iter().enumerate() {
        assert!(colors[at].truncate().abs_diff_eq(color, 0.02), "{colors:?}");
        assert!(
            packed[at].abs_diff_eq(Vec4::new(1.0, roughness, metallic, 1.0), 0.02),
            "{packed:?}"
        );
    }
}

#[test]
fn transmission_becomes_blended_glass_where_it_is_not_metal() {
    let glass = |metallic: f32, transmission: Value| {
        let pbr = json!({"metallicFactor": metallic, "roughnessFactor": 0});
        json!({"pbrMetallicRoughness": pbr, "extensions": {"KHR_materials_transmission": transmission}})
    };
    let pane = Export::of_material(glass(0.0, json!({"transmissionFactor": 1})), &[]).material();
    assert!(pane.alpha_mode == AlphaMode::Blend && (0.02..0.15).contains(&pane.base_color.w));
    for solid in [glass(1.0, json!({"transmissionFactor": 1})), glass(0.0, json!({}))] {
        assert_eq!(Export::of_material(solid, &[]).material().alpha_mode, AlphaMode::Opaque);
    }
    let framed = json!({"transmissionFactor": 1, "transmissionTexture": {"index": 0}});
    let window = Export::of_material(glass(0.0, framed), &["mask.png"])
        .with_image("mask.png", &[[0, 0, 0, 255], [255; 4]]);
    let texels = window.texels(TextureSlot::BaseColor);
    assert!(texels[0] == Vec4::ONE && texels[1].w < 0.15, "{texels:?}");
}

#[test]
fn an_extension_that_is_not_drawn_is_named_in_a_warning() {
    let mut export = Export::new();
    export.file["extensionsUsed"] =
        json!(["ACME_magic", "KHR_animation_pointer", "KHR_texture_transform"]);
    export.file["extensionsRequired"] = json!(["KHR_materials_sheen"]);
    let warnings = export.import().unwrap().1.warnings;
    let names = Vec::from_iter(warnings.iter().map(|warning| warning.split('"').nth(1).unwrap()));
    assert_eq!(names, ["ACME_magic", "KHR_animation_pointer", "KHR_materials_sheen"]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_path_in_another_letter_case_is_found_unless_it_is_ambiguous() {
    let material = json!({"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}});
    let mut export = Export::of_material(material, &["./Maps\\RÖD.PNG"])
        .with_image("maps/röd.png", &[[255, 0, 0, 255]]);
    export.file["buffers"][0]["uri"] = json!("The Data.BIN");
    assert_eq!(export.texels(TextureSlot::BaseColor), [Vec4::new(1.0, 0.0, 0.0, 1.0)]);
    let error = export.with_image("MAPS/Röd.png", &[[0; 4]]).import().unwrap_err();
    assert!(error.contains("letter case") && error.contains("MAPS/Röd.png"), "{error}");
}

#[test]
fn all_missing_textures_are_listed_or_left_out() {
    let material = json!({
        "pbrMetallicRoughness": {"baseColorTexture": {"index": 0}, "metallicRoughnessTexture": {"index": 1}},
        "emissiveTexture": {"index": 2}, "emissiveFactor": [1, 1, 1],
    });
    let mut export =
        Export::of_material(material, &["gone.png", "file:///C:/metal.png", "glow.png"]);
    fs::write(export.folder.path().join("glow.png"), POINTER).unwrap();
    let error = export.import().unwrap_err();
    for word in ["gone.png", "metal.png", "glow.png", "Git LFS pointer", "--allow-missing-textures"]
    {
        assert!(error.contains(word), "{error}");
    }
    export.options.exclude = vec!["Sail".into()];
    assert_eq!(export.drawn(), [false]);

    export.options.exclude.clear();
    export.options.allow_missing_textures = true;
    assert_eq!(export.import().unwrap().1.warnings.len(), 3);
    let plain = export.material();
    assert_eq!(
        (plain.textures, plain.emission, plain.metallic),
        (Default::default(), Vec3::ZERO, 0.0)
    );
}

#[test]
fn a_git_lfs_pointer_is_called_that() {
    let export = Export::new();
    let path = export.save();
    for name in ["the data.bin", "model.gltf"] {
        fs::write(export.folder.path().join(name), POINTER).unwrap();
        let error = Scene::new().import_gltf(&path).unwrap_err().to_string();
        assert!(error.contains(name) && error.contains("Git LFS pointer"), "{error}");
    }
}

#[test]
fn a_whole_number_may_have_a_fraction_of_zero() {
    let mut export = Export::new();
    (export.file["scene"], export.file["nodes"][0]["mesh"]) = (json!(0.0), json!(0.0));
    export.file["accessors"][0]["componentType"] = json!(5126.0);
    assert_eq!(export.bake().file, Export::new().bake().file);
    export.file["scene"] = json!(0.5);
    assert!(export.import().unwrap_err().contains("0.5"));
}

#[test]
fn the_first_pattern_that_matches_a_material_names_its_shader() {
    let mut export = Export::of_material(json!({"name": "Leaves.001"}), &[]);
    let rules = [("Water", "waves"), ("Leaves*", "wind"), ("*", "snow")];
    export.options.shaders = Vec::from(rules.map(|(pattern, name)| (pattern.into(), name.into())));
    assert_eq!(export.import().unwrap().1.warnings, ["no material's name matches \"Water\""]);
    assert_eq!(export.material().shader.as_deref(), Some("wind"));
}

#[test]
fn the_files_that_were_read_or_missed_are_listed_even_after_an_error() {
    let material = json!({"emissiveTexture": {"index": 0}, "normalTexture": {"index": 1}});
    let export = Export::of_material(material, &["GLOW.png", "gone.png", "unused.png"]);
    let mut export = export.with_image("glow.png", &[[255; 4]]);
    let names = ["glow.png", "gone.png", "model.gltf", "the data.bin"];
    let names_of = |files: Vec<std::path::PathBuf>| {
        assert!(files.iter().all(|file| file.starts_with(export.folder.path())));
        let name = |file: &std::path::PathBuf| file.file_name()?.to_str().map(str::to_lowercase);
        Vec::from_iter(files.iter().filter_map(name))
    };
    assert_eq!(names_of(Scene::new().import_gltf(export.save()).unwrap_err().files), names);
    export.options.allow_missing_textures = true;
    assert_eq!(names_of(export.import().unwrap().1.files), names);
}
