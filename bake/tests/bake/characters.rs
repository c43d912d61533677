//! A generated figure: its LODs, shadow proxies and bounds.

use std::collections::BTreeSet;
use std::f32::consts::{FRAC_PI_2, PI, TAU};
use std::sync::LazyLock;

use farfield_bake::*;
use farfield_core::ClipId;
use farfield_core::asset::{AlphaMode, LightmapEncoding, Lod, Material, TextureSlot, TextureUse};
use farfield_core::character::{Capsule, Character};
use farfield_jobs::Jobs;
use glam::{Affine3A, Mat3, Quat, Vec2, Vec3, Vec3Swizzles, Vec4};

const WALK: ClipId = ClipId(0);
const RAISE: ClipId = ClipId(9);
const SHOULDER: Vec3 = Vec3::new(0.26, 1.45, 0.0);

/// A spindle around the Y axis through `centre`, with `sides` faces around it and as many along.
pub(crate) fn spindle(centre: Vec3, radii: Vec3, sides: u32, material: MaterialId) -> Primitive {
    let point = |at: u32| {
        let [around, along] = [at % sides, at / sides].map(|step| step as f32 / sides as f32);
        let ring = Vec2::from_angle(around * TAU) * (along * PI).sin().max(0.0).sqrt();
        centre + Vec3::new(ring.x, -(along * PI).cos(), ring.y) * radii
    };
    let quad = |at: u32| {
        let next = at / sides * sides + (at + 1) % sides;
        [at, at + sides, next, next, at + sides, next + sides]
    };
    let (points, quads) = (0..sides * (sides + 1), 0..sides * sides);
    Primitive::new(points.map(point).collect(), quads.flat_map(quad).collect(), material)
}

pub(crate) fn matt(rig: &mut Rig, color: Vec4) -> MaterialId {
    let mut material = Material::default();
    (material.base_color, material.metallic) = (color, 0.0);
    material.alpha_mode = if color.w < 1.0 { AlphaMode::Blend } else { AlphaMode::Opaque };
    rig.add_material(material).unwrap()
}

/// A red head and torso on blue legs that bend at the knee. Only the last of its ten clips raises
/// an arm, which then reaches 0.7 m from the shoulder along +X.
fn figure() -> Rig {
    let mut rig = Rig::new();
    let [red, blue] = [Vec3::X, Vec3::Z].map(|color| matt(&mut rig, color.extend(1.0)));
    let root = rig.add_node("root", None, Transform::IDENTITY).unwrap();
    let rigid = |centre: Vec3, radii: [f32; 3], node| {
        RigPrimitive::rigid(spindle(centre, radii.into(), 12, red), node)
    };
    let mut primitives = vec![
        rigid(Vec3::Y * 1.2, [0.22, 0.35, 0.14], root),
        rigid(Vec3::Y * 1.68, [0.12; 3], root),
    ];
    let (mut walk, mut arms) = (Vec::new(), Vec::new());
    let swing = |node, angles: [f32; 3]| {
        Channel::rotation(node, [0.0, 0.5, 1.0].into_iter().zip(angles.map(Quat::from_rotation_x)))
    };
    for side in [1.0, -1.0] {
        let mut node =
            |name, parent, at| rig.add_node(name, Some(parent), Transform::at(at)).unwrap();
        let arm = node("arm", root, SHOULDER * Vec3::new(side, 1.0, 1.0));
        let hip = node("hip", root, Vec3::new(0.11 * side, 0.95, 0.0));
        let knee = node("knee", hip, Vec3::Y * -0.47);
        primitives.push(rigid(Vec3::Y * -0.33, [0.05, 0.37, 0.05], arm));
        let leg = spindle(Vec3::new(0.11 * side, 0.5, 0.0), Vec3::new(0.09, 0.5, 0.09), 16, blue);
        let weights = leg.positions.iter().map(|point| {
            let upper = (point.y * 4.0 - 1.4).clamp(0.0, 1.0);
            vec![(hip, upper), (knee, 1.0 - upper), (root, upper * 0.05)]
        });
        primitives.push(RigPrimitive::skinned(leg.clone(), weights.collect()));
        walk.extend([
            swing(hip, [side, -side, side].map(|it| it * 0.6)),
            swing(knee, [0.0, 0.8, 0.0]),
        ]);
        arms.push(arm);
    }
    rig.add_mesh(RigMesh::new("body", primitives)).unwrap();
    (0..9).for_each(|_| rig.add_clip(RigClip::new("walk", walk.clone())).unwrap());
    let raise = [(0.0, Quat::IDENTITY), (1.0, Quat::from_rotation_z(FRAC_PI_2))];
    rig.add_clip(RigClip::new("raise", vec![Channel::rotation(arms[0], raise)])).unwrap();
    rig
}

