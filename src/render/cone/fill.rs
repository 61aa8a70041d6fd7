//! The inside of a drawn cone, as triangles with an alpha at each corner.

use std::ops::Range;

use bevy::prelude::*;
use smallvec::{SmallVec, smallvec};

use super::detection::{BAND, Detection};
use crate::{
    geometry::Lattice,
    obstacles::Aim,
    sight::{Piece, Rule, Slice, TargetState, Wedge, slices},
    space::MapPoint,
};

/// Where range varies, a slice is cut into bands as deep as [`BAND`], but no more than so many.
const MOST_BANDS: f32 = 128.0;

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Fill {
    pub height: f32,
    pub concealment: f32,
    /// The share of the range at which it ends.
    pub extent: f32,
    pub falloff: f32,
    pub faint: f32,
}

#[derive(Default)]
pub(super) struct Triangles {
    pub corners: Vec<(Vec2, f32)>,
    /// In order, each slice of a fill on squares, with the indices of its corners.
    pub slices: Vec<(Slice, Range<usize>)>,
}

impl Triangles {
    fn add_convex(&mut self, shape: &[(Vec2, f32)]) {
        for pair in shape.windows(2).skip(1).filter(|_| shape.iter().any(|corner| corner.1 > 0.0)) {
            self.corners.extend([shape[0], pair[0], pair[1]]);
        }
    }

    fn corners_of(&self, slice: Slice) -> Option<&[(Vec2, f32)]> {
        let index = self.slices.partition_point(|known_slice| known_slice.0.from < slice.from);
        let (_, range) = self.slices.get(index).filter(|known_slice| known_slice.0 == slice)?;
        Some(&self.corners[range.clone()])
    }
}

impl Fill {
    /// `detected` is from 0 to 1.
    fn alpha(&self, share_of_range: f32, detected: f32) -> f32 {
        let left = if self.falloff > 0.0 {
            ((1.0 - share_of_range) / self.falloff).clamp(0.0, 1.0)
        } else {
            1.0
        };
        left * self.faint.lerp(1.0, detected)
    }

    /// `old` is a fill that differs only by a turn. The slices that both have are taken from there.
    pub fn triangles(&self, rule: Rule, old: Option<&Triangles>) -> Triangles {
        let mut new = Triangles::default();
        if rule.vision.lattice == Lattice::Hex {
            self.fill_hexes(rule, &mut |shape| new.add_convex(shape));
            return new;
        }
        let mut detection = Detection::new(rule, self.concealment);
        new.corners.reserve(old.map_or(0, |old| old.corners.len() * 9 / 8));
        for slice in slices(rule) {
            let first = new.corners.len();
            if let Some(known) = old.and_then(|old| old.corners_of(slice)) {
                new.corners.extend_from_slice(known);
            } else if let Some(wedge) = Wedge::new(rule, slice) {
                for piece in wedge.pieces(rule, self.height) {
                    self.fill_piece(&piece, &mut detection, &mut |shape| new.add_convex(shape));
                }
            }
            new.slices.push((slice, first..new.corners.len()));
        }
        new
    }

    fn fill_hexes(&self, rule: Rule, add_convex: &mut impl FnMut(&[(Vec2, f32)])) {
        let vision = rule.vision;
        let range = rule.vision.range.max(rule.vision.near_range).max(0.5);
        let distance =
            |point: Vec2| vision.metric.length(Lattice::Hex, point - vision.cell().as_vec2());
        for cell in hexes_in_view(rule)
            .filter(|cell| distance(cell.as_vec2()) <= self.extent * range + 1e-3)
        {
            let position = MapPoint::centre_of(cell);
            let height = self.height;
            let concealment = self.concealment;
            let target =
                TargetState { position, height, concealment, layers: u32::MAX, ..default() };
            let detected = rule.sees(&target).into();
            let corners = Lattice::Hex.sides(cell).map(|[corner, _]| {
                let share = distance(Lattice::Hex.lift(corner)) / (range + 0.6);
                (rule.around.layout.ground_to_world(corner), self.alpha(share, detected))
            });
            add_convex(&corners.collect::<Vec<_>>());
        }
    }

