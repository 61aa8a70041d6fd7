//! The [`Noise`] event, and the list in which noises wait for a sight update.

use bevy::{math::Affine3A, prelude::*};

use crate::{
    perception::SightLayers,
    sight::{Coordinates, SightPoint, Team},
    space::{Hierarchy, Length, SightPlane},
};

/// A sound that goes around corners. Trigger it, and those with [`Hearing`](crate::Hearing) hear it in
/// the next sight update.
///
/// Its loudness is how far it carries. Each tile of the shortest path around walls and shapes takes 1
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
/// commands.trigger(Noise::new(thief, 30.0).by(thief).with_awareness_gain(4.0).with_max_awareness(1.0));
/// commands.trigger(Noise::new(coin_at, 8.0));
/// # }
/// ```
#[doc(alias = "sound")]
#[derive(Event, Clone, Debug, PartialEq, Reflect)]
#[reflect(opaque, Clone, Debug, PartialEq)]
#[type_path = "bevy_sightline"]
#[non_exhaustive]
pub struct Noise {
    /// How far the noise carries in the open.
    pub loudness: Length,
    /// The entity that made the noise. The maker does not hear it, and hearers become aware of the maker.
    pub maker: Option<Entity>,
    /// How much the noise adds to the [`Awareness`](crate::Awareness) of a hearer right next to it. The default is 0.5.
    pub awareness_gain: f32,
    /// The value above which the noise raises no meter, from 0 to 1. The default is 0.6.
    pub max_awareness: f32,
    /// Where the noise is made.
    pub(crate) at: Coordinates,
    /// The name of the map that `at` is on, if that is known.
    pub(crate) map: Option<String>,
    /// The entity of the noise's map, and its transform when the noise was made. The noise moves with the map.
    pub(crate) ground: Option<(Entity, Affine3A)>,
    pub(crate) made_by: Maker,
}

/// What the maker was when the noise was made. The maker may be despawned before anyone hears the noise.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Maker {
    pub team: Team,
    pub layers: SightLayers,
    pub is_neutral: bool,
}

impl Noise {
    /// A noise at a world position, on a tile, or where any entity is at the moment of the trigger.
    ///
    /// A bare tile or a position is on the floor of the [maker](Self::by), or else on the current one.
    pub fn new<'a>(place: impl Into<SightPoint<'a>>, loudness: impl Into<Length>) -> Self {
        let (at, map) = place.into().into_parts();
        Self {
            loudness: loudness.into(),
            maker: None,
            awareness_gain: 0.5,
            max_awareness: 0.6,
            at,
            map: map.map(str::to_owned),
            ground: None,
            made_by: default(),
        }
    }

    /// Sets [`maker`](Self::maker).
    pub fn by(self, maker: Entity) -> Self {
        Self { maker: Some(maker), ..self }
    }

    /// Sets [`awareness_gain`](Self::awareness_gain).
    pub fn with_awareness_gain(self, awareness_gain: f32) -> Self {
        Self { awareness_gain, ..self }
    }

    /// Sets [`max_awareness`](Self::max_awareness).
    pub fn with_max_awareness(self, max_awareness: f32) -> Self {
        Self { max_awareness, ..self }
    }

    /// Moves the noise as its map has moved since the noise was made, as when a floating origin shifts.
    pub(crate) fn follow_ground(&mut self, hierarchy: &Hierarchy, plane: SightPlane) {
        let Some((ground, old_transform)) = self.ground.take() else { return };
        let Coordinates::World(position) = &mut self.at else { return };
        if !hierarchy.has_transform(ground) {
            return;
        }

        let before = plane.flatten(&old_transform);
        let now = plane.flatten(&hierarchy.transform(ground));
        if before != now {
            *position = (now * before.inverse()).transform_point2(*position);
        }
    }

    /// Returns where the noise is, in the form that queries take.
    pub(crate) fn place(&self) -> SightPoint<'_> {
        SightPoint::from(self.at).or_on_map(self.map.as_deref())
    }
}

/// The noises that the next sight update must carry.
#[derive(Resource, Default)]
pub(crate) struct PendingNoises(pub Vec<Noise>);
