//! The baker's input: images, materials, meshes and the objects that place them.

mod authored;
mod colliders;
mod distinct;
mod image;
mod mesh;
mod stored;

use std::sync::Arc;

use farfield_core::ObjectId;
use farfield_core::asset::{LightmapEncoding, Material, ShaderVariant};
use farfield_core::file::KeyScope;
use farfield_core::light::Light;
use glam::{DAffine3, DVec3};

pub(crate) use self::authored::AuthoredNode;
use self::colliders::SceneCollider;
pub(crate) use self::distinct::Distinct;
pub use self::image::Image;
pub(crate) use self::mesh::normal_matrix;
pub use self::mesh::{Primitive, SourceMesh};
pub(crate) use self::stored::{Geometry, SceneImage, SceneMesh, Shape};
use crate::terrain::{LayerSet, SceneTerrain};
use crate::workspace::Workspace;
use crate::{BakeError, InputError, WorkspaceOptions};

macro_rules! scene_index {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub(crate) u32);

        impl $name {
            pub(crate) fn index(self) -> usize {
                self.0 as usize
            }
        }
    };
}

scene_index! {
    /// An image of one [`Scene`].
    ImageId
}

scene_index! {
    /// A material of one [`Scene`].
    MaterialId
}

scene_index! {
    /// A mesh of one [`Scene`].
    MeshId
}

/// A mesh at a place in the world.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Object {
    /// The name by which a game finds the object. It need not be unique.
    pub name: String,
    /// 64 bits that the world stores for the game's own use.
    pub user_data: u64,
    /// One bit for each layer that the object is in. The default is the first layer alone.
    pub layers: u32,
    /// The mesh that the object shows.
    pub mesh: MeshId,
    /// The object's transform. It may be any affine transform, even one that mirrors or shears.
    pub world_from_mesh: DAffine3,
    /// Whether the object's mesh goes into the world, which is the default. If not, the object only
    /// keeps its id, name and user data, so that no other object's id shifts.
    pub is_drawn: bool,
    /// Whether rays hit the object and walkers stand on it, which is the default. Turn it off for
    /// such things as grass.
    pub collides: bool,
    /// An id from which the object's [key](farfield_core::file::ObjectKey) is made, instead of from
    /// its name. It should be unique in the scene.
    pub stable_id: Option<String>,
    /// Whether that id is a node's above it, of which it is the only object.
    pub(crate) inherits_id: bool,
    /// The path of the nodes above an imported object.
    pub(crate) key_scope: KeyScope,
}

impl Object {
    /// A nameless object in the first layer.
    pub fn new(mesh: MeshId, world_from_mesh: DAffine3) -> Self {
        Self {
            name: String::new(),
            user_data: 0,
            layers: 1,
            mesh,
            world_from_mesh,
            is_drawn: true,
            collides: true,
            stable_id: None,
            inherits_id: false,
            key_scope: KeyScope::default(),
        }
    }

    /// The same object with a name.
    #[must_use]
    pub fn named(self, name: impl Into<String>) -> Self {
        Self { name: name.into(), ..self }
    }
}

/// Everything that goes into one world. Each item is checked as it is added.
///
/// ```
/// use farfield_bake::{Object, Primitive, Scene, SourceMesh};
/// use farfield_core::asset::Material;
/// use farfield_core::glam::{DAffine3, Vec3};
///
/// let mut scene = Scene::new();
/// let material = scene.add_material(Material::default())?;
/// let triangle = Primitive::new(vec![Vec3::ZERO, Vec3::X, Vec3::Y], vec![0, 1, 2], material);
/// let mesh = scene.add_mesh(SourceMesh::new("sail", vec![triangle]))?;
/// scene.add_object(Object::new(mesh, DAffine3::IDENTITY).named("the sail"))?;
/// assert_eq!(scene.triangle_count(), 1);
/// # Ok::<(), farfield_bake::InputError>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Scene {
    pub(crate) workspace: Arc<Workspace>,
    pub(crate) images: Vec<SceneImage>,
    pub(crate) materials: Vec<Material<ImageId>>,
    pub(crate) meshes: Vec<SceneMesh>,
    pub(crate) objects: Vec<Object>,
    pub(crate) colliders: Vec<SceneCollider>,
    pub(crate) lights: Vec<Light>,
    pub(crate) terrains: Vec<SceneTerrain>,
    /// The layers of each terrain that has any, with the material of their blend.
    pub(crate) layer_sets: Vec<(MaterialId, LayerSet)>,
    pub(crate) authored_nodes: Vec<AuthoredNode>,
    /// Where on the Earth the origin is, once a tileset has decided that.
    pub(crate) location: Option<[f64; 3]>,
}

