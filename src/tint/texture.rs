use bevy::{
    ecs::{change_detection::Tick, entity_disabling::Disabled, world::DeferredWorld},
    prelude::*,
};
use bevy_ecs_tilemap::prelude::*;

use super::{tilemaps::TintedTilemaps, writes::TileWrites};
use crate::{
    changes::{Changes, EvenDisabled},
    fog::{Explored, VisibleTiles},
    map::{MapId, Maps},
    sight::{TeamMask, Teams},
};

/// Makes a tile under [`FogOfWar`](crate::FogOfWar) keep the texture that it was last seen with, so
/// that a door that someone else opens gives nothing away. Each team has its own memory of it.
///
/// A texture assigned to `TileTextureIndex` shows once the tile is seen, or first explored by a
/// reveal. Until then
/// `TileTextureIndex` reads as the old one, and [`actual`](Self::actual) as the new. So assign
/// without comparing: `set_if_neq` would miss a change back to the old one.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_ecs_tilemap::prelude::*;
/// # use bevy_sightline::LastSeenTexture;
/// # fn setup(mut commands: Commands, door_tile: Entity) {
/// commands.entity(door_tile).insert(LastSeenTexture::default());
/// // A monster opens it. The player learns that on the next look.
/// commands.entity(door_tile).insert(TileTextureIndex(7));
/// # }
/// ```
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Reflect)]
#[reflect(Component, Default)]
#[require(TextureMemory)]
#[type_path = "bevy_sightline"]
pub struct LastSeenTexture {
    shown: Option<u32>,
    actual: Option<u32>,
}

impl LastSeenTexture {
    /// The texture last assigned, or `None` before the tile's first frame.
    pub fn actual(&self) -> Option<TileTextureIndex> {
        self.actual.map(TileTextureIndex)
    }
}

/// What every team knows of a tile's texture. `LastSeenTexture` has the local team's part, for saves.
#[derive(Component, Default)]
#[component(clone_behavior = Ignore)]
pub(crate) struct TextureMemory {
    pub actual: u32,
    /// The teams that last saw an older texture, with that texture.
    pub outdated: Vec<(TeamMask, u32)>,
    /// The `LastSeenTexture` as we left it.
    published: LastSeenTexture,
    /// When `TileTextureIndex` had last changed as we left it, unless the tile is new.
    texture_tick: Option<Tick>,
}

impl TextureMemory {
    /// Takes in what the game has done to a tile since it was last read.
    #[inline]
    fn read(
        &mut self,
        saved: LastSeenTexture,
        texture: &(impl DetectChanges + std::ops::Deref<Target = TileTextureIndex>),
    ) {
        let last_tick = self.texture_tick.replace(texture.last_changed());
        if last_tick.is_none() || saved != self.published {
            // The tile is new or was loaded. A save does not say whose memory it holds.
            (self.actual, self.published) = (saved.actual.unwrap_or(texture.0), saved);
            self.outdated.clear();
            self.outdated
                .extend(saved.shown.filter(|&it| it != self.actual).map(|it| (TeamMask::ALL, it)));
        } else if texture.0 != self.actual
            && (texture.is_changed() && last_tick != self.texture_tick
                || saved.shown != Some(texture.0))
        {
            let up_to_date =
                self.outdated.iter().fold(TeamMask::ALL.0, |rest, (teams, _)| rest & !teams.0);
            self.outdated
                .push((TeamMask(up_to_date), std::mem::replace(&mut self.actual, texture.0)));
        }
    }

    fn show_to(&mut self, shown: TeamMask) {
        self.outdated.retain_mut(|(teams, texture)| {
            teams.0 &= !shown.0;
            teams.0 != 0 && *texture != self.actual
        });
    }
}

/// The teams that `teams_at` gives for any of the map's tiles under a tile of a layer.
fn teams_under(
    (tile, tilemap): (&TilePos, &TilemapId),
    maps: &Maps,
    teams_at: impl Fn(MapId, UVec2) -> TeamMask,
) -> TeamMask {
    let layer = maps.layers.get(&tilemap.0);
    let Some((layer, map)) = layer.zip(layer.and_then(|layer| maps.map_of_layer(layer))) else {
        return TeamMask::default();
    };
    let teams =
        layer.layout.overlaps(tile.into(), &maps[map].layout).map(|tile| teams_at(map, tile));
    // Outside the map there is no fog.
    teams.reduce(|a, b| TeamMask(a.0 | b.0)).unwrap_or(TeamMask::ALL)
}

fn teams_that_see(visible: &VisibleTiles, map: MapId, tile: UVec2) -> TeamMask {
    visible
        .on(map)
        .filter(|(_, view)| view.contains(tile) == Some(true))
        .map(|(team, _)| team)
        .collect()
}

