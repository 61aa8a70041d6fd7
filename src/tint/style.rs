//! Which fog a tilemap is under, and the tint that gives each of its tiles.

use bevy::{
    ecs::{entity_disabling::Disabled, system::SystemParam},
    platform::collections::HashSet,
    prelude::*,
};
use smallvec::SmallVec;

use crate::{
    display::{FogBuffer, FogBuffers, FogLevels, FogOfWar, Onlookers, Palette, Viewer},
    geometry::MAX_MAP_SIDE,
    sight::TeamMask,
    space::{Hierarchy, Layout, MapId, Spaces},
    support::warnings::{Warnings, check},
};

/// All that decides a tile's tint, apart from the fog itself.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct TintStyle {
    /// The map whose fog it shows.
    map: Option<MapId>,
    pub is_enabled: bool,
    palette: Palette,
    pub size: UVec2,
    fit: Fit,
    /// If an overlay draws the fog, the tint that unexplored tiles still get.
    overlaid: Option<Vec4>,
    /// The teams that are shown it. Under an overlay there may be several, and a tile must be clear for each.
    teams: TeamMask,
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
    fn shown_in<'a>(&self, buffers: &'a FogBuffers) -> impl Iterator<Item = &'a FogBuffer> {
        self.teams.iter().filter_map(|team| buffers.of(self.map?, team))
    }

    /// Whether any tile may have changed in this frame.
    pub fn is_renewed(&self, buffers: &FogBuffers) -> bool {
        self.shown_in(buffers).any(|shown| shown.is_renewed)
    }

    pub fn on<'a>(&'a self, buffers: &'a FogBuffers) -> Tints<'a> {
        Tints { style: self, shown: self.shown_in(buffers).collect() }
    }
}

/// The tint of each tile of a tilemap in this frame.
pub(super) struct Tints<'a> {
    style: &'a TintStyle,
    shown: SmallVec<[&'a FogBuffer; 2]>,
}

impl Tints<'_> {
    #[inline]
    pub fn of(&self, tile: UVec2) -> Vec4 {
        let levels = self.shown.iter().map(|shown| match &self.style.fit {
            Fit::Unknown => FogLevels::default(),
            Fit::Same => shown.levels(tile),
            Fit::Other { layer, map } => clearest(layer.overlaps(tile, map), shown),
        });
        let levels = levels.fold(FogLevels::default(), FogLevels::max);
        let tint = match self.style.overlaid {
            Some(unexplored) if levels.explored == 0.0 => unexplored,
            Some(_) => Vec4::ONE,
            None => self.style.palette.tint(levels),
        };
        tint.with_w(tint.w * self.opacity_of(tile))
    }

    #[inline]
    fn opacity_of(&self, tile: UVec2) -> f32 {
        let Some(shown) = self.shown.first() else { return 1.0 };
        match &self.style.fit {
            Fit::Unknown => 1.0,
            Fit::Same => shown.opacity(tile),
            Fit::Other { layer, map } => {
                map.tile_under(layer.centre_of(tile)).map_or(1.0, |tile| shown.opacity(tile))
            }
        }
    }

    /// How many of the map's tiles changed their fog in this frame.
    #[cfg(feature = "tilemap")]
    pub fn changed_count(&self) -> usize {
        self.shown.iter().map(|shown| shown.changed_count()).sum()
    }

    /// Visits the tilemap's own tiles whose fog changed in this frame.
    pub fn for_each_changed(&self, visit: impl FnMut(UVec2)) {
        let changed = self.shown.iter().flat_map(|shown| shown.changed());
        match &self.style.fit {
            Fit::Unknown => {}
            Fit::Same => changed.for_each(visit),
            // Many of the map's tiles lie under one tile of a coarse layer, which is slow to tint.
            Fit::Other { layer, map } => {
                let mut visited = HashSet::new();
                let tiles = changed.flat_map(|tile| map.overlaps(tile, layer));
                tiles.filter(|&tile| visited.insert(tile)).for_each(visit);
            }
        }
    }
}

/// A tile that spans several of the map's takes the best of them. Outside the map there is no fog.
#[inline(never)]
fn clearest(tiles: impl Iterator<Item = UVec2>, fog: &FogBuffer) -> FogLevels {
    let mut best = None;
    for levels in tiles.map(|tile| fog.levels(tile)) {
        if *best.insert(levels.max(best.unwrap_or_default())) == FogLevels::FULL {
            break;
        }
    }
    best.unwrap_or(FogLevels::FULL)
}

#[derive(SystemParam)]
pub(super) struct TintStyles<'w, 's> {
    fogs: Query<'w, 's, (Entity, &'static FogOfWar), Allow<Disabled>>,
    #[cfg(feature = "render")]
    overlaid: Res<'w, crate::render::OverlaidMaps>,
    onlookers: Res<'w, Onlookers>,
    buffers: Res<'w, FogBuffers>,
    viewer: Res<'w, Viewer>,
    spaces: Res<'w, Spaces>,
    hierarchy: Hierarchy<'w, 's>,
}

impl TintStyles<'_, '_> {
    /// The style of a tilemap and the fog that it shows, if it is under a `FogOfWar`.
    pub fn of(
        &self,
        tilemap: Entity,
        size: UVec2,
        warnings: &mut Warnings,
    ) -> Option<(TintStyle, &FogBuffers)> {
        let Self { spaces, hierarchy, .. } = self;
        let fog = hierarchy.upwards(tilemap).find_map(|ancestor| self.fogs.get(ancestor).ok());
        let (holder, fog) = fog.filter(|_| size.max_element() <= MAX_MAP_SIDE)?;
        let layer = spaces.layers.get(&tilemap);
        let map = if hierarchy.world_of(tilemap).is_some() {
            layer.and_then(|layer| spaces.map_of_layer(layer))
        } else {
            let [own, fogged] =
                [tilemap, holder].map(|entity| hierarchy.layer_name(entity).unwrap_or_default());
            let names =
                check(own == fogged, "another map name than the FogOfWar above it", (own, fogged));
            warnings
                .accept(tilemap, names, "it stays dark until its own map has a FogOfWar")
                .and(spaces.map_held_by(holder))
        };
        #[cfg(feature = "render")]
        let overlaid = map.and_then(|map| Some(self.overlaid.get(&map)?.unexplored));
        #[cfg(not(feature = "render"))]
        let overlaid = None;
        let fit = match layer.map(|layer| layer.layout).zip(map.map(|map| spaces[map].layout)) {
            None => Fit::Unknown,
            Some((layer, map)) if layer.lines_up_with(&map) && size.cmple(map.grid.size).all() => {
                Fit::Same
            }
            Some((layer, map)) => Fit::Other { layer, map },
        };
        let is_enabled = fog.enabled;
        let palette = fog.palette(&self.viewer);
        let teams =
            if overlaid.is_some() { self.onlookers.teams } else { TeamMask::of(self.viewer.team) };
        Some((TintStyle { map, is_enabled, palette, size, fit, overlaid, teams }, &self.buffers))
    }
}
