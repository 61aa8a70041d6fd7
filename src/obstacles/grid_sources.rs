//! Follows the components that give a whole map something at once, such as `MapWalls`.

use bevy::{
    ecs::{entity::EntityHashMap, entity_disabling::Disabled, system::SystemParam},
    prelude::*,
};

use super::{Height, Obstacles, heights::obstacle_height};
use crate::{
    map::{Layout, MapGrid, MapId, Maps, PerMap},
    warnings::{Warnings, check},
};

/// A component on a map's entity, with something for each tile.
pub(super) trait GridSource: Component + Default {
    /// What has been put on the map so far.
    type Stamped: Send + Sync + 'static;

    const WITH_NO_MAP: &str;
    const OF_ANOTHER_SIZE: &str;

    fn size(&self) -> UVec2;

    fn nothing_stamped(layout: &Layout) -> Self::Stamped;

    /// Changes the map from what is `stamped` to this.
    fn restamp(&self, stamped: &mut Self::Stamped, onto: Stamp, warnings: &mut Warnings);
}

/// Where a [`GridSource`] goes.
pub(super) struct Stamp<'a> {
    pub holder: Entity,
    /// The holder's `Height`, which makes its walls low.
    pub height: Option<f32>,
    pub layout: &'a Layout,
    pub obstacles: &'a mut Obstacles,
}

#[derive(SystemParam)]
pub(super) struct GridSources<'w, 's, C: GridSource> {
    maps: Res<'w, Maps>,
    obstacles: ResMut<'w, PerMap<Obstacles>>,
    sources: Query<'w, 's, (Entity, Ref<'static, C>, Option<&'static Height>), Allow<Disabled>>,
    gridless: Query<'w, 's, (), (Without<MapGrid>, Without<Children>)>,
    warnings: Warnings<'w>,
    stamped: Local<'s, EntityHashMap<(MapId, Option<f32>, <C as GridSource>::Stamped)>>,
}

pub(super) fn stamp_grids<C: GridSource>(inputs: GridSources<C>) {
    let GridSources { maps, mut obstacles, sources, gridless, mut warnings, mut stamped } = inputs;
    let obstacles = obstacles.bypass_change_detection();
    stamped.retain(|&holder, &mut (map, height, ref mut old)| {
        let now = sources.get(holder).map(|(.., now)| obstacle_height(holder, now, &mut warnings));
        let stays = maps.held_by(holder) == Some(map) && now == Ok(height);
        if !stays && maps.contains(map) {
            let onto =
                Stamp { holder, height, layout: &maps[map].layout, obstacles: &mut obstacles[map] };
            C::default().restamp(old, onto, &mut warnings);
        }
        stays
    });
    for (holder, source, height) in &sources {
        let Some(map) = maps.held_by(holder) else {
            if gridless.contains(holder) {
                warnings.report(
                    holder,
                    (C::WITH_NO_MAP, source.size().to_string()),
                    "it blocks nothing",
                );
            }
            continue;
        };
        if source.is_changed() || !stamped.contains_key(&holder) {
            let (layout, height) =
                (&maps[map].layout, obstacle_height(holder, height, &mut warnings));
            let sizes = (source.size(), layout.grid.size);
            let fits = check(sizes.0 == sizes.1, C::OF_ANOTHER_SIZE, sizes);
            warnings.accept(holder, fits, "only the tiles that both have count");
            let (.., old) =
                stamped.entry(holder).or_insert_with(|| (map, height, C::nothing_stamped(layout)));
            source.restamp(
                old,
                Stamp { holder, height, layout, obstacles: &mut obstacles[map] },
                &mut warnings,
            );
        }
    }
}
