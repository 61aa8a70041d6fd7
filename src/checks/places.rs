//! Finds entities that are not where the game thinks they are.

#[cfg(feature = "tilemap")]
use bevy::ecs::entity::EntityHashMap;
use bevy::{platform::collections::HashMap, prelude::*};
#[cfg(feature = "tilemap")]
use bevy_ecs_tilemap::prelude::{TilePos, TilemapId};

use super::{MOST_SUSPECTS, Patience, Suspicions};
use crate::{
    placement::{AbsentMaps, Placement},
    sight::{Current, Observer, Team, Teams},
    space::{Hierarchy, MapGrid, MapLoading, SpaceId, Spaces},
    warnings::describe,
};
#[cfg(feature = "tilemap")]
use crate::{sight::Target, space::OnMap};

/// Whether a name looks like a slip for another. Floors are often numbered or lettered, so a last
/// letter or a digit that differs does not count.
fn is_slip_for(name: &str, other: &str) -> bool {
    let letters = |name: &str| -> String {
        name.chars()
            .filter(|letter| letter.is_alphanumeric() || *letter == '-')
            .flat_map(char::to_lowercase)
            .collect()
    };
    let [name, other] = [name, other].map(letters);
    if name == other {
        return true;
    }
    let stem = |name: &str| name.char_indices().last().map(|(end, _)| name[..end].to_owned());
    let number = |name: &str| name.replace(char::is_alphabetic, "");
    (5..64).contains(&other.len())
        && name.len() < 64
        && stem(&name) != stem(&other)
        && number(&name) == number(&other)
        && strsim::osa_distance(&name, &other) == 1
}

/// An entity may wait on a floor that is not loaded. So a name counts as wrong only if it is nearly that of a
/// map, if no map has a name, or if it leaves the player nowhere.
pub(super) fn check_map_names(
    (absent, spaces, current, teams): (Res<AbsentMaps>, Res<Spaces>, Res<Current>, Res<Teams>),
    observers: Query<(&Placement, Option<&Team>), With<Observer>>,
    (waiting, loading): (Query<(), With<Placement>>, Query<(), With<MapLoading>>),
    mut suspicions: Suspicions,
) {
    let is_all_there = absent.is_empty() && !matches!(*current, Current::Absent(_));
    if is_all_there || !loading.is_empty() || !spaces.ids().any(|space| spaces.contains(space)) {
        return;
    }
    let named_maps = spaces.maps().filter(|(_, map)| map.is_named).map(|(_, map)| &*map.name);
    let names: Vec<_> =
        spaces.iter().map(|(_, space)| &**space.key.name()).chain(named_maps).collect();
    let is_local = |team: Option<&Team>| team.copied().unwrap_or_default() == teams.local;
    let is_player_somewhere = observers
        .iter()
        .any(|(placement, team)| is_local(team) && placement.pose(&spaces).is_some());
    let present = spaces.list_names(spaces.iter().map(|(id, _)| id));

    let mut verdicts = HashMap::new();
    let mut wrong = Vec::new();
    for (&entity, name) in absent.iter().filter(|&(&entity, _)| waiting.contains(entity)) {
        let is_slip = *verdicts.entry(name).or_insert_with(|| {
            names.iter().any(|other| is_slip_for(name, other))
                || names.iter().all(|other| other.is_empty())
        });
        let is_player = observers.get(entity).is_ok_and(|(_, team)| is_local(team));
        if is_slip || is_player && !is_player_somewhere {
            wrong.push((entity, name));
        }
    }
    wrong.sort_unstable();
    for (entity, name) in wrong.into_iter().take(MOST_SUSPECTS) {
        let fault = describe("an OnMap that names no map", name);
        let so = format!(
            "it neither sees nor is seen. The maps are [{present}]: correct the name, or give the map \
             `SightMap::named({name:?})`"
        );
        suspicions.raise(entity, Patience::Long, fault, &so);
    }

    if let Current::Absent(name) = &*current
        && let Some(map) = spaces.iter().find_map(|(id, _)| spaces.entity_of(id))
    {
        let fault = describe("a map, but CurrentMap names one that is absent", name);
        let so = format!("calls that name no map get no answer. Set it to one of [{present}]");
        suspicions.raise(map, Patience::Long, fault, &so);
    }
}

