//! Finds entities that are not where the game thinks they are.

#[cfg(feature = "tilemap")]
use bevy::ecs::entity::EntityHashMap;
use bevy::{platform::collections::HashMap, prelude::*};
#[cfg(feature = "tilemap")]
use bevy_ecs_tilemap::prelude::{TilePos, TilemapId, TilemapSize};

use super::{MOST_SUSPECTS, Patience, Suspicions};
use crate::{
    obstacles::{Obstacles, Opaque},
    placement::{AbsentMaps, Placement},
    sight::{CurrentMap, Observer, Target, Team, Teams},
    space::{Hierarchy, MapGrid, PerSpace, SpaceId, Spaces},
    support::warnings::describe,
};
#[cfg(feature = "tilemap")]
use crate::{placement::Covers, sight::Current, space::OnMap};

/// A name in lower case and with no spaces, and apart from that its digits and lone letters, as in "wing B".
fn split_name(name: &str) -> (String, String) {
    let letters: Vec<char> = name.chars().collect();
    let mut words = String::new();
    let mut labels = String::new();
    for (index, &letter) in letters.iter().enumerate() {
        let before = index.checked_sub(1).map(|before| letters[before]);
        let starts_word = before.is_none_or(|before| {
            !before.is_alphabetic() || before.is_lowercase() && letter.is_uppercase()
        });
        let ends_word = letters.get(index + 1).is_none_or(|after| !after.is_alphabetic());
        if letter.is_numeric()
            || letter == '-'
            || letter.is_alphabetic() && starts_word && ends_word
        {
            labels.extend(letter.to_lowercase());
        } else if letter.is_alphabetic() {
            words.extend(letter.to_lowercase());
        }
    }
    (words, labels)
}

/// Whether a name looks like a slip for another. Floors are often numbered or lettered, so a difference there does not count.
fn is_slip_for(name: &str, other: &str) -> bool {
    const LONGEST: usize = 64;
    let [(name, own_labels), (other, other_labels)] = [name, other].map(split_name);
    if own_labels != other_labels || name.len().max(other.len()) > LONGEST {
        return false;
    }
    // Short words often differ in one letter, as "hall" and "wall" do.
    let is_one_other_letter = strsim::hamming(&name, &other) == Ok(1);
    let shortest = if is_one_other_letter { 5 } else { 4 };
    name == other || other.len() >= shortest && strsim::osa_distance(&name, &other) == 1
}