impl Scene {
    /// The most objects that a scene may have.
    pub const MAX_OBJECTS: usize = 1 << 24;

    /// How far from the origin an object or a vertex may be, in metres along each axis.
    pub const MAX_COORDINATE: f64 = 1e12;

    /// An empty scene.
    pub fn new() -> Self {
        Self::default()
    }

    /// An empty scene whose bakes keep within a bound on memory, or reuse earlier work.
    ///
    /// ```
    /// use farfield_bake::{Scene, WorkspaceOptions};
    ///
    /// # let folder = tempfile::tempdir()?;
    /// let mut options = WorkspaceOptions::default();
    /// options.memory_bytes = Some(2 << 30);
    /// options.cache = Some(folder.path().join("bake-cache"));
    /// let scene = Scene::in_workspace(&options)?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// If the bound is too low, or a folder cannot be written to.
    pub fn in_workspace(options: &WorkspaceOptions) -> Result<Self, BakeError> {
        Ok(Self { workspace: Arc::new(Workspace::new(options)?), ..Self::default() })
    }

    /// Adds an image. The material slots that use it decide whether it is read as sRGB.
    pub fn add_image(&mut self, image: Image) -> ImageId {
        self.images.push(SceneImage::new(image, &self.workspace));
        ImageId(self.images.len() as u32 - 1)
    }

    /// Adds a material.
    ///
    /// # Errors
    /// If a factor is not finite, or an image is not of this scene.
    pub fn add_material(&mut self, material: Material<ImageId>) -> Result<MaterialId, InputError> {
        let id = MaterialId(self.materials.len() as u32);
        self.check_material(&material)
            .map_err(|cause| InputError::new(format_args!("material {}", id.0), cause))?;
        self.materials.push(material);
        Ok(id)
    }

    /// Adds a mesh, which any number of objects may then share.
    ///
    /// # Errors
    /// If it has no triangle or is beyond the limits of [`SourceMesh`], its streams differ in
    /// length, a number is not finite, an index is out of range, or a material is not of this scene.
    pub fn add_mesh(&mut self, mesh: SourceMesh) -> Result<MeshId, InputError> {
        mesh.check(self.materials.len())?;
        self.meshes.push(SceneMesh::new(mesh, &self.workspace));
        Ok(MeshId(self.meshes.len() as u32 - 1))
    }

    /// Adds an object, and returns the id that it will have in the world.
    ///
    /// # Errors
    /// If its transform is not finite, its mesh is not of this scene, or the scene is full.
    pub fn add_object(&mut self, object: Object) -> Result<ObjectId, InputError> {
        let id = ObjectId(self.objects.len() as u32);
        self.check_object(&object).map_err(|cause| {
            InputError::new(format_args!("object {id} {:?}", object.name), cause)
        })?;
        self.objects.push(object);
        Ok(id)
    }

    /// Adds a light, which shines wherever the world is placed.
    ///
    /// # Errors
    /// If the light fails its [check](Light::check) or has a cookie, or the scene already has
    /// [`Light::MAX`] lights.
    pub fn add_light(&mut self, light: Light) -> Result<(), InputError> {
        let refuse = |cause: String| Err(InputError::new("the light", cause));
        if let Err(cause) = light.check() {
            return refuse(cause.to_string());
        } else if light.cookie.is_some() {
            return refuse("a world cannot hold its cookie; add it to the renderer's scene".into());
        } else if self.lights.len() == Light::MAX {
            return refuse(format!("a scene may have at most {} lights", Light::MAX));
        }
        self.lights.push(light);
        Ok(())
    }

