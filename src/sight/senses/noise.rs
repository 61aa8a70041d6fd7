use bevy::{ecs::world::DeferredWorld, prelude::*};

use crate::{
    map::Length,
    sight::{Coordinates, SightPoint},
};

/// More noises than this between two sight updates mean that sight is not running.
const MOST_PENDING: usize = 1 << 16;

/// A sound that goes round corners. Trigger it, and those with [`Hearing`](crate::Hearing) hear it in
/// the next sight update.
///
/// Its loudness is how far it carries. Each tile of the shortest way round walls and shapes takes 1
/// off it, and a door with [`Muffles`](crate::Muffles) takes more.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_sightline::{Heard, Hearing, Noise};
/// # fn play(mut commands: Commands, guard: Entity, thief: Entity, coin_at: Vec2) {
/// commands.entity(guard).insert(Hearing::default()).observe(|heard: On<Heard>| {
///     info!("{} turns to {}, and goes to {}", heard.hearer, heard.direction, heard.position);
/// });
///
/// // Footsteps make a guard suspicious, a shot alerts, and a coin only draws attention.
/// commands.trigger(Noise::new(thief, 5.0).by(thief));
/// commands.trigger(Noise::new(thief, 30.0).by(thief).with_raise(4.0).with_ceiling(1.0));
/// commands.trigger(Noise::new(coin_at, 8.0));
/// # }
/// ```
#[doc(alias = "sound")]
#[derive(Event, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Noise {
    /// How far it carries in the open.
    pub loudness: Length,
    /// Who made it. The maker does not hear it, and is whom it makes others aware of.
    pub maker: Option<Entity>,
    /// How much it adds to the [`Awareness`](crate::Awareness) of a hearer right next to it. The default is 0.5.
    pub raise: f32,
    /// The value above which it raises no meter, from 0 to 1. The default is 0.6.
    pub ceiling: f32,
    pub(crate) at: Coordinates,
    pub(crate) map: Option<String>,
}

impl Noise {
    /// A noise at a world position, on a tile, or where an observer or a target is.
    pub fn new<'a>(place: impl Into<SightPoint<'a>>, loudness: impl Into<Length>) -> Self {
        let (at, map) = place.into().into_parts();
        let (loudness, map) = (loudness.into(), map.map(str::to_owned));
        Self { loudness, maker: None, raise: 0.5, ceiling: 0.6, at, map }
    }

    /// Sets [`maker`](Self::maker).
    pub fn by(self, maker: Entity) -> Self {
        Self { maker: Some(maker), ..self }
    }

    /// Sets [`raise`](Self::raise).
    pub fn with_raise(self, raise: f32) -> Self {
        Self { raise, ..self }
    }

    /// Sets [`ceiling`](Self::ceiling).
    pub fn with_ceiling(self, ceiling: f32) -> Self {
        Self { ceiling, ..self }
    }

    pub(crate) fn place(&self) -> SightPoint<'_> {
        SightPoint::from(self.at).or_on_map(self.map.as_deref())
    }
}

/// The noises that the next sight update must carry.
#[derive(Resource, Default)]
pub(crate) struct PendingNoises(pub Vec<Noise>);

pub(super) fn note_noise(mut world: DeferredWorld, noise: &Noise) {
    let PendingNoises(pending) = world.resource_mut::<PendingNoises>().into_inner();
    if pending.len() < MOST_PENDING {
        pending.push(noise.clone());
    } else {
        warn_once!("Over {MOST_PENDING} noises wait for a sight update, so more are dropped.");
    }
}
