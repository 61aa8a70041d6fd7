//! Links each tile with a `LastSeenTexture` to its memory, and updates that from what teams see.

use std::sync::Arc;

use bevy::{
    ecs::{entity::EntityHashMap, query::QueryData, system::SystemParam},
    platform::collections::HashSet,
    prelude::*,
};
use bevy_ecs_tilemap::prelude::*;
use smallvec::SmallVec;

use crate::{
    changes::watch_removal,
    knowledge::{
        EditedTextures, Explored, FogChanges, LastSeenTexture, TextureKey, TextureMemory,
        TileTexture, VisibleTiles, fog::update_fog,
    },
    placement::remember_last,
    schedule::{SightStep, Stage, clock::Clock, is_in_use},
    sight::{TeamMask, Teams},
    space::{Hierarchy, SpaceId, SpaceKey, Spaces},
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

/// Where a tile of a layer lies.
pub(crate) struct TilePlace {
    pub space: SpaceId,
    /// The cells of its map that it covers. There is at least one.
    pub cells: SmallVec<[IVec2; 4]>,
    part: [i8; 2],
}

impl TilePlace {
    /// The key of the first twin there.
    pub fn first_key(&self, tilemap: &TilemapId, hierarchy: &Hierarchy) -> TextureKey {
        let layer = (hierarchy.transform(tilemap.0).translation.z * 1000.0).round() as i64;
        TextureKey { cell: self.cells[0], part: self.part, layer, twin: 0 }
    }
}

/// `None` if its map is absent, or it lies outside that.
pub(crate) fn place_of_tile(
    tile: &TilePos,
    tilemap: &TilemapId,
    spaces: &Spaces,
) -> Option<TilePlace> {
    let layer = spaces.layers.get(&tilemap.0)?;
    let map = &spaces[spaces.map_of_layer(layer)?];
    let under = layer.layout.overlaps(tile.into(), &map.layout);
    let cells: SmallVec<[IVec2; 4]> = under.map(|tile| map.footprint.cell_of(tile)).collect();
    let first = *cells.first()? - map.footprint.offset;
    let mut part = [0; 2];
    if !layer.layout.lines_up_with(&map.layout) {
        let from_centre =
            map.layout.to_lattice(layer.layout.centre_of(tile.into())) - first.as_vec2();
        part = (from_centre * 128.0).round().as_i8vec2().into();
    }
    Some(TilePlace { space: map.space, cells, part })
}

/// Which memory each tile has.
#[derive(Default)]
struct Links {
    by_tile: EntityHashMap<(SpaceKey, TextureKey)>,
    taken: HashSet<(SpaceKey, TextureKey)>,
    /// The tiles that some team remembers wrongly, and so must be looked at in each update.
    outdated: Vec<Entity>,
}

impl Links {
    /// Frees a tile's memory. It is dropped if it is of ground that nobody has explored.
    fn release(&mut self, tile: Entity, explored: &mut Explored) {
        let Some(link) = self.by_tile.remove(&tile) else { return };
        self.taken.remove(&link);
        let (space, key) = link;
        if explored.record(&space).is_some_and(|record| record.explorers_of(key.cell) == default())
        {
            Arc::make_mut(&mut explored.record_mut(&space, None).textures).remove(&key);
        }
    }

    /// The key of a tile's memory, given that of the first twin at its place.
    fn link(
        &mut self,
        tile: Entity,
        space: &SpaceKey,
        first: TextureKey,
        texture: u32,
        explored: &mut Explored,
    ) -> TextureKey {
        if let Some((known_space, known)) = self.by_tile.get(&tile)
            && known_space == space
            && first == (TextureKey { twin: 0, ..*known })
        {
            return *known;
        }
        self.release(tile, explored);
        // Twins come in any order, so each takes the memory that has its texture if there is one.
        let remembered = (0..u8::MAX).map_while(|twin| {
            let key = TextureKey { twin, ..first };
            Some((key, explored.record(space)?.textures.get(&key)?.actual))
        });
        let mut alike = remembered.filter(|&(key, actual)| {
            actual == texture && !self.taken.contains(&(space.clone(), key))
        });
        let mut key = alike.next().map_or(first, |(key, _)| key);
        while !self.taken.insert((space.clone(), key)) && key.twin < u8::MAX {
            key.twin += 1;
        }
        self.by_tile.insert(tile, (space.clone(), key));
        key
    }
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

    /// What the teams know of a tile now, given what they knew before if anything.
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
        if let Some(team) = displayed_to.filter(|_| !self.fog.was_replaced) {
            memory.show_to(TeamMask::of(team));
        }
        memory
    }

    /// Brings a tile's memory up to date, and says whether some team remembers it wrongly.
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
        let outdated = (!memory.outdated.is_empty()).then_some(&memory);
        let has_changed = state.outdated.as_ref() != outdated;
        if has_changed {
            state.outdated = outdated.cloned();
        }
        if has_changed || (state.actual, state.known) != before {
            tile.state.set_changed();
        }

        let is_outdated = !memory.outdated.is_empty();
        if old != Some(&memory) {
            Arc::make_mut(&mut explored.record_of(space).textures).insert(key, memory);
        }
        is_outdated
    }
}

/// Runs in every sight update, so that no team's glance is missed.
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
    stale.retain(|&entity| match tiles.get_mut(entity) {
        Ok(tile) => scene.remember(entity, tile, &mut links, explored),
        Err(_) => {
            links.release(entity, explored);
            false
        }
    });
    links.outdated = stale;
}
