//! Small maps and lines for the unit tests of this folder.

use bevy::prelude::*;

use super::{Aim, Material, Obstacles, Viewpoint, shapes::PlacedShape, walls::Wall};
use crate::{
    geometry::{Form, Lattice, Shape, Walls},
    grid::Bounds,
    space::{MapPoint, PerSpace, SpaceId},
};

/// Returns the cells of a picture that have a symbol. Its bottom left cell is (0, 0).
pub(super) fn cells_with(symbol: char, picture: &[&str]) -> Vec<IVec2> {
    let mut cells = Vec::new();
    for (y, row) in (0..).zip(picture.iter().rev()) {
        for (x, found) in (0..).zip(row.chars()) {
            if found == symbol {
                cells.push(ivec2(x, y));
            }
        }
    }
    cells
}

/// Returns a map of squares with the size of a picture, and a solid wall on each `#`.
pub(super) fn map_of(picture: &[&str]) -> Obstacles {
    let size = uvec2(picture[0].len() as u32, picture.len() as u32);
    let walls = Walls::covering(Lattice::Square, Bounds::of_size(size));
    let mut map = Obstacles { walls, ..default() };
    for cell in cells_with('#', picture) {
        map.set_wall(cell, wall_of(Material::SOLID), true);
    }
    map
}

/// Puts a map in the place of the open ground, so that a test can ask its scenery.
pub(super) fn spaces_with(map: Obstacles) -> PerSpace<Obstacles> {
    let mut spaces = PerSpace::default();
    spaces.set(SpaceId::OPEN_GROUND, map);
    spaces
}

pub(super) fn wall_of(material: Material) -> Wall {
    Wall { entity: None, material }
}

pub(super) fn low_material(height: f32) -> Material {
    Material { height: Some(height), is_wall: false, ..Material::SOLID }
}

/// Returns a line on the ground, with a slack of a thousandth of a tile.
pub(super) fn thin_wall(ends: [Vec2; 2], material: Material) -> PlacedShape {
    PlacedShape::new(Shape::from_edges(Form::Line, [ends].into_iter(), 1e-3), material)
}

pub(super) fn point_at(x: f32, y: f32) -> MapPoint {
    let point = vec2(x, y);
    MapPoint { point, cell: Lattice::Square.cell_at(point), rounding_error: 0.0 }
}

/// Returns an eye of the usual height, which is 1.
pub(super) fn eye_at(x: f32, y: f32) -> Viewpoint {
    Viewpoint::at(point_at(x, y))
}

pub(super) fn target_at(x: f32, y: f32, height: f32) -> Aim {
    Aim::point(point_at(x, y), height)
}

#[track_caller]
pub(super) fn assert_near(actual: f32, expected: f32) {
    assert!((actual - expected).abs() < 5e-3, "{actual} is not near {expected}");
}
