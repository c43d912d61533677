//! Draws Farfield inside a program's own Vulkan frame, and then the program's own wall across the
//! street, tested against Farfield's depth. `host/mod.rs` makes the device.
//!
//! Run it with `cargo run -p farfield-vk --example host_vulkan`.

#![allow(unsafe_code)]

mod content;
mod host;

use std::io::Cursor;

use farfield_core::crowd::Spawn;
use farfield_core::glam::{DMat4, DVec3, UVec2, Vec3};
use farfield_core::{Camera, Placement};
use farfield_jobs::Jobs;
use farfield_vk::ash::{self, vk};
use farfield_vk::{Gpu, HostTarget, RenderOptions, Renderer, Scene, clip_from_world};
use host::{Attachment, Host, Result};

fn main() -> Result<()> {
    let size = UVec2::new(1280, 720);
    let pixels = run(Host::new(false)?, size)?;
    image::save_buffer("farfield-host.png", &pixels, size.x, size.y, image::ColorType::Rgba8)?;
    println!("farfield-host.png");
    Ok(())
}

fn camera(size: UVec2) -> Camera {
    Camera::looking_at(DVec3::new(0.0, 3.0, 14.0), DVec3::Y, size)
}

fn run(mut host: Host, size: UVec2) -> Result<Vec<u8>> {
    let color = host.attachment(vk::Format::R8G8B8A8_SRGB, size, vk::SampleCountFlags::TYPE_1)?;
    let depth = host.attachment(vk::Format::D32_SFLOAT, size, vk::SampleCountFlags::TYPE_1)?;
    let wall = Wall::new(&host.device, color, depth)?;

    // SAFETY: the device was made with these requirements, is closed last, and is used by one
    // thread.
    let gpu = unsafe { Gpu::adopt(&host.needs, &host.device, host.queue, None) }?;
    let (jobs, camera) = (Jobs::default(), camera(size));
    let mut scene = Scene::new(&gpu, &jobs)?;
    let mut renderer = Renderer::new(&gpu, &jobs, RenderOptions::default())?;
    scene.add_world(content::street()?, Placement::default())?;
    let walker = scene.crowd.add_character(content::walker())?;
    for step in 0..9_u8 {
        let along = f32::from(step) - 4.0;
        scene.crowd.spawn(Spawn::new(walker, Vec3::new(along, 0.0, -1.5 * along + 0.5)))?;
    }
    scene.settle(&[camera])?;

    let mut target = HostTarget::new(color.view, color.format, size);
    target.depth = Some((depth.view, depth.format));
    let world_from_wall = DMat4::from_scale(DVec3::new(22.0, 2.4, 1.0));
    for _ in 0..3 {
        scene.update(&[camera], 1.0 / 60.0)?;
        let commands = host.begin()?;
        // SAFETY: the commands are recording, the attachments are in their layouts, and the frame
        // is open until it has been submitted, once.
        unsafe {
            let frame = renderer.record(&scene, &camera, commands, &target)?;
            wall.draw(&host.device, commands, clip_from_world(&camera) * world_from_wall);
            host.submit(commands)?;
            frame.submitted();
        }
    }
    let pixels = host.read(&color)?;

    drop((scene, renderer));
    gpu.close()?;
    // SAFETY: the queue is idle, and `close` has said that nothing of Farfield's is left.
    let messages = unsafe {
        host.device.destroy_pipeline(wall.pipeline, None);
        host.device.destroy_pipeline_layout(wall.layout, None);
        host.close()
    }?;
    messages.is_empty().then_some(pixels).ok_or_else(|| messages.join("\n").into())
}

/// The host's own geometry.
struct Wall {
    layout: vk::PipelineLayout,
    pipeline: vk::Pipeline,
    color: Attachment,
    depth: Attachment,
}

