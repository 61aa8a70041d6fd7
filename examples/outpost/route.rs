//! Plans the safest way from the selected unit to the mouse, and shows the danger along it.

use bevy::{color::palettes::tailwind::*, prelude::*};
use bevy_ecs_tilemap::prelude::*;
use bevy_sightline::prelude::*;
use pathfinding::prelude::astar;

use crate::{
    common::{art::TILE, plan::tile_under},
    house::Floor,
    sentries::ENEMY,
    squad::{Selected, can_walk},
};

/// How many safe steps a unit would rather take than one step where meters fill at the rate 1.
const DANGER_COST: f32 = 12.0;

pub fn plugin(app: &mut App) {
    app.add_systems(Update, show_route);
}

fn show_route(
    selected: Res<Selected>,
    sight: Sight,
    fog: Fog,
    units: Query<(&TilePos, &Floor), With<Target>>,
    window: Single<&Window>,
    camera: Single<(&Camera, &GlobalTransform)>,
    mut gizmos: Gizmos,
) {
    let Ok((&start, &floor)) = units.get(**selected) else { return };

    // For each tile, this says how fast the enemy's meters would fill if the unit stood there.
    let Ok(danger) = sight.danger_map(**selected, ENEMY, Area::All) else { return };

    // The map knows of sentries in the fog too, so the player is told only about ground that is in sight.
    let known_danger = |tile: IVec2| {
        let tile = tile.as_uvec2();
        let is_in_sight = fog.of(floor.name()).state(tile) == Some(TileState::Visible);
        if is_in_sight { danger.fill_rate(tile).unwrap_or(0.0) } else { 0.0 }
    };

    let steps_with_costs = |&tile: &IVec2| {
        let mut steps = Vec::new();
        for direction in [IVec2::X, IVec2::NEG_X, IVec2::Y, IVec2::NEG_Y] {
            let next = tile + direction;
            if can_walk(tile, next, floor, &sight) {
                steps.push((next, 1 + (DANGER_COST * known_danger(next)) as u32));
            }
        }
        steps
    };

    let start = UVec2::from(start).as_ivec2();
    let Some(goal) = tile_under_mouse(&window, *camera) else { return };
    let found =
        astar(&start, steps_with_costs, |tile| tile.manhattan_distance(goal), |&tile| tile == goal);
    if let Some((route, _cost)) = found {
        draw_route(&route, known_danger, &mut gizmos);
    }
}

fn tile_under_mouse(
    window: &Window,
    (camera, camera_transform): (&Camera, &GlobalTransform),
) -> Option<IVec2> {
    let cursor = window.cursor_position()?;
    let position = camera.viewport_to_world_2d(camera_transform, cursor).ok()?;
    Some(tile_under(position))
}

/// Draws a line with a dot on each step. A dangerous step is red, and larger the worse it is.
fn draw_route(route: &[IVec2], danger_at: impl Fn(IVec2) -> f32, gizmos: &mut Gizmos) {
    gizmos.linestrip_2d(route.iter().map(|tile| tile.as_vec2() * TILE), STONE_100.with_alpha(0.5));
    for &tile in &route[1..] {
        let centre = tile.as_vec2() * TILE;
        let danger = danger_at(tile);
        if danger > 0.0 {
            gizmos.circle_2d(centre, (0.2 + 0.15 * danger) * TILE, RED_500);
        } else {
            gizmos.circle_2d(centre, 0.08 * TILE, STONE_100);
        }
    }
}
