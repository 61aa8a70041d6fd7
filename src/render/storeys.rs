//! Keeps from a camera the storeys above the one that it shows.

use bevy::{
    camera::visibility::{CascadesVisibleEntities, VisibleEntities},
    ecs::entity_disabling::Disabled,
    prelude::*,
};

use super::drawings::DrawnOn;
use crate::{
    obstacles::Obstacles,
    placement::Placement,
    sight::Current,
    space::{Hierarchy, PerSpace, SightPlane, SpaceId, Spaces},
    support::warnings::{Warnings, describe},
};

/// Makes a camera show one [`Storey`](crate::Storey), and through its open air what is below it. It draws nothing that is on a
/// higher storey, and no unit that stands under the floor.
///
/// By default it shows the [`CurrentMap`](crate::CurrentMap), and so follows the player up and down the stairs. Give higher
/// storeys a higher z, so that they are drawn over the lower ones and their fog.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_sightline::prelude::*;
/// # fn setup(mut commands: Commands, camera: Entity) {
/// commands.entity(camera).insert(CameraStorey::named("upstairs"));
/// # }
/// ```
///
/// An entity is on the storey that sight puts it on, or else on that of its `OnMap` or its ancestor.
#[derive(Component, Clone, Debug, Default, PartialEq, Eq, Reflect)]
#[reflect(Component, Default)]
#[type_path = "bevy_sightline"]
pub struct CameraStorey(pub Option<String>);

impl CameraStorey {
    /// The storey of this name, wherever the player is.
    pub fn named(name: impl Into<String>) -> Self {
        Self(Some(name.into()))
    }

    /// The highest storey that it shows, if there are several.
    pub(super) fn space(&self, spaces: &Spaces, current: &Current) -> Option<SpaceId> {
        let shown = match &self.0 {
            Some(name) => spaces.named(name).map(|named| named.space),
            None => current.space(),
        };
        shown.filter(|&shown| spaces[shown].stack.has_others())
    }
}

/// It edits the lists that Bevy has just made, as `limit_to_audience` does.
pub(super) fn limit_to_storey(
    mut cameras: Query<(Entity, &CameraStorey, Option<&mut VisibleEntities>)>,
    places: Query<AnyOf<(&Placement, &DrawnOn)>, Allow<Disabled>>,
    (spaces, obstacles, current): (Res<Spaces>, Res<PerSpace<Obstacles>>, Res<Current>),
    hierarchy: Hierarchy,
    mut sunlight: Query<&mut CascadesVisibleEntities>,
    mut warnings: Warnings,
) {
    // The space of an entity, and its cell there if it has one.
    let place_of = |entity: Entity| {
        hierarchy.upwards(entity).find_map(|above| match places.get(above) {
            Ok((_, Some(drawn))) => Some((drawn.0?, None)),
            Ok((Some(placement), _)) => {
                let pose = placement.pose_even_if_waiting(&spaces)?;
                Some((pose.space, Some(spaces[pose.space].layout.snap(pose.origin).cell)))
            }
            _ => Some((hierarchy.map_for_descendants(above, &spaces)??.space, None)),
        })
    };
    for (camera, storey, list) in &mut cameras {
        let Some(mut list) = list else {
            let fault = describe("a CameraStorey, but is no camera", &storey.0);
            warnings.report(camera, fault, "that does nothing. Put it beside the `Camera2d`");
            continue;
        };
        let Some(shown) = storey.space(&spaces, &current) else { continue };
        // In 3D nothing shows through a floor anyway, and what is under one may stick out from the side.
        let is_3d = spaces.plane == SightPlane::XZ;
        let is_kept = |&entity: &Entity| {
            place_of(entity).is_none_or(|(space, cell)| {
                is_shown((space, cell.filter(|_| !is_3d)), shown, &spaces, &obstacles)
            })
        };
        for entities in list.entities.values_mut() {
            entities.retain(is_kept);
        }
        for mut cascades in &mut sunlight {
            for casters in cascades.entities.get_mut(&camera).into_iter().flatten() {
                casters.entities.retain(is_kept);
            }
        }
    }
}

fn is_shown(
    (space, cell): (SpaceId, Option<IVec2>),
    shown: SpaceId,
    spaces: &Spaces,
    obstacles: &PerSpace<Obstacles>,
) -> bool {
    let stack = &spaces[space].stack;
    let Some(top) = stack.find(shown).filter(|_| spaces.contains(space)) else { return true };
    let mut over =
        stack.others().filter(|storey| (1..=top.storeys_up).contains(&storey.storeys_up));
    top.storeys_up >= 0
        && cell.is_none_or(|cell| {
            !over.any(|storey| obstacles[storey.space].has_floor(cell + storey.offset))
        })
}
