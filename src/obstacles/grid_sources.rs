//! Follows the components that give a whole map something at once, such as `MapWalls`.

use bevy::{
    ecs::{entity::EntityHashMap, entity_disabling::Disabled, system::SystemParam},
    prelude::*,
};

use super::{Material, MaterialInputs, Obstacles};
use crate::{
    map::{Footprint, Layout, MapGrid, MapId, Maps, PerMap},
    warnings::{Warnings, check, describe},
};

/// A component on a map's entity, with something for each tile.
pub(super) trait GridSource: Component + Default {
    /// What has been put on the map so far.
    type Stamped: Send + Sync + 'static;

    const WITH_NO_MAP: &str;
    const OF_ANOTHER_SIZE: &str;

    fn size(&self) -> UVec2;

    /// One that is not in use gives the map nothing, and gets no warning.
    fn is_in_use(&self) -> bool {
        true
    }

    fn nothing_stamped(footprint: Footprint) -> Self::Stamped;

    /// Changes the map from what is `stamped` to this.
    fn restamp(&self, stamped: &mut Self::Stamped, onto: Stamp, warnings: &mut Warnings);
}

/// Where a [`GridSource`] goes.
pub(super) struct Stamp<'a> {
    pub holder: Entity,
    /// That of the holder, and so of all its walls.
    pub material: Material,
    /// That of the holder's map, which may be a chunk.
    pub footprint: Footprint,
    /// The entity of its space, and that space's layout and obstacles.
    pub root: Option<Entity>,
    pub layout: &'a Layout,
    pub obstacles: &'a mut Obstacles,
}

/// What one holder has put on its map. A chunk's part must be taken off its world when the chunk goes.
struct Stamped<C: GridSource> {
    map: MapId,
    space: MapId,
    footprint: Footprint,
    material: Material,
    contents: C::Stamped,
}

impl<C: GridSource> Stamped<C> {
    fn follow(
        &mut self,
        source: &C,
        holder: Entity,
        maps: &Maps,
        obstacles: &mut PerMap<Obstacles>,
        warnings: &mut Warnings,
    ) {
        let Self { space, footprint, material, .. } = *self;
        let (root, layout, obstacles) =
            (maps[space].entity(), &maps[space].layout, &mut obstacles[space]);
        source.restamp(
            &mut self.contents,
            Stamp { holder, material, footprint, root, layout, obstacles },
            warnings,
        );
    }
}

#[derive(SystemParam)]
pub(super) struct GridSources<'w, 's, C: GridSource> {
    maps: Res<'w, Maps>,
    obstacles: ResMut<'w, PerMap<Obstacles>>,
    sources: Query<'w, 's, (Entity, Ref<'static, C>, MaterialInputs), Allow<Disabled>>,
    gridless: Query<'w, 's, (), (Without<MapGrid>, Without<Children>)>,
    warnings: Warnings<'w>,
    stamped: Local<'s, EntityHashMap<Stamped<C>>>,
}

pub(super) fn stamp_grids<C: GridSource>(inputs: GridSources<C>) {
    let GridSources { maps, mut obstacles, sources, gridless, mut warnings, mut stamped } = inputs;
    let obstacles = obstacles.bypass_change_detection();
    stamped.retain(|&holder, old| {
        let source = sources.get(holder).ok().filter(|(_, source, _)| source.is_in_use());
        let material = source.map(|(.., material)| material.read(&mut warnings));
        let stays = maps.held_by(holder) == Some(old.map) && material == Some(old.material);
        if !stays && maps.contains(old.space) {
            old.follow(&C::default(), holder, &maps, obstacles, &mut warnings);
        }
        stays
    });
    for (holder, source, material) in sources.iter().filter(|(_, source, _)| source.is_in_use()) {
        if !source.is_changed() && stamped.contains_key(&holder) {
            continue;
        }
        let Some(map) = maps.held_by(holder) else {
            if gridless.contains(holder) {
                warnings.report(
                    holder,
                    describe(C::WITH_NO_MAP, source.size()),
                    "it blocks nothing",
                );
            }
            continue;
        };
        if maps[map].world.is_some() {
            let fault = describe("a grid of walls or heights, but is a world", source.size());
            warnings.report(holder, fault, "that does nothing. Give each chunk its own");
            continue;
        }
        let (footprint, material) = (maps[map].footprint(), material.read(&mut warnings));
        let sizes = (source.size(), footprint.size);
        warnings.accept(
            holder,
            check(sizes.0 == sizes.1, C::OF_ANOTHER_SIZE, sizes),
            "only the tiles that both have count",
        );
        let new = || Stamped {
            map,
            space: maps[map].space,
            footprint,
            material,
            contents: C::nothing_stamped(footprint),
        };
        stamped.entry(holder).or_insert_with(new).follow(
            &source,
            holder,
            &maps,
            obstacles,
            &mut warnings,
        );
    }
}
