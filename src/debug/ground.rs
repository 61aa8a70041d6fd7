//! Draws what sight believes of the ground: maps, walls, shapes, heights and light.

use bevy::{color::palettes::tailwind::*, prelude::*};

use super::pen::{Ground, Pen, Scene, pixel_at};
use crate::{
    geometry::Form,
    grid::Bounds,
    light::LightMap,
    space::{PerSpace, SpaceId},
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

pub(super) fn draw_ground(scene: Scene, lights: Res<PerSpace<LightMap>>, mut pen: Pen) {
    let spaces = &scene.maps.spaces;
    for space in spaces.ids().filter(|&space| scene.shows(space)) {
        let ground = scene.ground(space);
        // With no map there are no tiles to go through, and no limit to how many are in view.
        if space == SpaceId::OPEN_GROUND {
            draw_shapes(&ground, Rect { min: Vec2::MIN, max: Vec2::MAX }, &mut pen);
            continue;
        }
        let mut drawn = Vec::<Bounds>::new();
        for (camera, transform) in scene.cameras() {
            let view = ground.cells_in_view(camera, transform);
            let corners =
                view.corners().map(|cell| ground.layout.lattice().to_ground(cell.as_vec2()));
            let area =
                corners.into_iter().fold(Rect::EMPTY, |area, corner| area.union_point(corner));
            if !view.is_empty() {
                draw_shapes(&ground, area, &mut pen);
            }
            let cells = view.iter().filter(|&cell| !drawn.iter().any(|other| other.contains(cell)));
            let mut painter =
                Painter { scene: &scene, ground, space, corners: ground.corners(), pen: &mut pen };
            for cell in cells {
                painter.draw_cell(cell, &lights[space]);
            }
            if drawn.is_empty() {
                painter.name_maps(view);
            }
            drawn.push(view);
        }
    }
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
    corners: Vec<Vec2>,
    pen: &'a mut Pen<'w, 's>,
}

impl Painter<'_, '_, '_> {
    fn draw_cell(&mut self, cell: IVec2, light: &LightMap) {
        let spaces = &self.scene.maps.spaces;
        let Some((map, _)) = spaces.tile_at(self.space, cell) else { return };
        let obstacles = self.ground.obstacles;
        let centre = cell.as_vec2();
        let floor = obstacles.ground(cell);
        let settings = self.scene.settings();

        let steps = self.ground.layout.lattice().steps();
        for (side, &step) in steps.iter().enumerate() {
            let neighbour = spaces.tile_at(self.space, cell + step).map(|(map, _)| map);
            let color = if neighbour != Some(map) {
                if spaces[map].is_loading { LOADING } else { MAP }.into()
            } else if spaces[map].is_loading {
                continue;
            } else if obstacles.is_wall(cell) && !obstacles.is_wall(cell + step) {
                WALL.into()
            } else if floor > obstacles.ground(cell + step) {
                SLOPE.with_alpha(0.6).into()
            } else if settings.grid && side < steps.len() / 2 {
                GRID
            } else {
                continue;
            };
            let ends = [self.corners[(side + steps.len() - 1) % steps.len()], self.corners[side]];
            let [from, to] = ends.map(|corner| self.ground.at_height(centre + corner, floor));
            self.pen.line(from, to, color);
        }

        if obstacles.has_brush_on(cell) {
            self.hatch(cell, BRUSH);
        }
        if spaces[map].is_loading {
            self.hatch(cell, LOADING.with_alpha(0.4));
        } else if obstacles.is_wall(cell) {
            self.hatch(cell, WALL.with_alpha(0.3));
        } else if obstacles.has_low_wall(cell) {
            let outline = self.corners.iter().map(|&corner| {
                self.ground.at_height(centre + corner * 0.8, obstacles.low_wall_top(cell))
            });
            self.pen.lineloop(outline, LOW_WALL);
            self.write_height(cell, obstacles.low_wall_top(cell), LOW_WALL);
        } else {
            let is_at_edge = steps.iter().any(|&step| obstacles.ground(cell + step) < floor);
            if is_at_edge {
                self.write_height(cell, floor, SLOPE);
            }
            if settings.light && light.has_darkness() {
                self.draw_light(cell, light);
            }
        }
    }

    fn hatch(&mut self, cell: IVec2, color: Srgba) {
        let height = self.ground.obstacles.ground(cell);
        let [from, to] = [self.corners[0], -self.corners[0]]
            .map(|corner| self.ground.at_height(cell.as_vec2() + corner, height));
        self.pen.line(from, to, color);
    }

    fn write_height(&mut self, cell: IVec2, height: f32, color: Srgba) {
        let point = self.ground.at_height(cell.as_vec2(), height);
        let tile = self.ground.layout.tile_length;
        if pixel_at(self.scene, point).is_some_and(|(pixel, _)| tile / pixel >= ROOM_FOR_NUMBER) {
            self.pen.label(
                self.scene,
                point,
                0.0,
                &format!("{}", (height * 10.0).round() / 10.0),
                color,
            );
        }
    }

    /// A small outline of the tile, which grows with the light on it.
    fn draw_light(&mut self, cell: IVec2, light: &LightMap) {
        let on_map = cell - self.ground.layout.lap_of(cell);
        let level = light.level(on_map, on_map);
        if level > light.ambient {
            let outline = self
                .corners
                .iter()
                .map(|&corner| self.ground.at(cell.as_vec2() + corner * 0.3 * level));
            self.pen.lineloop(outline, LIGHT.with_alpha(0.5));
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
            let row = shown.min.y.midpoint(shown.max.y).midpoint(shown.max.y).midpoint(shown.max.y);
            let point = self.ground.at(ivec2(shown.min.x.midpoint(shown.max.x), row).as_vec2());
            self.pen.label(self.scene, point, 0.0, &format!("{name}, {x} x {y}{state}"), color);
        });
    }
}
