//! Reads the colliders of a 2D game.

use bevy::{math::Affine3A, prelude::*};

use super::{HALF_SPACE_REACH, Reader};
use crate::{
    obstacles::{Occluder, shapes::LocalSpace},
    support::warnings::describe,
};

/// A height that no line gets over or under.
const ENDLESS: f32 = 1e6;

/// One piece of a 2D collider, in its entity's local space.
pub(crate) enum FlatPiece {
    Known(Occluder),
    /// The border of a half-space, by a point and a direction.
    Border(Vec2, Vec2),
    /// The rectangle around a shape of the game's own kind.
    Unknown(Rect),
}

impl Reader<'_, '_, '_> {
    pub(super) fn read_flat(
        &mut self,
        transform: Affine3A,
        pieces_at: impl Fn(Vec2) -> Vec<FlatPiece>,
    ) {
        // As in Bevy's own decomposition, which physics goes by, it is x that takes a mirroring.
        let x_axis = transform.x_axis.xy();
        let y_axis = transform.y_axis.xy();
        let scale = vec2(x_axis.length().copysign(x_axis.perp_dot(y_axis)), y_axis.length());
        let Some(direction) = (x_axis / scale.x).try_normalize() else { return };
        let local_space =
            LocalSpace::rigid(self.site, Rot2::from_sin_cos(direction.y, direction.x));
        let reach = HALF_SPACE_REACH * self.site.space().layout.tile_length;

        for piece in pieces_at(scale) {
            let is_unknown = matches!(piece, FlatPiece::Unknown(_));
            let occluder = match piece {
                FlatPiece::Known(occluder) => occluder,
                FlatPiece::Border(point, along) => {
                    Occluder::segment(point - along * reach, point + along * reach)
                }
                FlatPiece::Unknown(Rect { min, max }) => {
                    self.fault = Some(describe("a collider of an unknown kind", [min, max]));
                    Occluder::polygon([min, min.with_x(max.x), max, min.with_y(max.y)])
                }
            };
            local_space.for_each_shape(&occluder, false, &mut |_, _, shape| match shape {
                Ok(shape) if is_unknown => self.seal(shape, [-ENDLESS, ENDLESS]),
                Ok(shape) => self.add(shape, None),
                Err((_, value)) => self.lost_point = Some(value),
            });
        }
    }
}
