use bevy::prelude::*;

use crate::{
    map::{MapId, MapPoint, Maps},
    obstacles::Positions,
    placement::{Member, Placement, Roster},
    warnings::{Warnings, check_amount},
};

/// Makes an entity hear each [`Noise`](crate::Noise) that reaches it, with a [`Heard`] event.
///
/// It need not be an observer. With [`Awareness`](crate::Awareness), the noise of an enemy raises its meter too.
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
    /// The loudness, in tiles, that a noise must have left. It is 0 by default, and more for a sleeper.
    pub threshold: f32,
}

impl Hearing {
    /// Sets [`threshold`](Self::threshold).
    pub fn with_threshold(self, threshold: f32) -> Self {
        Self { threshold }
    }
}

/// Triggered on an entity with [`Hearing`] for each noise that it hears.
#[derive(EntityEvent, Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Heard {
    /// Who hears it.
    #[event_target]
    pub hearer: Entity,
    /// Where it was made, in the world.
    pub position: Vec2,
    /// The loudness that it has left, in tiles.
    pub loudness: f32,
    /// A unit vector in the world, from the hearer towards the way that it came, such as a doorway.
    /// It is zero for a noise at the hearer's own place.
    pub direction: Vec2,
    /// Who made it. It may have been despawned.
    pub maker: Option<Entity>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Hearer {
    pub map: MapId,
    pub position: MapPoint,
    pub threshold: f32,
}

impl Member for Hearer {
    fn map(&self) -> MapId {
        self.map
    }
}

pub(in crate::sight) fn read_hearers(
    (maps, mut hearers): (Res<Maps>, ResMut<Roster<Hearer>>),
    edited: Query<(Entity, &Hearing, &Placement), Or<(Changed<Hearing>, Changed<Placement>)>>,
    mut positions: Positions,
    mut warnings: Warnings,
) {
    let changed = edited.iter().map(|(entity, hearing, placement)| {
        let threshold =
            check_amount("a negative or non-finite Hearing threshold", hearing.threshold);
        let threshold = warnings.accept(entity, threshold, "it hears nothing");
        let hearer = placement.pose(&maps).zip(threshold).map(|(pose, threshold)| Hearer {
            map: pose.map,
            position: positions.body(entity, &pose),
            threshold,
        });
        (entity, hearer)
    });
    hearers.bypass_change_detection().sync_values(&maps, changed, |_, _| {});
}
