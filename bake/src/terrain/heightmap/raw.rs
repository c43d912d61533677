//! Squares of 16-bit samples with no header: `.raw`, `.r16` and SRTM's `.hgt`.

use std::io::Read;
use std::path::Path;

use glam::{DVec2, USizeVec2};

use super::check_size;
use super::file::{Header, Rows, Scale, refusal};
use super::position::{Position, System};
use crate::InputError;

/// What an SRTM tile holds where the radar saw nothing.
const VOID: i16 = i16::MIN;

pub(super) fn start(file: impl Read + 'static, bytes: u64) -> Result<(Header, Rows), InputError> {
    let header = Header { size: square(bytes)?, scale: Scale::OF_IMAGE, position: None };
    Ok((header, rows(file, |sample| u16::from_le_bytes(sample).into())))
}

pub(super) fn start_srtm(
    file: impl Read + 'static,
    bytes: u64,
    path: &Path,
) -> Result<(Header, Rows), InputError> {
    let size = square(bytes)?;
    // A tile is named for its south-west corner. One that is not has the size of one at the equator.
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_uppercase();
    let south = degrees(name.get(..3), ["N", "S"], 90.0);
    let west = degrees(name.get(3..7), ["E", "W"], 180.0);
    let position = Position {
        system: System::Degrees,
        north_west: DVec2::new(west.unwrap_or(0.0), south.unwrap_or(-0.5) + 1.0),
        step: (size - 1).as_dvec2().recip(),
    };
    let scale = Scale::metres(position.spacing(size.y));
    let height = |sample| {
        Some(i16::from_be_bytes(sample)).filter(|&it| it != VOID).map_or(f32::NAN, f32::from)
    };
    Ok((Header { size, scale, position: south.and(west).map(|_| position) }, rows(file, height)))
}

/// Reads such text as `W072`.
fn degrees(text: Option<&str>, [positive, negative]: [&str; 2], limit: f64) -> Option<f64> {
    let (side, number) = text?.split_at_checked(1)?;
    let number = f64::from(number.parse::<u8>().ok()?);
    let degrees = (side == positive).then_some(number).or((side == negative).then_some(-number))?;
    (-limit..limit).contains(&degrees).then_some(degrees)
}

fn square(bytes: u64) -> Result<USizeVec2, InputError> {
    let side = (bytes / 2).isqrt();
    if side * side * 2 != bytes {
        return Err(refusal(format_args!(
            "its {bytes} bytes are not a square of 16-bit samples; save it as a 16-bit PNG"
        )));
    }
    let size = USizeVec2::splat(side as usize);
    check_size(size).map(|()| size)
}

fn rows(mut file: impl Read + 'static, height: impl Fn([u8; 2]) -> f32 + 'static) -> Rows {
    let mut samples = Vec::new();
    Box::new(move |row| {
        samples.resize(row.len(), [0; 2]);
        file.read_exact(samples.as_flattened_mut())
            .map_err(|error| refusal(format_args!("it cannot be read: {error}")))?;
        row.iter_mut().zip(&samples).for_each(|(to, &sample)| *to = height(sample));
        Ok(())
    })
}