/// Finds a player who has never been on the map. One who walks off it later is no mistake.
pub(super) fn check_player_is_on_map(
    observers: Query<(Entity, &Placement, Option<&Team>), With<Observer>>,
    (spaces, teams): (Res<Spaces>, Res<Teams>),
    mut has_been_on_map: Local<bool>,
    mut suspicions: Suspicions,
) {
    if *has_been_on_map {
        return;
    }
    let mut stray = None;
    for (entity, placement, team) in &observers {
        let Some(pose) = placement.pose(&spaces) else { continue };
        if team.copied().unwrap_or_default() != teams.local || pose.space == SpaceId::OPEN_GROUND {
            continue;
        }
        let cell = spaces[pose.space].layout.snap(pose.origin).cell;
        *has_been_on_map |= spaces.tile_at(pose.space, cell).is_some();
        stray.get_or_insert((entity, pose));
    }
    if let Some((entity, pose)) = stray.filter(|_| !*has_been_on_map)
        && let Some((_, map)) = spaces.maps().find(|(_, map)| map.space == pose.space)
    {
        let position = spaces[pose.space].layout.to_world(pose.origin);
        let [first, last] =
            [UVec2::ZERO, map.footprint.size - 1].map(|tile| map.layout.centre_of(tile));
        let so = format!(
            "it lifts little or no fog. The tiles of the map {:?} run from {first} to {last}: move it there, \
             or check the map's tile size, anchor and `Transform`",
            map.name
        );
        suspicions.raise(entity, Patience::Long, describe("a position off its map", position), &so);
    }
}

/// Finds a `MapGrid` that the game has added itself, and that is part of no map.
pub(super) fn check_lone_grids(
    grids: Query<(Entity, &MapGrid)>,
    hierarchy: Hierarchy,
    mut suspicions: Suspicions,
) {
    let bare = grids.iter().filter(|(_, grid)| !grid.has_pictures());
    let lone = bare.filter(|&(entity, _)| hierarchy.layer_name(entity).is_none());
    for (entity, grid) in lone.take(MOST_SUSPECTS) {
        let fault = describe("a MapGrid, but no SightMap", grid.size);
        const SO: &str = "it is no map. Add `SightMap` to it. Ranges then count in its tiles, unless they \
            are a `Length::World`";
        suspicions.raise(entity, Patience::Long, fault, SO);
    }
}

/// Finds an entity that has only a `TilePos` to go by, among several maps.
#[cfg(feature = "tilemap")]
pub(super) fn check_bare_tiles(
    bare: Query<
        (Entity, &Placement),
        (With<TilePos>, Without<TilemapId>, Without<Transform>, Without<ChildOf>, Without<OnMap>),
    >,
    (spaces, current): (Res<Spaces>, Res<Current>),
    mut suspicions: Suspicions,
) {
    // The map with the default name needs no `OnMap`, for as long as the player is there too.
    let first = spaces.first().space;
    if spaces.iter().count() < 2 || spaces.named("").is_some() && current.space() == Some(first) {
        return;
    }
    let placed = bare.iter().filter(|(_, placement)| placement.pose(&spaces).is_some());
    for (entity, _) in placed.take(MOST_SUSPECTS) {
        let maps = spaces.list_names(spaces.iter().map(|(id, _)| id));
        let fault = describe("only a TilePos, among several maps", format_args!("{maps}"));
        let so = format!("it is on {:?}. To choose, give it `OnMap`", spaces[first].key.name());
        suspicions.raise(entity, Patience::Short, fault, &so);
    }
}

/// Finds a unit whose transform has gone far from a `TilePos` that never changes.
#[cfg(feature = "tilemap")]
pub(super) fn check_stale_tiles(
    units: Query<
        (Entity, &TilePos, &Transform, &Placement),
        (Or<(With<Observer>, With<Target>)>, Without<TilemapId>),
    >,
    (spaces, hierarchy): (Res<Spaces>, Hierarchy),
    // Each unit's first tile and translation, until it is seen to change its tile.
    mut starts: Local<EntityHashMap<Option<(TilePos, Vec3)>>>,
    mut suspicions: Suspicions,
) {
    /// In tiles. A lunge or a tall sprite stays within this.
    const FAR: f32 = 2.0;

    starts.retain(|&unit, _| units.contains(unit));
    for (unit, &tile, transform, placement) in &units {
        let start = starts.entry(unit).or_insert(Some((tile, transform.translation)));
        *start = start.filter(|&(first_tile, _)| first_tile == tile);
        let (Some((_, first_translation)), Some(pose)) = (*start, placement.pose(&spaces)) else {
            continue;
        };
        let layout = &spaces[pose.space].layout;
        let walked = layout
            .offset_to_lattice(spaces.plane.project(transform.translation - first_translation));
        if walked.length() <= FAR {
            continue;
        }
        let position = spaces.plane.project(hierarchy.transform(unit).translation.into());
        if layout.to_lattice(position).distance(pose.origin) > FAR {
            let fault = describe(
                "a TilePos that stays behind while its Transform moves",
                UVec2::from(tile),
            );
            const SO: &str =
                "sight stays on that tile. Keep the `TilePos` up to date, or remove it";
            suspicions.raise(unit, Patience::Long, fault, SO);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slip_is_told_from_the_name_of_another_floor() {
        for slip in ["celler", "Cellar", "cellr", "clelar", "cellar "] {
            assert!(is_slip_for(slip, "cellar"), "{slip}");
        }
        let floors =
            [("floor 1", "floor 2"), ("wing_a", "wing_b"), ("1st", "2nd"), ("east", "west")];
        for (name, other) in
            floors.into_iter().chain([("depth -1", "depth 1"), ("attic", "cellar")])
        {
            assert!(!is_slip_for(name, other), "{name}");
        }
    }
}
