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

pub fn plugin(app: &mut App) {
    app.add_systems(Update, show_route);
}

fn show_route(
    (selected, sight, fog): (Res<Selected>, Sight, Fog),
    units: Query<(&TilePos, &Floor), With<Target>>,
    (window, camera): (Single<&Window>, Single<(&Camera, &GlobalTransform)>),
    mut gizmos: Gizmos,
) {
    let Ok((&start, &floor)) = units.get(**selected) else { return };
    let Ok(danger) = sight.danger_map(**selected, ENEMY, Area::All) else { return };
    let pointed_at = window
        .cursor_position()
        .and_then(|cursor| camera.0.viewport_to_world_2d(camera.1, cursor).ok());
    let Some(goal) = pointed_at.map(tile_under) else { return };

    // The map knows of sentries in the fog too, so the player is told only about ground that is in sight.
    let known_rate = |tile: IVec2| {
        let is_in_sight = fog.of(floor.name()).state(tile.as_uvec2()) == Some(TileState::Visible);
        danger.fill_rate(tile.as_uvec2()).filter(|_| is_in_sight).unwrap_or(0.0)
    };
    let steps_from = |&tile: &IVec2| {
        let neighbours = [IVec2::X, IVec2::NEG_X, IVec2::Y, IVec2::NEG_Y].map(|step| tile + step);
        let open = neighbours.into_iter().filter(|&next| can_walk(tile, next, floor, &sight));
        open.map(|next| (next, 1 + (12.0 * known_rate(next)) as u32)).collect::<Vec<_>>()
    };
    let start = UVec2::from(start).as_ivec2();
    let Some((route, _)) =
        astar(&start, steps_from, |tile| tile.manhattan_distance(goal), |&tile| tile == goal)
    else {
        return;
    };

    gizmos.linestrip_2d(route.iter().map(|tile| tile.as_vec2() * TILE), STONE_100.with_alpha(0.5));
    for &tile in &route[1..] {
        let rate = known_rate(tile);
        let (color, radius) =
            if rate > 0.0 { (RED_500, 0.2 + 0.15 * rate) } else { (STONE_100, 0.08) };
        gizmos.circle_2d(tile.as_vec2() * TILE, radius * TILE, color);
    }
}
