//! The Farfield renderer: GPU-driven drawing of streamed worlds on Vulkan
