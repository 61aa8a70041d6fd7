//! Draws what sight believes of the ground: maps, walls, shapes, heights and light.

use bevy::{color::palettes::tailwind::*, prelude::*};

use super::{
    pen::Pen,
    scene::{Ground, Scene},
};
use crate::{
    geometry::Form,
    grid::Bounds,
    light::LightMap,
    space::{MapId, PerSpace, SpaceId},
};

const GRID: Color = Color::linear_rgba(0.12, 0.12, 0.12, 0.25);
const MAP: Srgba = CYAN_300;
const LOADING: Srgba = FUCHSIA_400;
const WALL: Srgba = ORANGE_500;
const LOW_WALL: Srgba = YELLOW_300;
const SLOPE: Srgba = LIME_400;
const BRUSH: Srgba = GREEN_500;
const LIGHT: Srgba = AMBER_100;

/// How many pixels wide a tile must be for a number to fit on it.
const ROOM_FOR_NUMBER: f32 = 22.0;

/// The size of the outline of a low wall, as a fraction of its tile.
const LOW_WALL_SIZE: f32 = 0.8;

/// The size of the outline for full light, as a fraction of its tile.
const FULL_LIGHT_SIZE: f32 = 0.3;

pub(super) fn draw_ground(scene: Scene, lights: Res<PerSpace<LightMap>>, mut pen: Pen) {
    let spaces = &scene.maps.spaces;
    for space in spaces.ids().filter(|&space| scene.shows(space)) {
        let ground = scene.ground(space);
        // With no map there are no tiles to go through, and no limit to how many are in view.
        if space == SpaceId::OPEN_GROUND {
            draw_shapes(&ground, Rect { min: Vec2::MIN, max: Vec2::MAX }, &mut pen);
            continue;
        }

        // The views of the cameras so far. A cell that several cameras show is drawn once.
        let mut drawn = Vec::<Bounds>::new();
        for (camera, transform) in scene.cameras() {
            let view = ground.cells_in_view(camera, transform);
            if !view.is_empty() {
                draw_shapes(&ground, ground_area(view, &ground), &mut pen);
            }

            let mut painter =
                Painter { scene: &scene, ground, space, corners: ground.corners(), pen: &mut pen };
            for cell in view.iter() {
                if !drawn.iter().any(|other| other.contains(cell)) {
                    painter.draw_cell(cell, &lights[space]);
                }
            }
            if drawn.is_empty() {
                painter.name_maps(view);
            }
            drawn.push(view);
        }
    }
}

/// Returns the rectangle on the ground around the centres of some cells.
fn ground_area(cells: Bounds, ground: &Ground) -> Rect {
    let mut area = Rect::EMPTY;
    for corner in cells.corners() {
        area = area.union_point(ground.layout.lattice().to_ground(corner.as_vec2()));
    }
    area
}

fn draw_shapes(ground: &Ground, area: Rect, pen: &mut Pen) {
    let lattice = ground.layout.lattice();
    ground.obstacles.for_each_shape(area, |shape, height| {
        let color = if height.is_some() { LOW_WALL } else { WALL };
        for &[from, to] in shape.edges() {
            pen.line(ground.at(lattice.lift(from)), ground.at(lattice.lift(to)), color);
        }
        if let Form::Circle { centre, radius } = shape.form {
            pen.linestrip(ground.circle(lattice.lift(centre), radius), color);
        }
    });
}

/// Draws the cells of one space.
struct Painter<'a, 'w, 's> {
    scene: &'a Scene<'a, 'a>,
    ground: Ground<'a>,
    space: SpaceId,
    /// The corners of any cell, from its centre.
    corners: Vec<Vec2>,
    pen: &'a mut Pen<'w, 's>,
}

