//! Hides tiles, which have no `Visibility` that the renderer reads.

use bevy::{
    camera::visibility::RenderLayers,
    ecs::{
        query::QueryData,
        system::{SystemChangeTick, SystemParam},
    },
    prelude::*,
};
use bevy_ecs_tilemap::prelude::*;

use super::{stand_ins::StandIns, texture::UnsettledTiles, writes::TileWrites};
use crate::{
    display::{Onlookers, Viewer},
    knowledge::TileTexture,
    render::{HiddenEntities, HideWhenUnexplored, HideWhenUnseen},
    sight::Team,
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

#[derive(QueryData)]
pub(super) struct Tilemap {
    size: &'static TilemapSize,
    grid_size: &'static TilemapGridSize,
    tile_size: &'static TilemapTileSize,
    kind: &'static TilemapType,
    anchor: Option<&'static TilemapAnchor>,
    spacing: Option<&'static TilemapSpacing>,
    texture: &'static TilemapTexture,
    transform: &'static GlobalTransform,
    inherited: Option<&'static InheritedVisibility>,
    layers: Option<&'static RenderLayers>,
}

#[derive(QueryData)]
pub(super) struct TileLook {
    position: &'static TilePos,
    texture: &'static TileTextureIndex,
    color: &'static TileColor,
    flip: Option<&'static TileFlip>,
    memory: Option<&'static TileTexture>,
}

#[derive(SystemParam)]
pub(super) struct SplitTiles<'w, 's> {
    looks: Query<'w, 's, TileLook>,
    tilemaps: Query<'w, 's, Tilemap>,
    images: Option<Res<'w, Assets<Image>>>,
    onlookers: Res<'w, Onlookers>,
    viewer: Res<'w, Viewer>,
    stand_ins: StandIns<'w, 's>,
}

impl SplitTiles<'_, '_> {
    /// If the onlookers must not all be shown a tile as it is, draws its stand-ins. Says whether that is so.
    fn stand_in_for(
        &mut self,
        tile: Entity,
        tilemap: Entity,
        is_visible: bool,
        hidden: &HiddenEntities,
    ) -> bool {
        let Ok(look) = self.looks.get(tile) else { return hidden.is_partly_hidden(tile) };
        let texture_for = |team: Team| match look.memory.and_then(|memory| memory.outdated.as_ref())
        {
            Some(memory) if team != self.viewer.team && self.viewer.has_fog => {
                memory.known_to(team)
            }
            _ => look.texture.0,
        };
        let differs = self
            .onlookers
            .all
            .iter()
            .any(|(onlooker, _)| texture_for(onlooker.team) != look.texture.0);
        if !differs && !hidden.is_partly_hidden(tile) {
            return false;
        }
        let tilemap = self
            .tilemaps
            .get(tilemap)
            .ok()
            .filter(|tilemap| is_visible && tilemap.inherited.is_none_or(|shown| shown.get()));
        let (Some(tilemap), Some(images)) = (tilemap, &self.images) else { return true };
        let anchor = tilemap.anchor.unwrap_or(&TilemapAnchor::None);
        let centre = look.position.center_in_world(
            tilemap.size,
            tilemap.grid_size,
            tilemap.tile_size,
            tilemap.kind,
            anchor,
        );
        let place = *tilemap.transform * Transform::from_translation(centre.extend(0.0));
        let flip = look.flip.copied().unwrap_or_default();
        for (index, &(onlooker, _)) in self.onlookers.all.iter().enumerate() {
            if hidden.is_shown_to(tile, 1 << index)
                && let Some(sprite) = tilemap.sprite_of(texture_for(onlooker.team), images)
            {
                let sprite =
                    Sprite { color: look.color.0, flip_x: flip.x, flip_y: flip.y, ..sprite };
                self.stand_ins.show(tile, onlooker, sprite, place, tilemap.layers);
            }
        }
        true
    }
}

impl TilemapItem<'_, '_> {
    fn sprite_of(&self, texture: u32, images: &Assets<Image>) -> Option<Sprite> {
        let size = Vec2::from(*self.tile_size);
        let (image, rect) = match &self.texture.image_handles()[..] {
            &[sheet] => {
                let gap = self.spacing.map_or(Vec2::ZERO, |&spacing| spacing.into());
                let columns = ((images.get(sheet)?.size_f32().x - gap.x) / (size.x + gap.x))
                    .round()
                    .max(1.0) as u32;
                let corner =
                    gap + uvec2(texture % columns, texture / columns).as_vec2() * (size + gap);
                (sheet, Some(Rect::from_corners(corner, corner + size)))
            }
            each => (*each.get(texture as usize)?, None),
        };
        Some(Sprite { image: image.clone(), rect, custom_size: Some(size), ..default() })
    }
}

pub(super) fn hide_tiles(
    hideable: Query<
        Entity,
        (
            With<TilemapId>,
            Or<(With<HideWhenUnseen>, With<HideWhenUnexplored>, With<TileBaseVisible>)>,
        ),
    >,
    mut tiles: Query<(&TilemapId, &mut TileVisible, Option<&mut TileBaseVisible>)>,
    (hidden, unsettled, tilemaps): (
        Res<HiddenEntities>,
        Res<UnsettledTiles>,
        Query<(), With<TilemapSize>>,
    ),
    mut split: SplitTiles,
    mut writes: ResMut<TileWrites>,
    ticks: SystemChangeTick,
    mut commands: Commands,
) {
    let is_split = split.onlookers.all.len() > 1 || split.onlookers.is_split();
    let remembered = unsettled
        .0
        .iter()
        .copied()
        .take_while(|_| is_split)
        .filter(|&tile| !hideable.contains(tile));
    for tile in hideable.iter().chain(remembered) {
        let Ok((tilemap, mut visible, base)) = tiles.get_mut(tile) else { continue };
        // A world that is loaded writes both at once, which is no assignment.
        let is_assigned = |base: &Mut<TileBaseVisible>| {
            visible.is_changed()
                && visible.last_changed().is_newer_than(base.last_changed(), ticks.this_run())
        };
        let own = base.as_ref().filter(|base| !is_assigned(base)).map_or(visible.0, |base| base.0);
        let is_hidden =
            hidden.is_hidden(tile) || is_split && split.stand_in_for(tile, tilemap.0, own, &hidden);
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
    split.stand_ins.despawn_the_rest();
}