pub(crate) fn baked(rig: &Rig, threads: usize) -> Character {
    bake_character(rig, &CharacterOptions::default(), &Jobs::new(threads)).unwrap()
}

static FIGURE: LazyLock<Character> = LazyLock::new(|| baked(&figure(), 2));

pub(crate) fn triangle_counts(character: &Character) -> Vec<usize> {
    character.mesh.lods.iter().map(|lod| corners(character, lod).count() / 3).collect()
}

pub(crate) fn corners<'a>(
    character: &'a Character,
    lod: &'a Lod,
) -> impl Iterator<Item = usize> + 'a {
    let ranges = lod.parts.iter().flat_map(|it| it.first_index..it.first_index + it.index_count);
    ranges.map(|at| character.mesh.indices[at as usize] as usize)
}

/// Checks every LOD at so many moments of every clip.
pub(crate) fn assert_bounds_hold(character: &Character, moments: u32) {
    for (index, clip) in character.clips.iter().enumerate() {
        for (lod, moment) in
            (0..character.mesh.lods.len()).flat_map(|it| (0..moments).map(move |at| (it, at)))
        {
            let seconds = clip.seconds * moment as f32 / (moments - 1) as f32;
            let points = character.skin(lod, ClipId(index as u32), seconds).unwrap();
            let is_inside = |point: &Vec3| character.bounds.distance_to(point.as_dvec3()) == 0.0;
            assert!(points.iter().all(is_inside), "LOD {lod} in {:?} at {seconds} s", clip.name);
        }
    }
}

/// The sum of the linear colours that a grid of rays sees of a LOD from eight sides, and in `w` how
/// many of them hit.
fn seen(character: &Character, lod: usize) -> Vec4 {
    let color = |at: usize| {
        let [r, g, b, _] = character.mesh.vertices[at].color();
        Vec3::from([r, g, b].map(|byte| (f32::from(byte) / 255.0).powf(2.2)))
    };
    let colors = Vec::from_iter(corners(character, &character.mesh.lods[lod]).map(color));
    let mut sum = Vec4::ZERO;
    for side in (0..8_u8).map(f32::from) {
        let turn = Quat::from_rotation_x(0.5) * Quat::from_rotation_y(side * TAU / 8.0 + 0.2);
        let points = character.skin(lod, WALK, side / 8.0).unwrap();
        let mut nearest = vec![(f32::MIN, Vec4::ZERO); 100 * 100];
        for (points, colors) in points.as_chunks::<3>().0.iter().zip(colors.as_chunks::<3>().0) {
            let [a, b, c] = points.map(|point| (turn * point + Vec3::new(1.0, 0.3, 0.0)) * 45.0);
            let flat = Mat3::from_cols(a.with_z(1.0), b.with_z(1.0), c.with_z(1.0));
            let (low, high) = (a.min(b).min(c).xy().as_uvec2(), a.max(b).max(c).xy().as_uvec2());
            for (x, y) in
                (low.x..=high.x.min(99)).flat_map(|x| (low.y..=high.y.min(99)).map(move |y| (x, y)))
            {
                if flat.determinant() > 1e-3 {
                    let shares = flat.inverse() * Vec3::new(x as f32, y as f32, 1.0);
                    let (depth, pixel) =
                        (shares.dot(Vec3::new(a.z, b.z, c.z)), (y * 100 + x) as usize);
                    if shares.min_element() >= 0.0 && depth > nearest[pixel].0 {
                        let color = Mat3::from_cols(colors[0], colors[1], colors[2]) * shares;
                        nearest[pixel] = (depth, color.extend(1.0));
                    }
                }
            }
        }
        sum += nearest.iter().map(|pixel| pixel.1).sum::<Vec4>();
    }
    sum
}

#[test]
fn the_chain_ends_in_few_triangles_with_few_vertices_and_one_bone_each() {
    let (character, counts) = (&*FIGURE, triangle_counts(&FIGURE));
    assert!(counts[0] == 2176 && counts.len() >= 5 && counts[counts.len() - 1] <= 40, "{counts:?}");
    assert!(counts.is_sorted_by(|finer, coarser| finer > coarser), "{counts:?}");
    for (lod, triangles) in character.mesh.lods.iter().zip(counts) {
        let vertices = BTreeSet::from_iter(corners(character, lod));
        let bones = vertices.iter().map(|&at| character.influences[at].iter().count()).max();
        match triangles {
            ..=112 => assert!(bones == Some(1) && vertices.len() <= triangles),
            113..=800 => assert_eq!(bones, Some(2)),
            _ => assert_eq!(bones, Some(3)),
        }
    }
}

