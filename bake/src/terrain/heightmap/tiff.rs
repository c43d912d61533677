//! The samples of a TIFF, decoded a strip or a row of tiles at a time.

use std::fs::File;
use std::io::{BufReader, ErrorKind, Read};
use std::ops::Range;
use std::path::Path;

use glam::USizeVec2;
use tiff::decoder::{ChunkType, Decoder, Limits};
use tiff::tags::{ByteOrder, Tag};
use tiff::{TiffError, TiffResult};

use super::check_size;
use super::file::{Header, MAX_DECODED_BYTES, Rows, Scale, refusal};
use super::geo_tags::GeoTags;
use crate::InputError;

/// How to get a file that is read from one that is not.
const REWRITE: &str = "rewrite it with `gdal_translate -co TILED=YES -co COMPRESS=DEFLATE`";

/// Values that mean a void in the many files that do not say so.
const USUAL_NO_DATA: [f64; 3] = [-9999.0, -32767.0, -32768.0];

/// Anything larger is the end of a float's range, which marks a void however it was rounded.
const MAX_HEIGHT: f64 = 1e30;

/// The bits of `NewSubfileType` that mark an overview and a mask.
const OVERVIEW: u32 = 1;
const MASK: u32 = 4;

type Tiff = Decoder<BufReader<File>>;

#[derive(Clone, Copy, PartialEq)]
enum Format {
    Unsigned,
    Signed,
    Float,
}

/// How the samples are stored. A *block* is a strip or a tile.
struct Encoding {
    format: Format,
    sample_bytes: usize,
    /// A pixel has a height, and may have an alpha after it.
    pixel_bytes: usize,
    /// Whether rows can be read straight from the file, however tall its strips.
    is_plain: bool,
}

struct Reader {
    decoder: Tiff,
    encoding: Encoding,
    tags: GeoTags,
    size: USizeVec2,
    block_size: USizeVec2,
    offsets: Vec<u64>,
    lengths: Vec<u64>,
    /// The number of rows that have been given out.
    rows_done: usize,
    /// The rows of the file that `blocks` hold.
    held: Range<usize>,
    /// Pixels in this machine's byte order. A block that a sparse file leaves out is empty.
    blocks: Vec<Vec<u8>>,
}

pub(super) fn start(file: BufReader<File>, path: &Path) -> Result<(Header, Rows), InputError> {
    let mut limits = Limits::default();
    // Compression can make noise larger.
    limits.intermediate_buffer_size = 2 * MAX_DECODED_BYTES;
    let mut decoder = Decoder::new(file).map_err(damaged)?.with_limits(limits);
    let has_mask = find_image(&mut decoder).map_err(damaged)?;
    let pair = |(x, y): (u32, u32)| USizeVec2::new(x as usize, y as usize);
    let size = pair(decoder.dimensions().map_err(damaged)?);
    check_size(size)?;
    let encoding = Encoding::read(&mut decoder)?;
    let mut tags = GeoTags::read(&mut decoder, size, path)?;
    if has_mask && tags.no_data.is_none() {
        return Err(refusal(
            "a mask marks its voids; mark them by a value with `gdalwarp -dstnodata -32768`",
        ));
    }
    let block_size = pair(decoder.chunk_dimensions());
    let held_pixels = block_size.x.max(size.x).saturating_mul(block_size.y.min(size.y));
    if !encoding.is_plain && held_pixels > MAX_DECODED_BYTES / encoding.pixel_bytes {
        return Err(refusal(format_args!("its strips or tiles are too large; {REWRITE}")));
    }
    let [offsets, lengths] = match decoder.get_chunk_type() {
        ChunkType::Strip => [Tag::StripOffsets, Tag::StripByteCounts],
        ChunkType::Tile => [Tag::TileOffsets, Tag::TileByteCounts],
    }
    .map(|tag| decoder.get_tag_u64_vec(tag).map_err(damaged));

    let position = tags.position.take();
    let is_image = encoding.format == Format::Unsigned && encoding.sample_bytes <= 2;
    let scale = match &position {
        Some(position) => Scale::metres(position.spacing(size.y)),
        None if is_image && tags.scale == 1.0 => {
            // As in a PNG, eight bits are stretched to the range of sixteen.
            tags.scale = if encoding.sample_bytes == 1 { 257.0 } else { 1.0 };
            Scale::OF_IMAGE
        }
        None => Scale::metres(glam::DVec2::ONE),
    };
    if encoding.format == Format::Float && encoding.sample_bytes == 4 {
        tags.no_data = tags.no_data.map(|value| f64::from(value as f32));
    }
    let mut reader = Reader {
        decoder,
        encoding,
        tags,
        size,
        block_size,
        offsets: offsets?,
        lengths: lengths?,
        rows_done: 0,
        held: 0..0,
        blocks: Vec::new(),
    };
    Ok((Header { size, scale, position }, Box::new(move |row| reader.next_row(row))))
}

