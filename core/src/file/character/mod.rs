//! The character file: a header, a chunk for each texture, a chunk for the mesh, and a top chunk
//! that holds everything else.

mod optional;

use std::path::Path;

use bytemuck::{Pod, Zeroable};
use glam::{Affine3A, DVec3};

use super::asset_codec::{self, FootprintRecord};
use super::chunk::{ChunkRef, PackedChunk};
use super::error::require;
use super::header::{Header, Kind};
use super::sections::{SectionWriter, Sections};
use super::{FileError, FileSource, Source, version};
use crate::Bounds;
use crate::asset::{Asset, Footprint};
use crate::character::{BoneMatrix, Capsule, Character, Clip, Joint, ShadowProxy};

/// The most bytes that a character's mesh and textures may take in memory.
const MAX_ASSET_BYTES: u64 = 1 << 30;
const TOO_LARGE: &str = "a character's mesh and textures take more than 1 GiB";

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Summary {
    bounds: [DVec3; 2],
    bones: u32,
    matrices: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct AssetRecord {
    chunk: ChunkRef,
    footprint: FootprintRecord,
    reserved: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct JointRecord {
    bind_from_joint: BoneMatrix,
    name_bytes: u32,
    bone: u16,
    reserved: u16,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct ClipRecord {
    name_bytes: u32,
    seconds: f32,
    first_frame: u32,
    frames: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct ProxyRecord {
    error: f32,
    capsules: u32,
}

impl Character {
    /// Reads a character file on disk.
    ///
    /// # Errors
    /// If the file cannot be read, is not a character, is damaged, or comes from a later release.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, FileError> {
        Self::from_source(&FileSource::open(path)?)
    }

    /// Reads a character in memory or in a game's own asset system.
    ///
    /// # Errors
    /// As for [`open`](Self::open).
    pub fn from_source(source: &impl Source) -> Result<Self, FileError> {
        let (header, content) = Header::read_with_top(source, Kind::Character)?;
        let (top, mut character) = (Sections(&content), Self::default());
        let (assets, mut bytes) = (top.list::<AssetRecord>(b"ASET")?, 0);
        require(assets.len() <= Self::MAX_MATERIALS + 1, "a character has too many textures")?;
        for AssetRecord { chunk, footprint, .. } in assets {
            let footprint = Footprint::try_from(footprint)?;
            bytes += footprint.bytes();
            require(bytes <= MAX_ASSET_BYTES, TOO_LARGE)?;
            let content = chunk.read(source, header.top.end())?;
            match asset_codec::decode(Sections(&content), footprint)? {
                Asset::Texture(texture) => character.textures.push(texture),
                Asset::Mesh(mesh) => character.mesh = mesh,
                Asset::Instances(_) => return Err(FileError::Damaged("a character has objects")),
                Asset::TextureArray(_) => {
                    return Err(FileError::Damaged("a character has a texture array"));
                }
            }
        }
        character.decode_top(top)?;
        character.check().map_err(FileError::Damaged)?;
        Ok(character)
    }

    /// Encodes the character as a file. The same character always gives the same bytes.
    ///
    /// # Errors
    /// If the character is inconsistent or is beyond the format's limits.
    pub fn to_bytes(&self) -> Result<Vec<u8>, FileError> {
        self.check().map_err(FileError::Unwritable)?;
        let mut file = vec![0; size_of::<Header>()];
        let mut append = |content: &[u8]| {
            let chunk = PackedChunk::new(content)?;
            let placed = chunk.at(file.len() as u64);
            file.extend(chunk.stored);
            Ok::<_, FileError>(placed)
        };
        let (mut assets, mut bytes) = (Vec::new(), 0);
        let textures = self.textures.iter().cloned().map(Asset::Texture);
        for asset in textures.chain([Asset::Mesh(self.mesh.clone())]) {
            bytes += asset.footprint().bytes();
            if bytes > MAX_ASSET_BYTES {
                return Err(FileError::Unwritable(TOO_LARGE));
            }
            let chunk = append(&asset_codec::encode(&asset)?)?;
            assets.push(AssetRecord { chunk, footprint: asset.footprint().into(), reserved: 0 });
        }
        let top =
            self.encode_top().map_err(|_| FileError::Unwritable("a pose cannot be encoded"))?;
        let top = append(&top.list(b"ASET", &assets).finish())?;
        let header = Header::new(Kind::Character, self.format_version(), top);
        file[..size_of::<Header>()].copy_from_slice(bytemuck::bytes_of(&header));
        Ok(file)
    }

    /// The version of the format that the character's file has.
    pub fn format_version(&self) -> u32 {
        version::of_character(self)
    }

    fn encode_top(&self) -> meshopt::Result<SectionWriter> {
        let (bounds, matrices) = ([self.bounds.min, self.bounds.max], self.poses.len() as u32);
        let joints = self.joints.iter().map(|joint| JointRecord {
            bind_from_joint: joint.bind_from_joint.into(),
            name_bytes: joint.name.len() as u32,
            bone: joint.bone,
            reserved: 0,
        });
        let clips =
            self.clips.iter().map(|&Clip { ref name, seconds, first_frame, frames, .. }| {
                ClipRecord { name_bytes: name.len() as u32, seconds, first_frame, frames }
            });
        let names = (self.joints.iter().map(|joint| joint.name.as_str()))
            .chain(self.clips.iter().map(|clip| clip.name.as_str()));
        let proxies = (self.shadow_proxies.iter())
            .map(|proxy| ProxyRecord { error: proxy.error, capsules: proxy.capsules.len() as u32 });
        let capsules = self.shadow_proxies.iter().flat_map(|proxy| &proxy.capsules).copied();
        let required = SectionWriter::default()
            .one(b"INFO", Summary { bounds, bones: self.bones, matrices })
            .list(b"JOIN", &Vec::from_iter(joints))
            .list(b"CLIP", &Vec::from_iter(clips))
            .list(b"NAME", String::from_iter(names).as_bytes())
            .list(b"PROX", &Vec::from_iter(proxies))
            .list(b"CAPS", &Vec::from_iter(capsules))
            .list(b"SKIN", &asset_codec::encode_stream(&self.influences)?)
            .list(b"POSE", &asset_codec::encode_stream(&self.poses)?);
        self.encode_optional(required)
    }

    fn decode_top(&mut self, top: Sections) -> Result<(), FileError> {
        let Summary { bounds: [min, max], bones, matrices } = top.one(b"INFO")?;
        require(matrices as usize <= Self::MAX_MATRICES, "a character has too many frames")?;
        (self.bounds, self.bones) = (Bounds { min, max }, bones);
        let vertices = self.mesh.vertices.len() as u32;
        self.influences = asset_codec::decode_stream(top, b"SKIN", vertices)?;
        self.poses = asset_codec::decode_stream(top, b"POSE", matrices)?;

        let mut names = top.bytes(b"NAME")?;
        let mut next_name = |bytes: u32| take_name(&mut names, bytes);
        for JointRecord { bind_from_joint, name_bytes, bone, .. } in top.list(b"JOIN")? {
            let bind_from_joint = Affine3A::from(bind_from_joint);
            self.joints.push(Joint::new(next_name(name_bytes)?, bone, bind_from_joint));
        }
        for ClipRecord { name_bytes, seconds, first_frame, frames } in top.list(b"CLIP")? {
            let clip = Clip::new(next_name(name_bytes)?, seconds, 0..frames);
            self.clips.push(Clip { first_frame, ..clip });
        }
        let mut all_capsules = top.list::<Capsule>(b"CAPS")?.into_iter();
        for ProxyRecord { error, capsules } in top.list(b"PROX")? {
            let capsules = all_capsules.by_ref().take(capsules as usize).collect();
            self.shadow_proxies.push(ShadowProxy { error, capsules });
        }
        self.decode_optional(top)
    }
}

/// Takes a name of so many bytes off the start of `names`.
fn take_name(names: &mut &[u8], bytes: u32) -> Result<String, FileError> {
    let name = names.split_off(..bytes as usize).and_then(|name| str::from_utf8(name).ok());
    name.map(str::to_owned).ok_or(FileError::Damaged("a name is not text"))
}

#[cfg(test)]
mod tests;
