//! Hides tiles through `TileVisible`, since the renderer reads no `Visibility` of a tile.
//!
//! On a split screen, a tile that the players must see differently is hidden too. Each player who may
//! see it is shown a sprite as a stand-in.

use bevy::{
    camera::visibility::RenderLayers,
    ecs::{
        change_detection::Tick,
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

/// A tile's own `TileVisible`, while [`HideWhenUnseen`] or [`HideWhenUnexplored`] keeps `TileVisible` false.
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

/// What a stand-in needs to know of its tilemap.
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

/// What a stand-in needs to know of its tile.
#[derive(QueryData)]
pub(super) struct TileLook {
    position: &'static TilePos,
    texture: &'static TileTextureIndex,
    color: &'static TileColor,
    flip: Option<&'static TileFlip>,
    memory: Option<&'static TileTexture>,
}

/// Draws the stand-ins for tiles on a split screen.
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
    /// Draws the stand-ins of a tile, if the onlookers must not all be shown it as it is. Returns whether
    /// the tile itself must then be hidden.
    fn stand_in_for(
        &mut self,
        tile: Entity,
        tilemap: Entity,
        is_visible: bool,
        hidden: &HiddenEntities,
    ) -> bool {
        let Ok(look) = self.looks.get(tile) else { return hidden.is_partly_hidden(tile) };
        let texture_for = |team: Team| look.texture_for(team, &self.viewer);
        let onlookers = &self.onlookers.all;
        let is_remembered_differently =
            onlookers.iter().any(|(onlooker, _)| texture_for(onlooker.team) != look.texture.0);
        if !is_remembered_differently && !hidden.is_partly_hidden(tile) {
            return false;
        }

        let Ok(tilemap) = self.tilemaps.get(tilemap) else { return true };
        let Some(images) = &self.images else { return true };
        if !is_visible || tilemap.inherited.is_some_and(|shown| !shown.get()) {
            return true;
        }

        let place = tilemap.place_of(look.position);
        let flip = look.flip.copied().unwrap_or_default();
        for (index, &(onlooker, _)) in onlookers.iter().enumerate() {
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

impl TileLookItem<'_, '_> {
    /// Returns the texture that a team remembers. The tile itself has the one for the viewer's team.
    fn texture_for(&self, team: Team, viewer: &Viewer) -> u32 {
        match self.memory.and_then(|memory| memory.outdated.as_ref()) {
            Some(memory) if team != viewer.team && viewer.has_fog => memory.known_to(team),
            _ => self.texture.0,
        }
    }
}

impl TilemapItem<'_, '_> {
    fn place_of(&self, position: &TilePos) -> GlobalTransform {
        let anchor = self.anchor.unwrap_or(&TilemapAnchor::None);
        let centre =
            position.center_in_world(self.size, self.grid_size, self.tile_size, self.kind, anchor);
        *self.transform * Transform::from_translation(centre.extend(0.0))
    }

    /// Returns a sprite that looks like a tile with this texture, or `None` until its atlas is loaded.
    fn sprite_of(&self, texture: u32, images: &Assets<Image>) -> Option<Sprite> {
        let size = Vec2::from(*self.tile_size);
        let (image, rect) = match &self.texture.image_handles()[..] {
            &[atlas] => {
                let gap = self.spacing.map_or(Vec2::ZERO, |&spacing| spacing.into());
                let width = images.get(atlas)?.size_f32().x;
                (atlas, Some(rect_in_atlas(texture, size, gap, width)))
            }
            one_per_texture => (*one_per_texture.get(texture as usize)?, None),
        };
        Some(Sprite { image: image.clone(), rect, custom_size: Some(size), ..default() })
    }
}

/// Returns the pixels of one texture in an atlas, which has a gap around each of its tiles.
fn rect_in_atlas(texture: u32, tile_size: Vec2, gap: Vec2, atlas_width: f32) -> Rect {
    let stride = tile_size + gap;
    let columns = ((atlas_width - gap.x) / stride.x).round().max(1.0) as u32;
    let corner = gap + uvec2(texture % columns, texture / columns).as_vec2() * stride;
    Rect::from_corners(corner, corner + tile_size)
}

/// Returns whether the game wants a tile to be visible, whatever the fog has made of it.
fn own_visibility(
    visible: &Mut<TileVisible>,
    base: Option<&Mut<TileBaseVisible>>,
    now: Tick,
) -> bool {
    let Some(base) = base else { return visible.0 };
    // A world that is loaded writes both at once, which is no assignment.
    let is_assigned =
        visible.is_changed() && visible.last_changed().is_newer_than(base.last_changed(), now);
    if is_assigned { visible.0 } else { base.0 }
}

/// Hides the tiles that must not be shown as they are, and shows the others again.
pub(super) fn hide_tiles(
    hideable: Query<
        Entity,
        (
            With<TilemapId>,
            Or<(With<HideWhenUnseen>, With<HideWhenUnexplored>, With<TileBaseVisible>)>,
        ),
    >,
    mut tiles: Query<(&TilemapId, &mut TileVisible, Option<&mut TileBaseVisible>)>,
    hidden: Res<HiddenEntities>,
    unsettled: Res<UnsettledTiles>,
    tilemaps: Query<(), With<TilemapSize>>,
    mut split: SplitTiles,
    mut writes: ResMut<TileWrites>,
    ticks: SystemChangeTick,
    mut commands: Commands,
) {
    let is_split = split.onlookers.all.len() > 1 || split.onlookers.is_split();
    // On a split screen, a tile that the teams remember differently needs stand-ins too.
    let unsettled: &[Entity] = if is_split { &unsettled.0 } else { &[] };
    let others = unsettled.iter().copied().filter(|&tile| !hideable.contains(tile));

    for tile in hideable.iter().chain(others) {
        let Ok((tilemap, mut visible, base)) = tiles.get_mut(tile) else { continue };
        let own = own_visibility(&visible, base.as_ref(), ticks.this_run());
        let mut is_hidden = hidden.is_hidden(tile);
        if is_split && !is_hidden {
            is_hidden = split.stand_in_for(tile, tilemap.0, own, &hidden);
        }
        // To change a tile after its tilemap is gone would panic the renderer.
        if !tilemaps.contains(tilemap.0) {
            continue;
        }

        match base {
            Some(mut base) if is_hidden => {
                base.set_if_neq(TileBaseVisible(own));
            }
            Some(_) => {
                commands.entity(tile).try_remove::<TileBaseVisible>();
            }
            None if is_hidden => {
                commands.entity(tile).try_insert(TileBaseVisible(own));
            }
            None => {}
        }

        let is_shown = own && !is_hidden;
        if visible.0 != is_shown {
            visible.0 = is_shown;
            writes.bypass_change_detection().note(tile, tilemap);
        }
    }
    split.stand_ins.despawn_the_rest();
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_atlas_is_read_row_by_row_past_its_gaps() {
        // Three tiles of 16 pixels and four gaps of 2 make a row of 56.
        let rect = |texture| rect_in_atlas(texture, Vec2::splat(16.0), Vec2::splat(2.0), 56.0);
        assert_eq!(rect(0), Rect::new(2.0, 2.0, 18.0, 18.0));
        assert_eq!(rect(5), Rect::new(38.0, 20.0, 54.0, 36.0));
    }
}
