//! Groups the storeys by place, checks them, and gives each space its [`Stack`].

use std::collections::BTreeMap;

use bevy::{ecs::entity_disabling::Disabled, prelude::*};

use super::{Stack, StackedSpace, Storey};
use crate::{
    space::{Hierarchy, SpaceId, Spaces},
    support::warnings::{Fault, Warnings, describe},
};

/// The most storeys of one place.
const MAX_STOREYS: usize = 64;

/// Floors that are nearer to each other than this, in tiles, are at one height.
const MIN_SPAN: f32 = 0.01;

/// How far a floor may be above or below the ground, in tiles.
const MAX_FLOOR_HEIGHT: f32 = 1e4;

type Storeys<'w, 's> =
    Query<'w, 's, (Entity, Ref<'static, Storey>, Has<Disabled>), Allow<Disabled>>;

/// One entity's `Storey`, with the space that it is on.
#[derive(Clone, Copy)]
struct FoundStorey<'a> {
    holder: Entity,
    storey: &'a Storey,
    space: SpaceId,
}

/// Something that keeps the storeys of a place from being stacked.
struct Mistake {
    holder: Entity,
    fault: Fault,
    cure: &'static str,
}

impl Mistake {
    fn report(self, warnings: &mut Warnings) {
        let consequence =
            format!("nothing crosses between the storeys of its place. {}", self.cure);
        warnings.report(self.holder, self.fault, &consequence);
    }
}

/// Builds all stacks again when a storey or a map has changed.
pub(crate) fn stack_storeys(
    mut spaces: ResMut<Spaces>,
    storeys: Storeys,
    hierarchy: Hierarchy,
    mut last_count: Local<usize>,
    mut warnings: Warnings,
) {
    let count = storeys.count();
    let is_stale = count != *last_count
        || !spaces.changed_spaces.is_empty()
        || !spaces.changed_holders.is_empty()
        || spaces.have_maps_changed()
        || storeys.iter().any(|(_, storey, _)| storey.is_changed());
    *last_count = count;
    if !is_stale {
        return;
    }

    let places = group_by_place(&storeys, &spaces, &hierarchy, &mut warnings);
    let mut stacks = BTreeMap::new();
    for mut place in places.into_values() {
        place.sort_by(|a, b| a.storey.floor_height.total_cmp(&b.storey.floor_height));
        match offsets_from_lowest(&place, &spaces) {
            Ok(offsets) => {
                for (own, storey) in place.iter().enumerate() {
                    stacks.insert(storey.space, stack_of(own, &place, &offsets, &spaces));
                }
            }
            Err(mistake) => mistake.report(&mut warnings),
        }
    }

    let present: Vec<_> = spaces.iter().map(|(id, _)| id).collect();
    for id in present {
        spaces.set_stack(id, stacks.remove(&id).unwrap_or_default());
    }
}

/// Returns the storeys of each place, with one for each space.
///
/// A place is left out if a storey of it has no map yet, or if a space of it has two different `Storey`s.
fn group_by_place<'a>(
    storeys: &'a Storeys,
    spaces: &Spaces,
    hierarchy: &Hierarchy,
    warnings: &mut Warnings,
) -> BTreeMap<&'a str, Vec<FoundStorey<'a>>> {
    let mut places = BTreeMap::<&str, Vec<FoundStorey>>::new();
    let mut broken_places = Vec::new();
    let mut first_by_space = BTreeMap::new();
    for (holder, storey, is_disabled) in storeys.iter().sort::<Entity>() {
        let storey = storey.into_inner();
        let Some(space) = spaces.space_held_by(holder) else {
            // A world has a rule of its own for what is still to come.
            if !is_disabled && hierarchy.world_of(holder).is_none() {
                broken_places.push(storey.place.as_str());
            }
            continue;
        };
        let Some(first) = first_by_space.get(&space).copied() else {
            first_by_space.insert(space, storey);
            places.entry(&storey.place).or_default().push(FoundStorey { holder, storey, space });
            continue;
        };
        if first != storey && storey.floor_height.is_finite() {
            let fault =
                describe("another Storey than the rest of its map", spaces[space].key.name());
            let cure = "Give each storey a name with `SightMap::named`";
            Mistake { holder, fault, cure }.report(warnings);
            broken_places.extend([first.place.as_str(), storey.place.as_str()]);
        }
    }

    for place in broken_places {
        places.remove(place);
    }
    places
}

/// Checks the sorted storeys of a place. For each, returns what to add to a cell of the lowest to get its own.
fn offsets_from_lowest(place: &[FoundStorey], spaces: &Spaces) -> Result<Vec<IVec2>, Mistake> {
    let lowest = &spaces[place[0].space].layout;
    let mut offsets = Vec::new();
    for (index, &FoundStorey { holder, storey, space }) in place.iter().enumerate() {
        let height = storey.floor_height;
        let mistake = |fault, cure| Mistake { holder, fault: describe(fault, height), cure };

        if !(-MAX_FLOOR_HEIGHT..=MAX_FLOOR_HEIGHT).contains(&height) {
            return Err(mistake(
                "a floor height that is not finite, or is past 10,000",
                "Give it in tiles",
            ));
        }
        if index >= MAX_STOREYS {
            return Err(mistake(
                "a Storey past the limit of 64 in one place",
                "Despawn the storeys that are far from the player",
            ));
        }
        if index > 0 && height - place[index - 1].storey.floor_height < MIN_SPAN {
            return Err(mistake(
                "a Storey at the height of another",
                "Join the two in one `SightWorld`, or part them with `Storey::with_place`",
            ));
        }
        let Some(offset) = lowest.offset_to(&spaces[space].layout) else {
            return Err(mistake(
                "a Storey whose grid does not line up with the lowest",
                "Give them one tile size and shape, and move them by whole tiles. Those \
                 that wrap must be alike in size and place",
            ));
        };
        offsets.push(offset);
    }
    Ok(offsets)
}

/// The stack of a place, as seen from its storey with the index `own`.
fn stack_of(own: usize, place: &[FoundStorey], offsets: &[IVec2], spaces: &Spaces) -> Stack {
    let mut storeys = Vec::new();
    for (index, found) in place.iter().enumerate() {
        storeys.push(StackedSpace {
            space: found.space,
            floor_height: found.storey.floor_height,
            offset: offsets[index] - offsets[own],
            storeys_up: index as i8 - own as i8,
            is_loading: spaces.is_loading(found.space),
            holder: found.holder,
        });
    }
    Stack { storeys, own }
}
