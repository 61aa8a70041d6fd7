//! Hides tiles, which have no `Visibility` that the renderer reads.

use bevy::{ecs::system::SystemChangeTick, prelude::*};
use bevy_ecs_tilemap::prelude::*;

use super::writes::TileWrites;
use crate::{
    display::Viewer,
    render::{HiddenEntities, HideWhenUnexplored, HideWhenUnseen},
};

/// A tile's own `TileVisible`, while [`HideWhenUnseen`] or [`HideWhenUnexplored`] keeps that false.
///
/// It is added and removed for you, and assigning to `TileVisible` updates it. Assign without
/// comparing, since `set_if_neq` would miss a change to false. Save it with the tile.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Reflect)]
#[reflect(Component, Default)]
#[type_path = "bevy_sightline"]
pub struct TileBaseVisible(pub bool);

impl Default for TileBaseVisible {
    /// Visible, as a `TileVisible` is.
    fn default() -> Self {
        Self(true)
    }
}

pub(super) fn hide_tiles(
    mut tiles: Query<
        (Entity, &TilemapId, &mut TileVisible, Option<&mut TileBaseVisible>),
        Or<(With<HideWhenUnseen>, With<HideWhenUnexplored>, With<TileBaseVisible>)>,
    >,
    (hidden, viewer, tilemaps): (Res<HiddenEntities>, Res<Viewer>, Query<(), With<TilemapSize>>),
    mut writes: ResMut<TileWrites>,
    ticks: SystemChangeTick,
    mut commands: Commands,
) {
    for (tile, tilemap, mut visible, base) in &mut tiles {
        // A world that is loaded writes both at once, which is no assignment.
        let is_assigned = |base: &Mut<TileBaseVisible>| {
            visible.is_changed()
                && visible.last_changed().is_newer_than(base.last_changed(), ticks.this_run())
        };
        let own = base.as_ref().filter(|base| !is_assigned(base)).map_or(visible.0, |base| base.0);
        let is_hidden = hidden.is_hidden_from(tile, viewer.team);
        if !tilemaps.contains(tilemap.0) {
            continue;
        }
        match (base, is_hidden) {
            (Some(mut base), true) => _ = base.set_if_neq(TileBaseVisible(own)),
            (None, true) => _ = commands.entity(tile).try_insert(TileBaseVisible(own)),
            (Some(_), false) => _ = commands.entity(tile).try_remove::<TileBaseVisible>(),
            (None, false) => {}
        }
        if visible.0 != (own && !is_hidden) {
            visible.0 = own && !is_hidden;
            writes.bypass_change_detection().note(tile, tilemap);
        }
    }
}