impl Painter<'_, '_, '_> {
    fn draw_cell(&mut self, cell: IVec2, light: &LightMap) {
        let spaces = &self.scene.maps.spaces;
        let Some((map, _)) = spaces.tile_at(self.space, cell) else { return };
        let obstacles = self.ground.obstacles;
        let settings = self.scene.settings();

        self.draw_sides(cell, map, settings.grid);
        if obstacles.has_brush_on(cell) {
            self.hatch(cell, BRUSH);
        }

        if spaces[map].is_loading {
            self.hatch(cell, LOADING.with_alpha(0.4));
        } else if obstacles.is_wall(cell) {
            self.hatch(cell, WALL.with_alpha(0.3));
        } else if obstacles.has_low_wall(cell) {
            self.draw_low_wall(cell);
        } else {
            let floor = obstacles.ground(cell);
            let steps = self.ground.layout.lattice().steps();
            let is_above_neighbour =
                steps.iter().any(|&step| obstacles.ground(cell + step) < floor);
            if is_above_neighbour {
                self.write_height(cell, floor, SLOPE);
            }
            if settings.light && light.has_darkness() {
                self.draw_light(cell, light);
            }
        }
    }

    /// Draws each side of a cell at which a map, a wall or high ground ends, and else the grid.
    fn draw_sides(&mut self, cell: IVec2, map: MapId, draws_grid: bool) {
        let spaces = &self.scene.maps.spaces;
        let obstacles = self.ground.obstacles;
        let is_loading = spaces[map].is_loading;
        let floor = obstacles.ground(cell);
        let steps = self.ground.layout.lattice().steps();

        for (side, &step) in steps.iter().enumerate() {
            let neighbour = cell + step;
            let is_edge_of_map =
                spaces.tile_at(self.space, neighbour).is_none_or(|(other, _)| other != map);
            // The neighbours draw the grid on the other half of the sides.
            let has_grid_line = draws_grid && side < steps.len() / 2;
            let color = if is_edge_of_map {
                Color::from(if is_loading { LOADING } else { MAP })
            } else if is_loading {
                continue;
            } else if obstacles.is_wall(cell) && !obstacles.is_wall(neighbour) {
                WALL.into()
            } else if floor > obstacles.ground(neighbour) {
                SLOPE.with_alpha(0.6).into()
            } else if has_grid_line {
                GRID
            } else {
                continue;
            };

            let previous_side = (side + steps.len() - 1) % steps.len();
            let from = self.ground.at_height(cell.as_vec2() + self.corners[previous_side], floor);
            let to = self.ground.at_height(cell.as_vec2() + self.corners[side], floor);
            self.pen.line(from, to, color);
        }
    }

    fn draw_low_wall(&mut self, cell: IVec2) {
        let top = self.ground.obstacles.low_wall_top(cell);
        let corners = self.corners.iter().map(|&corner| cell.as_vec2() + corner * LOW_WALL_SIZE);
        self.pen.lineloop(corners.map(|corner| self.ground.at_height(corner, top)), LOW_WALL);
        self.write_height(cell, top, LOW_WALL);
    }

    /// Draws one diagonal of a cell.
    fn hatch(&mut self, cell: IVec2, color: Srgba) {
        let height = self.ground.obstacles.ground(cell);
        let from = self.ground.at_height(cell.as_vec2() + self.corners[0], height);
        let to = self.ground.at_height(cell.as_vec2() - self.corners[0], height);
        self.pen.line(from, to, color);
    }

    /// Writes a height with one decimal, if the tile is large enough on the screen.
    fn write_height(&mut self, cell: IVec2, height: f32, color: Srgba) {
        let point = self.ground.at_height(cell.as_vec2(), height);
        let Some(pixel) = self.scene.pixel_at(point) else { return };
        if self.ground.layout.tile_length / pixel.size >= ROOM_FOR_NUMBER {
            let rounded = (height * 10.0).round() / 10.0;
            self.pen.label(self.scene, point, 0.0, &rounded.to_string(), color);
        }
    }

    /// Draws a small outline of the tile, which grows with the light on it.
    fn draw_light(&mut self, cell: IVec2, light: &LightMap) {
        let on_map = cell - self.ground.layout.lap_of(cell);
        let level = light.level(on_map, on_map);
        if level > light.ambient {
            let corners = self
                .corners
                .iter()
                .map(|&corner| cell.as_vec2() + corner * FULL_LIGHT_SIZE * level);
            self.pen.lineloop(corners.map(|corner| self.ground.at(corner)), LIGHT.with_alpha(0.5));
        }
    }

    /// Writes the name of each map near the top of the part of it that is in view.
    fn name_maps(&mut self, view: Bounds) {
        let spaces = &self.scene.maps.spaces;
        spaces[self.space].for_each_map_in(view, |map| {
            let map = &spaces[map];
            let shown = map.footprint.cells().intersect(view.grown(-2));
            if shown.is_empty() {
                return;
            }

            let UVec2 { x, y } = map.footprint.size;
            let (state, color) = if map.is_loading { (", loading", LOADING) } else { ("", MAP) };
            let name = if map.name.is_empty() { "unnamed map" } else { &map.name };
            // This is seven eighths of the way up.
            let row = shown.min.y.midpoint(shown.max.y).midpoint(shown.max.y).midpoint(shown.max.y);
            let point = self.ground.at(ivec2(shown.min.x.midpoint(shown.max.x), row).as_vec2());
            self.pen.label(self.scene, point, 0.0, &format!("{name}, {x} x {y}{state}"), color);
        });
    }
}
