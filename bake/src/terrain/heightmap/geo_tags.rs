//! What a GeoTIFF's tags say about its place and its units (OGC 19-008r4, and GDAL's own tags).

use std::fs;
use std::io::{Read, Seek};
use std::path::Path;

use glam::{BVec2, DAffine2, DVec2, USizeVec2};
use tiff::decoder::Decoder;
use tiff::tags::Tag;

use super::file::refusal;
use super::position::{Position, System};
use super::tiff::damaged;
use crate::InputError;

const GDAL_METADATA: Tag = Tag::Unknown(42112);

const MODEL_TYPE: u16 = 1024;
const RASTER_TYPE: u16 = 1025;
const ANGULAR_UNIT: u16 = 2054;
const PROJECTED_SYSTEM: u16 = 3072;
const LINEAR_UNIT: u16 = 3076;
const LINEAR_UNIT_METRES: u16 = 3077;
const VERTICAL_SYSTEM: u16 = 4096;
const VERTICAL_UNIT: u16 = 4099;

const PROJECTED_MODEL: u16 = 1;
const GEOGRAPHIC_MODEL: u16 = 2;
const PIXEL_IS_POINT: u16 = 2;
const USER_DEFINED: u16 = 32767;

const FOOT: f64 = 0.3048;
const SURVEY_FOOT: f64 = 1200.0 / 3937.0;

/// A file that names no coordinate system is taken to be in degrees if its pixels are smaller than
/// this, which as metres would be a centimetre.
const MAX_UNNAMED_DEGREES: f64 = 0.01;

pub(super) struct GeoTags {
    pub(super) position: Option<Position>,
    /// Whether the file's columns run west, and whether its rows follow each other northwards.
    pub(super) is_reversed: BVec2,
    /// The value that marks a void.
    pub(super) no_data: Option<f64>,
    /// What a sample is multiplied by, and what is then added, to give metres.
    pub(super) scale: f64,
    pub(super) offset: f64,
}

/// The numeric GeoKeys, and the text of all the others.
struct Keys {
    numbers: Vec<(u16, f64)>,
    citations: String,
}

impl GeoTags {
    pub(super) fn read(
        decoder: &mut Decoder<impl Read + Seek>,
        size: USizeVec2,
        path: &Path,
    ) -> Result<Self, InputError> {
        let keys = Keys::read(decoder)?;
        let transform = keys.transform(decoder)?.or_else(|| world_file(path));
        let placed = transform.map(|transform| keys.place(transform, size)).transpose()?;
        let (position, is_reversed) = placed.unzip();

        let metadata = text(decoder, GDAL_METADATA);
        let item = |role: &str| {
            let after = metadata.split_once(&format!("role=\"{role}\""))?.1;
            Some(after.split_once('>')?.1.split_once('<')?.0.trim())
        };
        let number = |role| item(role)?.parse::<f64>().ok().filter(|number| number.is_finite());
        // Surveys that are in feet across are in feet upwards too, unless they say otherwise.
        let across = match &position {
            Some(Position { system: System::Projected { unit_metres, .. }, .. }) => *unit_metres,
            _ => 1.0,
        };
        let unit = item("unittype").and_then(named_unit).or(keys.vertical_unit());
        let unit = unit.unwrap_or(if (across - FOOT).abs() < 1e-3 { across } else { 1.0 });
        Ok(Self {
            position,
            is_reversed: is_reversed.unwrap_or(BVec2::FALSE),
            no_data: text(decoder, Tag::GdalNodata).trim().parse().ok(),
            scale: number("scale").unwrap_or(1.0) * unit,
            offset: number("offset").unwrap_or(0.0) * unit,
        })
    }
}

impl Keys {
    fn read(decoder: &mut Decoder<impl Read + Seek>) -> Result<Self, InputError> {
        let directory = decoder.find_tag_unsigned_vec::<u16>(Tag::GeoKeyDirectoryTag);
        let directory = directory.map_err(damaged)?.unwrap_or_default();
        let doubles = numbers(decoder, Tag::GeoDoubleParamsTag)?;
        let number = |&[key, tag, _, value]: &[u16; 4]| match Tag::from_u16_exhaustive(tag) {
            _ if tag == 0 => Some((key, f64::from(value))),
            Tag::GeoDoubleParamsTag => Some((key, *doubles.get(usize::from(value))?)),
            _ => None,
        };
        let numbers = directory.as_chunks().0.iter().skip(1).filter_map(number).collect();
        Ok(Self { numbers, citations: text(decoder, Tag::GeoAsciiParamsTag) })
    }

