use std::collections::{BTreeMap, HashMap};
use std::sync::LazyLock;

use farfield_core::Placement;
use farfield_core::glam::{IVec2, Vec2, Vec3, Vec3Swizzles};

use super::layout::Layout;
use super::piece::{Kind, Piece, Size};
use super::tile::Tile;
use super::upland::UplandTerrain;
use crate::city::kit::{Kit, Role};

static DEFAULT: LazyLock<Layout> = LazyLock::new(|| Layout::new(Size::default()));

/// The side of a tile of the default land, in metres.
fn side() -> f32 {
    DEFAULT.size.tile_metres as f32
}

/// The triangles of a tile's roads, blocks and fields.
fn ground_of(tile: Tile, seed: u64) -> Vec<[Vec3; 3]> {
    let (mut kit, mut triangles) = (Kit::new(), Vec::new());
    for placed in tile.lay_out(&mut kit, side(), seed) {
        let model = &kit.models[placed.model];
        for part in model.shape.parts.values().filter(|_| model.role <= Role::Land) {
            let corner = |at: u32| {
                placed.world_from_model.transform_point3(part.vertices[at as usize].position)
            };
            triangles
                .extend(part.indices.as_chunks().0.iter().map(|triangle| triangle.map(corner)));
        }
    }
    triangles
}

fn covers(triangle: &[Vec3; 3], at: Vec2) -> bool {
    let [a, b, c] = triangle.map(|corner| corner.xz() - at);
    let sides = [a.perp_dot(b), b.perp_dot(c), c.perp_dot(a)];
    // A kerb, which is upright, covers nothing.
    let has_area = sides.iter().sum::<f32>().abs() > 0.1;
    has_area && (sides.iter().all(|&side| side >= 0.0) || sides.iter().all(|&side| side <= 0.0))
}

/// A point of the land in a placement's own space.
fn within(placement: &Placement, at: Vec2) -> Vec2 {
    placement.to_affine().inverse().transform_point3(at.as_dvec2().extend(0.0).xzy()).xz().as_vec2()
}

#[test]
fn the_default_land_has_over_100_million_objects_in_thousands_of_placements() {
    let objects_of = |piece: Piece| match piece.kind {
        Kind::Tile(tile) => tile.lay_out(&mut Kit::new(), side(), piece.seed()).len(),
        Kind::Upland(upland) if upland.has_trees() => {
            UplandTerrain::new(upland, side(), piece.seed()).lay_out(&mut Kit::new()).len()
        }
        _ => 1,
    };
    let (mut objects, mut placements, mut baked) = (0, 0, 0);
    for (&piece, placed) in &DEFAULT.placements {
        let own = objects_of(piece);
        (objects, placements, baked) =
            (objects + own * placed.len(), placements + placed.len(), baked + own);
    }
    assert!(objects > 100_000_000, "{objects} objects");
    assert!((2_000..10_000).contains(&placements), "{placements} placements");
    assert!(baked < 250_000, "{baked} objects are too many to bake at the first start");
}

#[test]
fn neighbouring_tiles_meet_with_no_gap_overlap_or_step() {
    let (mut grounds, mut tiles) = (BTreeMap::new(), HashMap::new());
    for (&piece, placements) in &DEFAULT.placements {
        let Kind::Tile(tile) = piece.kind else { continue };
        let mut ground = ground_of(tile, piece.seed());
        assert!(
            ground.as_flattened().iter().all(|corner| corner.y.abs() < 0.21),
            "{piece:?} is not level"
        );
        ground.retain(|triangle| {
            triangle.iter().any(|corner| corner.xz().abs().max_element() > 0.42 * side())
        });
        grounds.insert(piece, ground);
        let place = |placement: &Placement| {
            (placement.translation.xz().as_vec2() / side()).round().as_ivec2()
        };
        tiles.extend(placements.iter().map(|placement| (place(placement), (piece, placement))));
    }
    let mut seams = 0;
    for (&at, here) in tiles.iter().filter(|(at, _)| at.abs().max_element() < 24) {
        for across in IVec2::AXES {
            let Some(there) = tiles.get(&(at + across)) else { continue };
            seams += 1;
            // The points run from beyond the wave of the border on one side to beyond it on the
            // other.
            for along in [-0.37, -0.24, -0.11, 0.13, 0.26, 0.39] {
                for off in [-0.06, -0.03, -0.0004, 0.0004, 0.03, 0.06] {
                    let point = (at.as_vec2()
                        + across.as_vec2().rotate(Vec2::new(0.5 + off, along)))
                        * side();
                    let has_ground = |(piece, placement): &(Piece, &Placement)| {
                        let point = within(placement, point);
                        grounds[piece].iter().any(|triangle| covers(triangle, point))
                    };
                    assert_ne!(
                        has_ground(here),
                        has_ground(there),
                        "{here:?} and {there:?} at {point}"
                    );
                }
            }
        }
    }
    assert!(seams > 1000, "{seams}");
}

#[test]
fn uplands_end_beneath_the_fields_and_leave_the_capital_level() {
    for (&piece, placements) in &DEFAULT.placements {
        let Kind::Upland(upland) = piece.kind else { continue };
        let grid = UplandTerrain::new(upland, side(), piece.seed()).grid;
        let mut rim = (0..360)
            .map(|degrees| Vec2::from_angle((degrees as f32).to_radians()) * 2.0 * grid.reach);
        assert!(rim.all(|at| grid.height(at) < -1.0), "{piece:?}");
        assert!(grid.height(Vec2::ZERO) > 5.0, "{piece:?}");
        for at in super::layout::square(14).map(|step| step.as_vec2() * side() / 10.0) {
            assert!(
                placements.iter().all(|placement| grid.height(within(placement, at)) < 0.0),
                "{piece:?} at {at}"
            );
        }
    }
}

#[test]
fn a_land_of_any_size_has_its_capital_at_the_origin_and_is_the_same_each_time() {
    for tiles in [24, 25, 31, 48] {
        let size = Size { tiles, tile_metres: 400 };
        let placements = Layout::new(size).placements;
        let centres = &placements[&Piece { kind: Kind::Tile(Tile::Centre), variant: 0 }];
        assert!(centres.contains(&Placement::default()), "{tiles} tiles");
        assert_eq!(placements, Layout::new(size).placements);
    }
}
