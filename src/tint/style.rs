//! Finds the fog that a tilemap is under, and the tint of each of its tiles.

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
    /// The map whose fog the tilemap shows.
    map: Option<MapId>,
    pub is_enabled: bool,
    palette: Palette,
    /// The size of the tilemap, in its own tiles.
    pub size: UVec2,
    fit: Fit,
    /// If an overlay draws the fog, the tint that unexplored tiles still get.
    overlaid: Option<Vec4>,
    /// The teams whose fog counts. Under an overlay there may be several, and a tile takes the clearest.
    teams: TeamMask,
}

/// How a tilemap's tiles relate to its map's.
#[derive(Clone, Copy, PartialEq)]
enum Fit {
    /// No sight update has seen the tilemap yet, or the fog is of another map. Every tile is unexplored.
    Unknown,
    /// Each tile is the map's tile at the same position.
    Same,
    /// The tilemap has another grid or place, so a tile may overlap several of the map's.
    Other { layer: Layout, map: Layout },
}

impl TintStyle {
    fn shown_buffers<'a>(&self, buffers: &'a FogBuffers) -> impl Iterator<Item = &'a FogBuffer> {
        self.teams.iter().filter_map(|team| buffers.of(self.map?, team))
    }

    /// Whether any tile may have changed in this frame.
    pub fn is_renewed(&self, buffers: &FogBuffers) -> bool {
        self.shown_buffers(buffers).any(|shown| shown.is_renewed)
    }

    /// Joins the style with this frame's fog.
    pub fn tints<'a>(&'a self, buffers: &'a FogBuffers) -> Tints<'a> {
        Tints { style: self, shown: self.shown_buffers(buffers).collect() }
    }
}

/// The tint of each tile of a tilemap in this frame.
pub(super) struct Tints<'a> {
    style: &'a TintStyle,
    shown: SmallVec<[&'a FogBuffer; 2]>,
}

impl Tints<'_> {
    /// Returns the tint of one of the tilemap's tiles, in linear colour.
    #[inline]
    pub fn of(&self, tile: UVec2) -> Vec4 {
        let mut levels = FogLevels::default();
        for shown in &self.shown {
            levels = levels.max(match &self.style.fit {
                Fit::Unknown => FogLevels::default(),
                Fit::Same => shown.levels(tile),
                Fit::Other { layer, map } => clearest(layer.overlaps(tile, map), shown),
            });
        }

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
    pub fn for_each_changed(&self, mut visit: impl FnMut(UVec2)) {
        let changed = self.shown.iter().flat_map(|shown| shown.changed());
        match &self.style.fit {
            Fit::Unknown => {}
            Fit::Same => changed.for_each(visit),
            // Many of the map's tiles lie under one tile of a coarse layer, which is slow to tint.
            Fit::Other { layer, map } => {
                let mut visited = HashSet::new();
                for tile in changed.flat_map(|tile| map.overlaps(tile, layer)) {
                    let is_new = visited.insert(tile);
                    if is_new {
                        visit(tile);
                    }
                }
            }
        }
    }
}

/// Returns the highest levels of some of the map's tiles. With no tiles it is outside the map, where there is no fog.
#[inline(never)]
fn clearest(tiles: impl Iterator<Item = UVec2>, fog: &FogBuffer) -> FogLevels {
    let mut best = None;
    for tile in tiles {
        let levels = fog.levels(tile).max(best.unwrap_or_default());
        best = Some(levels);
        if levels == FogLevels::FULL {
            break;
        }
    }
    best.unwrap_or(FogLevels::FULL)
}

/// Works out the [`TintStyle`] of a tilemap.
#[derive(SystemParam)]
pub(super) struct TintStyles<'w, 's> {
    fogs: Query<'w, 's, (Entity, &'static FogOfWar), Allow<Disabled>>,
    #[cfg(feature = "render")]
    overlaid: Res<'w, crate::render::OverlaidMaps>,
    onlookers: Res<'w, Onlookers>,
    pub buffers: Res<'w, FogBuffers>,
    viewer: Res<'w, Viewer>,
    spaces: Res<'w, Spaces>,
    hierarchy: Hierarchy<'w, 's>,
}

impl TintStyles<'_, '_> {
    /// Returns the style of a tilemap, if it is under a `FogOfWar`.
    pub fn of(&self, tilemap: Entity, size: UVec2, warnings: &mut Warnings) -> Option<TintStyle> {
        if size.max_element() > MAX_MAP_SIDE {
            return None;
        }
        let (holder, fog) =
            self.hierarchy.upwards(tilemap).find_map(|ancestor| self.fogs.get(ancestor).ok())?;
        let map = self.map_of(tilemap, holder, warnings);

        #[cfg(feature = "render")]
        let overlaid = map.and_then(|map| Some(self.overlaid.get(&map)?.unexplored));
        #[cfg(not(feature = "render"))]
        let overlaid = None;
        let teams =
            if overlaid.is_some() { self.onlookers.teams } else { TeamMask::of(self.viewer.team) };

        Some(TintStyle {
            map,
            is_enabled: fog.enabled,
            palette: fog.palette(&self.viewer),
            size,
            fit: self.fit_of(tilemap, size, map),
            overlaid,
            teams,
        })
    }

    /// Returns the map whose fog a tilemap shows. `holder` is the entity with the `FogOfWar`.
    fn map_of(&self, tilemap: Entity, holder: Entity, warnings: &mut Warnings) -> Option<MapId> {
        if self.hierarchy.world_of(tilemap).is_some() {
            return self.spaces.map_of_layer(self.spaces.layers.get(&tilemap)?);
        }

        const FAULT: &str = "another map name than the FogOfWar above it";
        let own_name = self.hierarchy.layer_name(tilemap).unwrap_or_default();
        let fog_name = self.hierarchy.layer_name(holder).unwrap_or_default();
        let names = check(own_name == fog_name, FAULT, (own_name, fog_name));
        warnings.accept(tilemap, names, "it stays dark until its own map has a FogOfWar")?;
        self.spaces.map_held_by(holder)
    }

    fn fit_of(&self, tilemap: Entity, size: UVec2, map: Option<MapId>) -> Fit {
        let Some(layer) = self.spaces.layers.get(&tilemap) else { return Fit::Unknown };
        let Some(map) = map else { return Fit::Unknown };
        let layer = layer.layout;
        let map = self.spaces[map].layout;
        if layer.lines_up_with(&map) && size.cmple(map.grid.size).all() {
            Fit::Same
        } else {
            Fit::Other { layer, map }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tile_that_overlaps_none_of_the_map_has_no_fog() {
        let unexplored = FogBuffer::default();
        assert_eq!(clearest([].into_iter(), &unexplored), FogLevels::FULL);
        assert_eq!(clearest([UVec2::ZERO].into_iter(), &unexplored), FogLevels::default());
    }
}
