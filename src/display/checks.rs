//! Warns about a `FogOfWar` that can show nothing.

use std::time::Duration;

use bevy::prelude::*;

use super::{FogOfWar, ShownMaps};
use crate::{
    space::{Hierarchy, LOADING_TIME, NO_TILEMAP, Spaces},
    support::warnings::{Warnings, describe},
};

/// On an entity that draws fog itself, so that a `FogOfWar` needs no tiles to tint.
#[derive(Component, Default)]
pub(crate) struct DrawsFog;

/// Checks each `FogOfWar` from the frame after it was added, until it is known whether it works.
pub(super) fn check_fogs(
    new: Query<Entity, Added<FogOfWar>>,
    fogs: Query<(&ShownMaps, Has<DrawsFog>), With<FogOfWar>>,
    other_drawers: Query<(), (With<DrawsFog>, Without<FogOfWar>)>,
    spaces: Res<Spaces>,
    hierarchy: Hierarchy,
    mut unchecked: Local<Vec<(Entity, Duration)>>,
    time: Option<Res<Time<Real>>>,
    mut warnings: Warnings,
) {
    let now = time.map_or(Duration::ZERO, |time| time.elapsed());
    unchecked.retain(|&(holder, since)| {
        let Ok((shown, draws_fog)) = fogs.get(holder) else { return false };
        let is_under = |entity| hierarchy.upwards(entity).any(|ancestor| ancestor == holder);
        let has_tilemap =
            |layer: &Entity| spaces.layers[layer].layout.grid.has_pictures() && is_under(*layer);
        let draws_fog = draws_fog || !other_drawers.is_empty();
        let works = shown.iter().any(|&map| draws_fog || spaces[map].layers.iter().any(has_tilemap));
        if works {
            return false;
        }

        // Its tilemaps may still be loading, while an old level of that name is shown.
        let is_late =
            spaces.layers.contains_key(&holder) || now.saturating_sub(since) >= LOADING_TIME;
        if shown.is_empty() || !is_late {
            return true;
        }

        const ADVICE: &str = "it shows no fog. Put it on a tilemap or its parent, or add a `MapGrid` \
            and a `FogOverlay`";
        warnings.report(holder, describe(NO_TILEMAP, format_args!("no tiles under it")), ADVICE);
        false
    });
    unchecked.extend(new.iter().map(|holder| (holder, now)));
}
