use farfield_core::glam::{DVec3, UVec2};
use farfield_core::{Camera, Placement, file::World};
use farfield_jobs::Jobs;
use farfield_vk::{Gpu, GpuOptions, Offscreen, RenderOptions, Renderer, Scene};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // `Jobs` holds the worker threads, and a `Scene` holds what is in the GPU's memory.
    let (jobs, gpu) = (Jobs::default(), Gpu::new(&GpuOptions::default())?);
    let mut scene = Scene::new(&gpu, &jobs)?;
    let world = World::open("town.ffworld")?;
    let bounds = world.info().bounds;
    // A `Placement` moves, turns and scales a world. The default leaves it where it was baked.
    let town = scene.add_world(world.clone(), Placement::default())?;

    let size = UVec2::new(1280, 720);
    let mut renderer = Renderer::new(&gpu, &jobs, RenderOptions::default())?;
    let mut picture = Offscreen::new(&gpu, size)?;
    let eye = bounds.centre() + DVec3::new(0.0, 0.4, 0.7) * bounds.size().length();
    let mut camera = Camera::looking_at(eye, bounds.centre(), size);

    use farfield_core::asset::Material;
    use farfield_core::dynamic::{Model, ModelPart};
    use farfield_core::glam::{DAffine3, Vec3};

    let wall_size = Vec3::new(6.0, 3.0, 0.5);
    let wall_at = DAffine3::from_translation(DVec3::new(0.0, 1.5, 20.0));
    let wall = Model::new(&[ModelPart::cuboid(wall_size, Material::default())])?;
    let wall = scene.objects.add_model(wall);
    scene.objects.add(wall, wall_at)?;

    let placement = scene.streamer().placements_of(town).next().ok_or("the town is not placed")?;
    let baked_gate = *world.find_objects("Gate")?.first().ok_or("there is no gate")?;
    let gate = scene.lift(placement, baked_gate)?;
    let closed = scene.objects.transform(gate).ok_or("the gate is gone")?;
    let open = closed * DAffine3::from_rotation_y(1.5);
    scene.objects.set_transform(gate, open)?;

    use farfield_core::collision::{Body, Shape, Walkable};

    scene.set_collision(town, &world.read_collision(&jobs)?)?;
    let wall_shape = Shape::cuboid(-wall_size / 2.0, wall_size / 2.0)?;
    scene.collision.bodies_mut().add(Body::new(&wall_shape, wall_at))?;
    let mut gate_body = scene.collision.body_of(placement, baked_gate)?;
    gate_body.transform = open;
    scene.collision.bodies_mut().add(gate_body)?;

    // What is under the cursor, and where a soldier would stand. A bridge is ground too.
    let clicked = scene.collision.cast(&camera.ray_through(size.as_dvec2() / 2.0));
    let foot = scene.collision.ground_below(DVec3::new(0.0, 50.0, 0.0), &Walkable::default());

    let wind = farfield_vk::ShaderCode::compile("wind.glsl")?;
    // Culling must know how far a vertex can move: half a metre.
    scene.shaders.set_material("wind", &wind, 0.5)?;
    scene.shaders.set_parameter("wind", "strength", &[0.03])?;

    use farfield_core::glam::DVec2;
    use farfield_vk::{Bar, Decal, FogOfWar, GpuTexture, TexelFormat};

    if let Some(hit) = clicked.or(foot) {
        scene.marks.decals.add(Decal::ring(hit.position, 15.0, [80, 255, 80, 255]))?;
        scene.marks.bars.add(Bar::new(hit.position + 2.0 * DVec3::Y, 0.75))?;
    }

    // Rows run along +Z, and 255 is covered. Call `cover.write` as the player sees more.
    let cover = GpuTexture::new(&gpu, UVec2::new(1, 4), TexelFormat::R8, &[220, 0, 0, 0])?;
    let (min, max) = (DVec2::new(bounds.min.x, bounds.min.z), DVec2::new(bounds.max.x, bounds.max.z));
    scene.marks.fog = Some(FogOfWar::new(cover.clone(), min, max));

    let keys = world.read_keys()?;
    if std::fs::exists("town.save")? {
        for line in std::fs::read_to_string("town.save")?.lines() {
            // A key finds nothing if its object is no longer in the scene.
            if let Some(object) = keys.object(line.parse()?) {
                scene.set_hidden_in(placement, object, true)?;
            }
        }
    }

    // Play, and then save.
    let destroyed = scene.hidden_objects(placement).filter(|&object| object != baked_gate);
    let lines = destroyed.filter_map(|object| keys.key(object)).map(|key| format!("{key}\n"));
    std::fs::write("town.save", String::from_iter(lines))?;

    // A loading screen: wait until everything that this camera needs is in memory.
    scene.settle(&[camera])?;
    for _ in 0..2 {
        camera.eye = camera.eye.lerp(bounds.centre(), 0.01);
        // Loads detail for the camera in the background, and never waits for the disk.
        scene.update(&[camera], 1.0 / 60.0)?;
        renderer.render(&scene, &camera, &mut picture)?;
    }
    let pixels = picture.read_pixels()?;
    Ok(image::save_buffer("town.png", &pixels, size.x, size.y, image::ColorType::Rgba8)?)
}