pub(super) fn damaged(error: TiffError) -> InputError {
    match error {
        TiffError::IoError(error) if error.kind() == ErrorKind::UnexpectedEof => {
            refusal("it is cut short")
        }
        TiffError::UnsupportedError(error) => refusal(format_args!("{error}; {REWRITE}")),
        TiffError::FormatError(error) => refusal(format_args!("it is not a sound TIFF: {error}")),
        error => refusal(format_args!("it cannot be decoded: {error}")),
    }
}

/// Goes to the first image that is not an overview or a mask, and returns whether there is a mask.
fn find_image(decoder: &mut Tiff) -> TiffResult<bool> {
    let mut kinds = Vec::new();
    loop {
        kinds.push(decoder.find_tag_unsigned::<u32>(Tag::NewSubfileType)?.unwrap_or(0));
        // A later image that cannot be read does no harm.
        if !decoder.more_images() || decoder.next_image().is_err() {
            break;
        }
    }
    let main = kinds.iter().position(|kind| kind & (OVERVIEW | MASK) == 0);
    decoder.seek_to_image(main.unwrap_or(0))?;
    Ok(kinds.iter().any(|kind| kind & MASK != 0))
}

impl Encoding {
    fn read(decoder: &mut Tiff) -> Result<Self, InputError> {
        let mut tag = |tag, default: u16| {
            let values = decoder.find_tag_unsigned_vec::<u16>(tag).map_err(damaged)?;
            Ok::<_, InputError>(values.and_then(|it| it.first().copied()).unwrap_or(default))
        };
        let bands = tag(Tag::SamplesPerPixel, 1)?;
        let is_interleaved = tag(Tag::PlanarConfiguration, 1)? == 1;
        let has_alpha = bands == 2 && is_interleaved && tag(Tag::ExtraSamples, 0)? != 0;
        match tag(Tag::PhotometricInterpretation, 1)? {
            1 if bands == 1 || has_alpha => Ok(()),
            1 => Err(format!(
                "it has {bands} bands, and a heightmap has one; take it out with \
                 `gdal_translate -b 1`"
            )),
            0 => Err("its white is zero; save it with black as zero".into()),
            _ => Err("it is a colour image (RGB or a palette), and a heightmap has one band of \
                      heights; imagery can be the terrain's colour, as a PNG or a JPEG"
                .into()),
        }
        .map_err(refusal)?;

        let compression = tag(Tag::Compression, 1)?;
        // These are none, LZW, both codes of Deflate, and PackBits.
        if ![1, 5, 8, 32946, 32773].contains(&compression) {
            let name = match compression {
                6 | 7 => "JPEG".into(),
                34887 => "LERC".into(),
                34925 => "LZMA".into(),
                50000 => "ZSTD".into(),
                other => format!("number {other}"),
            };
            return Err(refusal(format_args!("its compression, {name}, is not read; {REWRITE}")));
        }
        let (bits, predictor) = (tag(Tag::BitsPerSample, 1)?, tag(Tag::Predictor, 1)?);
        let format = match (tag(Tag::SampleFormat, 1)?, bits) {
            (1, 8 | 16 | 32 | 64) => Format::Unsigned,
            (2, 8 | 16 | 32 | 64) => Format::Signed,
            (3, 32 | 64) => Format::Float,
            _ => {
                return Err(refusal(format_args!(
                    "its kind of {bits}-bit samples is not read; convert it with \
                     `gdal_translate -ot Float32 -co NBITS=32`"
                )));
            }
        };
        let (sample_bytes, has_strips) =
            (usize::from(bits / 8), decoder.get_chunk_type() == ChunkType::Strip);
        let is_plain = compression == 1 && predictor == 1 && has_strips;
        Ok(Self { format, sample_bytes, pixel_bytes: sample_bytes * usize::from(bands), is_plain })
    }
}