impl Wall {
    fn new(device: &ash::Device, color: Attachment, depth: Attachment) -> Result<Self> {
        let stage = |stage, code: &[u8]| -> Result<_> {
            let code = ash::util::read_spv(&mut Cursor::new(code))?;
            let info = vk::ShaderModuleCreateInfo::default().code(&code);
            // SAFETY: the code is valid SPIR-V, compiled by `cargo shaders`.
            let module = unsafe { device.create_shader_module(&info, None) }?;
            Ok(vk::PipelineShaderStageCreateInfo::default()
                .stage(stage)
                .module(module)
                .name(c"main"))
        };
        let (vertex, fragment) = (vk::ShaderStageFlags::VERTEX, vk::ShaderStageFlags::FRAGMENT);
        let stages = [
            stage(vertex, include_bytes!("../spirv/host_wall.vert.spv"))?,
            stage(fragment, include_bytes!("../spirv/host_wall.frag.spv"))?,
        ];
        let push = [vk::PushConstantRange::default().stage_flags(vertex).size(64)];
        let info = vk::PipelineLayoutCreateInfo::default().push_constant_ranges(&push);
        // SAFETY: `info` is complete.
        let layout = unsafe { device.create_pipeline_layout(&info, None) }?;

        // Depth is reversed: nearer is greater.
        let depth_test = vk::PipelineDepthStencilStateCreateInfo::default()
            .depth_test_enable(true)
            .depth_write_enable(true)
            .depth_compare_op(vk::CompareOp::GREATER_OR_EQUAL);
        let (size, scissors) = (color.size.as_vec2(), [host::extent(color.size).into()]);
        let viewports = [vk::Viewport::default().width(size.x).height(size.y).max_depth(1.0)];
        let viewport = vk::PipelineViewportStateCreateInfo::default()
            .viewports(&viewports)
            .scissors(&scissors);
        let strip = vk::PipelineInputAssemblyStateCreateInfo::default()
            .topology(vk::PrimitiveTopology::TRIANGLE_STRIP);
        let raster = vk::PipelineRasterizationStateCreateInfo::default()
            .cull_mode(vk::CullModeFlags::BACK)
            .front_face(vk::FrontFace::COUNTER_CLOCKWISE)
            .line_width(1.0);
        let samples = vk::PipelineMultisampleStateCreateInfo::default()
            .rasterization_samples(vk::SampleCountFlags::TYPE_1);
        let opaque = [vk::PipelineColorBlendAttachmentState::default()
            .color_write_mask(vk::ColorComponentFlags::RGBA)];
        let blending = vk::PipelineColorBlendStateCreateInfo::default().attachments(&opaque);
        let (no_inputs, colors) = (Default::default(), [color.format]);
        let mut formats = vk::PipelineRenderingCreateInfo::default()
            .color_attachment_formats(&colors)
            .depth_attachment_format(depth.format);
        let info = vk::GraphicsPipelineCreateInfo::default()
            .stages(&stages)
            .vertex_input_state(&no_inputs)
            .input_assembly_state(&strip)
            .viewport_state(&viewport)
            .rasterization_state(&raster)
            .multisample_state(&samples)
            .depth_stencil_state(&depth_test)
            .color_blend_state(&blending)
            .layout(layout)
            .push_next(&mut formats);
        // SAFETY: `info` is complete, and a pipeline does not need its modules once it is made.
        let made = unsafe {
            let made = device.create_graphics_pipelines(vk::PipelineCache::null(), &[info], None);
            stages.iter().for_each(|stage| device.destroy_shader_module(stage.module, None));
            made.map_err(|(_, error)| error)?
        };
        Ok(Self { layout, pipeline: made[0], color, depth })
    }

    /// # Safety
    /// The commands must be recording, outside any rendering.
    unsafe fn draw(
        &self,
        device: &ash::Device,
        commands: vk::CommandBuffer,
        clip_from_wall: DMat4,
    ) {
        let [color, depth] = [self.color, self.depth].map(|attachment| {
            vk::RenderingAttachmentInfo::default()
                .image_view(attachment.view)
                .image_layout(attachment.layout)
                .load_op(vk::AttachmentLoadOp::LOAD)
                .store_op(vk::AttachmentStoreOp::STORE)
        });
        let info = vk::RenderingInfo::default()
            .render_area(host::extent(self.color.size).into())
            .layer_count(1)
            .color_attachments(std::slice::from_ref(&color))
            .depth_attachment(&depth);
        let (matrix, vertex) = (clip_from_wall.as_mat4(), vk::ShaderStageFlags::VERTEX);
        // SAFETY: the caller's promise.
        unsafe {
            device.cmd_begin_rendering(commands, &info);
            device.cmd_bind_pipeline(commands, vk::PipelineBindPoint::GRAPHICS, self.pipeline);
            device.cmd_push_constants(
                commands,
                self.layout,
                vertex,
                0,
                bytemuck::bytes_of(&matrix),
            );
            device.cmd_draw(commands, 4, 1, 0, 0);
            device.cmd_end_rendering(commands);
        }
    }
}

#[test]
fn the_wall_hides_what_is_behind_it_and_no_more_under_validation() {
    let size = UVec2::new(320, 180);
    let pixels = run(Host::new(true).unwrap(), size).unwrap();
    let is_wall = |point: [f64; 3]| {
        let clip = clip_from_world(&camera(size)).project_point3(point.into());
        let pixel = ((clip.truncate() + 1.0) / 2.0 * size.as_dvec2()).as_uvec2();
        pixels[4 * (pixel.y * size.x + pixel.x) as usize..][..2] == [255, 0]
    };
    let [in_the_open, over_a_walker] = [[6.0, 0.6, 0.0], [1.14, 0.7, -1.0]];
    let [underground, in_a_house, behind_a_walker] =
        [[6.0, -0.6, 0.0], [10.0, 0.6, 0.0], [-1.0, 1.1, 2.0]];
    assert_eq!([in_the_open, over_a_walker].map(is_wall), [true; 2]);
    assert_eq!([underground, in_a_house, behind_a_walker].map(is_wall), [false; 3]);
}
