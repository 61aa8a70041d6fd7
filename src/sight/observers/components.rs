//! The components that make an entity see.

use std::f32::consts::TAU;

use bevy::prelude::*;

use crate::{geometry::Metric, placement::Placement, space::Length};

/// Makes an entity see: it reveals tiles and [`Target`](crate::Target)s to its team.
///
/// Bevy's prelude has an `Observer` too, so import this one by name, or as `SightObserver` from
/// the [prelude](crate::prelude).
///
/// ```
/// use bevy_sightline::{Length, Observer};
///
/// let player = Observer::new(8.5);
/// let guard = Observer::new(Length::World(96.0)).with_fov_degrees(90.0);
/// ```
#[doc(
    alias = "FOV",
    alias = "field of view",
    alias = "viewshed",
    alias = "vision",
    alias = "viewer"
)]
#[derive(Component, Clone, Copy, Debug, PartialEq, Reflect)]
#[reflect(Component, Default)]
#[require(Placement)]
#[component(on_add = crate::checks::check_plugin_is_added)]
#[non_exhaustive]
#[type_path = "bevy_sightline"]
pub struct Observer {
    /// How far it sees, in tiles unless it is a [`Length::World`]. The edge counts as inside, and 0 sees its own place.
    pub range: Length,
    /// How that distance is measured.
    pub metric: Metric,
    /// The full angle of its cone, in radians, centred on its [`Facing`](crate::Facing).
    pub fov: f32,
}

impl Default for Observer {
    /// All round, for 8.5 tiles: a half makes a rounder circle than a whole number does.
    fn default() -> Self {
        Self::new(8.5)
    }
}

impl Observer {
    /// Sees in all directions.
    pub fn new(range: impl Into<Length>) -> Self {
        Self { range: range.into(), metric: Metric::Euclidean, fov: TAU }
    }

    /// Sets [`metric`](Self::metric).
    pub fn with_metric(self, metric: Metric) -> Self {
        Self { metric, ..self }
    }

    /// Sets [`fov`](Self::fov), in degrees: 90 is 45 to each side.
    pub fn with_fov_degrees(self, degrees: f32) -> Self {
        Self { fov: degrees.to_radians(), ..self }
    }
}

/// Makes an observer test walls from its exact position to each target's, so that leaning past a
/// corner matters. Walls are whole tiles, and nothing leaks between two that touch at a corner.
///
/// Its fog still goes from tile to tile. It works on square and isometric maps.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_sightline::{ExactSight, TargetRadius};
/// # fn setup(mut commands: Commands, guard: Entity, thief: Entity) {
/// commands.entity(guard).insert(ExactSight);
/// // The thief is seen as soon as a shoulder sticks out.
/// commands.entity(thief).insert(TargetRadius::new(0.25));
/// # }
/// ```
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Reflect)]
#[reflect(Component, Default)]
#[type_path = "bevy_sightline"]
pub struct ExactSight;
