//! Tints sprites with the fog of their tile.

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
    space::Spaces,
    support::warnings::{Warnings, describe},
};

/// Dims a `Sprite` with its tile, as [`FogOfWar`] does the tile itself. It is for stairs, trees and other props.
///
/// One that [`Covers`](crate::Covers) several tiles uses the least fogged one. The colour that your own
/// systems read and write stays yours: it is tinted after `Last`, and put back in `First`.
/// A sprite under a [`FogOverlay`](crate::FogOverlay) is left to that, so it is never dimmed twice.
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
    /// While they have their tints, each with its own colour and the one that it got.
    applied: Vec<(Entity, Color, Color)>,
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
    /// `None` outside the fog.
    fn tint(&self, prop: &PropItem, onlooker: Onlooker) -> Option<Vec4> {
        let spaces = &*self.spaces;
        let pose = prop.placement.pose_even_if_waiting(spaces)?;
        let cells =
            prop.extent.tiles(pose, IVec2::ZERO, spaces).cells(spaces[pose.space].layout.shape());
        let under = cells.filter_map(|cell| {
            let (map, tile) = spaces.tile_at(pose.space, cell)?;
            let buffer = self.buffers.of(map, onlooker)?;
            Some((map, buffer.opacity(tile), buffer.levels(tile)))
        });
        let (map, opacity, levels) =
            under.reduce(|(map, opacity, a), (.., b)| (map, opacity, FogLevels::max(a, b)))?;
        let (fog, _) = self.fogs.iter().find(|(_, maps)| maps.contains(&map))?;
        let tint = fog.palette(&self.viewer).tint(levels);
        let z = prop.transform.map_or(0.0, |transform| transform.translation().z);
        let tint = match self.overlaid.get(&map) {
            Some(overlay) if z < overlay.z && levels.explored == 0.0 => overlay.unexplored,
            Some(overlay) if z < overlay.z => Vec4::ONE,
            // It would stand out against the mist.
            Some(overlay) if overlay.is_covered => tint.with_w(levels.explored),
            _ => tint,
        };
        Some(tint.with_w(tint.w * opacity))
    }
}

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

pub(super) fn choose_tints(
    props: Query<Prop, (With<FogTint>, Without<SightDrawing>)>,
    fog: SpriteFog,
    (mut tinted_sprites, mut hidden): (ResMut<TintedSprites>, ResMut<HiddenEntities>),
    mut stand_ins: StandIns,
    mut warnings: Warnings,
) {
    let tints = &mut tinted_sprites.bypass_change_detection().tints;
    tints.clear();
    let is_split = fog.onlookers.is_split();
    let first = if is_split { fog.onlookers.all[0].0 } else { fog.viewer.team.into() };
    for prop in &props {
        let Some((sprite, &anchor)) = prop.sprite else {
            let fault = describe("a FogTint, but no Sprite", FogTint);
            warnings.report(
                prop.entity,
                fault,
                "nothing is tinted. Put it on each entity with a `Sprite`",
            );
            continue;
        };
        let Some(tint) = fog.tint(&prop, first) else { continue };
        if tint != Vec4::ONE {
            tints.push((prop.entity, tint));
        }
        if !is_split || prop.inherited.is_some_and(|shown| !shown.get()) {
            continue;
        }
        for (index, &(onlooker, _)) in fog.onlookers.all.iter().enumerate().skip(1) {
            if let Some(own) = fog.tint(&prop, onlooker).filter(|&own| own != tint)
                && hidden.bypass_change_detection().replace_for(prop.entity, 1 << index)
            {
                let sprite = Sprite { color: tinted(sprite.color, own), ..sprite.clone() };
                let place = prop.transform.copied().unwrap_or_default();
                stand_ins.show(prop.entity, onlooker, (sprite, anchor), place, prop.layers);
            }
        }
    }
    stand_ins.despawn_the_rest();
}

pub(super) fn apply_tints(
    mut sprites: Query<&mut Sprite>,
    mut tinted_sprites: ResMut<TintedSprites>,
) {
    let TintedSprites { tints, applied } = tinted_sprites.bypass_change_detection();
    for &(entity, tint) in tints.iter() {
        if let Ok(mut sprite) = sprites.get_mut(entity) {
            let color = &mut sprite.bypass_change_detection().color;
            let own = std::mem::replace(color, tinted(*color, tint));
            applied.push((entity, own, *color));
        }
    }
}

pub(super) fn restore_sprites(
    mut sprites: Query<&mut Sprite, Allow<Disabled>>,
    mut tinted_sprites: ResMut<TintedSprites>,
) {
    for (entity, own, given) in tinted_sprites.bypass_change_detection().applied.drain(..).rev() {
        if let Some(mut sprite) =
            sprites.get_mut(entity).ok().filter(|sprite| sprite.color == given)
        {
            sprite.bypass_change_detection().color = own;
        }
    }
}