    /// The objects, indexed by [`ObjectId`].
    pub fn objects(&self) -> &[Object] {
        &self.objects
    }

    /// The objects that are drawn, with their ids.
    pub(crate) fn drawn_objects(&self) -> impl Iterator<Item = (ObjectId, &Object)> {
        (0..).map(ObjectId).zip(&self.objects).filter(|(_, object)| object.is_drawn)
    }

    /// The drawn objects' triangles at their finest, with instances multiplied out.
    pub fn triangle_count(&self) -> u64 {
        let per_mesh: Vec<usize> = self.meshes.iter().map(SceneMesh::triangle_count).collect();
        self.drawn_objects().map(|(_, object)| per_mesh[object.mesh.index()] as u64).sum()
    }

    /// Where an object is, even if its vertices rather than its transform put it there.
    pub(crate) fn centre_of(&self, object: ObjectId) -> DVec3 {
        let object = &self.objects[object.index()];
        object.world_from_mesh.transform_point3(self.meshes[object.mesh.index()].centre)
    }

    /// Reads an image back from the workspace.
    pub(crate) fn image(&self, id: ImageId) -> Result<Image, InputError> {
        self.images[id.index()].load(&self.workspace).map_err(|it| InputError::new("an image", it))
    }

    /// Runs `add`, and takes back what it added if it fails.
    pub(crate) fn add_all_or_nothing<T, E>(
        &mut self,
        add: impl FnOnce(&mut Self) -> Result<T, E>,
    ) -> Result<T, E> {
        let (images, materials) = (self.images.len(), self.materials.len());
        let (meshes, objects, lights) = (self.meshes.len(), self.objects.len(), self.lights.len());
        let (colliders, authored_nodes) = (self.colliders.len(), self.authored_nodes.len());
        add(self).inspect_err(|_| {
            self.authored_nodes.truncate(authored_nodes);
            self.colliders.truncate(colliders);
            self.images.truncate(images);
            self.materials.truncate(materials);
            self.meshes.truncate(meshes);
            self.objects.truncate(objects);
            self.lights.truncate(lights);
        })
    }

    fn check_material(&self, material: &Material<ImageId>) -> Result<(), &'static str> {
        let mut textures = material.textures.iter().flatten();
        if !material.is_finite() {
            Err("a factor is infinite or not a number")
        } else if textures.any(|used| used.texture.index() >= self.images.len()) {
            Err("an image belongs to another scene")
        } else if material.variants.len() > ShaderVariant::MAX {
            Err("it has more than four variants")
        } else if !material.has_valid_shader() {
            Err("its shader's name must have 1 to 64 bytes")
        } else if material.is_impostor {
            Err("only the baker makes impostors")
        } else if !material.terrain_layers.is_empty() {
            Err("only a terrain has terrain layers; give them in its options")
        } else if material.lightmap_intensity < 0.0 {
            Err("its lightmap's intensity is negative")
        } else if material.lightmap_encoding == LightmapEncoding::Vertices {
            Err("only proxies have light in their vertices; give it a lightmap")
        } else {
            Ok(())
        }
    }

    fn check_object(&self, object: &Object) -> Result<(), String> {
        if self.objects.len() >= Self::MAX_OBJECTS {
            return Err(format!("a scene may have at most {} objects", Self::MAX_OBJECTS));
        }
        self.check_placed_mesh(object.mesh, object.world_from_mesh)
    }

    fn check_placed_mesh(&self, mesh: MeshId, world_from_mesh: DAffine3) -> Result<(), String> {
        let numbers = world_from_mesh.to_cols_array();
        if mesh.index() >= self.meshes.len() {
            Err("its mesh belongs to another scene".into())
        } else if !numbers.iter().all(|number| number.abs() <= Self::MAX_COORDINATE) {
            Err(format!("its transform is not a number, or beyond {:e}", Self::MAX_COORDINATE))
        } else {
            Ok(())
        }
    }
}
