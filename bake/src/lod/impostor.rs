//! Octahedral impostors: a last LOD of one quad, which shows the nearest of 64 pictures of the mesh.
//!
//! They beat geometry for what has no surface to simplify, such as the crown of a tree.
//! [`Material::is_impostor`] describes the layout.

use farfield_core::Bounds;
use farfield_core::asset::{
    AlphaMode, Filter, Material, MipmapMode, Texture, TextureSlot, TextureUse, Wrap,
};
use glam::{UVec2, Vec2, Vec3, Vec3Swizzles, Vec4};

use super::reference::ReferenceMesh;
use super::{Budget, LodChain};
use crate::Image;
use crate::surface::{Appearance, Corner, Layer, Level, MaterialKey, MaterialTable, Ray, Surface};
use crate::texture::{Content, Storage};

const FRAMES: u32 = Material::<()>::IMPOSTOR_FRAMES;

/// The texels along a frame's side. Twice as many rays are cast along it.
const FRAME_TEXELS: u32 = 32;

/// The colour's mipmaps end at this many texels a frame.
const LAST_FRAME_TEXELS: u32 = 4;

/// The error as a share of the radius. A frame is seen from up to 16° off its own direction, which
/// moves a typical point by this much. A texel is smaller.
const ERROR_PER_RADIUS: f32 = 0.11;

/// A mesh is foliage if this share of its area is cut out.
const MIN_CUT_OUT_SHARE: f32 = 0.25;

/// An impostor replaces a LOD of at least this many triangles.
const MIN_REPLACED: usize = 24;

/// Its textures take as much memory as this many triangles, so it must replace that many in all.
const MIN_REPLACED_IN_ALL: usize = 4096;

/// A tangled mesh that is alone in its scene has nothing better to show, so its impostor has frames
/// this many times as wide, and takes over as soon as the budget applies.
const LONE_SCALE: u32 = 2;

/// That holds only if the mesh's shortest side is this share of its longest, since a long or flat
/// thing changes too much between frames.
const MIN_LONE_THICKNESS: f32 = 0.25;

/// And only if this share of what is seen is wider than a texel. A cut-out would show wires as dots.
const MIN_LONE_SOLID_SHARE: f32 = 0.75;

pub(crate) struct Impostor {
    /// The number of the chain's levels that come before it.
    pub(crate) finer_levels: usize,
    pub(crate) level: Level,
    /// It names its textures by their places in `textures`.
    pub(crate) material: Material<usize>,
    pub(crate) textures: Vec<Texture>,
}

impl Impostor {
    /// Makes an impostor for a chain's source, if that pays. `finer` is the levels that are stored.
    pub(crate) fn new(
        chain: &LodChain,
        finer: &[&Level],
        is_alone: bool,
        material_table: &MaterialTable,
        storage: Storage,
    ) -> Option<Self> {
        let source = &finer[0].surface;
        let size = chain.bounds.size().as_vec3();
        let is_compact = size.min_element() >= size.max_element() * MIN_LONE_THICKNESS;
        let is_lone = is_alone && chain.is_tangled && is_compact;
        let scale = if is_lone { LONE_SCALE } else { 1 };
        let error = if is_lone {
            let least = Budget::least_error(chain.bounds, Vec3::ZERO);
            finer.iter().map(|level| level.error).find(|&error| error >= least)?
        } else {
            size.length() / 2.0 * ERROR_PER_RADIUS
        };
        let finer_levels = finer.partition_point(|level| level.error < error);
        let replaced = finer.get(finer_levels.checked_sub(1)?)?.triangles();
        let pays = is_lone
            || replaced * chain.uses >= MIN_REPLACED_IN_ALL
                && cut_out_share(source, material_table) >= MIN_CUT_OUT_SHARE;
        // Ground and layers must meet their neighbours exactly.
        let is_free = !chain.has_seam
            && chain.aggregate.floor == Vec3::ZERO
            && source.layer() == Layer::default();
        let is_plain = |key| {
            material_table
                .material(key)
                .is_some_and(|it| it.alpha_mode != AlphaMode::Blend && !it.is_lightmapped())
        };
        if !pays
            || !is_free
            || replaced < MIN_REPLACED
            || !source.material_keys().into_iter().all(is_plain)
        {
            return None;
        }
        let bounds = finer[..finer_levels]
            .iter()
            .map(|it| it.surface.bounds())
            .fold(Bounds::EMPTY, Bounds::union);
        let looks = render(
            &ReferenceMesh::with_effort(source, material_table, 1),
            bounds,
            2 * FRAME_TEXELS * scale,
        );
        if is_lone && solid_share(&looks) < MIN_LONE_SOLID_SHARE {
            return None;
        }
        let (material, textures) = encode(&looks, storage)?;
        Some(Self {
            finer_levels,
            level: Level { surface: card(bounds)?, error },
            material,
            textures,
        })
    }
}

fn cut_out_share(source: &Surface, material_table: &MaterialTable) -> f32 {
    let area = |&triangle: &[u32; 3]| source.area_vector(triangle).length();
    let is_cut_out = |&&triangle: &&[u32; 3]| {
        material_table
            .material(source.material_key(triangle))
            .is_some_and(|it| matches!(it.alpha_mode, AlphaMode::Mask(_)))
    };
    source.triangles.iter().filter(is_cut_out).map(area).sum::<f32>()
        / source.triangles.iter().map(area).sum::<f32>()
}

