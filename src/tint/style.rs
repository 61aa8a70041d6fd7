//! Which fog a tilemap is under, and the tint that gives each of its tiles.

use bevy::{
    ecs::{entity_disabling::Disabled, system::SystemParam},
    prelude::*,
};

use crate::{
    display::{DisplayedFog, DisplayedMap, FogLevels, FogOfWar, OtherTeams, Palette},
    geometry::MAX_MAP_SIDE,
    map::{Hierarchy, Layout, MapId, Maps},
    sight::TeamMask,
    warnings::{Warnings, check},
};

/// All that decides a tile's tint, apart from the fog itself.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct TintStyle {
    /// The entity with the `FogOfWar`.
    pub holder: Entity,
    /// The map whose fog it shows.
    map: Option<MapId>,
    pub is_enabled: bool,
    palette: Palette,
    pub size: UVec2,
    fit: Fit,
    /// If an overlay draws the fog, the tint that unexplored tiles still get.
    overlaid: Option<Vec4>,
    /// The teams that the overlay shows beside the local one. A tile must be clear for each.
    other_teams: TeamMask,
}

/// How a tilemap's tiles relate to its map's.
#[derive(Clone, Copy, PartialEq)]
enum Fit {
    /// No sight update has seen it yet, or the fog is of another map.
    Unknown,
    Same,
    Other {
        layer: Layout,
        map: Layout,
    },
}

impl TintStyle {
    fn shown_in<'a>(&self, fog: &'a DisplayedFog) -> impl Iterator<Item = &'a DisplayedMap> {
        let others = self.other_teams.iter().filter_map(|team| fog.of(self.map?, team));
        self.map.and_then(|map| fog.get(&map)).into_iter().chain(others)
    }

    /// Whether any tile may have changed in this frame.
    pub fn is_renewed(&self, fog: &DisplayedFog) -> bool {
        self.shown_in(fog).any(|shown| shown.is_renewed)
    }

    /// A tile that spans several of the map's takes the best of them.
    fn levels(&self, tile: UVec2, fog: &DisplayedMap) -> FogLevels {
        match &self.fit {
            Fit::Unknown => FogLevels::default(),
            Fit::Same => fog.levels(tile),
            // Outside the map there is no fog.
            Fit::Other { layer, map } => (layer.overlaps(tile, map).map(|tile| fog.levels(tile)))
                .reduce(FogLevels::max)
                .unwrap_or(FogLevels::FULL),
        }
    }

    pub fn tint(&self, tile: UVec2, fog: &DisplayedFog) -> Vec4 {
        let levels = self.shown_in(fog).map(|shown| self.levels(tile, shown));
        let levels = levels.fold(FogLevels::default(), FogLevels::max);
        match self.overlaid {
            Some(unexplored) if levels.explored == 0.0 => unexplored,
            Some(_) => Vec4::ONE,
            None => self.palette.tint(levels),
        }
    }

    /// Visits the tilemap's own tiles whose fog changed in this frame.
    pub fn for_each_changed(&self, fog: &DisplayedFog, mut visit: impl FnMut(UVec2)) {
        for map_tile in self.shown_in(fog).flat_map(DisplayedMap::changed) {
            match &self.fit {
                Fit::Unknown => {}
                Fit::Same => visit(map_tile),
                Fit::Other { layer, map } => map.overlaps(map_tile, layer).for_each(&mut visit),
            }
        }
    }
}

#[derive(SystemParam)]
pub(super) struct TintStyles<'w, 's> {
    fogs: Query<'w, 's, (Entity, &'static FogOfWar, &'static DisplayedFog), Allow<Disabled>>,
    #[cfg(feature = "render")]
    overlaid: Res<'w, crate::render::OverlaidMaps>,
    other_teams: Res<'w, OtherTeams>,
    maps: Res<'w, Maps>,
    hierarchy: Hierarchy<'w, 's>,
}

impl TintStyles<'_, '_> {
    /// The style of a tilemap and the fog that it shows, if it is under a `FogOfWar`.
    pub fn of(
        &self,
        tilemap: Entity,
        size: UVec2,
        warnings: &mut Warnings,
    ) -> Option<(TintStyle, &DisplayedFog)> {
        let Self { maps, hierarchy, .. } = self;
        let fog = hierarchy.upwards(tilemap).find_map(|ancestor| self.fogs.get(ancestor).ok());
        let (holder, fog, displayed) = fog.filter(|_| size.max_element() <= MAX_MAP_SIDE)?;
        let layer = maps.layers.get(&tilemap);
        let map = if hierarchy.world_of(tilemap).is_some() {
            layer.and_then(|layer| maps.map_of_layer(layer))
        } else {
            let [own, fogged] =
                [tilemap, holder].map(|it| hierarchy.layer_name(it).unwrap_or_default());
            let names =
                check(own == fogged, "another map name than the FogOfWar above it", (own, fogged));
            warnings
                .accept(tilemap, names, "it stays dark until its own map has a FogOfWar")
                .and(maps.held_by(holder))
        };
        #[cfg(feature = "render")]
        let overlaid = map.and_then(|map| Some(self.overlaid.get(&map)?.unexplored));
        #[cfg(not(feature = "render"))]
        let overlaid = None;
        let fit = match layer.map(|layer| layer.layout).zip(map.map(|map| maps[map].layout)) {
            None => Fit::Unknown,
            Some((layer, map)) if layer.lines_up_with(&map) && size.cmple(map.grid.size).all() => {
                Fit::Same
            }
            Some((layer, map)) => Fit::Other { layer, map },
        };
        let (is_enabled, palette) = (fog.enabled, fog.palette());
        let other_teams = if overlaid.is_some() { self.other_teams.0 } else { default() };
        Some((
            TintStyle { holder, map, is_enabled, palette, size, fit, overlaid, other_teams },
            displayed,
        ))
    }
}
