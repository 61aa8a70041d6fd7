//! Tints sprites with the fog of their tile.
//!
//! The game must never meet a tinted colour. So [`choose_tints`] only works the tints out,
//! [`apply_tints`] puts them on just before rendering, and [`restore_sprites`] takes them off again.

use bevy::{
    camera::visibility::RenderLayers,
    ecs::{entity_disabling::Disabled, query::QueryData, system::SystemParam},
    prelude::*,
    sprite::Anchor,
};

use super::stand_ins::StandIns;
use crate::{
    display::{FogBuffers, FogLevels, FogOfWar, Onlooker, Onlookers, ShownMaps, Viewer},
    placement::{Extent, Placement},
    render::{HiddenEntities, OverlaidMaps, SightDrawing},
    space::{MapId, Spaces},
    support::warnings::{Warnings, describe},
};

/// Dims a `Sprite` with its tile, as [`FogOfWar`] does the tile itself. It is for stairs, trees and other props.
///
/// One that [`Covers`](crate::Covers) several tiles uses the least fogged one. The colour that your own
/// systems read and write stays yours: it is tinted after `Last`, and put back in `First`.
/// A sprite under a [`FogOverlay`](crate::FogOverlay) is left to the overlay, so it is never dimmed twice.
///
/// On Bevy 0.20 the `Sprite` counts as changed when its tint does, and one with a `SpriteMaterial` might stay undimmed.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_sightline::FogTint;
/// # fn setup(mut commands: Commands) {
/// commands.spawn((Sprite::default(), FogTint));
/// # }
/// ```
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Reflect)]
#[reflect(Component, Default)]
#[require(Placement)]
#[type_path = "bevy_sightline"]
pub struct FogTint;

/// The sprites that are tinted in this frame.
#[derive(Resource, Default)]
pub(super) struct TintedSprites {
    pub tints: Vec<(Entity, Vec4)>,
    /// The tints that are on their sprites right now.
    applied: Vec<AppliedTint>,
}

struct AppliedTint {
    sprite: Entity,
    own_color: Color,
    tinted_color: Color,
}

/// The fog on the tiles that a sprite covers.
struct FogUnder {
    /// The map and the opacity of the first of those tiles.
    map: MapId,
    opacity: f32,
    /// The highest levels of any of them.
    levels: FogLevels,
}

/// All that decides the tint of a sprite.
#[derive(SystemParam)]
pub(super) struct SpriteFog<'w, 's> {
    fogs: Query<'w, 's, (&'static FogOfWar, &'static ShownMaps), Allow<Disabled>>,
    buffers: Res<'w, FogBuffers>,
    spaces: Res<'w, Spaces>,
    overlaid: Res<'w, OverlaidMaps>,
    onlookers: Res<'w, Onlookers>,
    viewer: Res<'w, Viewer>,
}

impl SpriteFog<'_, '_> {
    fn under(&self, prop: &PropItem, onlooker: Onlooker) -> Option<FogUnder> {
        let spaces = &*self.spaces;
        let pose = prop.placement.pose_even_if_waiting(spaces)?;
        let shape = spaces[pose.space].layout.shape();
        let cells = prop.extent.tiles(pose, IVec2::ZERO, spaces).cells(shape);
        let each = cells.filter_map(|cell| {
            let (map, tile) = spaces.tile_at(pose.space, cell)?;
            let buffer = self.buffers.of(map, onlooker)?;
            Some(FogUnder { map, opacity: buffer.opacity(tile), levels: buffer.levels(tile) })
        });
        each.reduce(|first, next| FogUnder { levels: first.levels.max(next.levels), ..first })
    }

    /// Returns the tint of a sprite for an onlooker, or `None` outside the fog.
    fn tint(&self, prop: &PropItem, onlooker: Onlooker) -> Option<Vec4> {
        let FogUnder { map, opacity, levels } = self.under(prop, onlooker)?;
        let (fog, _) = self.fogs.iter().find(|(_, maps)| maps.contains(&map))?;
        let tint = fog.palette(&self.viewer).tint(levels);

        let z = prop.transform.map_or(0.0, |transform| transform.translation().z);
        let tint = match self.overlaid.get(&map) {
            Some(overlay) if z < overlay.z && levels.explored == 0.0 => overlay.unexplored,
            Some(overlay) if z < overlay.z => Vec4::ONE,
            // Above the overlay, a dark sprite would stand out against the mist, so it fades out.
            Some(overlay) if overlay.is_covered => tint.with_w(levels.explored),
            _ => tint,
        };
        Some(tint.with_w(tint.w * opacity))
    }
}

