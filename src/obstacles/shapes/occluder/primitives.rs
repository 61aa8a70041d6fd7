//! Occluders from Bevy's 2D primitives. Each lies where its mesh would.

use std::f32::consts::{PI, TAU};

use bevy::prelude::*;

use super::Occluder;

/// How many straight pieces stand in for a full curve. They stray by 0.12% of its radius.
const CURVE_PIECES: f32 = 64.0;

/// Points on the unit circle, from one angle to another.
pub(super) fn arc(from: f32, to: f32) -> impl Iterator<Item = Vec2> {
    let pieces = ((to - from).abs().min(TAU) / TAU * CURVE_PIECES).ceil().max(2.0);
    (0..=pieces as u8).map(move |step| Vec2::from_angle(from.lerp(to, f32::from(step) / pieces)))
}

/// Bevy's arcs are symmetric about +y.
fn points_of(Arc2d { radius, half_angle }: Arc2d) -> impl Iterator<Item = Vec2> {
    arc(PI / 2.0 - half_angle, PI / 2.0 + half_angle).map(move |point| point * radius)
}

macro_rules! occluders_from {
    ($($primitive:ty => $convert:expr;)*) => {$(
        impl From<$primitive> for Occluder {
            fn from(primitive: $primitive) -> Self {
                let convert: fn($primitive) -> Self = $convert;
                convert(primitive)
            }
        }
    )*};
}

occluders_from! {
    Segment2d => |segment| Self::polyline(segment.vertices);
    Polyline2d => |line| Self::polyline(line.vertices);
    Arc2d => |arc| Self::polyline(points_of(arc));
    Circle => |circle| Self::circle(circle.radius);
    Ellipse => |ellipse| Self::polygon(arc(0.0, TAU).map(|point| point * ellipse.half_size));
    CircularSector => |sector| Self::polygon(points_of(sector.arc).chain([Vec2::ZERO]));
    CircularSegment => |segment| Self::polygon(points_of(segment.arc));
    Rectangle => |rectangle| Self::rectangle(rectangle.size());
    Triangle2d => |triangle| Self::polygon(triangle.vertices);
    Polygon => |polygon| Self::polygon(polygon.vertices);
    ConvexPolygon => |polygon| Self::polygon(polygon.vertices().iter().copied());
    RegularPolygon => |polygon| Self::polygon(polygon.vertices(0.0));
    Rhombus => |rhombus| {
        let corners = [Vec2::X, Vec2::Y, Vec2::NEG_X, Vec2::NEG_Y];
        Self::polygon(corners.map(|corner| corner * rhombus.half_diagonals))
    };
    Capsule2d => |Capsule2d { radius, half_length }| {
        let top = || arc(0.0, PI).map(|point| point * radius + Vec2::Y * half_length);
        Self::polygon(top().chain(top().map(|point| -point)))
    };
}
