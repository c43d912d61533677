//! The connected components of a surface.

use super::Surface;

impl Surface {
    /// Groups the triangles that share corners, where corners with equal `ids` count as one.
    pub(crate) fn components(&self, ids: &[u32]) -> Vec<Vec<[u32; 3]>> {
        let mut parents = ids.to_vec();
        for &[a, b, c] in &self.triangles {
            let roots = [a, b, c].map(|corner| root(&mut parents, corner));
            let least = roots[0].min(roots[1]).min(roots[2]);
            roots.iter().for_each(|&other| parents[other as usize] = least);
        }
        let mut groups = vec![Vec::new(); ids.len()];
        for &triangle in &self.triangles {
            groups[root(&mut parents, triangle[0]) as usize].push(triangle);
        }
        groups.retain(|group| !group.is_empty());
        groups
    }
}

/// Follows a union-find forest to its root, and halves the path.
fn root(parents: &mut [u32], mut at: u32) -> u32 {
    while parents[at as usize] != at {
        parents[at as usize] = parents[parents[at as usize] as usize];
        at = parents[at as usize];
    }
    at
}
