//! Tints the `TileColor` of bevy_ecs_tilemap's tiles.
//!
//! The game writes to `TileColor` too. So a tinted tile keeps its own colour in [`TileBaseColor`], and
//! the colour that we last wrote in [`WrittenColor`]. When `TileColor` differs from that, the game has
//! assigned a new colour, which becomes the base.

use bevy::{
    ecs::{entity::EntityHashSet, entity_disabling::Disabled, query::QueryData},
    prelude::*,
};
use bevy_ecs_tilemap::prelude::*;

use super::{
    tilemaps::{TintedTilemap, TintedTilemaps},
    writes::TileWrites,
};
use crate::{
    changes::{Changes, EvenDisabled},
    display::FogBuffers,
    placement::remember_last,
};

/// How many entries of the list of edited tiles are kept. The frame after a spawn lists every tile.
const SPARE_EDITS: usize = 1024;

/// With no more changed tiles than this, each is looked up without counting all tiles first.
const FEW_CHANGES: usize = 1024;

/// A tile's own colour, while [`FogOfWar`](crate::FogOfWar) drives its `TileColor`.
///
/// It is added and removed for you. Assigning a whole colour or an alpha to `TileColor` updates it.
/// Under fog `TileColor` holds the tinted colour, so read and adjust this one instead.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Reflect)]
#[reflect(Component, Default)]
#[type_path = "bevy_sightline"]
pub struct TileBaseColor(pub Color);

/// The `TileColor` as we left it.
#[derive(Component, Clone, Copy)]
pub(super) struct WrittenColor(Color);

#[derive(QueryData)]
#[query_data(mutable)]
pub(super) struct Tile {
    entity: Entity,
    position: &'static TilePos,
    tilemap: &'static TilemapId,
    color: &'static mut TileColor,
    base: Option<&'static mut TileBaseColor>,
    written: Option<&'static mut WrittenColor>,
}

/// The tiles with a changed input.
type Edited<'w, 's> = Changes<'w, 's, (TileColor, TilePos, TilemapId, TileBaseColor), IsTile>;
type IsTile = (With<TileColor>, With<TilePos>, With<TilemapId>, EvenDisabled);

impl TileItem<'_, '_> {
    /// Returns the tile's own colour, after taking in what the game has assigned to `TileColor`.
    fn update_base(&mut self) -> Color {
        let color = self.color.0;
        let Some(base) = &mut self.base else { return color };
        let Some(&WrittenColor(written)) = self.written.as_deref() else { return base.0 };

        // An edit of the base itself wins over an assignment.
        let is_base_edited = base.is_changed() && !base.is_added();
        if !is_base_edited {
            if !is_same_bits(color.with_alpha(1.0), written.with_alpha(1.0)) {
                base.0 = color;
            } else if color.alpha().to_bits() != written.alpha().to_bits() {
                base.0.set_alpha(color.alpha());
            }
        }
        base.0
    }

    #[inline]
    fn paint(&mut self, base: Color, tint: Vec4, writes: &mut TileWrites) {
        let color = multiply(base, tint);
        if self.color.0 != color {
            self.color.set_changed();
            writes.note(self.entity, self.tilemap);
        }
        // It is written also if it compares as equal, since the sign of a zero may differ.
        self.color.bypass_change_detection().0 = color;
        if let Some(written) = &mut self.written {
            written.0 = color;
        }
    }
}

#[inline]
fn multiply(base: Color, tint: Vec4) -> Color {
    if tint == Vec4::ONE {
        return base;
    }
    // Our zeros are negative, so that a black assigned under black fog can be told from our own.
    let product = (base.to_linear().to_vec4() * tint)
        .map(|channel| if channel == 0.0 { -0.0 } else { channel });
    LinearRgba::from_vec4(product).into()
}

/// Compares two colours, and tells a negative zero from a positive one.
fn is_same_bits(a: Color, b: Color) -> bool {
    match (a, b) {
        (Color::LinearRgba(a), Color::LinearRgba(b)) => {
            a.to_f32_array().map(f32::to_bits) == b.to_f32_array().map(f32::to_bits)
        }
        _ => a == b,
    }
}

