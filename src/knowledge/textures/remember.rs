//! The system that updates the memory of each tile with a `LastSeenTexture` from what the teams see.

use std::sync::Arc;

use bevy::{
    ecs::{query::QueryData, system::SystemParam},
    prelude::*,
};
use bevy_ecs_tilemap::prelude::*;

use super::links::{Links, TilePlace, place_of_tile};
use crate::{
    changes::watch_removal,
    knowledge::{
        EditedTextures, Explored, FogChanges, LastSeenTexture, TextureMemory, TileTexture,
        VisibleTiles, fog::update_fog,
    },
    placement::remember_last,
    schedule::{SightStep, Stage, clock::Clock, is_in_use},
    sight::{TeamMask, Teams},
    space::{Hierarchy, Spaces},
};

pub(crate) fn plugin(app: &mut App) {
    watch_removal::<LastSeenTexture>(app);
    app.add_systems(
        SightStep,
        remember_textures
            .run_if(is_in_use::<LastSeenTexture>)
            .in_set(Stage::Fog)
            .after_ignore_deferred(update_fog),
    );
}

#[derive(QueryData)]
#[query_data(mutable)]
struct Tile {
    state: &'static mut TileTexture,
    saved: &'static LastSeenTexture,
    texture: Ref<'static, TileTextureIndex>,
    position: &'static TilePos,
    tilemap: &'static TilemapId,
}

/// What the memories of all tiles go by.
#[derive(SystemParam)]
struct Scene<'w, 's> {
    spaces: Res<'w, Spaces>,
    visible: Res<'w, VisibleTiles>,
    teams: Res<'w, Teams>,
    fog: Res<'w, FogChanges>,
    clock: Res<'w, Clock>,
    hierarchy: Hierarchy<'w, 's>,
}

impl Scene<'_, '_> {
    /// The teams that see a tile in this update, or that it was just revealed to.
    fn witnesses(&self, place: &TilePlace, explored: &Explored) -> TeamMask {
        let record = explored.record(&self.spaces[place.space].key);
        let mut teams = TeamMask::default();
        for &cell in &place.cells {
            teams.0 |= self.visible.teams_seeing(place.space, cell).0;
            for (team, known) in record.iter().flat_map(|record| record.teams.iter()) {
                if known.is_newly_revealed(cell) {
                    teams.0 |= TeamMask::of(team).0;
                }
            }
        }
        teams
    }

    /// What the teams know of a tile before they look at it in this update. `old` is its stored memory, if it has one.
    fn memory_of(&self, state: &mut TileTexture, old: Option<&TextureMemory>) -> TextureMemory {
        let loaded = state.loaded.take();
        let displayed_to = state.displayed_to.take();
        let mut memory =
            old.cloned().unwrap_or(TextureMemory { actual: state.actual, outdated: Vec::new() });

        if self.clock.is_restoring() {
            // A game that saves `TileTextureIndex` has put back the remembered texture.
            if memory.outdated.is_empty() && memory.actual != state.actual {
                memory.change_to(state.actual);
            }
            state.actual = memory.actual;
            return memory;
        }

        if old.is_none() {
            if !self.fog.was_reset {
                // The tile itself does not say whose memory it shows.
                memory.tell(TeamMask::ALL, state.known);
            }
            return memory;
        }
        if memory.actual != state.actual {
            memory.change_to(state.actual);
        }
        if let Some(shown) = loaded {
            memory.tell(TeamMask::of(self.teams.local), shown);
        }
        if let Some(team) = displayed_to
            && !self.fog.was_replaced
        {
            memory.show_to(TeamMask::of(team));
        }
        memory
    }

    /// Brings a tile's memory up to date, and returns whether some team remembers it wrongly.
    fn remember(
        &self,
        entity: Entity,
        mut tile: TileItem,
        links: &mut Links,
        explored: &mut Explored,
    ) -> bool {
        let state = tile.state.bypass_change_detection();
        state.read(*tile.saved, &tile.texture);
        let Some(place) = place_of_tile(tile.position, tile.tilemap, &self.spaces) else {
            links.release(entity, explored);
            return false;
        };
        let space = &self.spaces[place.space];
        let first = place.first_key(tile.tilemap, &self.hierarchy);
        let key = links.link(entity, &space.key, first, state.actual, explored);

        let old = explored.record(&space.key).and_then(|record| record.textures.get(&key));
        let before = (state.actual, state.known);
        let mut memory = self.memory_of(state, old);
        if !memory.outdated.is_empty() && !self.clock.is_restoring() {
            memory.show_to(self.witnesses(&place, explored));
        }
        state.known = memory.known_to(self.teams.local);

        // Copy what drawing needs onto the tile.
        let is_outdated = !memory.outdated.is_empty();
        let outdated = if is_outdated { Some(&memory) } else { None };
        let has_changed = state.outdated.as_ref() != outdated;
        if has_changed {
            state.outdated = outdated.cloned();
        }
        if has_changed || (state.actual, state.known) != before {
            tile.state.set_changed();
        }

        if old != Some(&memory) {
            Arc::make_mut(&mut explored.record_for_space_mut(space).textures).insert(key, memory);
        }
        is_outdated
    }
}

/// Updates the tiles that changed or that some team remembers wrongly. It runs in every sight update, so that no
/// team's glance is missed.
fn remember_textures(
    mut queries: ParamSet<(
        EditedTextures<(TileTextureIndex, LastSeenTexture, TilePos, TilemapId)>,
        Query<Tile>,
    )>,
    all: Query<(Entity, &TilemapId), With<LastSeenTexture>>,
    scene: Scene,
    mut explored: ResMut<Explored>,
    mut links: Local<Links>,
) {
    let mut stale = std::mem::take(&mut links.outdated);
    queries.p0().list(&mut stale);
    if scene.fog.was_replaced || !scene.fog.relocations.is_empty() {
        stale.extend(all.iter().map(|(tile, _)| tile));
    } else if !scene.spaces.changed_layers.is_empty() || !scene.spaces.added_maps.is_empty() {
        let spaces = &scene.spaces;
        let is_on_new_map = |tilemap: Entity| {
            let map = spaces.layers.get(&tilemap).and_then(|layer| spaces.map_of_layer(layer));
            map.is_some_and(|map| spaces.added_maps.contains(&map))
        };
        let mut has_changed = remember_last(|tilemap| {
            spaces.changed_layers.contains(&tilemap) || is_on_new_map(tilemap)
        });
        stale
            .extend(all.iter().filter(|(_, tilemap)| has_changed(tilemap.0)).map(|(tile, _)| tile));
    }

    stale.retain(|&tile| all.contains(tile) || links.by_tile.contains_key(&tile));
    // Tiles that have gone come first, and leave their memories to those that take their places.
    stale.sort_unstable_by_key(|&tile| (all.contains(tile), tile.index_u32()));
    stale.dedup();

    // A texture is no change to the explored tiles, which is what a game watches this for.
    let explored = explored.bypass_change_detection();
    let mut tiles = queries.p1();
    stale.retain(|&entity| {
        let Ok(tile) = tiles.get_mut(entity) else {
            links.release(entity, explored);
            return false;
        };
        scene.remember(entity, tile, &mut links, explored)
    });
    // The tiles that are left are the ones that some team still remembers wrongly.
    links.outdated = stale;
}
