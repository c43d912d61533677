//! Things that carry lights through the town at night, as characters with one clip each.

use farfield_bake::{
    BakeError, Channel, CharacterOptions, Rig, RigClip, RigMesh, RigPrimitive, Transform,
    bake_character,
};
use farfield_core::character::Character;
use farfield_core::glam::{Vec3, vec3};
use farfield_jobs::Jobs;

use super::kit::{Kind, Kit};
use super::shape::Shape;
use super::surface::Surface::{Bulb, Flame, Matte, Paper, TailLight};

/// Half the length of a [`car`], in metres.
pub const BUMPER: f32 = 2.25;
/// The foot of a [`torch`]'s flame.
pub const WICK: Vec3 = vec3(0.0, 1.55, 0.0);

/// A white saloon with its lamps lit. It heads towards +x.
pub fn car(jobs: &Jobs) -> Result<Character, BakeError> {
    let mut kit = Kit::new();
    let mut shape = kit.models.swap_remove(kit.variants(Kind::Car).start).shape;
    for (turns, lamp) in [(0.25, Bulb), (-0.25, TailLight)] {
        shape.at([0.0; 3], turns, |shape| {
            for xs in [-0.66..-0.3, 0.3..0.66] {
                shape.panel(lamp.tinted(0), xs, 0.54..0.73, BUMPER + 0.03);
            }
        });
    }
    bake(&shape, &Shape::default(), jobs)
}

/// A pole that stands on the origin, with a flickering flame.
pub fn torch(jobs: &Jobs) -> Result<Character, BakeError> {
    let (mut pole, mut flame) = (Shape::default(), Shape::default());
    let staff = [(0.025, -0.1), (0.025, WICK.y - 0.2), (0.09, WICK.y), (0.0, WICK.y)];
    pole.lathe(Matte.tinted(0x584030), 5, &staff);
    flame.lathe(Flame.tinted(0), 5, &[(0.05, 0.0), (0.115, 0.1), (0.07, 0.24), (0.0, 0.44)]);
    bake(&pole, &flame, jobs)
}

/// A paper lantern about the origin, which shines in its tint.
pub fn lantern(jobs: &Jobs) -> Result<Character, BakeError> {
    let mut shape = Shape::default();
    shape.lathe(Paper.untinted(), 8, &[(0.0, -0.4), (0.2, -0.4), (0.32, -0.05)]);
    shape.lathe(Paper.tinted(0xe0e0e0), 8, &[(0.32, -0.05), (0.37, 0.25)]);
    shape.lathe(Paper.tinted(0xb8b8b8), 8, &[(0.37, 0.25), (0.26, 0.45), (0.0, 0.52)]);
    bake(&shape, &Shape::default(), jobs)
}

fn bake(body: &Shape, flame: &Shape, jobs: &Jobs) -> Result<Character, BakeError> {
    let mut rig = Rig::new();
    let root = rig.add_node("body", None, Transform::IDENTITY)?;
    let wick = rig.add_node("flame", Some(root), Transform::at(WICK))?;
    let mut primitives = Vec::new();
    for (shape, node) in [(body, root), (flame, wick)] {
        for (surface, part) in &shape.parts {
            let material = rig.add_material(surface.bare_material())?;
            primitives.push(RigPrimitive::rigid(part.primitive(material), node));
        }
    }
    rig.add_mesh(RigMesh::new("prop", primitives))?;
    let sizes = [1.0, 1.25, 0.85, 1.1, 0.9, 1.3, 1.0].into_iter().enumerate();
    let keys = sizes.map(|(key, size)| (key as f32 * 0.1, Vec3::splat(size)));
    rig.add_clip(RigClip::new("burn", vec![Channel::scale(wick, keys)]))?;
    bake_character(&rig, &CharacterOptions::default(), jobs)
}