/// An entity with a [`FogTint`].
#[derive(QueryData)]
pub(super) struct Prop {
    entity: Entity,
    sprite: Option<(&'static Sprite, &'static Anchor)>,
    placement: &'static Placement,
    extent: Extent,
    transform: Option<&'static GlobalTransform>,
    inherited: Option<&'static InheritedVisibility>,
    layers: Option<&'static RenderLayers>,
}

fn tinted(color: Color, tint: Vec4) -> Color {
    LinearRgba::from_vec4(color.to_linear().to_vec4() * tint).into()
}

/// Works out the tint of each sprite. On a split screen the sprite itself is tinted for the first
/// onlooker, and each other onlooker who needs another tint gets a stand-in.
pub(super) fn choose_tints(
    props: Query<Prop, (With<FogTint>, Without<SightDrawing>)>,
    fog: SpriteFog,
    mut tinted_sprites: ResMut<TintedSprites>,
    mut hidden: ResMut<HiddenEntities>,
    mut stand_ins: StandIns,
    mut warnings: Warnings,
) {
    let tints = &mut tinted_sprites.bypass_change_detection().tints;
    tints.clear();
    let is_split = fog.onlookers.is_split();
    let first_onlooker = if is_split { fog.onlookers.all[0].0 } else { fog.viewer.team.into() };

    for prop in &props {
        let Some((sprite, &anchor)) = prop.sprite else {
            const ADVICE: &str = "nothing is tinted. Put it on each entity with a `Sprite`";
            warnings.report(prop.entity, describe("a FogTint, but no Sprite", FogTint), ADVICE);
            continue;
        };
        let Some(first_tint) = fog.tint(&prop, first_onlooker) else { continue };
        if first_tint != Vec4::ONE {
            tints.push((prop.entity, first_tint));
        }

        if !is_split || prop.inherited.is_some_and(|shown| !shown.get()) {
            continue;
        }
        for (index, &(onlooker, _)) in fog.onlookers.all.iter().enumerate().skip(1) {
            let Some(tint) = fog.tint(&prop, onlooker) else { continue };
            if tint == first_tint {
                continue;
            }
            let is_shown = hidden.bypass_change_detection().replace_for(prop.entity, 1 << index);
            if is_shown {
                let sprite = Sprite { color: tinted(sprite.color, tint), ..sprite.clone() };
                let place = prop.transform.copied().unwrap_or_default();
                stand_ins.show(prop.entity, onlooker, (sprite, anchor), place, prop.layers);
            }
        }
    }
    stand_ins.despawn_the_rest();
}

/// Puts the tints on the sprites, without marking them as changed.
pub(super) fn apply_tints(
    mut sprites: Query<&mut Sprite>,
    mut tinted_sprites: ResMut<TintedSprites>,
) {
    let TintedSprites { tints, applied } = tinted_sprites.bypass_change_detection();
    for &(entity, tint) in tints.iter() {
        let Ok(mut sprite) = sprites.get_mut(entity) else { continue };
        let own_color = sprite.color;
        let tinted_color = tinted(own_color, tint);
        sprite.bypass_change_detection().color = tinted_color;
        applied.push(AppliedTint { sprite: entity, own_color, tinted_color });
    }
}

/// Gives the sprites their own colours back. A colour that was assigned in the meantime stays.
pub(super) fn restore_sprites(
    mut sprites: Query<&mut Sprite, Allow<Disabled>>,
    mut tinted_sprites: ResMut<TintedSprites>,
) {
    for applied in tinted_sprites.bypass_change_detection().applied.drain(..).rev() {
        if let Ok(mut sprite) = sprites.get_mut(applied.sprite)
            && sprite.color == applied.tinted_color
        {
            sprite.bypass_change_detection().color = applied.own_color;
        }
    }
}
