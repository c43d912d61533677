//! Grey PNG images, decoded a row at a time.

use std::fmt::Display;
use std::fs::File;
use std::io::BufReader;

use glam::USizeVec2;
use png::{BitDepth, Decoder, Transformations};

use super::file::{Header, MAX_DECODED_BYTES, Rows, Scale};
use crate::InputError;

pub(super) fn start(file: BufReader<File>) -> Result<(Header, Rows), InputError> {
    let mut decoder = Decoder::new(file);
    decoder.set_transformations(Transformations::EXPAND);
    let mut reader = decoder.read_info().map_err(refusal)?;
    let size = USizeVec2::new(reader.info().width as usize, reader.info().height as usize);
    let (color, depth) = reader.output_color_type();
    let sample_bytes = if depth == BitDepth::Sixteen { 2 } else { 1 };
    let (texel_bytes, is_rgb) = (color.samples() * sample_bytes, color.samples() >= 3);
    let row_bytes = size.x * texel_bytes;

    // The rows of an interlaced image are whole only after its last pass.
    let is_interlaced = reader.info().interlaced;
    let rows_at_once = if is_interlaced { size.y } else { 1 };
    if row_bytes.saturating_mul(rows_at_once) > MAX_DECODED_BYTES {
        return Err(refusal("it is too large to read with interlacing; save it without"));
    }
    let (mut decoded, mut used) = (Vec::new(), 0);
    let rows = move |row: &mut [f32]| {
        if used == decoded.len() {
            decoded.resize(row_bytes * rows_at_once, 0);
            if is_interlaced {
                reader.next_frame(&mut decoded).map_err(refusal)?;
            } else {
                reader
                    .read_row(&mut decoded)
                    .map_err(refusal)?
                    .ok_or(refusal("it is cut short"))?;
            }
            used = 0;
        }
        for (height, texel) in row.iter_mut().zip(decoded[used..].chunks_exact(texel_bytes)) {
            // Repeating the byte of an 8-bit sample stretches it to the same range.
            let channel = |at: usize| {
                u16::from_be_bytes([texel[at * sample_bytes], texel[(at + 1) * sample_bytes - 1]])
            };
            if is_rgb && [channel(1), channel(2)] != [channel(0); 2] {
                return Err(refusal("it is in colour, and a heightmap is grey"));
            }
            *height = channel(0).into();
        }
        used += row_bytes;
        Ok(())
    };
    Ok((Header { size, scale: Scale::OF_IMAGE, position: None }, Box::new(rows)))
}

fn refusal(cause: impl Display) -> InputError {
    InputError::new("the image", cause)
}
