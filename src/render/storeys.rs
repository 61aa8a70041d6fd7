//! Keeps a camera from showing the storeys above its own, and what stands under its floor.

use bevy::{
    camera::visibility::{CascadesVisibleEntities, VisibleEntities},
    ecs::{entity_disabling::Disabled, system::SystemParam},
    prelude::*,
};

use super::drawings::DrawnOn;
use crate::{
    obstacles::Obstacles,
    placement::Placement,
    sight::ResolvedMap,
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

    /// Returns the highest storey to show, or `None` if the place has no other storeys.
    pub(super) fn space(&self, spaces: &Spaces, current: &ResolvedMap) -> Option<SpaceId> {
        let shown = match &self.0 {
            Some(name) => spaces.named(name)?.space,
            None => current.space()?,
        };
        spaces[shown].stack.has_others().then_some(shown)
    }
}

/// Where an entity is.
struct Place {
    space: SpaceId,
    /// Drawings and the layers of a map are on no single cell.
    cell: Option<IVec2>,
}

/// Says which entities a camera with a [`CameraStorey`] shows.
#[derive(SystemParam)]
pub(super) struct StoreyFilter<'w, 's> {
    places: Query<'w, 's, AnyOf<(&'static Placement, &'static DrawnOn)>, Allow<Disabled>>,
    spaces: Res<'w, Spaces>,
    obstacles: Res<'w, PerSpace<Obstacles>>,
    hierarchy: Hierarchy<'w, 's>,
}

impl StoreyFilter<'_, '_> {
    /// Returns the place of an entity, or else that of its nearest ancestor that has one.
    fn place_of(&self, entity: Entity) -> Option<Place> {
        let spaces = &self.spaces;
        self.hierarchy.upwards(entity).find_map(|ancestor| match self.places.get(ancestor) {
            Ok((_, Some(drawn_on))) => Some(Place { space: drawn_on.0?, cell: None }),
            Ok((Some(placement), _)) => {
                let pose = placement.pose_even_if_waiting(spaces)?;
                let cell = spaces[pose.space].layout.snap(pose.origin).cell;
                Some(Place { space: pose.space, cell: Some(cell) })
            }
            _ => {
                let map = self.hierarchy.map_for_descendants(ancestor, spaces).flatten()?;
                Some(Place { space: map.space, cell: None })
            }
        })
    }

    /// Whether an entity is drawn by a camera that shows the storey `top`.
    fn is_shown(&self, entity: Entity, top: SpaceId) -> bool {
        let Some(Place { space, cell }) = self.place_of(entity) else { return true };
        if !self.spaces.contains(space) {
            return true;
        }
        let stack = &self.spaces[space].stack;
        let Some(top) = stack.find(top) else { return true };
        if top.storeys_up < 0 {
            return false;
        }

        // In 3D nothing shows through a floor anyway, and what is under one may stick out from the side.
        if self.spaces.plane == SightPlane::XZ {
            return true;
        }
        let Some(cell) = cell else { return true };
        let is_under_floor = stack
            .others()
            .filter(|storey| (1..=top.storeys_up).contains(&storey.storeys_up))
            .any(|storey| self.obstacles[storey.space].has_floor(cell + storey.offset));
        !is_under_floor
    }
}

/// Takes what a [`CameraStorey`] leaves out off Bevy's lists of what the camera draws, and of what
/// casts shadows for it.
pub(super) fn limit_to_storey(
    mut cameras: Query<(Entity, &CameraStorey, Option<&mut VisibleEntities>)>,
    filter: StoreyFilter,
    current: Res<ResolvedMap>,
    mut suns: Query<&mut CascadesVisibleEntities>,
    mut warnings: Warnings,
) {
    for (camera, storey, list) in &mut cameras {
        let Some(mut list) = list else {
            let fault = describe("a CameraStorey, but is no camera", &storey.0);
            warnings.report(camera, fault, "that does nothing. Put it beside the `Camera2d`");
            continue;
        };
        let Some(top) = storey.space(&filter.spaces, &current) else { continue };

        for entities in list.entities.values_mut() {
            entities.retain(|&entity| filter.is_shown(entity, top));
        }
        for mut cascades in &mut suns {
            for casters in cascades.entities.get_mut(&camera).into_iter().flatten() {
                casters.entities.retain(|&entity| filter.is_shown(entity, top));
            }
        }
    }
}
