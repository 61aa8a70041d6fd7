//! Stamps the components that give a whole map a grid, such as `MapWalls`.
//!
//! The entity with such a component is its *holder*. A copy of the stamped grid is kept, so an edit
//! touches only the tiles that differ. To erase a grid, it is changed to the empty default.

use bevy::{
    ecs::{entity::EntityHashMap, entity_disabling::Disabled, system::SystemParam},
    prelude::*,
};
use smallvec::SmallVec;

use crate::{
    changes::{Edits, EvenDisabled},
    obstacles::{
        Height, KEPT_CAPACITY, Material, Muffles, Obstacles, Opening, Passage,
        material::MaterialInputs,
    },
    perception::SightLayers,
    space::{Footprint, Layout, Map, MapGrid, MapId, PerSpace, SpaceId, Spaces},
    support::warnings::{Warnings, describe},
};

/// A component on a map's entity, with something for each tile.
pub(in crate::obstacles) trait GridSource: Component + Default {
    /// The copy of what has been put on the map so far.
    type Stamped: Send + Sync + 'static;

    /// The fault to report if the holder has no map.
    const WITH_NO_MAP: &str;
    /// The fault to report if the grid and the map differ in size.
    const OF_ANOTHER_SIZE: &str;

    fn size(&self) -> UVec2;

    /// A grid that is not in use gives the map nothing, and gets no warning.
    fn is_in_use(&self) -> bool {
        true
    }

    fn nothing_stamped(footprint: Footprint) -> Self::Stamped;

    /// Stamps the tiles in which this grid differs from `stamped`, and brings `stamped` up to date.
    fn restamp(&self, stamped: &mut Self::Stamped, site: GridSite, warnings: &mut Warnings);
}

/// Where a [`GridSource`] goes.
pub(in crate::obstacles) struct GridSite<'a> {
    pub holder: Entity,
    /// The material of the holder, and so of all its walls.
    pub material: Material,
    /// The footprint of the holder's map, which may be a chunk.
    pub footprint: Footprint,
    /// The entity of the map's space.
    pub root: Option<Entity>,
    pub layout: &'a Layout,
    pub obstacles: &'a mut Obstacles,
}

/// What one holder has put on its map. A chunk's part must be taken off its world when the chunk
/// goes.
struct Stamped<C: GridSource> {
    map: MapId,
    space: SpaceId,
    material: Material,
    /// One for the map, and if it wraps one for each copy.
    copies: SmallVec<[(Footprint, C::Stamped); 1]>,
}

impl<C: GridSource> Stamped<C> {
    fn new(map: MapId, material: Material, spaces: &Spaces) -> Self {
        let Map { space, footprint, .. } = spaces[map];
        let mut copies = SmallVec::new();
        for lap in spaces[space].laps_in_extent(footprint.cells()) {
            let copy = footprint.shifted(lap);
            if spaces[space].extent.is_none_or(|extent| extent.overlaps(copy.cells())) {
                copies.push((copy, C::nothing_stamped(copy)));
            }
        }
        Self { map, space, material, copies }
    }

    /// Changes the map from what was stamped to `source`.
    fn follow(
        &mut self,
        source: &C,
        holder: Entity,
        spaces: &Spaces,
        obstacles: &mut PerSpace<Obstacles>,
        warnings: &mut Warnings,
    ) {
        for (footprint, stamped) in &mut self.copies {
            let site = GridSite {
                holder,
                material: self.material,
                footprint: *footprint,
                root: spaces.entity_of(self.space),
                layout: &spaces[self.space].layout,
                obstacles: &mut obstacles[self.space],
            };
            source.restamp(stamped, site, warnings);
        }
    }
}

#[derive(SystemParam)]
pub(in crate::obstacles) struct GridSources<'w, 's, C: GridSource> {
    spaces: Res<'w, Spaces>,
    obstacles: ResMut<'w, PerSpace<Obstacles>>,
    edits:
        Edits<'w, 's, (C, Height, SightLayers, Muffles, Opening, Passage), (With<C>, EvenDisabled)>,
    sources: Query<'w, 's, (&'static C, MaterialInputs), Allow<Disabled>>,
    gridless: Query<'w, 's, (), (Without<MapGrid>, Without<Children>)>,
    warnings: Warnings<'w, 's>,
    stamped: Local<'s, EntityHashMap<Stamped<C>>>,
}

impl<C: GridSource> GridSources<'_, '_, C> {
    /// Takes a holder's grid off its map, unless it still has the same map and the same material.
    fn erase_if_outdated(&mut self, holder: Entity) {
        let Self { spaces, obstacles, warnings, .. } = self;
        let Some(old) = self.stamped.get_mut(&holder) else { return };

        // A space that has gone took all its obstacles along.
        if spaces.contains(old.space) {
            if let Ok((source, inputs)) = self.sources.get(holder)
                && source.is_in_use()
            {
                let material = inputs.read(&spaces[old.space], warnings);
                if spaces.map_held_by(holder) == Some(old.map) && material == old.material {
                    return;
                }
            }
            old.follow(&C::default(), holder, spaces, obstacles, warnings);
        }
        self.stamped.remove(&holder);
    }

    fn stamp(&mut self, holder: Entity) {
        let Self { spaces, warnings, .. } = self;
        let Ok((source, material)) = self.sources.get(holder) else { return };
        if !source.is_in_use() {
            return;
        }
        let Some(held) = spaces.held_by(holder) else {
            if self.gridless.contains(holder) {
                warnings.report(
                    holder,
                    describe(C::WITH_NO_MAP, source.size()),
                    "it blocks nothing",
                );
            }
            return;
        };
        let Some(map) = held.map else {
            let fault = describe("a grid of walls or heights, but is a world", source.size());
            warnings.report(holder, fault, "that does nothing. Give each chunk its own");
            return;
        };
        let map_size = spaces[map].footprint.size;
        if source.size() != map_size {
            let fault = describe(C::OF_ANOTHER_SIZE, (source.size(), map_size));
            warnings.report(holder, fault, "only the tiles that both have count");
        }
        let material = material.read(&spaces[spaces[map].space], warnings);
        let stamped =
            self.stamped.entry(holder).or_insert_with(|| Stamped::new(map, material, spaces));
        stamped.follow(source, holder, spaces, &mut self.obstacles, warnings);
    }
}

/// Brings the maps up to date with the grids of one kind.
pub(in crate::obstacles) fn stamp_grids<C: GridSource>(
    mut sources: GridSources<C>,
    mut edited: Local<Vec<Entity>>,
) {
    sources.edits.list(&mut edited);
    edited.extend(&sources.spaces.changed_holders);

    // When the storeys change, a wall with a height may now reach the next storey, or no longer.
    let has_new_stack =
        |space: SpaceId| sources.spaces.contains(space) && sources.spaces[space].has_new_stack;
    if sources.spaces.changed_spaces.iter().any(|&space| has_new_stack(space)) {
        let restacked = sources.stamped.iter().filter(|(_, stamped)| has_new_stack(stamped.space));
        edited.extend(restacked.map(|(&holder, _)| holder));
    }

    for &holder in edited.iter() {
        sources.erase_if_outdated(holder);
    }
    for holder in edited.drain(..) {
        sources.stamp(holder);
    }
    edited.shrink_to(KEPT_CAPACITY);
}