#[test]
fn materials_that_differ_only_in_colour_are_one() {
    assert_eq!(FIGURE.mesh.materials.len(), 1);
    let colors = corners(&FIGURE, &FIGURE.mesh.lods[0]).map(|at| FIGURE.mesh.vertices[at].color());
    assert_eq!(BTreeSet::from_iter(colors), [[0, 0, 255, 255], [255, 0, 0, 255]].into());
}

#[test]
fn every_lod_keeps_the_mass_and_the_colour() {
    let source = seen(&FIGURE, 0);
    assert!(source.x > 1000.0 && source.z > 1000.0, "{source}");
    for lod in 1..FIGURE.mesh.lods.len() {
        let own = seen(&FIGURE, lod);
        assert!((own.w / source.w - 1.0).abs() < 0.12, "LOD {lod}: {own} for {source}");
        assert!(
            (own / own.w).abs_diff_eq(source / source.w, 0.08),
            "LOD {lod}: {own} for {source}"
        );
    }
}

#[test]
fn the_legs_of_far_lods_still_walk() {
    for (lod, _) in triangle_counts(&FIGURE).iter().enumerate().filter(|(_, count)| **count > 12) {
        let stride = |seconds| {
            let points = FIGURE.skin(lod, WALK, seconds).unwrap();
            points.iter().filter(|it| it.y < 0.5).map(|it| it.z * it.x.signum()).fold(0.0, f32::min)
        };
        // At the start the foot at +X is 0.95 m × sin 0.6 behind the hips, and later before them.
        assert!(stride(0.0) < -0.35 && stride(0.0) < stride(0.5) - 0.15, "LOD {lod}");
    }
}

/// How far a point is outside a capsule, in a frame.
fn gap(capsule: &Capsule, frame: u32, point: Vec3) -> f32 {
    let [from, to] = [0, 1].map(|end| {
        let bone = FIGURE.poses[(frame * FIGURE.bones + u32::from(capsule.bones[end])) as usize];
        Affine3A::from(bone).transform_point3(capsule.ends[end])
    });
    let along = (point - from).dot(to - from) / from.distance_squared(to).max(1e-9);
    point.distance(from.lerp(to, along.clamp(0.0, 1.0))) - capsule.radius
}

#[test]
fn the_finest_shadow_proxy_follows_an_arm_that_one_clip_raises() {
    let counts = Vec::from_iter(FIGURE.shadow_proxies.iter().map(|proxy| proxy.capsules.len()));
    assert!(matches!(counts[..], [6..=14, 3..=5, 1]), "{counts:?}");
    let (raise, capsules) = (&FIGURE.clips[RAISE.index()], &FIGURE.shadow_proxies[0].capsules);
    let (down, up) = (raise.first_frame, raise.first_frame + raise.frames - 1);
    let nearest =
        |frame, point| capsules.iter().map(|it| gap(it, frame, point)).fold(9.0, f32::min);
    let (hanging, raised) = (SHOULDER - Vec3::Y * 0.5, SHOULDER + Vec3::X * 0.5);
    assert!(nearest(down, hanging) < 0.0 && nearest(down, raised) > 0.3);
    assert!(nearest(up, raised) < 0.0 && nearest(up, hanging) > 0.0);
    for point in FIGURE.skin(0, RAISE, 1.0).unwrap() {
        assert!(nearest(up, point) < 0.1, "{point}");
    }
}

#[test]
fn the_bounds_hold_every_lod_in_every_pose_and_little_more() {
    assert_bounds_hold(&FIGURE, 14);
    assert!((0.95..1.2).contains(&FIGURE.bounds.max.x) && FIGURE.bounds.size().y < 2.4);
}

#[test]
fn the_file_is_the_same_on_any_number_of_threads_and_reads_back() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("figure.ffchar");
    save_character(&baked(&figure(), 1), &path).unwrap();
    assert!(std::fs::read(&path).unwrap() == FIGURE.to_bytes().unwrap());
    // The index codec may start a triangle at any of its corners.
    let [read, baked] = [Character::open(&path).unwrap(), FIGURE.clone()].map(|mut character| {
        for triangle in character.mesh.indices.as_chunks_mut::<3>().0 {
            let [a, b, c] = *triangle;
            *triangle = [a, b, c].min([b, c, a]).min([c, a, b]);
        }
        character
    });
    assert!(read == baked);
}

