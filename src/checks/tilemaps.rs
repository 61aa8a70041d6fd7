//! Finds mistakes with the components of bevy_ecs_tilemap.

use bevy::{ecs::entity::EntityHashMap, prelude::*};
use bevy_ecs_tilemap::prelude::{TilePos, TilemapId, TilemapSize};

use super::{MOST_SUSPECTS, Patience, Suspicions};
use crate::{
    obstacles::Opaque,
    placement::{Covers, Placement},
    sight::{Observer, ResolvedMap, Target},
    space::{Hierarchy, OnMap, Spaces},
    support::warnings::describe,
};

/// Finds an entity that has only a `TilePos` to go by, among several maps.
pub(super) fn check_bare_tiles(
    bare: Query<
        (Entity, &Placement),
        (With<TilePos>, Without<TilemapId>, Without<Transform>, Without<ChildOf>, Without<OnMap>),
    >,
    spaces: Res<Spaces>,
    current: Res<ResolvedMap>,
    mut suspicions: Suspicions,
) {
    // The map with the default name needs no `OnMap`, for as long as the player is there too.
    let first = spaces.first().space;
    let is_on_default_map = spaces.named("").is_some() && current.space() == Some(first);
    if spaces.iter().count() < 2 || is_on_default_map {
        return;
    }

    let placed = bare.iter().filter(|(_, placement)| placement.pose(&spaces).is_some());
    for (entity, _) in placed.take(MOST_SUSPECTS) {
        let maps = spaces.list_names(spaces.iter().map(|(id, _)| id));
        let fault = describe("only a TilePos, among several maps", format_args!("{maps}"));
        let advice = format!("it is on {:?}. To choose, give it `OnMap`", spaces[first].key.name());
        suspicions.raise(entity, Patience::Short, fault, &advice);
    }
}

/// Where a unit's transform was when its tile last changed.
pub(super) struct Start {
    tile: UVec2,
    position: Vec2,
    /// Whether the transform can be compared with the tile: the tile has never changed, or the two agreed when it
    /// did. Otherwise the transform is in units of its own.
    is_comparable: bool,
}

/// Finds a unit whose transform has gone far from a `TilePos` that does not follow.
///
/// The *carrier* of a unit is the entity that has both components: the unit itself, or its nearest such ancestor.
pub(super) fn check_stale_tiles(
    units: Query<
        (Entity, &Placement),
        (Or<(With<Observer>, With<Target>)>, Or<(With<TilePos>, With<ChildOf>)>),
    >,
    carriers: Query<(&TilePos, &Transform), Without<TilemapId>>,
    spaces: Res<Spaces>,
    hierarchy: Hierarchy,
    mut starts: Local<EntityHashMap<Start>>,
    mut suspicions: Suspicions,
) {
    /// How far a transform may be from its tile, in tiles. A lunge or a tall sprite stays within this.
    const FAR: f32 = 2.0;

    starts.retain(|&carrier, _| carriers.contains(carrier));
    if carriers.is_empty() {
        return;
    }

    for (unit, placement) in &units {
        let found =
            hierarchy.upwards(unit).find_map(|above| Some((above, carriers.get(above).ok()?)));
        let Some((carrier, (tile, transform))) = found else { continue };
        let Some(pose) = placement.pose(&spaces) else { continue };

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
            const ADVICE: &str =
                "sight stays on that tile. Keep the `TilePos` up to date, or remove it";
            suspicions.raise(carrier, Patience::Long, fault, ADVICE);
        }
    }
}

/// Finds `Opaque` on a whole tilemap, where it was meant for the tiles.
pub(super) fn check_opaque_tilemaps(
    tilemaps: Query<Entity, (With<Opaque>, With<TilemapSize>, Without<Covers>)>,
    mut suspicions: Suspicions,
) {
    for tilemap in tilemaps.iter().take(MOST_SUSPECTS) {
        let fault = describe("Opaque, but is a tilemap", format_args!("not a tile"));
        const ADVICE: &str = "its tiles block nothing. Put `Opaque` on each tile that is a wall";
        suspicions.raise(tilemap, Patience::Short, fault, ADVICE);
    }
}
