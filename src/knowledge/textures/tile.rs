//! Reads the texture that a game has given a tile, while `TileTextureIndex` holds the remembered one.

use std::ops::Deref;

use bevy::{
    ecs::{
        change_detection::Tick, entity_disabling::Disabled, lifecycle::HookContext,
        world::DeferredWorld,
    },
    prelude::*,
};
use bevy_ecs_tilemap::prelude::*;

use crate::{
    changes::{Edits, EvenDisabled},
    sight::Team,
};

/// Makes a tile under [`FogOfWar`](crate::FogOfWar) keep the texture that it was last seen with, so
/// that a door that someone else opens gives nothing away. Each team has its own memory of it,
/// which is part of [`Explored`](crate::Explored) and outlasts the tile.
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
#[require(TileTexture)]
#[component(on_remove = restore_texture)]
#[type_path = "bevy_sightline"]
pub struct LastSeenTexture {
    /// The texture that the plugin has put into `TileTextureIndex`.
    pub(crate) shown: Option<u32>,
    /// The texture that the game last assigned.
    pub(crate) actual: Option<u32>,
}

impl LastSeenTexture {
    /// The texture last assigned, or `None` before the tile's first frame.
    pub fn actual(&self) -> Option<TileTextureIndex> {
        self.actual.map(TileTextureIndex)
    }
}

/// The state of a tile with a `LastSeenTexture`.
#[derive(Component, Default)]
#[component(clone_behavior = Ignore, on_remove = crate::changes::note_removal)]
pub(crate) struct TileTexture {
    /// The texture last assigned.
    pub actual: u32,
    /// The texture that the local team knew in the last sight update.
    pub known: u32,
    /// What each team knew in that update, if any was out of date.
    pub outdated: Option<super::TextureMemory>,
    /// The texture that a loaded world showed, until a sight update has taken it in.
    pub(super) loaded: Option<u32>,
    /// The team on whose screen `actual` has been since the last sight update, if any.
    pub displayed_to: Option<Team>,
    /// The `LastSeenTexture` as the plugin left it.
    pub published: LastSeenTexture,
    /// When `TileTextureIndex` had last changed as the plugin left it, unless the tile is new.
    pub texture_tick: Option<Tick>,
}

impl TileTexture {
    /// Takes in what the game has done to the tile since it was last read.
    #[inline]
    pub fn read(
        &mut self,
        saved: LastSeenTexture,
        texture: &(impl DetectChanges + Deref<Target = TileTextureIndex>),
    ) {
        let last_tick = self.texture_tick;
        self.texture_tick = Some(texture.last_changed());
        let has_new_tick = texture.is_changed() && last_tick != self.texture_tick;
        let is_assigned = has_new_tick || saved.shown.is_some_and(|shown| shown != texture.0);

        if last_tick.is_none() || saved != self.published {
            // The tile is new or was loaded.
            self.actual = saved.actual.unwrap_or(texture.0);
            self.known = saved.shown.unwrap_or(self.actual);
            self.loaded = saved.shown;
            self.published = saved;
            self.displayed_to = None;
        } else if is_assigned && texture.0 != self.actual {
            self.actual = texture.0;
            self.displayed_to = None;
        }
    }
}

/// The tiles on which any of some components changed.
pub(crate) type EditedTextures<'w, 's, Components> =
    Edits<'w, 's, Components, (With<LastSeenTexture>, With<TileTexture>, EvenDisabled)>;

/// Gives a tile its actual texture back when it is no longer to show the remembered one.
fn restore_texture(mut world: DeferredWorld, context: HookContext) {
    let tile = context.entity;
    let saved = world.get::<LastSeenTexture>(tile).copied().unwrap_or_default();
    let tilemap = world.get::<TilemapId>(tile).and_then(|id| world.get_entity(id.0).ok());
    // To change a tile whose tilemap is gone would panic the renderer.
    let can_write = tilemap.is_some_and(|tilemap| {
        tilemap.contains::<TilemapSize>() && !tilemap.contains::<Disabled>()
    });
    if can_write
        && let Some(mut texture) = world.get_mut::<TileTextureIndex>(tile)
        && let Some(actual) = saved.actual
        && actual != texture.0
        && saved.shown == Some(texture.0)
    {
        texture.0 = actual;
    }
}