impl Reader {
    fn next_row(&mut self, heights: &mut [f32]) -> Result<(), InputError> {
        let is_reversed = self.tags.is_reversed;
        let row = if is_reversed.y { self.size.y - 1 - self.rows_done } else { self.rows_done };
        self.rows_done += 1;
        if !self.held.contains(&row) {
            self.load(row).map_err(damaged)?;
        }
        for (heights, block) in heights.chunks_mut(self.block_size.x).zip(&self.blocks) {
            if block.is_empty() {
                heights.fill(self.height(self.tags.no_data.unwrap_or(0.0)));
                continue;
            }
            let first = (row - self.held.start) * heights.len() * self.encoding.pixel_bytes;
            self.convert(&block[first..], heights);
        }
        if is_reversed.x {
            heights.reverse();
        }
        Ok(())
    }

    /// Decodes the blocks that a row runs through.
    fn load(&mut self, row: usize) -> TiffResult<()> {
        let (block_row, across) =
            (row / self.block_size.y, self.size.x.div_ceil(self.block_size.x));
        let top = block_row * self.block_size.y;
        let Encoding { sample_bytes, pixel_bytes, is_plain, .. } = self.encoding;
        self.held =
            if is_plain { row..row + 1 } else { top..self.size.y.min(top + self.block_size.y) };
        self.blocks.resize(across, Vec::new());
        for (column, block) in self.blocks.iter_mut().enumerate() {
            let index = block_row * across + column;
            if self.lengths[index] == 0 {
                block.clear();
                continue;
            }
            let width = self.block_size.x.min(self.size.x - column * self.block_size.x);
            block.resize(width * self.held.len() * pixel_bytes, 0);
            if is_plain {
                let within = (row - top) as u64 * block.len() as u64;
                self.decoder.goto_offset_u64(self.offsets[index].saturating_add(within))?;
                self.decoder.inner().read_exact(block)?;
                if self.decoder.byte_order() != ByteOrder::native() {
                    block.chunks_exact_mut(sample_bytes).for_each(<[u8]>::reverse);
                }
            } else {
                self.decoder.read_chunk_bytes(index as u32, block)?;
            }
        }
        Ok(())
    }

    fn convert(&self, pixels: &[u8], heights: &mut [f32]) {
        macro_rules! convert_as {
            ($sample:ty) => {
                self.convert_with(pixels, heights, |bytes| <$sample>::from_ne_bytes(bytes) as f64)
            };
        }
        match (self.encoding.format, self.encoding.sample_bytes) {
            (Format::Unsigned, 1) => convert_as!(u8),
            (Format::Unsigned, 2) => convert_as!(u16),
            (Format::Unsigned, 4) => convert_as!(u32),
            (Format::Unsigned, _) => convert_as!(u64),
            (Format::Signed, 1) => convert_as!(i8),
            (Format::Signed, 2) => convert_as!(i16),
            (Format::Signed, 4) => convert_as!(i32),
            (Format::Signed, _) => convert_as!(i64),
            (Format::Float, 4) => convert_as!(f32),
            (Format::Float, _) => convert_as!(f64),
        }
    }

    fn convert_with<const N: usize>(
        &self,
        pixels: &[u8],
        heights: &mut [f32],
        value: impl Fn([u8; N]) -> f64,
    ) {
        let pixels = pixels.as_chunks().0.chunks_exact(self.encoding.pixel_bytes / N);
        for (height, pixel) in heights.iter_mut().zip(pixels) {
            let is_clear = pixel.get(1) == Some(&[0; N]);
            *height = if is_clear { f32::NAN } else { self.height(value(pixel[0])) };
        }
    }

    #[inline]
    fn height(&self, sample: f64) -> f32 {
        let GeoTags { no_data, scale, offset, .. } = self.tags;
        let is_marked = no_data.map_or_else(|| USUAL_NO_DATA.contains(&sample), |it| it == sample);
        let is_void = is_marked || sample.abs() > MAX_HEIGHT;
        if is_void { f32::NAN } else { (sample * scale + offset) as f32 }
    }
}
