//! Builds the mesh of a storey from blocks and cones. Nothing here uses the plugin.

use bevy::prelude::*;

use crate::{
    common::plan::scatter,
    plan::{ARCH_HEIGHT, CRATE_HEIGHT, Floor, UPSTAIRS, WINDOW_SILL, WINDOW_TOP, step_height},
};

const STONE: Srgba = Srgba::rgb(0.62, 0.6, 0.58);
const WOOD: Srgba = Srgba::rgb(0.55, 0.37, 0.2);
const GRASS: Srgba = Srgba::rgb(0.33, 0.52, 0.25);
const ROOF: Srgba = Srgba::rgb(0.68, 0.24, 0.2);
const PAVING: Srgba = Srgba::rgb(0.6, 0.55, 0.46);
const LEAVES: Srgba = Srgba::rgb(0.14, 0.38, 0.22);
const MUD: Srgba = Srgba::rgb(0.1, 0.2, 0.25);

/// Joins coloured shapes into one mesh.
#[derive(Default)]
pub struct Shapes(Option<Mesh>);

impl Shapes {
    pub fn add(&mut self, shape: impl Into<Mesh>, centre: Vec3, color: Srgba) {
        let shape = shape.into().translated_by(centre);
        let colors = vec![LinearRgba::from(color).to_f32_array(); shape.count_vertices()];
        let shape = shape.with_inserted_attribute(Mesh::ATTRIBUTE_COLOR, colors);
        match &mut self.0 {
            Some(all) => all.merge(&shape).expect("Bevy's shapes have the same attributes"),
            None => self.0 = Some(shape),
        }
    }

    /// Adds a square block. `bottom` and `top` are heights above `at`.
    fn block(&mut self, at: Vec3, width: f32, [bottom, top]: [f32; 2], color: Srgba) {
        self.add(
            Cuboid::new(width, top - bottom, width),
            at + Vec3::Y * bottom.midpoint(top),
            color,
        );
    }

    /// Adds courses of stones, each a little lighter or darker.
    fn wall(&mut self, tile: IVec2, at: Vec3, [bottom, top]: [f32; 2]) {
        let courses = ((top - bottom) / 0.45).ceil();
        for course in 0..courses as i32 {
            let heights =
                [course, course + 1].map(|course| bottom.lerp(top, course as f32 / courses));
            let pattern = tile + course * 31;
            self.block(at, scatter(pattern, &[0.96, 0.98, 1.0]), heights, mottled(STONE, pattern));
        }
    }

    pub fn finish(self) -> Mesh {
        self.0.expect("it has a shape")
    }
}

/// Makes a colour a little lighter or darker, always in the same way for the same tile.
fn mottled(color: Srgba, tile: IVec2) -> Srgba {
    (color * scatter(tile, &[0.9, 0.95, 1.0, 1.0, 1.05])).with_alpha(1.0)
}

pub fn storey_mesh(floor: Floor) -> Mesh {
    let mut shapes = Shapes::default();
    for (tile, symbol) in floor.tiles() {
        let at = vec3(tile.x as f32, floor.height(), tile.y as f32);
        add_ground(&mut shapes, floor, tile, at);
        match symbol {
            '#' | 'w' | 'A' => add_wall(&mut shapes, floor, tile, at),
            'O' => add_tower(&mut shapes, tile, at),
            'x' => add_crate(&mut shapes, at),
            'T' => add_tree(&mut shapes, tile, at),
            '=' => add_railings(&mut shapes, floor, tile, at),
            '1'..='4' => shapes.wall(tile, at, [0.0, step_height(symbol)]),
            _ => {}
        }
    }
    shapes.finish()
}

fn add_ground(shapes: &mut Shapes, floor: Floor, tile: IVec2, at: Vec3) {
    let symbol = floor.symbol(tile);
    if symbol == '~' {
        shapes.block(at, 1.0, [-0.8, -0.6], MUD);
        return;
    }

    let is_grass = |tile| ",T".contains(floor.symbol(tile));
    let is_outside =
        floor == Floor::Ground && (is_grass(tile - IVec2::X) || is_grass(tile + IVec2::X));
    // A narrower top leaves dark joints between the tiles.
    let (color, width) = match symbol {
        ',' | 'T' => (GRASS, 1.0),
        'x' if is_outside => (GRASS, 1.0),
        '.' | '=' | '$' => (WOOD, 0.97),
        _ => (PAVING, 0.95),
    };
    let depth = if floor == Floor::Ground { -0.8 } else { -0.12 };
    shapes.block(at, 1.0, [depth, -0.02], (color * 0.6).with_alpha(1.0));
    shapes.block(at, width, [-0.02, 0.0], mottled(color, tile));
}

/// Adds a plain wall, or one with a window or an arch.
fn add_wall(shapes: &mut Shapes, floor: Floor, tile: IVec2, at: Vec3) {
    // A wall stops short of the floor above, so that the two do not flicker.
    let top = if floor == Floor::Ground { UPSTAIRS - 0.12 } else { 1.7 };
    match floor.symbol(tile) {
        'w' => {
            shapes.wall(tile, at, [0.0, WINDOW_SILL]);
            shapes.wall(tile, at, [WINDOW_TOP, top]);
        }
        'A' => shapes.wall(tile, at, [ARCH_HEIGHT, top]),
        _ => shapes.wall(tile, at, [0.0, top]),
    }

    // Under the sky, every second tile has a battlement.
    let is_open_to_sky = floor == Floor::Upper || Floor::Upper.symbol(tile) == ' ';
    if is_open_to_sky && (tile.x + tile.y) % 2 == 0 {
        shapes.block(at, 0.8, [top, top + 0.3], mottled(STONE, tile));
    }
}

fn add_tower(shapes: &mut Shapes, tile: IVec2, at: Vec3) {
    shapes.wall(tile, at, [0.0, 3.0]);
    shapes.add(Cone::new(0.49, 1.2), at + Vec3::Y * 3.6, ROOF);
}

fn add_crate(shapes: &mut Shapes, at: Vec3) {
    shapes.block(at, 0.84, [0.0, CRATE_HEIGHT], Srgba::rgb(0.75, 0.55, 0.3));
    for rim in [0.0, CRATE_HEIGHT - 0.14] {
        shapes.block(at, 0.92, [rim, rim + 0.12], WOOD);
    }
}

fn add_tree(shapes: &mut Shapes, tile: IVec2, at: Vec3) {
    shapes.block(at, 0.2, [0.0, 0.5], WOOD);
    for (radius, y) in [(0.48, 0.9), (0.38, 1.4), (0.27, 1.85)] {
        shapes.add(Cone::new(radius, 1.0), at + Vec3::Y * y, mottled(LEAVES, tile));
    }
}

/// Adds a post and a rail on each side of a bridge's tile that faces open air or water.
fn add_railings(shapes: &mut Shapes, floor: Floor, tile: IVec2, at: Vec3) {
    for side in [IVec2::X, IVec2::Y, IVec2::NEG_X, IVec2::NEG_Y] {
        if " ~".contains(floor.symbol(tile + side)) {
            let edge = at + vec3(side.x as f32, 0.0, side.y as f32) * 0.4;
            let rail = Cuboid::new(side.y.abs() as f32 + 0.06, 0.06, side.x.abs() as f32 + 0.06);
            shapes.block(edge, 0.1, [0.0, 0.45], WOOD);
            shapes.add(rail, edge + Vec3::Y * 0.4, WOOD);
        }
    }
}
