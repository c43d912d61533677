//! Where a point or a sphere that moves from the origin along +Z first touches triangles.
//!
//! Callers turn the triangles into that frame, which makes each test a matter of X and Y. Two
//! triangles that share an edge compute the same number for it, with opposite signs, so no ray
//! passes between them (Woop, Benthin and Wald 2013).

use glam::{DVec3, Vec3Swizzles, Vec4};

use super::wide::Vec3x4;

/// The corners of four triangles, in the frame of the line.
pub(super) struct Packet(pub(super) [Vec3x4; 3]);

/// Where a sphere touches a triangle.
pub(super) struct Touch {
    /// How far the sphere has moved. If it overlaps at the start, this is minus the depth.
    pub(super) distance: f64,
    /// The unit vector from the point of contact to the sphere's centre.
    pub(super) normal: DVec3,
}

impl Packet {
    /// A bit for each triangle whose box comes within `width` of the Z axis.
    #[inline(always)]
    pub(super) fn near_axis(&self, width: f32) -> u32 {
        let [Vec3x4([ax, ay, _]), Vec3x4([bx, by, _]), Vec3x4([cx, cy, _])] = self.0;
        let lowest = ax.min(bx).min(cx).max(ay.min(by).min(cy));
        let highest = ax.max(bx).max(cx).min(ay.max(by).max(cy));
        lowest.max(-highest).cmple(Vec4::splat(width)).bitmask()
    }

    /// A bit for each triangle that the Z axis crosses, and the Z at which it does. The edges are
    /// moved out by `slack`. That draws a sharp corner out into a spike, so use this together with
    /// [`near_axis`](Self::near_axis).
    #[inline(always)]
    pub(super) fn crossings(&self, slack: f32) -> (u32, Vec4) {
        let [Vec3x4([ax, ay, az]), Vec3x4([bx, by, bz]), Vec3x4([cx, cy, cz])] = self.0;
        let (u, v, w) = (bx * cy - by * cx, cx * ay - cy * ax, ax * by - ay * bx);
        let area = u + v + w;
        let side = Vec4::select(area.cmplt(Vec4::ZERO), Vec4::ONE, Vec4::NEG_ONE);
        let within = |weight: Vec4, x: Vec4, y: Vec4| {
            (weight * side).cmple((x.abs() + y.abs()) * Vec4::splat(slack))
        };
        let inside = within(u, bx - cx, by - cy)
            & within(v, cx - ax, cy - ay)
            & within(w, ax - bx, ay - by)
            & area.cmpne(Vec4::ZERO);
        let z = az + (v * (bz - az) + w * (cz - az)) / area;
        (inside.bitmask(), z.max(az.min(bz).min(cz)).min(az.max(bz).max(cz)))
    }

    pub(super) fn triangle(&self, lane: usize) -> [DVec3; 3] {
        let [a, b, c] = &self.0;
        [a.lane(lane).as_dvec3(), b.lane(lane).as_dvec3(), c.lane(lane).as_dvec3()]
    }
}

/// Sweeps a sphere against one triangle.
pub(super) fn sweep([a, b, c]: [DVec3; 3], radius: f64) -> Option<Touch> {
    let edges = [(a, b), (b, c), (c, a)];
    let normal = (b - a).cross(c - a).try_normalize();
    let is_inside = |point: DVec3, normal: DVec3| {
        edges.iter().all(|&(from, to)| (to - from).cross(point - from).dot(normal) >= 0.0)
    };
    let against_motion = |normal: DVec3| if normal.z > 0.0 { -normal } else { normal };

    // A sphere that meets the inside of the face meets it before any edge.
    let on_face = normal.filter(|normal| normal.z != 0.0).and_then(|normal| {
        let facing = against_motion(normal);
        let distance = (a.dot(facing) + radius) / facing.z;
        let point = DVec3::Z * distance - facing * radius;
        is_inside(point, normal).then_some(Touch { distance, normal: facing })
    });
    let first = on_face.or_else(|| {
        let touches = edges.iter().filter_map(|&(from, to)| sweep_edge(from, to, radius));
        touches.min_by(|a, b| a.distance.total_cmp(&b.distance))
    })?;
    if first.distance >= 0.0 {
        return Some(first);
    }

    // The first touch lies behind the start, so the sphere overlaps the triangle or has passed it.
    let on_plane = normal.map(|normal| (normal * a.dot(normal), normal));
    let nearest = match on_plane {
        Some((point, normal)) if is_inside(point, normal) => point,
        _ => (edges.iter().map(|&(from, to)| nearest_on_edge(from, to)))
            .min_by(|a, b| a.length_squared().total_cmp(&b.length_squared()))?,
    };
    let distance = nearest.length() - radius;
    let otherwise = normal.map_or(DVec3::NEG_Z, against_motion);
    (distance <= 0.0).then(|| Touch { distance, normal: (-nearest).normalize_or(otherwise) })
}

/// Where on the whole Z axis a sphere first touches an edge, including its ends.
fn sweep_edge(from: DVec3, to: DVec3, radius: f64) -> Option<Touch> {
    let edge = to - from;
    let run = edge.xy().length();
    let share = if run > 0.0 {
        // The plane through the edge that is parallel to Z cuts the sphere in a circle, which
        // touches the edge where its radius is perpendicular to it.
        let along = edge.xy() / run;
        let circle_squared = radius * radius - along.perp_dot(from.xy()).powi(2);
        if circle_squared < 0.0 {
            return None;
        }
        (-circle_squared.sqrt() * edge.z / edge.length() - along.dot(from.xy())) / run
    } else {
        f64::from(edge.z < 0.0)
    };
    let point = from + edge * share.clamp(0.0, 1.0);
    let depth_squared = radius * radius - point.xy().length_squared();
    (depth_squared >= 0.0).then(|| {
        let depth = depth_squared.sqrt();
        Touch { distance: point.z - depth, normal: -point.xy().extend(depth) / radius }
    })
}

/// The point of an edge that is nearest to the origin.
fn nearest_on_edge(from: DVec3, to: DVec3) -> DVec3 {
    let edge = to - from;
    from + edge * (-from.dot(edge) / edge.length_squared().max(f64::MIN_POSITIVE)).clamp(0.0, 1.0)
}
