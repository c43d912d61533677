//! Colouring by level, and looking at a frozen selection from outside.

use farfield_vk::Inspect;

use crate::studio::*;
use crate::worlds::*;

fn yellow_tiles() -> Studio {
    Studio::of(tiles(3, |_, _| unlit([0.5, 0.5, 0.0])))
}

#[test]
fn objects_and_each_depth_of_proxies_have_their_colour() {
    let mut studio = yellow_tiles();
    studio.set(|options| options.inspect = Inspect::Levels);
    // A proxy has an error of a thirtieth of its side, and gives way where that is 1.5 pixels.
    for (height, depth) in [(400.0, Some(1)), (55.0, Some(2)), (28.0, Some(3)), (8.0, None)] {
        let found = studio.shoot(&camera([5.0, height, 5.1], [5.0, 0.0, 5.0])).at([5.0, 0.0, 5.0]);
        let distance = |depth: &Option<u32>| {
            let pairs = Inspect::level_color(*depth).into_iter().zip(found);
            pairs.map(|(a, b)| u32::from(a.abs_diff(b))).sum::<u32>()
        };
        assert_eq!((0..8).map(Some).chain([None]).min_by_key(distance), Some(depth), "{found:?}");
    }
    studio.close();
}

#[test]
fn a_frozen_selection_keeps_its_detail_and_leaves_out_what_it_does_not_see() {
    let mut studio = yellow_tiles();
    studio.set(|options| options.occlusion = true);
    let near = camera([-25.0, 6.0, -25.1], [-25.0, 0.0, -25.0]);
    let own = studio.shoot(&near).stats.triangles;

    let outside = camera([0.0, 100.0, 0.1], [0.0; 3]);
    let mut look_from_outside = |frozen| {
        studio.renderer.freeze_selection(frozen);
        studio.renderer.render(&studio.scene, &outside, &mut studio.target).unwrap();
        studio.picture(&outside)
    };
    let frozen = look_from_outside(Some(near));
    assert_eq!(frozen.stats.triangles, own);
    assert_color(frozen.at([-25.0, 0.0, -25.0]), [188, 188, 0]);
    assert!(frozen.at([25.0, 0.0, 25.0]).iter().all(|&channel| channel > 100), "it is not sky");

    let thawed = look_from_outside(None);
    [-25.0, 25.0].into_iter().for_each(|at| assert_color(thawed.at([at, 0.0, at]), [0, 0, 188]));
    studio.close();
}
