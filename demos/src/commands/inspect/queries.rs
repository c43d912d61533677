//! The questions that `farfield inspect` can ask of a world.

use farfield_core::collision::{CollisionScene, Hit, Ray, Walkable};
use farfield_core::file::{FileError, ObjectKey, World};
use farfield_core::glam::{DVec3, Vec3};
use farfield_core::{Bounds, ObjectId, Placement};
use farfield_jobs::Jobs;
use serde_json::{Value, json};

/// `--ground-below` looks this many metres above its point, so that a point on the ground finds it.
const ON_THE_GROUND: f64 = 0.001;

#[derive(clap::Args, Default, PartialEq)]
pub(super) struct Queries {
    /// List the objects of a world that have exactly this name
    #[arg(long, value_name = "NAME", allow_hyphen_values = true)]
    find: Option<String>,
    /// List their keys too, which reads every object's name
    #[arg(long, requires = "find")]
    keys: bool,
    /// Give the name and the key of the object with this id
    #[arg(long, value_name = "ID")]
    object: Option<u32>,
    /// Find the object with this key, which may be from an earlier bake
    #[arg(long, conflicts_with = "object", value_parser = key)]
    key: Option<ObjectKey>,
    /// Give the height of a world's terrain at this point
    #[arg(long, value_name = "X,Z", allow_hyphen_values = true, value_parser = plan_point)]
    ground: Option<DVec3>,
    /// Give the first walkable surface beneath this point
    #[arg(long, value_name = "X,Y,Z", allow_hyphen_values = true, value_parser = point)]
    #[arg(conflicts_with = "ground")]
    ground_below: Option<DVec3>,
    /// The steepest slope that is walkable [default: 60]
    #[arg(long, value_name = "DEGREES", requires = "ground_below", value_parser = slope)]
    max_slope: Option<f32>,
    /// Give the first hit of a ray from a point in a direction
    #[arg(long, value_name = "X,Y,Z,DX,DY,DZ", allow_hyphen_values = true, value_parser = ray)]
    ray: Option<Ray>,
    /// Sweep a sphere of this radius along the ray
    #[arg(long, value_name = "METRES", requires = "ray", value_parser = radius)]
    radius: Option<f64>,
}

/// A row of the table, and a key of the JSON.
pub(super) struct Answer {
    pub(super) name: &'static str,
    pub(super) text: String,
    pub(super) json: Value,
}

impl Queries {
    pub(super) fn answer(&self, world: &World) -> Result<Vec<Answer>, FileError> {
        let mut answers = Vec::new();
        if let Some(name) = &self.find {
            let found = world.find_objects(name)?;
            let ids = Vec::from_iter(found.iter().map(|object| object.0));
            let text = format!("{} named {name:?}: {ids:?}", ids.len());
            answers.push(Answer { name: "found", text, json: ids.into() });
            if self.keys {
                answers.push(keys_of(world, &found)?);
            }
        }
        if self.object.is_some() || self.key.is_some() {
            answers.push(self.describe_object(world)?);
        }
        if let Some(point) = self.ground {
            let foot = world.read_ground_within(Bounds::around([point]))?.at(point);
            let foot = foot.map(|it| surface("ground", it.position, it.normal, it.object));
            answers.push(foot.unwrap_or_else(|| nothing("ground", "no terrain is there")));
        }
        if let Some(point) = self.ground_below {
            let mut walkable = Walkable::default();
            walkable.step_height = ON_THE_GROUND;
            walkable.max_slope = self.max_slope.unwrap_or(walkable.max_slope);
            let scene =
                read_along(world, &Ray::new(point, DVec3::NEG_Y).with_radius(ON_THE_GROUND))?;
            let foot = scene.ground_below(point, &walkable).map(|hit| touched("ground", hit));
            answers.push(foot.unwrap_or_else(|| nothing("ground", "nothing walkable is beneath")));
        }
        if let Some(ray) = self.ray.map(|ray| ray.with_radius(self.radius.unwrap_or(0.0))) {
            let hit = read_along(world, &ray)?.cast(&ray).map(|hit| {
                let mut answer = touched("hit", hit);
                answer.text += &format!(", after {:.3} m", hit.distance);
                answer.json["distance"] = hit.distance.into();
                answer
            });
            answers.push(hit.unwrap_or_else(|| nothing("hit", "the ray hits nothing")));
        }
        Ok(answers)
    }

