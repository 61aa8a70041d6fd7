//! The `SightGizmos` resource, which says what the debugger shows.

use bevy::{ecs::system::SystemParam, prelude::*};

use crate::sight::Team;

/// Draws what sight believes with Bevy's gizmos, in 2D or 3D: maps, walls, shapes, heights, light and
/// ranges, and all about one observer.
///
/// `SightDebugPlugin` sets it from the keyboard and the mouse. You can also set it yourself:
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_sightline::prelude::*;
/// fn inspect(mut gizmos: ResMut<SightGizmos>, guard: Single<Entity, With<Awareness>>) {
///     gizmos.enabled = true;
///     gizmos.selected = Some(*guard);
///     gizmos.grid = false;
/// }
/// ```
///
/// It is also a gizmo group, so `GizmoConfigStore` has the width and the render layers of its lines. None
/// of it changes what is seen, and a saved world keeps only `enabled`.
#[doc(alias = "debug")]
#[derive(Resource, GizmoConfigGroup, Clone, Copy, Debug, PartialEq, Eq, Reflect)]
#[reflect(Resource, Default)]
#[non_exhaustive]
#[type_path = "bevy_sightline"]
pub struct SightGizmos {
    /// Off by default. The other fields count only while it is on.
    pub enabled: bool,
    /// The observer or hearer whose lines of sight, meters, last known places and noises are drawn.
    #[reflect(ignore)]
    pub selected: Option<Entity>,
    /// The team whose view every camera shows, in place of its own.
    #[reflect(ignore)]
    pub view_as: Option<Team>,
    /// Whether fog, masks and hiding are drawn, as they are by default.
    #[reflect(ignore)]
    pub fog: bool,
    /// Whether the lines between tiles are drawn, as they are by default.
    #[reflect(ignore)]
    pub grid: bool,
    /// Whether the light on each tile of a dark map is drawn, as it is by default.
    #[reflect(ignore)]
    pub light: bool,
}

impl Default for SightGizmos {
    fn default() -> Self {
        Self { enabled: false, selected: None, view_as: None, fog: true, grid: true, light: true }
    }
}

impl SightGizmos {
    /// Sets [`enabled`](Self::enabled).
    pub fn with_enabled(self, enabled: bool) -> Self {
        Self { enabled, ..self }
    }
}

/// A game may switch the gizmos on in the resource, or in the group's copy of it.
#[derive(SystemParam)]
pub(super) struct Settings<'w> {
    resource: Option<Res<'w, SightGizmos>>,
    groups: Option<Res<'w, GizmoConfigStore>>,
}

impl Settings<'_> {
    /// Returns the settings that are switched on. The resource wins if both are.
    pub fn active(&self) -> Option<&SightGizmos> {
        let of_group = || Some(self.groups.as_ref()?.get_config::<SightGizmos>()?.1);
        let is_enabled = |gizmos: &&SightGizmos| gizmos.enabled;
        self.resource.as_deref().filter(is_enabled).or_else(|| of_group().filter(is_enabled))
    }
}

pub(super) fn is_on(settings: Settings) -> bool {
    settings.active().is_some()
}
