//! A crowd of one character in ranks on level ground, at the size that its source has.

use farfield_bake::{InputError, Object, Primitive, Scene, SourceMesh};
use farfield_core::asset::Material;
use farfield_core::character::Character;
use farfield_core::crowd::{Crowd, CrowdError, Play, Spawn};
use farfield_core::glam::{DAffine3, DVec3, Vec3, Vec4, dvec3, vec3};
use farfield_core::{Bounds, ClipId};

/// The poses from which a clip's bounds are found.
const SAMPLES: u8 = 12;

/// Units that all loop one clip. The first starts at its beginning, and the rest are out of step.
pub(crate) struct CrowdGrid {
    pub crowd: Crowd,
    /// The box around one unit at the origin, all through the clip.
    pub unit: Bounds,
    /// The box around all the units.
    pub bounds: Bounds,
    /// The y of the ground.
    floor: f64,
}

impl CrowdGrid {
    /// A square of units, centred on the origin.
    pub(crate) fn new(character: Character, clip: ClipId, units: u32) -> Result<Self, CrowdError> {
        let unit = clip_bounds(&character, clip).ok_or(CrowdError::UnknownClip(clip))?;
        let seconds = character.clips[clip.index()].seconds;
        // If the character stands at y = 0 in any pose, the floor is there, even if its weapon dips
        // beneath.
        let stands = poses(&character, clip).any(|it| it.min.y.abs() < 0.03 * unit.size().y);
        let floor = if stands { 0.0 } else { unit.min.y };
        let mut crowd = Crowd::new();
        let character = crowd.add_character(character)?;

        let pitch = unit.size() + 0.25 * unit.size().max_element();
        let columns = (f64::from(units) * pitch.z / pitch.x).sqrt().round();
        let columns = (columns as u32).min(units).max(1);
        let rows = units.div_ceil(columns).max(1);
        let place = |column: u32, row: u32| pitch * dvec3(column.into(), 0.0, -f64::from(row));
        let half = place(columns - 1, rows - 1) / 2.0;
        for index in 0..units {
            let position = place(index % columns, index / columns) - half;
            let mut spawn = Spawn::new(character, position.as_vec3());
            // Multiples of the golden ratio spread evenly, however many there are.
            let phase = (f64::from(index) * 0.618_033_988_75).fract() as f32;
            spawn.play = Play::looped(clip).skipping(phase * seconds);
            crowd.spawn(spawn)?;
        }
        let bounds = Bounds { min: unit.min - half.abs(), max: unit.max + half.abs() };
        Ok(Self { crowd, unit, bounds, floor })
    }

    /// A plane under their feet, which reaches well beyond them.
    pub(crate) fn ground(&self) -> Result<Scene, InputError> {
        let mut scene = Scene::new();
        let mut material = Material::default();
        (material.base_color, material.metallic) = (Vec4::new(0.3, 0.31, 0.28, 1.0), 0.0);
        let material = scene.add_material(material)?;
        let corners = [(-1.0, -1.0), (-1.0, 1.0), (1.0, 1.0), (1.0, -1.0)];
        let corners = corners.map(|(x, z)| vec3(x, 0.0, z));
        let mut plane = Primitive::new(corners.into(), vec![0, 1, 2, 0, 2, 3], material);
        plane.normals = vec![Vec3::Y; 4];
        let mesh = scene.add_mesh(SourceMesh::new("Ground", vec![plane]))?;
        // The plane is a little lower than the feet, so that a flat model does not flicker through
        // it.
        let level = self.floor - 1e-3 * self.unit.size().length();
        let placed = DAffine3::from_translation(self.bounds.centre().with_y(level))
            * DAffine3::from_scale(DVec3::splat(50.0 * self.bounds.size().length()));
        scene.add_object(Object::new(mesh, placed).named("Ground"))?;
        Ok(scene)
    }
}

/// The boxes of evenly spaced poses of one of a character's clips.
fn poses(character: &Character, clip: ClipId) -> impl Iterator<Item = Bounds> {
    let step = character.clips[clip.index()].seconds / f32::from(SAMPLES);
    (0..=SAMPLES).filter_map(move |at| character.pose_bounds(clip, step * f32::from(at)))
}

/// The approximate box that a clip fills, which is never a mere point. Returns `None` if there is
/// no such clip.
pub(crate) fn clip_bounds(character: &Character, clip: ClipId) -> Option<Bounds> {
    character.clips.get(clip.index())?;
    let bounds = poses(character, clip).fold(Bounds::EMPTY, Bounds::union);
    let has_size = bounds.is_valid() && bounds.size().length() > 0.0;
    Some(if has_size { bounds } else { Bounds { min: DVec3::ZERO, max: DVec3::ONE } })
}
