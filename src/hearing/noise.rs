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
    /// How far it carries in the open.
    pub loudness: Length,
    /// Who made it. The maker does not hear it, and hearers become aware of the maker.
    pub maker: Option<Entity>,
    /// How much it adds to the [`Awareness`](crate::Awareness) of a hearer right next to it. The default is 0.5.
    pub awareness_gain: f32,
    /// The value above which it raises no meter, from 0 to 1. The default is 0.6.
    pub max_awareness: f32,
    pub(crate) at: Coordinates,
    pub(crate) map: Option<String>,
    /// The entity of the map that it was made on, and the transform of that then. The noise moves with it.
    pub(crate) ground: Option<(Entity, Affine3A)>,
    pub(crate) made_by: Maker,
}

/// What the maker was when the noise was made. It may be despawned before anyone hears that.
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
        let loudness = loudness.into();
        let map = map.map(str::to_owned);
        Self {
            loudness,
            maker: None,
            awareness_gain: 0.5,
            max_awareness: 0.6,
            at,
            map,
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

    /// Moves it as its map has moved since it was made, as when a floating origin shifts.
    pub(super) fn follow_ground(&mut self, hierarchy: &Hierarchy, plane: SightPlane) {
        if let (Some((ground, then)), Coordinates::World(position)) =
            (self.ground.take(), &mut self.at)
            && hierarchy.has_transform(ground)
        {
            let [then, now] =
                [then, hierarchy.transform(ground)].map(|transform| plane.flatten(&transform));
            if then != now {
                *position = (now * then.inverse()).transform_point2(*position);
            }
        }
    }

    pub(crate) fn place(&self) -> SightPoint<'_> {
        SightPoint::from(self.at).or_on_map(self.map.as_deref())
    }
}

/// The noises that the next sight update must carry.
#[derive(Resource, Default)]
pub(crate) struct PendingNoises(pub Vec<Noise>);
