//! The night's lights, over whole towns.

use super::*;
use crate::city::Hour;

#[test]
fn any_town_has_exactly_the_lights_asked_for_and_all_of_them_move() {
    let jobs = Jobs::new(1);
    for (count, marchers, objects) in [(1024, 200, 3000), (0, 0, 1), (7, 0, 1), (16_384, 0, 500)] {
        let town = Town::new(Hour::Night, objects, 1);
        let mut night = Night::new(count, marchers, &town, &jobs).unwrap();
        let (mut crowd, mut before, mut after) = (std::mem::take(&mut night.crowd), vec![], vec![]);
        night.place(&mut crowd, &mut before);
        crowd.advance(Duration::from_secs(1));
        night.place(&mut crowd, &mut after);
        assert_eq!([before.len(), after.len()], [count as usize; 2]);
        for (before, after) in before.iter().zip(&after) {
            after.check().unwrap();
            assert_ne!((before.position, before.orientation), (after.position, after.orientation));
        }
    }
}
