//! Tints sprites with the fog of their tile.

use bevy::{ecs::entity_disabling::Disabled, prelude::*};

use crate::{
    display::{Cameras, DisplayedFog, FogLevels, FogOfWar, Viewer},
    placement::{Extent, Placement},
    render::OverlaidMaps,
    space::Spaces,
    warnings::{Warnings, describe},
};

/// Dims a `Sprite` with its tile, as [`FogOfWar`] does the tile itself. It is for stairs, trees and other props.
///
/// One that [`Covers`](crate::Covers) several tiles uses the least fogged one. The colour that your own
/// systems read and write stays yours: it is tinted in [`SightSystems::Present`](crate::SightSystems::Present), and put back in `First`.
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

/// The sprites that are tinted now, each with its own colour and the one that it got.
#[derive(Resource, Default)]
pub(super) struct TintedSprites(pub Vec<(Entity, Color, Color)>);

pub(super) fn tint_sprites(
    mut sprites: Query<
        (Entity, Option<&mut Sprite>, &Placement, Extent, Option<&GlobalTransform>),
        With<FogTint>,
    >,
    fogs: Query<(&FogOfWar, &DisplayedFog), Allow<Disabled>>,
    (spaces, overlaid, cameras): (Res<Spaces>, Res<OverlaidMaps>, Res<Cameras>),
    (mut tinted, viewer): (ResMut<TintedSprites>, Res<Viewer>),
    mut warnings: Warnings,
) {
    for (entity, sprite, placement, extent, transform) in &mut sprites {
        let Some(mut sprite) = sprite else {
            let fault = describe("a FogTint, but no Sprite", FogTint);
            warnings.report(
                entity,
                fault,
                "nothing is tinted. Put it on each entity with a `Sprite`",
            );
            continue;
        };
        let Some(pose) = placement.pose_even_if_waiting(&spaces) else { continue };
        let cells =
            extent.tiles(pose, IVec2::ZERO, &spaces).cells(spaces[pose.space].layout.shape());
        let under = cells.filter_map(|cell| {
            let (map, tile) = spaces.tile_at(pose.space, cell)?;
            let (fog, shown) =
                fogs.iter().find_map(|(fog, shown)| Some((fog, shown.get(&map)?)))?;
            Some((map, fog, shown.opacity(tile), shown.levels(tile)))
        });
        let clearest = under
            .reduce(|(map, fog, opacity, a), (.., b)| (map, fog, opacity, FogLevels::max(a, b)));
        let Some((map, fog, opacity, levels)) = clearest else { continue };
        let z = transform.map_or(0.0, |transform| transform.translation().z);
        let tint = match overlaid.get(&map) {
            Some(overlay) if z < overlay.z && levels.explored == 0.0 && !cameras.is_split() => {
                overlay.unexplored
            }
            Some(overlay) if z < overlay.z => Vec4::ONE,
            // It would stand out against the mist.
            Some(overlay) if overlay.is_covered => {
                fog.palette(&viewer).tint(levels).with_w(levels.explored)
            }
            _ => fog.palette(&viewer).tint(levels),
        };
        let tint = tint.with_w(tint.w * opacity);
        if tint != Vec4::ONE {
            let color = &mut sprite.bypass_change_detection().color;
            let own = std::mem::replace(
                color,
                LinearRgba::from_vec4(color.to_linear().to_vec4() * tint).into(),
            );
            tinted.bypass_change_detection().0.push((entity, own, *color));
        }
    }
}

pub(super) fn restore_sprites(
    mut sprites: Query<&mut Sprite, Allow<Disabled>>,
    mut tinted: ResMut<TintedSprites>,
) {
    for (entity, own, given) in tinted.bypass_change_detection().0.drain(..).rev() {
        if let Some(mut sprite) =
            sprites.get_mut(entity).ok().filter(|sprite| sprite.color == given)
        {
            sprite.bypass_change_detection().color = own;
        }
    }
}
