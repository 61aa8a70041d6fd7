use bevy::{
    ecs::{lifecycle::HookContext, world::DeferredWorld},
    prelude::*,
};

use crate::{
    placement::Placement,
    sight::{Coordinates, Neutral, SightPoint, Team},
    sight_layers::SightLayers,
    space::{Length, Spaces},
};

/// More noises than this between two sight updates mean that sight is not running.
const MOST_PENDING: usize = 1 << 16;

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
#[derive(Event, Clone, Debug, PartialEq)]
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
    /// Where the entity that it is at stood when it was made, in case that is not found later.
    pub(crate) fallback: Option<Vec2>,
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
    /// A noise at a world position, on a tile, or where an entity is.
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
            fallback: None,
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

    pub(crate) fn place(&self) -> SightPoint<'_> {
        SightPoint::from(self.at).or_on_map(self.map.as_deref())
    }
}

/// The noises that the next sight update must carry.
#[derive(Resource, Default)]
pub(crate) struct PendingNoises(pub Vec<Noise>);

/// On the Bevy observer that receives each [`Noise`].
///
/// A game that clears its world despawns that entity with the rest, so another one takes its place.
#[derive(Component)]
#[component(on_despawn = replace_listener)]
struct NoiseListener;

fn replace_listener(mut world: DeferredWorld, _: HookContext) {
    world.commands().queue(spawn_listener);
}

pub(super) fn spawn_listener(world: &mut World) {
    world.add_observer(note_noise).insert(NoiseListener);
}

fn note_noise(noise: On<Noise>, mut world: DeferredWorld) {
    let noise = noise.event();
    let maker = noise.maker.and_then(|maker| world.get_entity(maker).ok()).map(|maker| Maker {
        team: maker.get().copied().filter(|team: &Team| team.is_valid()).unwrap_or_default(),
        layers: maker.get().copied().unwrap_or_default(),
        is_neutral: maker.contains::<Neutral>(),
    });
    let fallback =
        if let Coordinates::Entity(entity) = noise.at { position_of(entity, &world) } else { None };
    let noise = Noise { fallback, made_by: maker.unwrap_or_default(), ..noise.clone() };
    let PendingNoises(pending) = world.resource_mut::<PendingNoises>().into_inner();
    if pending.len() < MOST_PENDING {
        pending.push(noise);
    } else {
        warn_once!("Over {MOST_PENDING} noises wait for a sight update, so more are dropped.");
    }
}

fn position_of(entity: Entity, world: &World) -> Option<Vec2> {
    let spaces = world.resource::<Spaces>();
    let entity = world.get_entity(entity).ok()?;
    let placed = entity.get::<Placement>().and_then(|placement| placement.pose(spaces));
    let own = entity
        .get::<Transform>()
        .filter(|_| !entity.contains::<ChildOf>())
        .map(|transform| transform.translation);
    let translation = own.or(entity.get::<GlobalTransform>().map(GlobalTransform::translation));
    let position = placed.map(|pose| spaces[pose.space].layout.to_world(pose.body));
    position
        .or(translation.map(|translation| spaces.plane.project(translation)))
        .filter(|position| position.is_finite())
}