fn prop(color: Vec4, change: impl FnOnce(&mut RigMesh)) -> Character {
    let mut rig = Rig::new();
    let material = matt(&mut rig, color);
    let root = rig.add_node("root", None, Transform::IDENTITY).unwrap();
    let ball = RigPrimitive::rigid(spindle(Vec3::ZERO, Vec3::ONE, 7, material), root);
    let mut mesh = RigMesh::new("ball", vec![ball]);
    change(&mut mesh);
    rig.add_mesh(mesh).unwrap();
    baked(&rig, 2)
}

#[test]
fn authored_lods_are_kept_and_measured_and_the_chain_goes_on() {
    let character = prop(Vec4::ONE, |mesh| {
        let mut smaller = mesh.primitives.clone();
        let material = smaller[0].primitive.material;
        smaller[0].primitive = spindle(Vec3::ZERO, Vec3::splat(0.9), 6, material);
        mesh.authored_lods.push(smaller);
    });
    assert!(matches!(triangle_counts(&character)[..], [98, 72, .., ..=40]));
    assert!((0.1..0.35).contains(&character.mesh.lods[1].error));
}

#[test]
fn a_ghost_stays_clear_far_away() {
    let ghost = prop(Vec4::new(1.0, 1.0, 1.0, 0.3), |_| {});
    let far = &ghost.mesh.materials[ghost.mesh.lods.last().unwrap().parts[0].material as usize];
    assert!(far.alpha_mode == AlphaMode::Blend && (far.base_color.w - 0.3).abs() < 0.02, "{far:?}");
}

#[test]
fn painted_lods_keep_the_light_of_a_lightmap() {
    let (mut rig, mut material) = (Rig::new(), Material::default());
    let lightmap = rig.add_image(Image::new(1, 1, vec![[255, 188, 137, 128]]).unwrap());
    material.set_texture(TextureSlot::Lightmap, TextureUse::new(lightmap));
    (material.lightmap_encoding, material.lightmap_intensity) = (LightmapEncoding::Rgbm, 0.5);
    material.base_color = Vec4::new(0.5, 0.5, 0.5, 1.0);
    let mut ball = spindle(Vec3::ZERO, Vec3::ONE, 12, rig.add_material(material).unwrap());
    ball.uvs[0] = vec![Vec2::splat(0.5); ball.positions.len()];
    let root = rig.add_node("root", None, Transform::IDENTITY).unwrap();
    rig.add_mesh(RigMesh::new("ball", vec![RigPrimitive::rigid(ball, root)])).unwrap();
    let character = baked(&rig, 2);

    let expected = Vec3::new(1.0, 0.503, 0.25) * (128.0_f32 / 255.0).powf(2.2) * 34.49 * 0.5 * 0.5;
    let mesh = &character.mesh;
    let is_painted = |lod: &&Lod| {
        mesh.materials[lod.parts[0].material as usize].lightmap_encoding
            == LightmapEncoding::Vertices
    };
    assert!(is_painted(&mesh.lods.last().unwrap()));
    for at in mesh.lods.iter().filter(is_painted).flat_map(|lod| corners(&character, lod)) {
        let vertex = mesh.vertices[at];
        let seen = vertex.light() * crate::baked::decode(vertex.color(), true).truncate();
        assert!((seen / expected - 1.0).abs().max_element() < 0.05, "{seen}, not {expected}");
    }
}

#[test]
fn a_model_that_is_flat_a_point_or_invisible_still_gets_a_chain() {
    for (scale, alpha) in [(Vec3::new(1.0, 1.0, 0.0), 1.0), (Vec3::ZERO, 1.0), (Vec3::ONE, 0.0)] {
        let character = prop(Vec3::ONE.extend(alpha), |mesh| {
            mesh.primitives[0].primitive.positions.iter_mut().for_each(|point| *point *= scale);
        });
        assert!(triangle_counts(&character).pop().unwrap() <= 40, "{scale}");
        assert_bounds_hold(&character, 2);
    }
}

