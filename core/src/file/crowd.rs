//! The file of a saved crowd: a header, a chunk for each of its three tables, and a top chunk that
//! holds everything else.

use std::time::Duration;

use bytemuck::{Pod, Zeroable};
use glam::DVec3;

use super::asset_codec::{decode_stream, encode_stream};
use super::chunk::{ChunkRef, PackedChunk};
use super::error::require;
use super::header::{Header, Kind};
use super::sections::{SectionWriter, Sections};
use super::{FileError, Source};
use crate::character::Character;
use crate::crowd::Crowd;

/// The format version that first had crowds.
const VERSION: u32 = 2;

/// A unit, or its record in a side table. Their layouts are part of the format.
pub(crate) type Record = [u32; 16];

/// The content of the file. Only its sizes have been checked.
pub(crate) struct SavedCrowd {
    pub(crate) origin: DVec3,
    /// The clock, and the start and the end of the step.
    pub(crate) times: [Duration; 3],
    pub(crate) removals: u32,
    pub(crate) added_characters: u32,
    pub(crate) characters: Vec<SavedCharacter>,
    pub(crate) units: Vec<Record>,
    pub(crate) generations: Vec<u32>,
    pub(crate) free_slots: Vec<u32>,
    pub(crate) group_flags: Vec<[u64; 3]>,
    /// This and `overlays` have a record for each unit whose flags say so.
    pub(crate) details: Vec<Record>,
    pub(crate) overlays: Vec<Record>,
}

pub(crate) struct SavedCharacter {
    pub(crate) slot: u8,
    pub(crate) generation: u32,
    /// The names of its clips, its joints and its variants.
    pub(crate) names: [Vec<String>; 3],
    pub(crate) markers: Vec<MarkerRecord>,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct MarkerRecord {
    pub(crate) clip: u32,
    pub(crate) place: u32,
    pub(crate) tag: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Summary {
    origin: DVec3,
    /// Each is seconds and nanoseconds.
    times: [[u64; 2]; 3],
    tables: [ChunkRef; 3],
    records: [u32; 3],
    removals: u32,
    added_characters: u32,
    reserved: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct CharacterRecord {
    slot: u32,
    generation: u32,
    names: [u32; 3],
    markers: u32,
}

impl SavedCrowd {
    pub(crate) fn to_bytes(&self) -> Result<Vec<u8>, FileError> {
        let mut file = vec![0; size_of::<Header>()];
        let mut append = |content: SectionWriter| {
            let chunk = PackedChunk::new(&content.finish())?;
            let placed = chunk.at(file.len() as u64);
            file.extend(chunk.stored);
            Ok::<_, FileError>(placed)
        };
        let (records, mut tables) =
            ([&self.units, &self.details, &self.overlays], [ChunkRef::zeroed(); 3]);
        for (table, records) in tables.iter_mut().zip(records) {
            let stream = encode_stream(records);
            let stream = stream.map_err(|_| FileError::Unwritable("units cannot be encoded"))?;
            *table = append(SectionWriter::default().list(b"RECS", &stream))?;
        }
        let summary = Summary {
            origin: self.origin,
            times: self.times.map(|time| [time.as_secs(), time.subsec_nanos().into()]),
            tables,
            records: records.map(|it| it.len() as u32),
            removals: self.removals,
            added_characters: self.added_characters,
            reserved: 0,
        };
        let characters = self.characters.iter().map(|it| CharacterRecord {
            slot: it.slot.into(),
            generation: it.generation,
            names: it.names.each_ref().map(|names| names.len() as u32),
            markers: it.markers.len() as u32,
        });
        let names = self.characters.iter().flat_map(|it| it.names.iter().flatten());
        let markers = self.characters.iter().flat_map(|it| &it.markers).copied();
        let top = SectionWriter::default()
            .one(b"INFO", summary)
            .list(b"CHAR", &Vec::from_iter(characters))
            .list(b"NLEN", &Vec::from_iter(names.clone().map(|name| name.len() as u32)))
            .list(b"NAME", String::from_iter(names.map(String::as_str)).as_bytes())
            .list(b"MARK", &Vec::from_iter(markers))
            .list(b"GENS", &self.generations)
            .list(b"FREE", &self.free_slots)
            .list(b"FLAG", &self.group_flags);
        let header = Header::new(Kind::Crowd, VERSION, append(top)?);
        file[..size_of::<Header>()].copy_from_slice(bytemuck::bytes_of(&header));
        Ok(file)
    }

    pub(crate) fn from_source(source: &dyn Source) -> Result<Self, FileError> {
        let (header, content) = Header::read_with_top(source, Kind::Crowd)?;
        let top = Sections(&content);
        let summary: Summary = top.one(b"INFO")?;
        let table = |index: usize| {
            let count = summary.records[index];
            require(count as usize <= Crowd::MAX_UNITS, "a crowd has too many units")?;
            let content = summary.tables[index].read(source, header.top.end())?;
            decode_stream(Sections(&content), b"RECS", count)
        };
        require(summary.times.iter().all(|it| it[1] < 1_000_000_000), "a time is out of range")?;
        Ok(Self {
            origin: summary.origin,
            times: summary.times.map(|[seconds, nanos]| Duration::new(seconds, nanos as u32)),
            removals: summary.removals,
            added_characters: summary.added_characters,
            characters: read_characters(top)?,
            units: table(0)?,
            generations: top.list(b"GENS")?,
            free_slots: top.list(b"FREE")?,
            group_flags: top.list(b"FLAG")?,
            details: table(1)?,
            overlays: table(2)?,
        })
    }
}

fn read_characters(top: Sections) -> Result<Vec<SavedCharacter>, FileError> {
    let (mut text, mut lengths) = (top.bytes(b"NAME")?, top.list::<u32>(b"NLEN")?.into_iter());
    let mut next_name = || {
        let name = lengths.next().and_then(|bytes| text.split_off(..bytes as usize));
        let name = name.and_then(|name| str::from_utf8(name).ok());
        name.map(str::to_owned).ok_or(FileError::Damaged("a name is not text"))
    };
    let (records, mut markers) =
        (top.list::<CharacterRecord>(b"CHAR")?, top.list::<MarkerRecord>(b"MARK")?.into_iter());
    require(records.len() <= Crowd::MAX_CHARACTERS, "a crowd has too many characters")?;
    let read = |record: CharacterRecord| {
        let slot = record.slot.try_into().map_err(|_| FileError::Damaged("a slot is too high"))?;
        let mut names = <[Vec<String>; 3]>::default();
        for (names, count) in names.iter_mut().zip(record.names) {
            require(count as usize <= Character::MAX_CLIPS, "a character has too many names")?;
            *names = (0..count).map(|_| next_name()).collect::<Result<_, _>>()?;
        }
        let markers = markers.by_ref().take(record.markers as usize).collect();
        Ok(SavedCharacter { slot, generation: record.generation, names, markers })
    };
    records.into_iter().map(read).collect()
}