    fn fill_piece(
        &self,
        piece: &Piece,
        detection: &mut Detection,
        add_convex: &mut impl FnMut(&[(Vec2, f32)]),
    ) {
        let Rule { vision, around, modifiers, .. } = detection.rule;
        let range =
            if piece.in_cone { vision.range.max(vision.near_range) } else { vision.near_range };
        let outwards = piece.outwards(vision.metric);
        let depths = piece.shape.corners.iter().map(|corner| corner.dot(outwards));
        let (near, far) = depths
            .fold((f32::MAX, 0.0_f32), |(near, far), depth| (near.min(depth), far.max(depth)));
        let mut far = far.min(self.extent * range);
        let mut cuts: SmallVec<[f32; 16]> = smallvec![near];
        if near >= far {
            return;
        }
        if modifiers.varies_range() {
            let corners = around.obstacles.bounds().grown(2).corners();
            let off_map = corners
                .map(|corner| corner.as_vec2().distance(vision.point()))
                .into_iter()
                .fold(0.0, f32::max);
            let end = far.min(off_map.max(16.0));
            let band = BAND.max(end / MOST_BANDS);
            let depths = (1..=(end / band) as u32)
                .map(|step| step as f32 * band)
                .filter(|&depth| depth > near);
            // Each side keeps a value for as far as it is known to last.
            let mut known = [(f32::MIN, 0.0); 2];
            let mut sample = |depth: f32| {
                for (known, &side) in
                    known.iter_mut().zip(&piece.sides).filter(|pair| pair.0.0 < depth)
                {
                    *known = detection.along(side, depth, piece.in_cone);
                }
                known.map(|known_side| known_side.1)
            };
            // A cut between two that are like it changes nothing.
            let mut before = sample(near);
            let mut last = None;
            for depth in depths.chain([far]) {
                let next = sample(depth);
                if let Some((cut, here)) = last.replace((depth, next)) {
                    cuts.extend((before != here || here != next).then_some(cut));
                    before = here;
                }
            }
        } else {
            far = far.min(detection.ranges_on(vision.cell())[usize::from(piece.in_cone)]);
        }
        cuts.extend([(1.0 - self.falloff) * range].into_iter().filter(|&depth| depth > near));
        cuts.retain(|depth| *depth < far);
        cuts.sort_by(f32::total_cmp);
        cuts.push(far);

        let mut corners = SmallVec::<[_; 8]>::new();
        for pair in cuts.windows(2) {
            let mut band = piece.shape.clone();
            band.clip(-outwards, -pair[0]);
            band.clip(outwards, pair[1]);
            corners.clear();
            corners.extend(band.corners.iter().map(|&corner| {
                let depth = corner.dot(outwards);
                let detected = if modifiers.varies_range() {
                    detection.at(corner, depth, piece.in_cone)
                } else {
                    1.0
                };
                (
                    around.layout.to_world(vision.point() + corner),
                    self.alpha(depth / range, detected),
                )
            }));
            add_convex(&corners);
        }
    }
}

/// The hexes that an observer would see in full light and clear air.
pub(super) fn hexes_in_view(rule: Rule) -> impl Iterator<Item = IVec2> {
    let obstacles = rule.around.obstacles;
    let best = rule.reach_through(0.0, 1.0, 0.0);
    rule.view.open_cells().filter(move |&cell| {
        (rule.around.layout.tiles().is_empty() || rule.around.layout.tile_of(cell).is_some())
            && obstacles.is_loaded(cell)
            && rule.reaches_tile(&best, cell)
            && obstacles.is_unshaded(&rule.vision.viewpoint, &Aim::tile(cell))
    })
}