#[test]
fn a_double_sided_flag_shows_from_both_sides_at_every_lod() {
    let (mut rig, mut material) = (Rig::new(), Material::default());
    material.double_sided = true;
    let mut flag = spindle(Vec3::ZERO, Vec3::ONE, 12, rig.add_material(material).unwrap());
    let wave =
        |at: u32| Vec3::new((at % 12) as f32, (at / 12) as f32, (at as f32 * PI / 6.0).sin());
    flag.positions = (0..12 * 13).map(wave).collect();
    flag.indices = flag.indices.chunks(6 * 12).flat_map(|row| &row[..6 * 11]).copied().collect();
    let root = rig.add_node("root", None, Transform::IDENTITY).unwrap();
    rig.add_mesh(RigMesh::new("flag", vec![RigPrimitive::rigid(flag, root)])).unwrap();
    let flag = baked(&rig, 2);
    for (index, lod) in flag.mesh.lods.iter().enumerate() {
        let points = flag.skin(index, ClipId(0), 0.0).unwrap();
        let areas = points.chunks(3).map(|it| (it[1] - it[0]).cross(it[2] - it[0]).z / 2.0);
        let sides =
            [1.0, -1.0].map(|side| areas.clone().map(|it| (it * side).max(0.0)).sum::<f32>());
        let is_double = flag.mesh.materials[lod.parts[0].material as usize].double_sided;
        let least = if is_double { sides[0] + sides[1] } else { sides[0].min(sides[1]) };
        assert!(least > 11.0 * 12.0 * 0.8, "LOD {index}: {sides:?}");
    }
}

/// A grey body with a glowing head and metal feet, beside a thin red pole.
fn standard_bearer() -> Character {
    let mut rig = Rig::new();
    let [grey, red] = [Vec3::splat(0.4), Vec3::X].map(|color| matt(&mut rig, color.extend(1.0)));
    let [glowing, metal] = [(Vec3::Y, 0.0), (Vec3::ZERO, 1.0)].map(|finish| {
        let mut material = Material::default();
        (material.emission, material.metallic) = finish;
        rig.add_material(material).unwrap()
    });
    let root = rig.add_node("root", None, Transform::IDENTITY).unwrap();
    let mut pole = spindle(Vec3::ZERO, Vec3::ONE, 4, red);
    for point in &mut pole.positions {
        let around = point.with_y(0.0).normalize_or_zero() * 0.012;
        *point = around + Vec3::new(0.7, 1.5 + 1.5 * point.y, 0.0);
    }
    let parts = [
        spindle(Vec3::Y * 1.1, Vec3::new(0.4, 0.7, 0.4), 30, grey),
        spindle(Vec3::Y * 2.0, Vec3::splat(0.25), 16, glowing),
        spindle(Vec3::Y * 0.2, Vec3::new(0.4, 0.2, 0.4), 16, metal),
        pole,
    ];
    rig.add_mesh(RigMesh::new("all", parts.map(|it| RigPrimitive::rigid(it, root)).into()))
        .unwrap();
    bake_character(&rig, &CharacterOptions::default(), &Jobs::new(2)).unwrap()
}

#[test]
fn painted_levels_glow_and_shine_only_where_the_source_does_and_middle_ones_keep_a_pole() {
    let mesh = standard_bearer().mesh;
    let corners =
        |lod: &Lod| {
            let parts = lod
                .parts
                .iter()
                .map(|it| &mesh.indices[it.first_index as usize..][..it.index_count as usize]);
            Vec::from_iter(parts.flatten().map(|&at| {
                (mesh.position(&mesh.vertices[at as usize]), mesh.finishes[at as usize])
            }))
        };
    let lod = mesh.lods.iter().find(|lod| lod.triangles() <= 112).unwrap();
    for (position, finish) in corners(lod).into_iter().filter(|(position, _)| position.x < 0.4) {
        let (glow, metallic) = (finish.emission().unwrap().y, finish.metallic().unwrap());
        assert!(glow < 0.1 || position.y > 1.3, "{glow} at {position}");
        assert!(metallic < 0.3 || !(0.9..1.4).contains(&position.y), "{metallic} at {position}");
    }
    let head = Vec::from_iter(corners(lod).into_iter().filter(|(at, _)| at.x < 0.4 && at.y > 1.9));
    let glow: f32 = head.iter().map(|(_, finish)| finish.emission().unwrap().y).sum();
    assert!(glow > 0.3 * head.len() as f32, "{glow} at {} corners", head.len());
    let pole_area = |lod: &Lod| {
        let triangles = corners(lod);
        let of_pole =
            triangles.as_chunks().0.iter().filter(|it| it.iter().all(|corner| corner.0.x > 0.6));
        of_pole.map(|[a, b, c]| (b.0 - a.0).cross(c.0 - a.0).length()).sum::<f32>()
    };
    for lod in mesh.lods.iter().filter(|lod| lod.triangles() > 112) {
        assert!(pole_area(lod) > 0.7 * pole_area(&mesh.lods[0]), "{} triangles", lod.triangles());
    }
}
