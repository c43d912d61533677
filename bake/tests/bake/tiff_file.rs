//! Writes small TIFF files byte by byte, as the TIFF 6.0 and GeoTIFF specifications describe them.

use std::collections::BTreeMap;

#[derive(Clone)]
pub(crate) enum Value {
    Shorts(Vec<u16>),
    Longs(Vec<u32>),
    Doubles(Vec<f64>),
    Text(&'static str),
}

/// An uncompressed file of 32-bit floats.
#[derive(Clone)]
pub(crate) struct TiffFile {
    pub(crate) size: [usize; 2],
    pub(crate) heights: Vec<f32>,
    pub(crate) is_big_endian: bool,
    /// Without it, the file has strips of three rows.
    pub(crate) tile_side: Option<usize>,
    /// They replace the usual ones of the same numbers.
    pub(crate) tags: BTreeMap<u16, Value>,
}

impl TiffFile {
    pub(crate) fn new(
        size @ [columns, rows]: [usize; 2],
        at: impl Fn(usize, usize) -> f32,
    ) -> Self {
        let heights = (0..columns * rows).map(|it| at(it % columns, it / columns)).collect();
        Self { size, heights, is_big_endian: false, tile_side: None, tags: BTreeMap::new() }
    }

    pub(crate) fn tag(mut self, tag: u16, value: Value) -> Self {
        self.tags.insert(tag, value);
        self
    }

    /// Sets the pixel scale, and a tie point at the first pixel.
    pub(crate) fn placed(self, [east, north]: [f64; 2], step: f64) -> Self {
        self.tag(33550, Value::Doubles(vec![step, step, 0.0]))
            .tag(33922, Value::Doubles(vec![0.0, 0.0, 0.0, east, north, 0.0]))
    }

    pub(crate) fn keys(self, keys: &[[u16; 2]]) -> Self {
        let entries = keys.iter().flat_map(|&[key, value]| [key, 0, 1, value]);
        let directory = [1, 1, 0, keys.len() as u16].into_iter().chain(entries);
        self.tag(34735, Value::Shorts(directory.collect()))
    }

    pub(crate) fn bytes(&self) -> Vec<u8> {
        let [columns, rows] = self.size;
        let [width, height] = self.tile_side.map_or([columns, 3], |side| [side; 2]);
        let (mut file, mut offsets, mut lengths) = (vec![0; 8], Vec::new(), Vec::new());
        for top in (0..rows).step_by(height) {
            let end = if self.tile_side.is_some() { top + height } else { rows.min(top + height) };
            for left in (0..columns).step_by(width) {
                offsets.push(file.len() as u32);
                lengths.push((4 * width * (end - top)) as u32);
                for (x, y) in (top..end).flat_map(|y| (left..left + width).map(move |x| (x, y))) {
                    let is_padding = x >= columns || y >= rows;
                    let sample = if is_padding { 777.0 } else { self.heights[y * columns + x] };
                    file.extend(self.ordered(sample.to_le_bytes()));
                }
            }
        }
        let short = |value: usize| Value::Shorts(vec![value as u16]);
        let usual = [(256, columns), (257, rows), (258, 32), (259, 1), (262, 1), (339, 3)];
        let mut tags = BTreeMap::from(usual.map(|(tag, value)| (tag, short(value))));
        let (offsets, lengths) = (Value::Longs(offsets), Value::Longs(lengths));
        tags.extend(match self.tile_side {
            Some(side) => {
                vec![(322, short(side)), (323, short(side)), (324, offsets), (325, lengths)]
            }
            None => vec![(278, short(height)), (273, offsets), (279, lengths)],
        });
        tags.extend(self.tags.clone());

        let mut directory = Vec::from(self.ordered((tags.len() as u16).to_le_bytes()));
        for (tag, value) in tags {
            let (kind, count, mut bytes) = self.encode(&value);
            if bytes.len() > 4 {
                let offset = self.ordered((file.len() as u32).to_le_bytes());
                file.extend(std::mem::replace(&mut bytes, offset.into()));
            }
            bytes.resize(4, 0);
            directory.extend([tag, kind].into_iter().flat_map(|it| self.ordered(it.to_le_bytes())));
            directory.extend(self.ordered((count as u32).to_le_bytes()).into_iter().chain(bytes));
        }
        let start = self.ordered((file.len() as u32).to_le_bytes());
        file[..4].copy_from_slice(if self.is_big_endian { b"MM\0*" } else { b"II*\0" });
        file[4..8].copy_from_slice(&start);
        [file, directory, vec![0; 4]].concat()
    }

    /// A value's type, its count and its bytes.
    fn encode(&self, value: &Value) -> (u16, usize, Vec<u8>) {
        match value {
            Value::Shorts(all) => (3, all.len(), self.list(all, u16::to_le_bytes)),
            Value::Longs(all) => (4, all.len(), self.list(all, u32::to_le_bytes)),
            Value::Doubles(all) => (12, all.len(), self.list(all, f64::to_le_bytes)),
            Value::Text(text) => (2, text.len() + 1, [text.as_bytes(), &[0]].concat()),
        }
    }

    fn list<T: Copy, const N: usize>(&self, all: &[T], bytes: fn(T) -> [u8; N]) -> Vec<u8> {
        all.iter().flat_map(|&it| self.ordered(bytes(it))).collect()
    }

    fn ordered<const N: usize>(&self, mut little_endian: [u8; N]) -> [u8; N] {
        if self.is_big_endian {
            little_endian.reverse();
        }
        little_endian
    }
}