    fn number(&self, key: u16) -> Option<f64> {
        self.numbers.iter().find(|entry| entry.0 == key).map(|entry| entry.1)
    }

    fn code(&self, key: u16) -> Option<u16> {
        self.number(key).map(|number| number as u16)
    }

    /// The transform from a sample's column and row to its coordinates.
    fn transform(
        &self,
        decoder: &mut Decoder<impl Read + Seek>,
    ) -> Result<Option<DAffine2>, InputError> {
        let matrix = numbers(decoder, Tag::ModelTransformationTag)?;
        let scale = numbers(decoder, Tag::ModelPixelScaleTag)?;
        let tie_points = numbers(decoder, Tag::ModelTiepointTag)?;
        let from_raster = match (&matrix[..], &scale[..], &tie_points[..]) {
            (_, &[across, down, ..], &[column, row, _, east, north, ..]) => {
                let step = DVec2::new(across, -down);
                let corner = DVec2::new(east, north) - step * DVec2::new(column, row);
                DAffine2::from_scale_angle_translation(step, 0.0, corner)
            }
            (&[a, b, _, east, c, d, _, north, ..], ..) => {
                DAffine2::from_cols_array(&[a, c, b, d, east, north])
            }
            (_, &[across, down, ..], _) => DAffine2::from_scale(DVec2::new(across, -down)),
            (.., [_, _, _, _, _, _, _, ..]) => {
                return Err(refusal("it is placed by control points; rectify it with `gdalwarp`"));
            }
            _ => return Ok(None),
        };
        let centre = if self.code(RASTER_TYPE) == Some(PIXEL_IS_POINT) { 0.0 } else { 0.5 };
        Ok(Some(from_raster * DAffine2::from_translation(DVec2::splat(centre))))
    }

    /// A grid's position, and the axes along which the file has it backwards.
    fn place(&self, transform: DAffine2, size: USizeVec2) -> Result<(Position, BVec2), InputError> {
        let (across, down) = (transform.matrix2.x_axis, transform.matrix2.y_axis);
        let (step, last) = (DVec2::new(across.x, down.y), (size - 1).as_dvec2());
        // Rounding may leave a turn that moves no sample by a hundredth of a step.
        let drift = DVec2::new(down.x * last.y, across.y * last.x).abs();
        if drift.cmpgt(step.abs() / 100.0).any() {
            return Err(refusal("it is rotated or sheared; turn it north up with `gdalwarp`"));
        }
        let (first, end) = (transform.translation, transform.transform_point2(last));
        let (least, most) = (first.min(end), first.max(end));
        if !(end.is_finite() && step.abs().min_element() > 1e-12) {
            return Err(refusal("the size of its pixels is zero or not a number"));
        }
        let farthest = least.abs().max(most.abs());
        let fits_globe = farthest.cmple(DVec2::new(360.0, 90.0) + step.abs() / 2.0).all();
        let is_fine = step.abs().max_element() < MAX_UNNAMED_DEGREES;
        let system = self.system(fits_globe && is_fine)?;
        if system == System::Degrees && !fits_globe {
            return Err(refusal(
                "it claims to be in degrees, but lies beyond the poles; give it its true \
                 coordinate system with `gdal_edit -a_srs`",
            ));
        }
        let position = Position { system, north_west: least.with_y(most.y), step: step.abs() };
        Ok((position, BVec2::new(step.x < 0.0, step.y > 0.0)))
    }

