//! When a game's pass runs, and what it writes.

/// Where in a frame a game's pass runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum PassPoint {
    /// Before any surface is lit. The picture is still white: its red, green and blue will multiply
    /// the colour of the solid surface in each pixel, and its alpha that surface's ambient light.
    BeforeLighting,
    /// Once the world, the sky and blended surfaces are drawn. The picture is linear HDR light after
    /// exposure, and is tone mapped later.
    #[default]
    AfterLighting,
}

/// The settings of [`Shaders::set_pass`](crate::Shaders::set_pass).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PassOptions {
    /// Default: after lighting.
    pub point: PassPoint,
    /// If this is set, the pass leaves the picture alone, and writes an image of half floats that
    /// later passes read as the `TEXTURE` of this name.
    pub image: Option<String>,
    /// The sides of that image are the picture's, divided by this and rounded up. Default: 1.
    pub divisor: u32,
    /// The pass runs for the cameras that have any of these layers. Default: all.
    pub layers: u32,
}

impl Default for PassOptions {
    fn default() -> Self {
        Self { point: PassPoint::default(), image: None, divisor: 1, layers: u32::MAX }
    }
}

impl PassOptions {
    pub(super) fn check(&self) -> Result<(), &'static str> {
        match self.divisor {
            0 => Err("its divisor cannot be zero"),
            2.. if self.image.is_none() => Err("only a pass that writes an image has a divisor"),
            _ => Ok(()),
        }
    }
}