/// Paints the tiles that were edited, and the tiles whose fog changed.
pub(super) fn tint_tiles(
    mut tinted_tilemaps: ResMut<TintedTilemaps>,
    mut tiles: ParamSet<(Query<Tile, Allow<Disabled>>, Edited)>,
    buffers: Res<FogBuffers>,
    tilemaps: Query<(), With<TilemapSize>>,
    owners: Query<(Entity, &TilemapId), Allow<Disabled>>,
    mut writes: ResMut<TileWrites>,
    mut edited: Local<Vec<Entity>>,
    mut commands: Commands,
) {
    let TintedTilemaps { by_tilemap, any_released } = tinted_tilemaps.bypass_change_detection();
    if by_tilemap.is_empty() && !*any_released {
        return;
    }

    let stale: EntityHashSet = by_tilemap
        .iter()
        .filter(|(_, tinted)| tinted.is_stale)
        .map(|(&tilemap, _)| tilemap)
        .collect();
    let visits_all = *any_released || stale.len() == by_tilemap.len();
    *any_released = false;
    if !visits_all {
        tiles.p1().list(&mut edited);
        // A chunk that streams in must not have the whole world painted again.
        list_tiles_of(&stale, &owners, &mut edited);
        edited.sort_unstable();
        edited.dedup();
    }

    let mut tiles = tiles.p0();
    let writes = writes.bypass_change_detection();
    let mut refresh = |mut tile: TileItem| {
        let base = tile.update_base();
        if let Some(tinted) = by_tilemap.get_mut(&tile.tilemap.0) {
            let position = tile.position.into();
            tinted.place(tile.entity, position);
            tile.paint(base, tinted.style.tints(&buffers).of(position), writes);
            if tile.written.is_none() || tile.base.is_none() {
                let memory = (TileBaseColor(base), WrittenColor(tile.color.0));
                commands.entity(tile.entity).try_insert(memory);
            }
            return;
        }

        // The tile has left the fog. To change it after its tilemap is gone would panic the renderer.
        if tile.written.is_some() && tilemaps.contains(tile.tilemap.0) {
            tile.paint(base, Vec4::ONE, writes);
            commands.entity(tile.entity).try_remove::<(TileBaseColor, WrittenColor)>();
        }
    };
    if visits_all {
        tiles.iter_mut().for_each(refresh);
    } else {
        for entity in edited.drain(..) {
            if let Ok(tile) = tiles.get_mut(entity) {
                refresh(tile);
            }
        }
        edited.shrink_to(SPARE_EDITS);
    }

    for (&tilemap, tinted) in by_tilemap.iter_mut() {
        tinted.forget_moved_tiles(|entity, position| {
            let Ok(tile) = tiles.get(entity) else { return false };
            position == tile.position.into() && tile.tilemap.0 == tilemap
        });
        if !visits_all {
            paint_changed_fog(tilemap, tinted, &buffers, &mut tiles, writes);
        }
    }
}

/// Adds every tile of some tilemaps to a list.
fn list_tiles_of(
    tilemaps: &EntityHashSet,
    owners: &Query<(Entity, &TilemapId), Allow<Disabled>>,
    list: &mut Vec<Entity>,
) {
    if tilemaps.is_empty() {
        return;
    }
    let mut is_wanted = remember_last(|tilemap| tilemaps.contains(&tilemap));
    for (tile, tilemap) in owners {
        if is_wanted(tilemap.0) {
            list.push(tile);
        }
    }
}

/// Paints the tiles of a tilemap whose fog changed. A tile with no base colour yet was painted just now.
fn paint_changed_fog(
    tilemap: Entity,
    tinted: &TintedTilemap,
    buffers: &FogBuffers,
    tiles: &mut Query<Tile, Allow<Disabled>>,
    writes: &mut TileWrites,
) {
    let tints = tinted.style.tints(buffers);
    let mut paint = |mut tile: TileItem| {
        if let Some(&TileBaseColor(base)) = tile.base.as_deref()
            && tile.tilemap.0 == tilemap
        {
            tile.paint(base, tints.of(tile.position.into()), writes);
        }
    };

    // A pass over all tiles is faster than looking up a third of them.
    let changed_count = tints.changed_count().min(tinted.style.size.element_product() as usize);
    if changed_count > FEW_CHANGES && changed_count > tiles.count() / 3 {
        tiles.iter_mut().for_each(paint);
        return;
    }

    tints.for_each_changed(|position| {
        tinted.entities_at(position).for_each(|entity| {
            if let Ok(tile) = tiles.get_mut(entity) {
                paint(tile);
            }
        });
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_white_tint_keeps_a_colour_in_its_own_space() {
        let color = Color::hsl(120.0, 0.5, 0.5);
        assert_eq!(multiply(color, Vec4::ONE), color);
    }

    #[test]
    fn the_black_of_the_fog_can_be_told_from_a_black_that_the_game_assigns() {
        let fogged = multiply(Color::WHITE, Vec4::W);
        assert_eq!(fogged, Color::BLACK);
        assert!(!is_same_bits(fogged, Color::BLACK));
        assert!(is_same_bits(fogged, fogged));
    }
}