    fn describe_object(&self, world: &World) -> Result<Answer, FileError> {
        let keys = world.read_keys()?;
        let id = self.object.map(ObjectId).or_else(|| keys.object(self.key?));
        let info = id.map(|id| world.read_object(id)).transpose()?.flatten();
        let (Some(id), Some(key), Some(info)) = (id, id.and_then(|id| keys.key(id)), info) else {
            return Ok(nothing("object", "the world has no such object"));
        };
        let (name, user_data) = (info.name, info.user_data);
        Ok(Answer {
            name: "object",
            text: format!("{id}, named {name:?}, with key {key} and user data {user_data}"),
            json: json!({ "id": id.0, "name": name, "key": key.to_string(), "user_data": user_data }),
        })
    }
}

fn keys_of(world: &World, objects: &[ObjectId]) -> Result<Answer, FileError> {
    let mut keys = Vec::new();
    if !objects.is_empty() {
        let all = world.read_keys()?;
        keys.extend(objects.iter().filter_map(|&object| Some(all.key(object)?.to_string())));
    }
    Ok(Answer { name: "keys", text: format!("[{}]", keys.join(", ")), json: keys.into() })
}

/// Reads the box around an endless ray.
fn read_along(world: &World, ray: &Ray) -> Result<CollisionScene, FileError> {
    let is_constant = ray.direction.cmpeq(DVec3::ZERO);
    let end = DVec3::select(is_constant, ray.origin, ray.direction * f64::INFINITY);
    let region = Bounds::around([ray.origin, end]).grown(ray.radius);
    let (mut scene, read) =
        (CollisionScene::new(), world.read_collision_within(&Jobs::default(), region)?);
    scene.add_placement(&read, Placement::default()).expect("the default placement is sound");
    Ok(scene)
}

fn touched(name: &'static str, hit: Hit) -> Answer {
    surface(name, hit.position, hit.normal, hit.object().expect("the scene has no bodies"))
}

fn surface(name: &'static str, position: DVec3, normal: Vec3, object: ObjectId) -> Answer {
    Answer {
        name,
        text: format!("{position:.3}, normal {normal:.3}, on object {object}"),
        json: json!({ "position": position.to_array(), "normal": normal.to_array(), "object": object.0 }),
    }
}

fn nothing(name: &'static str, text: &str) -> Answer {
    Answer { name, text: text.into(), json: Value::Null }
}

/// Exactly so many finite numbers, with commas between them.
fn numbers<const N: usize>(text: &str) -> Option<[f64; N]> {
    let number = |text: &str| text.trim().parse().ok().filter(|it: &f64| it.is_finite());
    text.split(',').map(number).collect::<Option<Vec<_>>>()?.try_into().ok()
}

fn plan_point(text: &str) -> Result<DVec3, &'static str> {
    numbers(text).map(|[x, z]| DVec3::new(x, 0.0, z)).ok_or("give two numbers, such as 120,-45")
}

fn point(text: &str) -> Result<DVec3, &'static str> {
    numbers(text).map(DVec3::from).ok_or("give three numbers, such as 120,30,-45")
}

fn ray(text: &str) -> Result<Ray, &'static str> {
    let ray =
        numbers(text).map(|[x, y, z, dx, dy, dz]| Ray::new([x, y, z].into(), [dx, dy, dz].into()));
    ray.filter(|ray| ray.check().is_ok())
        .ok_or("give six numbers, a point and a direction that is not zero, such as 0,50,0,0,-1,0")
}

fn radius(text: &str) -> Result<f64, &'static str> {
    let is_sound =
        |&radius: &f64| Ray::new(DVec3::ZERO, DVec3::X).with_radius(radius).check().is_ok();
    text.parse().ok().filter(is_sound).ok_or("give a length from 0 to 1e9")
}

fn slope(text: &str) -> Result<f32, &'static str> {
    let degrees = text.parse().ok().filter(|degrees: &f32| (0.0..=90.0).contains(degrees));
    degrees.map(f32::to_radians).ok_or("give an angle from 0 to 90")
}

fn key(text: &str) -> Result<ObjectKey, &'static str> {
    text.parse().map_err(|_| "give 16 hexadecimal digits, as --keys and --object print them")
}
