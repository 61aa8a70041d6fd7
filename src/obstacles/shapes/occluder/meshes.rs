//! Occluders from loose segments and triangles, as physics engines and map editors give them.

use bevy::{platform::collections::HashMap, prelude::*};

use super::Occluder;

/// Corners are rounded to this many bits of the mesh's size, before they are compared.
const CORNER_BITS: f32 = 19.0;

/// A corner of a mesh, rounded so that two which differ only by rounding errors are equal.
type CornerKey = IVec2;

impl Occluder {
    /// Any number of straight lines, such as the outlines of all the walls of a level.
    pub fn segments(segments: impl IntoIterator<Item = [Vec2; 2]>) -> Self {
        let mut lines = Vec::<Vec<Vec2>>::new();
        for [from, to] in segments {
            match lines.last_mut() {
                Some(line) if line.last() == Some(&from) && line.len() < Self::MAX_POINTS => {
                    line.push(to);
                }
                _ => lines.push(vec![from, to]),
            }
        }
        Self::compound(lines.into_iter().map(|line| (Isometry2d::IDENTITY, Self::polyline(line))))
    }

    /// A solid area of any number of triangles. Triangles that share a side are one shape, so they
    /// do not hide each other.
    pub fn triangles(triangles: impl IntoIterator<Item = [Vec2; 3]>) -> Self {
        let mut parts = Vec::new();
        let mut anticlockwise = Vec::new();
        for [a, b, c] in triangles {
            let area = (b - a).perp_dot(c - a);
            if area > 0.0 {
                anticlockwise.push([a, b, c]);
            } else if area < 0.0 {
                anticlockwise.push([a, c, b]);
            } else {
                parts.push(Self::polyline([a, b, c]));
            }
        }
        parts.extend(outlines_of(&anticlockwise).into_iter().map(Self::polygon));
        Self::compound(parts.into_iter().map(|part| (Isometry2d::IDENTITY, part)))
    }
}

/// One closed outline for each patch of anticlockwise triangles.
///
/// It starts with one triangle, and replaces each side that has a neighbour with that neighbour's
/// other two sides. Around a hole the outline meets itself, and runs along one side twice. By the
/// even-odd rule, that makes no difference.
///
/// ```text
///   d---c        a b c   becomes   a b c d
///   | / |
///   a---b
/// ```
fn outlines_of(triangles: &[[Vec2; 3]]) -> Vec<Vec<Vec2>> {
    let extent = triangles.iter().flatten().map(|corner| corner.abs().max_element());
    let step = ops::exp2(ops::log2(extent.fold(1e-6, f32::max)).ceil() - CORNER_BITS);
    let key_of = |corner: Vec2| -> CornerKey { (corner / step).round().as_ivec2() };

    // Each side leads to its triangle and the corner opposite. Triangles that overlap share a side,
    // and are not joined.
    let mut sides = HashMap::<[CornerKey; 2], Option<(usize, Vec2)>>::new();
    for (index, &[a, b, c]) in triangles.iter().enumerate() {
        for [from, to, opposite] in [[a, b, c], [b, c, a], [c, a, b]] {
            let entry = sides.entry([from, to].map(key_of));
            entry.and_modify(|owner| *owner = None).or_insert(Some((index, opposite)));
        }
    }

    let mut is_taken = vec![false; triangles.len()];
    let mut outlines = Vec::new();
    for (first, &[a, b, c]) in triangles.iter().enumerate() {
        if is_taken[first] {
            continue;
        }
        is_taken[first] = true;
        let mut outline = Vec::new();
        let mut open_sides = vec![[c, a], [b, c], [a, b]];
        while let Some([from, to]) = open_sides.pop() {
            let has_room = outline.len() + open_sides.len() + 2 <= Occluder::MAX_POINTS;
            match sides.get(&[to, from].map(key_of)) {
                Some(&Some((neighbour, opposite))) if has_room && !is_taken[neighbour] => {
                    is_taken[neighbour] = true;
                    open_sides.extend([[opposite, to], [from, opposite]]);
                }
                _ => outline.push(from),
            }
        }
        outlines.push(outline);
    }
    outlines
}

#[cfg(test)]
mod tests {
    use super::*;

    const SQUARE: [Vec2; 4] = [Vec2::ZERO, Vec2::X, Vec2::ONE, Vec2::Y];

    #[test]
    fn two_triangles_with_a_common_side_are_one_outline() {
        let [a, b, c, d] = SQUARE;
        assert_eq!(outlines_of(&[[a, b, c], [a, c, d]]), [SQUARE]);
    }

    #[test]
    fn triangles_that_are_listed_twice_do_not_cancel_out() {
        let [a, b, c, d] = SQUARE;
        assert_eq!(outlines_of(&[[a, b, c], [a, c, d]].repeat(2)).len(), 4);
    }

    #[test]
    fn a_long_strip_is_split_at_the_limit_on_points() {
        let squares = (0..10_000_u16).map(|x| SQUARE.map(|corner| corner + Vec2::X * f32::from(x)));
        let strip: Vec<_> = squares.flat_map(|[a, b, c, d]| [[a, b, c], [a, c, d]]).collect();
        let lengths: Vec<_> = outlines_of(&strip).iter().map(Vec::len).collect();
        assert_eq!(lengths.iter().max(), Some(&Occluder::MAX_POINTS));
        assert_eq!(lengths.iter().map(|corners| corners - 2).sum::<usize>(), strip.len());
    }
}
