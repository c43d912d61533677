//! The feature table of a `.b3dm` or `.i3dm` tile, which places its model.

use std::ops::Range;

use bytemuck::Pod;
use glam::{DAffine3, DMat3, DVec2, DVec3, U16Vec2, U16Vec3, Vec2Swizzles, Vec3};
use serde_json::{Map, Value};

use super::file::TileFile;
use crate::ellipsoid::{earth_from_local, location_of};
use crate::{ImportError, Scene};

pub(super) struct FeatureTable<'a> {
    file: &'a TileFile,
    json: Map<String, Value>,
    binary: Range<u64>,
}

impl<'a> FeatureTable<'a> {
    /// Splits off the feature table and the batch table. `lengths` are those of the JSON and the
    /// binary part of each.
    pub(super) fn read(
        file: &'a TileFile,
        rest: &mut Range<u64>,
        lengths: [u32; 4],
    ) -> Result<Self, ImportError> {
        let [text, binary, batch_text, batch_binary] = lengths.map(u64::from);
        let (text, binary) = (file.split(rest, text)?, file.split(rest, binary)?);
        file.split(rest, batch_text + batch_binary)?;
        let json = match text.is_empty() {
            true => Map::new(),
            false => file.json(text, "a tile with a valid feature table")?,
        };
        Ok(Self { file, json, binary })
    }

    /// The translation to the point that the tile's positions are relative to.
    pub(super) fn centre(&self) -> Result<DAffine3, ImportError> {
        Ok(DAffine3::from_translation(self.vector("RTC_CENTER")?.unwrap_or_default()))
    }

    /// The transform of each instance of an `.i3dm`, into the tile's coordinates.
    pub(super) fn instances(
        &self,
        earth_from_tile: DAffine3,
    ) -> Result<Vec<DAffine3>, ImportError> {
        let count = self.count()?;
        let (positions, centre) = (self.positions(count)?, self.centre()?.translation);
        let (rights, ups) =
            (self.directions("NORMAL_RIGHT", count)?, self.directions("NORMAL_UP", count)?);
        let scales = self.array::<f32>("SCALE", count)?;
        let stretches = self.array::<Vec3>("SCALE_NON_UNIFORM", count)?;
        let stands_on_earth = self.json.get("EAST_NORTH_UP") == Some(&Value::Bool(true));
        let instance = |index: usize| {
            let position = centre + positions[index];
            let turn = match (&rights, &ups) {
                (Some(rights), Some(ups)) => {
                    DMat3::from_cols(rights[index], ups[index], rights[index].cross(ups[index]))
                }
                _ if stands_on_earth => {
                    let location = location_of(earth_from_tile.transform_point3(position));
                    let axes =
                        earth_from_tile.matrix3.inverse() * earth_from_local(location).matrix3;
                    axes * axes.x_axis.length_recip()
                }
                _ => DMat3::IDENTITY,
            };
            let scale = scales.as_ref().map_or(1.0, |all| all[index])
                * stretches.as_ref().map_or(Vec3::ONE, |all| all[index]);
            DAffine3::from_mat3_translation(turn * DMat3::from_diagonal(scale.as_dvec3()), position)
        };
        Ok((0..count).map(instance).collect())
    }

    fn count(&self) -> Result<usize, ImportError> {
        const NAME: &str = "INSTANCES_LENGTH";
        let count = match self.json.get(NAME).and_then(Value::as_u64) {
            None => self.array::<u32>(NAME, 1)?.map(|it| it[0].into()),
            number => number,
        };
        let cause = format!("it is missing, or over {}", Scene::MAX_OBJECTS);
        let count = count.filter(|&count| count <= Scene::MAX_OBJECTS as u64);
        Ok(count.ok_or_else(|| self.file.fault(NAME, cause))? as usize)
    }

    fn positions(&self, count: usize) -> Result<Vec<DVec3>, ImportError> {
        if let Some(positions) = self.array::<Vec3>("POSITION", count)? {
            return Ok(positions.iter().map(|it| it.as_dvec3()).collect());
        }
        let cells = self.array::<U16Vec3>("POSITION_QUANTIZED", count)?;
        let (offset, size) =
            (self.vector("QUANTIZED_VOLUME_OFFSET")?, self.vector("QUANTIZED_VOLUME_SCALE")?);
        let (Some(cells), Some(offset), Some(size)) = (cells, offset, size) else {
            return Err(self.file.fault("the feature table", "its instances have no positions"));
        };
        Ok(cells.iter().map(|cell| offset + cell.as_dvec3() / 65535.0 * size).collect())
    }

    /// Unit vectors, which may be stored in octahedral encoding instead.
    fn directions(&self, name: &str, count: usize) -> Result<Option<Vec<DVec3>>, ImportError> {
        if let Some(directions) = self.array::<Vec3>(name, count)? {
            return Ok(Some(directions.iter().map(|it| it.as_dvec3()).collect()));
        }
        let unfold = |folded: &U16Vec2| {
            let point: DVec2 = folded.as_dvec2() / 65535.0 * 2.0 - 1.0;
            let z = 1.0 - point.abs().element_sum();
            let across = if z < 0.0 { (1.0 - point.yx().abs()) * point.signum() } else { point };
            across.extend(z).normalize()
        };
        let folded = self.array::<U16Vec2>(&format!("{name}_OCT32P"), count)?;
        Ok(folded.map(|all| all.iter().map(unfold).collect()))
    }

    /// Three numbers, from the JSON in double precision or else from the binary part.
    fn vector(&self, name: &str) -> Result<Option<DVec3>, ImportError> {
        match self.json.get(name) {
            Some(list @ Value::Array(_)) => serde_json::from_value::<[f64; 3]>(list.clone())
                .map(|numbers| Some(numbers.into()))
                .map_err(|error| self.file.fault(name, error)),
            _ => Ok(self.array::<Vec3>(name, 1)?.map(|it| it[0].as_dvec3())),
        }
    }

    /// The values that a property has in the binary part.
    fn array<T: Pod>(&self, name: &str, count: usize) -> Result<Option<Vec<T>>, ImportError> {
        let Some(property) = self.json.get(name) else { return Ok(None) };
        let offset = property["byteOffset"].as_u64();
        let offset = offset.ok_or_else(|| self.file.fault(name, "it has no byteOffset"))?;
        let mut rest = self.binary.clone();
        self.file.split(&mut rest, offset)?;
        let part = self.file.split(&mut rest, (count * size_of::<T>()) as u64)?;
        Ok(Some(bytemuck::pod_collect_to_vec(&self.file.read(part)?)))
    }
}
