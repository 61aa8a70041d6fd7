//! The [`Hearing`] component, the [`Heard`] event, and the roster of all hearers.

use bevy::prelude::*;

use crate::{
    changes::Edits,
    obstacles::{Opaque, Positions},
    placement::{Member, Placement, Roster},
    space::{MapPoint, SpaceId, Spaces},
    support::warnings::{Warnings, check_amount, consequence},
};

/// Makes an entity hear each [`Noise`](crate::Noise) that reaches it, with a [`Heard`] event.
///
/// The entity need not be an observer. With [`Awareness`](crate::Awareness), the noise of an enemy raises its meter too.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_sightline::{Heard, Hearing};
/// # fn setup(mut commands: Commands, sleeper: Entity) {
/// let hearing = Hearing::default().with_threshold(2.0);
/// commands.entity(sleeper).insert(hearing).observe(|heard: On<Heard>| {
///     info!("{} wakes, and looks towards {}", heard.hearer, heard.direction);
/// });
/// # }
/// ```
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Reflect)]
#[reflect(Component, Default)]
#[require(Placement)]
#[non_exhaustive]
#[type_path = "bevy_sightline"]
pub struct Hearing {
    /// The loudness, in tiles, that a noise must have left to be heard. The default is 0. Raise it for a sleeper.
    pub threshold: f32,
}

impl Hearing {
    /// Sets [`threshold`](Self::threshold).
    pub fn with_threshold(self, threshold: f32) -> Self {
        Self { threshold }
    }
}

/// Triggered on an entity with [`Hearing`] for each noise that it hears.
#[derive(EntityEvent, Clone, Copy, Debug, PartialEq, Reflect)]
#[non_exhaustive]
#[type_path = "bevy_sightline"]
pub struct Heard {
    /// The entity that hears the noise.
    #[event_target]
    pub hearer: Entity,
    /// Where the noise was made, in the world.
    pub position: Vec2,
    /// The loudness that the noise has left, in tiles.
    pub loudness: f32,
    /// A unit vector in the world, from the hearer towards where the noise arrives from, such as a doorway.
    /// It is zero for a noise at the hearer's own place, or straight above or below it.
    pub direction: Vec2,
    /// The entity that made the noise. It may have been despawned.
    pub maker: Option<Entity>,
}

/// An entity with [`Hearing`], as of the last sight update.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Hearer {
    pub space: SpaceId,
    pub position: MapPoint,
    pub threshold: f32,
}

impl Member for Hearer {
    fn is_lost_with_its_space(&self, spaces: &Spaces) -> bool {
        !spaces.contains(self.space)
    }
}

/// Brings the roster up to date for each hearer that has changed, moved or gone.
pub(crate) fn read_hearers(
    spaces: Res<Spaces>,
    mut hearers: ResMut<Roster<Hearer>>,
    all: Query<(&Hearing, &Placement)>,
    edits: Edits<(Hearing, Placement, Opaque), With<Hearing>>,
    mut edited: Local<Vec<Entity>>,
    mut positions: Positions,
    mut warnings: Warnings,
) {
    edits.list(&mut edited);
    let places = hearers.iter().map(|(entity, hearer)| (entity, hearer.space, hearer.position));
    positions.list_newly_touched(places, &mut edited);

    let mut read_hearer = |entity| {
        let (hearing, placement) = all.get(entity).ok()?;
        let threshold =
            check_amount("a negative or non-finite Hearing threshold", hearing.threshold);
        let threshold = warnings.accept(entity, threshold, consequence::DEAF)?;
        let pose = placement.pose(&spaces)?;
        Some(Hearer { space: pose.space, position: positions.body(entity, &pose), threshold })
    };
    hearers.sync_values(&spaces, edited.drain(..).map(|entity| (entity, read_hearer(entity))));
}