/// The tiles whose texture or memory changed.
type Edited<'w, 's> =
    Changes<'w, 's, (TileTextureIndex, LastSeenTexture, TextureMemory), HasMemory>;
type HasMemory = (With<LastSeenTexture>, With<TextureMemory>, EvenDisabled);

/// Adds them to the tiles that a system is not done with. Most tiles are up to date and need no look.
fn list_edited(edited: Edited, unsettled: &mut Vec<Entity>) {
    edited.list(unsettled);
    unsettled.sort_unstable();
    unsettled.dedup();
}

/// Runs in every sight update, so that no team's glance is missed.
pub(super) fn remember_textures(
    mut queries: ParamSet<(
        Edited,
        Query<(
            &mut TextureMemory,
            &LastSeenTexture,
            Ref<TileTextureIndex>,
            (&TilePos, &TilemapId),
        )>,
    )>,
    (maps, visible, explored): (Res<Maps>, Res<VisibleTiles>, Res<Explored>),
    (mut unsettled, existing): (Local<Vec<Entity>>, Query<(), HasMemory>),
) {
    list_edited(queries.p0(), &mut unsettled);
    let mut tiles = queries.p1();
    unsettled.retain(|&tile| {
        let Ok((mut memory, &saved, texture, place)) = tiles.get_mut(tile) else {
            return existing.contains(tile);
        };
        let memory = memory.bypass_change_detection();
        memory.read(saved, &texture);
        if !memory.outdated.is_empty() {
            memory.show_to(teams_under(place, &maps, |map, tile| {
                let revealed =
                    explored.on(map).filter(|(_, record)| record.is_newly_revealed(tile));
                revealed
                    .map(|(team, _)| team)
                    .chain(teams_that_see(&visible, map, tile).iter())
                    .collect()
            }));
        }
        !memory.outdated.is_empty()
    });
}

pub(super) fn show_textures(
    mut queries: ParamSet<(
        Edited,
        Query<(
            &mut TextureMemory,
            &mut LastSeenTexture,
            &mut TileTextureIndex,
            (&TilePos, &TilemapId),
        )>,
    )>,
    (maps, teams, visible): (Res<Maps>, Res<Teams>, Res<VisibleTiles>),
    (tinted, tilemaps): (Res<TintedTilemaps>, Query<(), With<TilemapSize>>),
    (mut unsettled, existing): (Local<Vec<Entity>>, Query<(), HasMemory>),
    mut writes: ResMut<TileWrites>,
) {
    list_edited(queries.p0(), &mut unsettled);
    let mut tiles = queries.p1();
    unsettled.retain(|&tile| {
        let Ok((mut memory, mut saved, mut texture, place @ (_, tilemap))) = tiles.get_mut(tile)
        else {
            return existing.contains(tile);
        };
        let memory = memory.bypass_change_detection();
        memory.read(*saved, &texture);
        let mut shown = memory.actual;
        if !memory.outdated.is_empty() {
            memory.show_to(teams_under(place, &maps, |map, tile| {
                teams_that_see(&visible, map, tile)
            }));
            // What is shown with no fog over it has been seen.
            memory.show_to(match tinted.by_tilemap.get(&tilemap.0).map(|it| it.style.is_enabled) {
                Some(true) => TeamMask::default(),
                Some(false) => TeamMask::of(teams.local),
                None => TeamMask::ALL,
            });
            let remembered =
                memory.outdated.iter().find(|(knowing, _)| knowing.contains(teams.local));
            shown = remembered.map_or(shown, |&(_, texture)| texture);
        }
        if texture.0 != shown && tilemaps.contains(tilemap.0) {
            texture.0 = shown;
            memory.texture_tick = Some(texture.last_changed());
            writes.bypass_change_detection().note(tile, tilemap);
        }
        memory.published = LastSeenTexture { shown: Some(texture.0), actual: Some(memory.actual) };
        saved.set_if_neq(memory.published);
        !memory.outdated.is_empty() || texture.0 != shown
    });
}

pub(super) fn restore_texture(mut world: DeferredWorld, tile: Entity) {
    let memory = world.get::<LastSeenTexture>(tile).copied().unwrap_or_default();
    let tilemap = world.get::<TilemapId>(tile).and_then(|id| world.get_entity(id.0).ok());
    if tilemap
        .is_some_and(|tilemap| tilemap.contains::<TilemapSize>() && !tilemap.contains::<Disabled>())
        && let Some(mut texture) = world.get_mut::<TileTextureIndex>(tile)
        && let Some(actual) = memory.actual.filter(|&actual| actual != texture.0)
        && memory.shown == Some(texture.0)
    {
        texture.0 = actual;
    }
}
