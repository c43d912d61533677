//! A closed line to travel along, with its corners rounded off.

use farfield_core::glam::{Vec2, Vec3, vec3};

/// A turn begins this many metres before its corner.
const TURN: f64 = 2.5;

pub(super) struct Track {
    /// The corners, each with its distance along the track. The first is repeated at the end.
    corners: Vec<(f64, Vec2)>,
}

pub(super) struct TrackPoint {
    pub(super) position: Vec3,
    /// The unit direction of travel.
    pub(super) ahead: Vec3,
}

impl Track {
    /// Makes a track through the points, of which at least two must be distinct.
    pub(super) fn new(line: &[Vec2]) -> Self {
        let mut corners = vec![(0.0, line[0])];
        for &corner in line[1..].iter().chain(&line[..1]) {
            let (metres, last) = corners[corners.len() - 1];
            corners.push((metres + f64::from(last.distance(corner)), corner));
        }
        Self { corners }
    }

    pub(super) fn length(&self) -> f64 {
        self.corners[self.corners.len() - 1].0
    }

    /// The place on the road after so many metres, and the direction there.
    pub(super) fn at(&self, metres: f64) -> TrackPoint {
        let [behind, here, ahead] = [-TURN, 0.0, TURN].map(|off| self.point(metres + off));
        TrackPoint { position: (behind + here + ahead) / 3.0, ahead: (ahead - behind).normalize() }
    }

    fn point(&self, metres: f64) -> Vec3 {
        let metres = metres.rem_euclid(self.length());
        let next = self.corners.partition_point(|corner| corner.0 < metres).max(1);
        let ((start, from), (end, to)) = (self.corners[next - 1], self.corners[next]);
        let point = from.lerp(to, ((metres - start) / (end - start)) as f32);
        vec3(point.x, 0.0, point.y)
    }
}
