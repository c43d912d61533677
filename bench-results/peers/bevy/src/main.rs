//! Bevy's own range and frustum systems over flat entities. See `../README.md` for the input and
//! the output.

use std::any::TypeId;
use std::collections::HashMap;
use std::io::{self, BufWriter, Write};
use std::time::Instant;

use bevy_camera::primitives::{Aabb, Frustum};
use bevy_camera::visibility::{
    InheritedVisibility, ViewVisibility, VisibilityClass, VisibilityRange, VisibleEntities,
    VisibleEntityRanges, check_visibility_cpu_culling, check_visibility_ranges,
};
use bevy_camera::{Camera, CameraProjection, PerspectiveProjection};
use bevy_ecs::prelude::*;
use bevy_math::Vec3;
use bevy_tasks::{ComputeTaskPool, TaskPoolBuilder};
use bevy_transform::components::{GlobalTransform, Transform};

/// The visibility class of all objects.
struct Drawn;

struct Input<'a>(std::str::SplitAsciiWhitespace<'a>);

impl Input<'_> {
    fn number<T: std::str::FromStr>(&mut self) -> T {
        self.0.next().and_then(|word| word.parse().ok()).expect("the input should have a number")
    }

    fn point(&mut self) -> Vec3 {
        Vec3::new(self.number(), self.number(), self.number())
    }

    fn view(&mut self) -> GlobalTransform {
        Transform::from_translation(self.point()).looking_to(self.point(), Vec3::Y).into()
    }

    fn object(&mut self) -> impl Bundle + use<> {
        let _parent: i32 = self.number();
        let place = GlobalTransform::from_translation(self.point());
        let bounds = Aabb { center: Default::default(), half_extents: self.point().into() };
        let range = VisibilityRange::abrupt(0.0, self.number());
        let class = VisibilityClass([TypeId::of::<Drawn>()].into());
        (place, bounds, range, class, InheritedVisibility::VISIBLE, ViewVisibility::HIDDEN)
    }
}

fn main() -> io::Result<()> {
    let text = io::read_to_string(io::stdin())?;
    let mut input = Input(text.split_ascii_whitespace());
    ComputeTaskPool::get_or_init(|| TaskPoolBuilder::new().num_threads(input.number()).build());
    let (fov, aspect_ratio, near) = (input.number(), input.number(), input.number());
    let mut lens = PerspectiveProjection { fov, aspect_ratio, near, ..Default::default() };
    (lens.far, lens.near_clip_plane.w) = (1e7, -near);
    let (frames, count): (u32, u32) = (input.number(), input.number());
    let views = Vec::from_iter((0..frames).map(|_| input.view()));

    let mut world = World::new();
    world.init_resource::<VisibleEntityRanges>();
    let ids: HashMap<_, _> = (0..count).map(|id| (world.spawn(input.object()).id(), id)).collect();
    let camera = world.spawn((Camera::default(), Frustum::default())).id();
    let mut checks = Schedule::default();
    checks.add_systems((check_visibility_ranges, check_visibility_cpu_culling).chain());

    let mut output = BufWriter::new(io::stdout().lock());
    for view in views {
        world.entity_mut(camera).insert((view, lens.compute_frustum(&view)));
        let start = Instant::now();
        checks.run(&mut world);
        write!(output, "{}", start.elapsed().as_nanos())?;
        let visible = world.get::<VisibleEntities>(camera).expect("a camera has this list");
        for entity in visible.iter(TypeId::of::<Drawn>()) {
            write!(output, " {}", ids[entity])?;
        }
        writeln!(output)?;
    }
    output.flush()
}