/// An entity may wait on a floor that is not loaded. So a name counts as wrong only if it is nearly that of a
/// map, if it leaves the player nowhere, or if no map has a name and the player is alone.
pub(super) fn check_map_names(
    (absent, spaces, current, teams): (Res<AbsentMaps>, Res<Spaces>, Res<CurrentMap>, Res<Teams>),
    observers: Query<(&Placement, Option<&Team>), With<Observer>>,
    (waiting, units): (
        Query<(), With<Placement>>,
        Query<&Placement, Or<(With<Observer>, With<Target>)>>,
    ),
    mut suspicions: Suspicions,
) {
    let absent_current = current.0.as_deref().filter(|name| spaces.named(name).is_none());
    if absent.is_empty() && absent_current.is_none() {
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

    let is_alone = units.iter().filter(|unit| unit.pose(&spaces).is_some()).nth(1).is_none();
    let needs_name = is_alone && names.iter().all(|name| name.is_empty());

    let mut verdicts = HashMap::new();
    let mut wrong = Vec::new();
    for (&entity, name) in absent.iter().filter(|&(&entity, _)| waiting.contains(entity)) {
        let is_slip = *verdicts
            .entry(name)
            .or_insert_with(|| names.iter().any(|other| is_slip_for(name, other)) || needs_name);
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

    if let Some(name) = absent_current
        && let Some(map) = spaces.iter().find_map(|(id, _)| spaces.entity_of(id))
    {
        let fault = describe("a map, but CurrentMap names one that is absent", name);
        let so = format!("calls that name no map get no answer. Set it to one of [{present}]");
        suspicions.raise(map, Patience::Long, fault, &so);
    }
}

/// Finds a player who has never been on the floor of a map. One who walks off it later is no mistake.
pub(super) fn check_player_is_on_map(
    observers: Query<(Entity, &Placement, Option<&Team>, Has<Opaque>), With<Observer>>,
    (spaces, teams, obstacles): (Res<Spaces>, Res<Teams>, Res<PerSpace<Obstacles>>),
    mut has_been_on_map: Local<bool>,
    mut suspicions: Suspicions,
) {
    if *has_been_on_map {
        return;
    }
    let mut stray = None;
    for (entity, placement, team, is_opaque) in &observers {
        let Some(pose) = placement.pose(&spaces) else { continue };
        if team.copied().unwrap_or_default() != teams.local || pose.space == SpaceId::OPEN_GROUND {
            continue;
        }
        let cell = spaces[pose.space].layout.snap(pose.origin).cell;
        let tile = spaces.tile_at(pose.space, cell).map(|(_, tile)| tile);
        // One who only touches a wall is not in it.
        let body = obstacles[pose.space]
            .off_wall_face(spaces[pose.space].layout.snap(pose.body), default());
        *has_been_on_map |=
            tile.is_some() && (is_opaque || !obstacles[pose.space].is_wall(body.cell));
        stray.get_or_insert((entity, pose, tile));
    }
    let Some((entity, pose, tile)) = stray.filter(|_| !*has_been_on_map) else { return };
    if let Some(tile) = tile {
        const SO: &str = "it may see little. Move it onto a floor, and check that `Opaque` is on the walls and not on the floors";
        suspicions.raise(entity, Patience::Long, describe("a place inside a wall", tile), SO);
    } else if let Some((_, map)) = spaces.maps().find(|(_, map)| map.space == pose.space) {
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

/// Finds upper storeys over a ground that is no storey itself.
pub(super) fn check_ground_storeys(spaces: Res<Spaces>, mut suspicions: Suspicions) {
    for (id, space) in spaces.iter() {
        let Some(lowest) = space
            .stack
            .storeys
            .first()
            .filter(|lowest| lowest.space == id && lowest.floor_height > 0.0)
        else {
            continue;
        };
        let mut plain = spaces.iter().filter(|(other, space)| {
            space.stack.storeys.is_empty() && spaces.are_floors(id, *other)
        });
        if let Some((_, ground)) = plain.next() {
            let fault = describe("a Storey over a map that has none", ground.key.name());
            const SO: &str = "nothing crosses between the two. Give that map `Storey::new(0.0)`";
            suspicions.raise(lowest.holder, Patience::Long, fault, SO);
        }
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

/// Where a unit's transform was when its tile last changed.
#[cfg(feature = "tilemap")]
pub(super) struct Start {
    tile: UVec2,
    position: Vec2,
    /// The tile has never changed, or the two agreed then. If not, the transform is in units of its own.
    is_comparable: bool,
}

/// Finds a unit whose transform has gone far from a `TilePos` that does not follow.
#[cfg(feature = "tilemap")]
pub(super) fn check_stale_tiles(
    units: Query<
        (Entity, &Placement),
        (Or<(With<Observer>, With<Target>)>, Or<(With<TilePos>, With<ChildOf>)>),
    >,
    carriers: Query<(&TilePos, &Transform), Without<TilemapId>>,
    (spaces, hierarchy): (Res<Spaces>, Hierarchy),
    mut starts: Local<EntityHashMap<Start>>,
    mut suspicions: Suspicions,
) {
    /// In tiles. A lunge or a tall sprite stays within this.
    const FAR: f32 = 2.0;

    starts.retain(|&carrier, _| carriers.contains(carrier));
    if carriers.is_empty() {
        return;
    }
    for (unit, placement) in &units {
        let found =
            hierarchy.upwards(unit).find_map(|above| Some((above, carriers.get(above).ok()?)));
        let (Some((carrier, (tile, transform))), Some(pose)) = (found, placement.pose(&spaces))
        else {
            continue;
        };
        let layout = &spaces[pose.space].layout;
        let in_world = spaces.plane.project(hierarchy.transform(unit).translation.into());
        let is_near = layout.to_lattice(in_world).distance(pose.origin) <= FAR;
        let tile = UVec2::from(tile);
        let position = spaces.plane.project(transform.translation);
        let start = starts.entry(carrier).or_insert(Start { tile, position, is_comparable: true });
        if start.tile != tile {
            *start = Start { tile, position, is_comparable: is_near };
        }
        let has_walked = layout.offset_to_lattice(position - start.position).length() > FAR;
        if start.is_comparable && has_walked && !is_near {
            let fault = describe("a TilePos that stays behind while its Transform moves", tile);
            const SO: &str =
                "sight stays on that tile. Keep the `TilePos` up to date, or remove it";
            suspicions.raise(carrier, Patience::Long, fault, SO);
        }
    }
}

#[cfg(feature = "tilemap")]
pub(super) fn check_opaque_tilemaps(
    tilemaps: Query<Entity, (With<Opaque>, With<TilemapSize>, Without<Covers>)>,
    mut suspicions: Suspicions,
) {
    for tilemap in tilemaps.iter().take(MOST_SUSPECTS) {
        let fault = describe("Opaque, but is a tilemap", format_args!("not a tile"));
        const SO: &str = "its tiles block nothing. Put `Opaque` on each tile that is a wall";
        suspicions.raise(tilemap, Patience::Short, fault, SO);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slip_is_told_from_the_name_of_another_floor() {
        for slip in ["celler", "Cellar", "cellr", "clelar", "cellar ", "cellat"] {
            assert!(is_slip_for(slip, "cellar"), "{slip}");
        }
        assert!(is_slip_for("cvae", "cave"));
        let floors = [
            ("floor 1", "floor 2"),
            ("wing_a", "wing_b"),
            ("1st", "2nd"),
            ("a_wing", "b_wing"),
            ("wingA", "wingB"),
            ("hall", "wall"),
            ("east", "west"),
        ];
        for (name, other) in
            floors.into_iter().chain([("depth -1", "depth 1"), ("attic", "cellar")])
        {
            assert!(!is_slip_for(name, other), "{name}");
        }
    }
}
