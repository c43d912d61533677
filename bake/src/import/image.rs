//! Decodes images.

use std::io::Cursor;
use std::path::Path;

use super::read_file;
use crate::{Image, ImportError, InputError};

impl Image {
    /// Reads a PNG, JPEG, WebP or Basis Universal KTX2 file.
    ///
    /// # Errors
    /// If the file is missing, of another kind, damaged or too large.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, ImportError> {
        let path = path.as_ref();
        let bytes = read_file(path).map_err(|cause| InputError::new("the file", cause));
        bytes
            .and_then(|bytes| decode(&bytes, |_| Ok(())))
            .map_err(|cause| ImportError::new(path, cause))
    }
}

/// Tells the format by the content. `reserve` may refuse the texels before they are allocated.
pub(super) fn decode(
    bytes: &[u8],
    reserve: impl Fn(usize) -> Result<(), InputError>,
) -> Result<Image, InputError> {
    let admit = |(width, height)| {
        Image::check_size(width, height)?;
        reserve(width as usize * height as usize)
    };
    if bytes.starts_with(b"\xabKTX") {
        let refuse = |error| {
            InputError::new(
                "KTX2",
                format_args!("it is not Basis Universal, or is damaged ({error:?})"),
            )
        };
        let texture = basisu::Transcoder::new(bytes).map_err(refuse)?;
        let (width, height) = texture.base_dimensions();
        admit((width, height))?;
        let texels = texture.transcode(0, basisu::TargetFormat::Rgba32, basisu::DecodeFlags::NONE);
        return Image::new(width, height, texels.map_err(refuse)?.as_chunks().0.to_vec());
    }
    let refuse = |error| InputError::new("decoding", error);
    let reader = || {
        let mut reader =
            image::ImageReader::with_format(Cursor::new(bytes), image::guess_format(bytes)?);
        reader.no_limits();
        Ok(reader)
    };
    admit(reader().and_then(image::ImageReader::into_dimensions).map_err(refuse)?)?;
    let image = reader().and_then(image::ImageReader::decode).map_err(refuse)?.into_rgba8();
    Image::new(image.width(), image.height(), image.as_chunks().0.to_vec())
}