/// A frame's directions to the right, upwards and to the viewer.
fn axes(frame: UVec2) -> [Vec3; 3] {
    let square = (frame.as_vec2() + 0.5) / FRAMES as f32 * 2.0 - 1.0;
    let height = 1.0 - square.abs().element_sum();
    let to_viewer = (square + square.signum() * height.min(0.0)).extend(height).xzy().normalize();
    let right = Vec3::Y.cross(to_viewer).normalize();
    [right, to_viewer.cross(right), to_viewer]
}

/// What each ray of the atlas sees, row by row, with its normal along the axes of its frame. A
/// frame has so many `rays` along its side.
fn render(reference: &ReferenceMesh, bounds: Bounds, rays: u32) -> Vec<Option<Appearance>> {
    let (centre, radius) = (bounds.centre().as_vec3(), bounds.size().length() as f32 / 2.0);
    let side = rays * FRAMES;
    let frames =
        Vec::from_iter((0..FRAMES * FRAMES).map(|at| axes(UVec2::new(at % FRAMES, at / FRAMES))));
    let look = |index: u32| {
        let at = UVec2::new(index % side, index / side);
        let axes @ [right, up, to_viewer] = frames[(at.y / rays * FRAMES + at.x / rays) as usize];
        let within = ((at % rays).as_vec2() + 0.5) / rays as f32 * 2.0 - 1.0;
        let origin = centre + (right * within.x - up * within.y + to_viewer) * radius;
        let (look, _) = reference.look_along(Ray { origin, direction: -to_viewer })?;
        Some(Appearance { normal: axes.map(|axis| axis.dot(look.normal)).into(), ..look })
    };
    (0..side * side).map(look).collect()
}

/// The share of the rays that hit whose neighbours a texel to the right and below also do.
fn solid_share(looks: &[Option<Appearance>]) -> f32 {
    let steps = [0, 2, 2 * looks.len().isqrt()];
    let is_solid =
        |&at: &usize| steps.iter().all(|step| matches!(looks.get(at + step), Some(Some(_))));
    (0..looks.len()).filter(is_solid).count() as f32 / looks.iter().flatten().count() as f32
}

/// Returns `None` if no ray saw anything.
fn encode(
    looks: &[Option<Appearance>],
    storage: Storage,
) -> Option<(Material<usize>, Vec<Texture>)> {
    let mean = looks
        .iter()
        .flatten()
        .copied()
        .reduce(|mut sum, look| {
            sum += look;
            sum
        })?
        .mean();
    let side = looks.len().isqrt() as u32 / 2;
    let storage = Storage {
        max_side: side.min(storage.max_side),
        max_mips: (side / FRAMES / LAST_FRAME_TEXELS).ilog2() + 1,
        ..storage
    };
    let (mut material, mut textures) =
        (mean.material_key().double_sided().paint(mean.finish), Vec::new());
    (material.is_impostor, material.alpha_mode) = (true, AlphaMode::Mask(0.5));
    material.emission = Vec3::splat(
        looks.iter().flatten().map(|it| it.finish.emission.max_element()).fold(0.0, f32::max),
    );
    let brightest = material.emission.x;

    let mut add = |slot, value: &dyn Fn(Option<Appearance>) -> Vec4| {
        let (content, mut used) = (Content::of(&material, slot), TextureUse::new(textures.len()));
        used.sampler.wrap = [Wrap::Clamp; 2];
        let texels = looks.iter().map(|&look| content.encode(value(look)));
        let image = Image { width: 2 * side, height: 2 * side, texels: texels.collect() };
        textures.push(if slot == TextureSlot::Normal {
            // A mean of leaves' normals would face the viewer, and catch too much of a sun behind it.
            (used.sampler.minify, used.sampler.magnify, used.sampler.mipmaps) =
                (Filter::Nearest, Filter::Nearest, MipmapMode::Off);
            storage.encode_unfiltered(&image, content)
        } else {
            storage.encode(&image, content)
        });
        material.set_texture(slot, used);
    };
    add(TextureSlot::BaseColor, &|look| {
        look.map_or(mean.color.extend(0.0), |it| it.color.extend(1.0))
    });
    // Where a ray misses, a filtered edge may still be drawn, so it takes the normal of some hit.
    let spare = std::cell::RefCell::new(looks.iter().flatten().cycle());
    add(TextureSlot::Normal, &|look| {
        let normal =
            look.or_else(|| spare.borrow_mut().next().copied()).map_or(Vec3::Z, |it| it.normal);
        (normal.normalize_or(Vec3::Z) * 0.5 + 0.5).extend(1.0)
    });
    if brightest > 0.0 {
        add(TextureSlot::Emission, &|look| {
            (look.unwrap_or(mean).finish.emission / brightest).extend(1.0)
        });
    }
    Some((material, textures))
}

/// The quad as it is stored: a section through the middle of the bounds, which shows the frame that
/// faces it best. Returns `None` if that section has no area.
fn card(bounds: Bounds) -> Option<Surface> {
    let (centre, half) = (bounds.centre().as_vec3(), bounds.size().as_vec3() / 2.0);
    let front = Vec2::new(FRAMES as f32 / 2.0, FRAMES as f32 - 1.0);
    let corners =
        [[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]].map(Vec2::from).map(|side| {
            let offset = half.truncate() * side;
            let uv = (front + 0.5 + offset.with_y(-offset.y) / half.length() / 2.0) / FRAMES as f32;
            Corner {
                position: centre + offset.extend(0.0),
                normal: Vec3::Z,
                color: [1.0; 4],
                uvs: [uv, Vec2::ZERO],
                tangent: [1.0, 0.0, 0.0, 1.0],
                material_key: MaterialKey::IMPOSTOR,
                ..Corner::default()
            }
        });
    let mut card = Surface::default();
    card.add_quad(corners);
    (half.x.min(half.y) > half.length() * 1e-3).then_some(card)
}