    fn system(&self, looks_like_degrees: bool) -> Result<System, InputError> {
        let unknown = |what: &str| {
            refusal(format_args!("its {what} is not read; reproject it to UTM with `gdalwarp`"))
        };
        let (model, code) = (self.code(MODEL_TYPE), self.code(PROJECTED_SYSTEM));
        let is_unnamed = model != Some(PROJECTED_MODEL) && code.is_none();
        if model == Some(GEOGRAPHIC_MODEL) || (is_unnamed && looks_like_degrees) {
            return match self.code(ANGULAR_UNIT) {
                None | Some(9102 | 9122 | USER_DEFINED) => Ok(System::Degrees),
                Some(_) => Err(unknown("unit of angles")),
            };
        } else if code == Some(3857) {
            return Ok(System::WebMercator);
        }
        let unit_metres = match self.code(LINEAR_UNIT) {
            // GeoTIFF 1.1 leaves out a unit that the EPSG code implies, but the system's name has it.
            None => Some(unit_in_name(self.names().0).unwrap_or(1.0)),
            Some(USER_DEFINED) => self.number(LINEAR_UNIT_METRES),
            Some(unit) => coded_unit(unit),
        };
        let unit_metres = unit_metres.filter(|metres| metres.is_normal() && *metres > 0.0);
        let is_coded = code.is_some_and(|code| code != USER_DEFINED);
        let keys = PROJECTED_SYSTEM..if is_coded { PROJECTED_SYSTEM + 1 } else { VERTICAL_SYSTEM };
        let identity = self.numbers.iter().filter(|it| keys.contains(&it.0) && it.1.is_finite());
        Ok(System::Projected {
            identity: identity.map(|entry| entry.1).collect(),
            unit_metres: unit_metres.ok_or_else(|| unknown("unit of length"))?,
        })
    }

    /// The names of the horizontal and the vertical system, which EPSG joins with a plus sign.
    fn names(&self) -> (&str, &str) {
        let name = self.citations.split('|').next().unwrap_or_default();
        name.split_once(" + ").unwrap_or((name, ""))
    }

    fn vertical_unit(&self) -> Option<f64> {
        let of_system = || match self.code(VERTICAL_SYSTEM)? {
            // NGVD29 and NAVD88 in feet.
            5702 | 6360 => Some(SURVEY_FOOT),
            8228 => Some(FOOT),
            0 | USER_DEFINED => None,
            _ => Some(unit_in_name(self.names().1).unwrap_or(1.0)),
        };
        self.code(VERTICAL_UNIT).and_then(coded_unit).or_else(of_system)
    }
}

/// The metres in a unit with an EPSG code.
fn coded_unit(code: u16) -> Option<f64> {
    let units = [(9001, 1.0), (9002, FOOT), (9003, SURVEY_FOOT), (9036, 1000.0)];
    units.into_iter().find(|unit| unit.0 == code).map(|unit| unit.1)
}

fn named_unit(name: &str) -> Option<f64> {
    match &*name.to_lowercase() {
        "m" | "metre" | "metres" | "meter" | "meters" => Some(1.0),
        "cm" => Some(0.01),
        "ft" | "foot" | "feet" => Some(FOOT),
        "ftus" | "us survey foot" => Some(SURVEY_FOOT),
        _ => None,
    }
}

/// The unit at the end of such a name as `NAD83 / Arizona East (ft)`.
fn unit_in_name(name: &str) -> Option<f64> {
    named_unit(name.strip_suffix(')')?.rsplit_once('(')?.1)
}

/// The transform in the `.tfw` file beside a TIFF, whose six numbers place the centres of pixels.
fn world_file(path: &Path) -> Option<DAffine2> {
    let beside = ["tfw", "TFW"].map(|extension| path.with_extension(extension));
    let text = fs::read_to_string(beside.iter().find(|path| path.is_file())?).ok()?;
    let numbers: Vec<f64> =
        text.split_whitespace().map(|word| word.parse().ok()).collect::<Option<_>>()?;
    Some(DAffine2::from_cols_array(numbers.first_chunk()?))
}

/// A tag's numbers, of which an absent tag has none.
fn numbers(decoder: &mut Decoder<impl Read + Seek>, tag: Tag) -> Result<Vec<f64>, InputError> {
    let value = decoder.find_tag(tag).map_err(damaged)?;
    value.map_or(Ok(Vec::new()), |value| value.into_f64_vec().map_err(damaged))
}

/// A tag's text, which is empty if the tag is absent or not UTF-8.
fn text(decoder: &mut Decoder<impl Read + Seek>, tag: Tag) -> String {
    decoder.get_tag_ascii_string(tag).unwrap_or_default()
}
