//! Sets of neighbouring nodes, as the bits of a word.

use std::ops::Range;

/// The number of nodes in a packet. Sixteen `f32` values fill one cache line, and one AVX-512
/// vector.
pub(super) const LANES: usize = 16;

/// The number of nodes in a group. The traversal handles one group at a time.
pub(super) const GROUP: usize = Mask::BITS as usize;

/// The number of packets in a group.
pub(super) const PACKETS: usize = GROUP / LANES;

/// One bit for each node of a group, or of a packet.
pub(super) type Mask = u64;

pub(super) const PACKET: Mask = (1 << LANES) - 1;

/// A mask with the first node of each packet set.
const FIRSTS: Mask = Mask::MAX / PACKET;

/// Multiplying a small number by this gives four copies of it, each shifted 15 bits from the last.
const SPREAD_MULTIPLIER: u64 = 1 | 1 << 15 | 1 << 30 | 1 << 45;

/// A mask of the first `count` nodes, or of the whole group if `count` is larger than that.
#[inline(always)]
pub(super) fn first(count: usize) -> Mask {
    if count < GROUP { (1 << count) - 1 } else { Mask::MAX }
}

/// All nodes of the packets that hold any of `nodes`.
#[inline(always)]
pub(super) fn whole_packets(nodes: Mask) -> Mask {
    let low = FIRSTS * (PACKET >> 1);
    // The addition carries any set low bit of a packet into the packet's highest bit.
    ((((nodes & low) + low) | nodes) >> (LANES - 1) & FIRSTS) * PACKET
}

/// All nodes of the packets that have a bit in `packets`.
#[inline(always)]
pub(super) fn spread(packets: u64) -> Mask {
    ((packets * SPREAD_MULTIPLIER) & FIRSTS) * PACKET
}

/// The inverse of [`spread`]: a bit for each packet that holds any of `nodes`.
#[inline(always)]
pub(super) fn gather(nodes: Mask) -> u8 {
    ((whole_packets(nodes) & FIRSTS).wrapping_mul(SPREAD_MULTIPLIER) >> 45 & 0xf) as u8
}

/// Extends each set bit of `nodes` through the run of `bridges` directly above it, but not past the
/// highest of `nodes`. `nodes` must not be empty.
#[inline(always)]
pub(super) fn bridged(nodes: Mask, bridges: Mask) -> Mask {
    let both = (nodes | bridges) & Mask::MAX >> nodes.leading_zeros();
    // A node's carry runs through the bits above it, and clears them.
    nodes | both & !both.wrapping_add(nodes)
}

/// The positions of the set bits, from the lowest.
#[derive(Clone, Copy)]
pub(super) struct SetBits(pub(super) Mask);

impl Iterator for SetBits {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        let lowest = (self.0 != 0).then_some(self.0.trailing_zeros() as usize);
        self.0 &= self.0.wrapping_sub(1);
        lowest
    }
}

/// The position of the first node of each packet that has a set bit.
#[inline(always)]
pub(super) fn packet_starts(nodes: Mask) -> SetBits {
    SetBits(whole_packets(nodes) & FIRSTS)
}

/// The runs of set bits, from the lowest.
#[derive(Clone, Copy)]
pub(super) struct Runs(pub(super) Mask);

impl Iterator for Runs {
    type Item = Range<usize>;

    #[inline(always)]
    fn next(&mut self) -> Option<Range<usize>> {
        let bits = self.0;
        // Adding a run's lowest bit carries into the bit after it.
        let carried = bits.wrapping_add(bits & bits.wrapping_neg());
        self.0 &= carried;
        (bits != 0).then_some(bits.trailing_zeros() as usize..carried.trailing_zeros() as usize)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn masks_hold_at_the_edges_of_packets_and_of_the_word() {
        assert_eq!(whole_packets(0x8000_0000_0001_0100), 0xffff_0000_ffff_ffff);
        assert_eq!(spread(0b1010), 0xffff_0000_ffff_0000);
        assert!((0..16).all(|packets| gather(spread(packets.into())) == packets));
        assert!(Runs(0xc000_0000_0001_8001).eq([0..1, 15..17, 62..64]));
        assert_eq!(bridged(0b0100_0010_1010, 0b1011_0101_0101), 0b0100_0111_1110);
        assert_eq!(bridged(1 | 1 << 63, Mask::MAX), Mask::MAX);
        assert_eq!([0, 3, 64, 65].map(first), [0, 7, Mask::MAX, Mask::MAX]);
    }
}
