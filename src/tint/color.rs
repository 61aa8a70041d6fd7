//! Writes `TileColor`, which is the author's input as well as our output.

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
    /// The tile's own colour, with any assignment to `TileColor` taken in.
    fn take_base(&mut self) -> Color {
        let color = self.color.0;
        let Some(base) = &mut self.base else { return color };
        if let Some(&WrittenColor(written)) = self.written.as_deref()
            && (base.is_added() || !base.is_changed())
        {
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
    let product = (base.to_linear().to_vec4() * tint).map(|x| if x == 0.0 { -0.0 } else { x });
    LinearRgba::from_vec4(product).into()
}

fn is_same_bits(a: Color, b: Color) -> bool {
    match (a, b) {
        (Color::LinearRgba(a), Color::LinearRgba(b)) => {
            a.to_f32_array().map(f32::to_bits) == b.to_f32_array().map(f32::to_bits)
        }
        _ => a == b,
    }
}

pub(super) fn tint_tiles(
    mut tinted_tilemaps: ResMut<TintedTilemaps>,
    mut tiles: ParamSet<(Query<Tile, Allow<Disabled>>, Edited)>,
    (fogs, tilemaps): (Res<FogBuffers>, Query<(), With<TilemapSize>>),
    owners: Query<(Entity, &TilemapId), Allow<Disabled>>,
    mut writes: ResMut<TileWrites>,
    mut edited: Local<Vec<Entity>>,
    mut commands: Commands,
) {
    let TintedTilemaps { by_tilemap: tinted_tilemaps, any_released } =
        tinted_tilemaps.bypass_change_detection();
    if tinted_tilemaps.is_empty() && !*any_released {
        return;
    }

    let stale: EntityHashSet = tinted_tilemaps
        .iter()
        .filter(|tilemap| tilemap.1.is_stale)
        .map(|tilemap| *tilemap.0)
        .collect();
    let visits_all = std::mem::take(any_released) || stale.len() == tinted_tilemaps.len();
    if !visits_all {
        tiles.p1().list(&mut edited);
    }
    if !visits_all && !stale.is_empty() {
        // A chunk that streams in must not have the whole world painted again.
        let mut is_stale = remember_last(|tilemap| stale.contains(&tilemap));
        edited.extend(owners.iter().filter(|(_, tilemap)| is_stale(tilemap.0)).map(|tile| tile.0));
    }
    edited.sort_unstable();
    edited.dedup();
    let mut tiles = tiles.p0();
    let writes = writes.bypass_change_detection();
    let mut adopt = |mut tile: TileItem| {
        let base = tile.take_base();
        if let Some(tinted) = tinted_tilemaps.get_mut(&tile.tilemap.0) {
            tinted.place(tile.entity, tile.position.into());
            tile.paint(base, tinted.style.on(&fogs).of(tile.position.into()), writes);
            if tile.written.is_none() || tile.base.is_none() {
                commands
                    .entity(tile.entity)
                    .try_insert((TileBaseColor(base), WrittenColor(tile.color.0)));
            }
        // Changing a tile whose tilemap is gone would panic the renderer.
        } else if tile.written.is_some() && tilemaps.contains(tile.tilemap.0) {
            tile.paint(base, Vec4::ONE, writes);
            commands.entity(tile.entity).try_remove::<(TileBaseColor, WrittenColor)>();
        }
    };
    if visits_all {
        tiles.iter_mut().for_each(adopt);
    } else {
        edited.drain(..).for_each(|entity| _ = tiles.get_mut(entity).map(&mut adopt));
        // The frame after a spawn finds every tile.
        edited.shrink_to(1024);
    }

    for (&tilemap, tinted) in tinted_tilemaps.iter_mut() {
        let is_at =
            |tile: (&TilePos, &TilemapId), at: UVec2| at == tile.0.into() && tile.1.0 == tilemap;
        tinted.prune(|entity, at| {
            tiles.get(entity).is_ok_and(|tile| is_at((tile.position, tile.tilemap), at))
        });
        if !visits_all {
            repaint(tilemap, tinted, &fogs, &mut tiles, writes);
        }
    }
}

/// Paints the tiles of a tilemap whose fog changed. One with no base colour yet was painted just now.
fn repaint(
    tilemap: Entity,
    tinted: &TintedTilemap,
    fog: &FogBuffers,
    tiles: &mut Query<Tile, Allow<Disabled>>,
    writes: &mut TileWrites,
) {
    let tints = tinted.style.on(fog);
    let mut paint = |mut tile: TileItem| {
        if let Some(&TileBaseColor(base)) = tile.base.as_deref()
            && tile.tilemap.0 == tilemap
        {
            tile.paint(base, tints.of(tile.position.into()), writes);
        }
    };
    // A pass over all tiles beats looking up a good part of them.
    let changed_count = tints.changed_count().min(tinted.style.size.element_product() as usize);
    if changed_count > 1024 && changed_count > tiles.count() / 3 {
        return tiles.iter_mut().for_each(paint);
    }
    tints.for_each_changed(|at| {
        tinted.entities_at(at).for_each(|entity| _ = tiles.get_mut(entity).map(&mut paint));
    });
}
