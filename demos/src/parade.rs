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
pub struct Parade {
    pub crowd: Crowd,
    /// Around one unit at the origin, all through the clip.
    pub unit: Bounds,
    /// Around them all.
    pub bounds: Bounds,
}

impl Parade {
    /// A square of units, centred on the origin.
    pub fn new(character: Character, clip: ClipId, units: u32) -> Result<Self, CrowdError> {
        let unit = clip_bounds(&character, clip).ok_or(CrowdError::UnknownClip(clip))?;
        let seconds = character.clips[clip.index()].seconds;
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
        Ok(Self { crowd, unit, bounds })
    }

    /// A plane under their feet, which reaches well beyond them.
    pub fn ground(&self) -> Result<Scene, InputError> {
        let mut scene = Scene::new();
        let mut material = Material::default();
        (material.base_color, material.metallic) = (Vec4::new(0.3, 0.31, 0.28, 1.0), 0.0);
        let material = scene.add_material(material)?;
        let corners = [(-1.0, -1.0), (-1.0, 1.0), (1.0, 1.0), (1.0, -1.0)];
        let corners = corners.map(|(x, z)| vec3(x, 0.0, z));
        let mut plane = Primitive::new(corners.into(), vec![0, 1, 2, 0, 2, 3], material);
        plane.normals = vec![Vec3::Y; 4];
        let mesh = scene.add_mesh(SourceMesh::new("Ground", vec![plane]))?;
        // A little lower, so that a flat model does not flicker through it.
        let level = self.unit.min.y - 1e-3 * self.unit.size().length();
        let placed = DAffine3::from_translation(self.bounds.centre().with_y(level))
            * DAffine3::from_scale(DVec3::splat(4.0 * self.bounds.size().length()));
        scene.add_object(Object::new(mesh, placed))?;
        Ok(scene)
    }
}

/// About the box that a clip fills, which is never a mere point. `None` if there is no such clip.
pub fn clip_bounds(character: &Character, clip: ClipId) -> Option<Bounds> {
    let step = character.clips.get(clip.index())?.seconds / f32::from(SAMPLES);
    let poses = (0..=SAMPLES).filter_map(|at| character.pose_bounds(clip, step * f32::from(at)));
    let bounds = poses.fold(Bounds::EMPTY, Bounds::union);
    let has_size = bounds.is_valid() && bounds.size().length() > 0.0;
    Some(if has_size { bounds } else { Bounds { min: DVec3::ZERO, max: DVec3::ONE } })
}
