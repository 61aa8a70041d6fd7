//! The components that set up a search, and the event that ends one.

use std::time::Duration;

use bevy::prelude::*;

use crate::{
    knowledge::{Alertness, Awareness},
    sight::Target,
    space::Length,
};

/// The default of [`Fugitive::speed`], in tiles a second.
pub(super) const DEFAULT_SPEED: f32 = 4.0;

/// Makes a guard search for the enemies that it has noticed and does not see.
///
/// The plugin works out where each could be by now. You ask [`Sight::where_to_look`](crate::Sight::where_to_look), and
/// walk the guard there. The searchers of one team share their clues, and split up.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_sightline::prelude::*;
/// # #[derive(Component)] struct Thief;
/// # #[derive(Component)] struct Goal(Option<MapTile>);
/// fn hunt(sight: Sight, thief: Single<Entity, With<Thief>>, mut guards: Query<(Entity, &mut Goal), With<Searcher>>) {
///     for (guard, mut goal) in &mut guards {
///         goal.0 = sight.where_to_look(guard, *thief).ok().flatten();
///     }
/// }
/// ```
///
/// It needs an [`Observer`](crate::Observer) and a map. A search has the settings of the guard whose clue it
/// starts from.
#[doc(alias = "occupancy map", alias = "hunt", alias = "investigate")]
#[derive(Component, Clone, Copy, Debug, PartialEq, Reflect)]
#[reflect(Component, Default)]
#[require(Awareness)]
#[non_exhaustive]
#[type_path = "bevy_sightline"]
pub struct Searcher {
    /// The longest walk from the last clue that is searched, up to 128 tiles. The default is 24.
    pub range: Length,
    /// A search ends this long after its last clue, whatever is left. The default is a minute.
    pub patience: Duration,
    /// The level from which it starts a search. The default is [`Alertness::Suspicious`].
    pub starts_at: Alertness,
    /// Whether it keeps its clues and its search to itself. By default it does not.
    pub is_alone: bool,
}

impl Default for Searcher {
    fn default() -> Self {
        Self {
            range: Length::Tiles(24.0),
            patience: Duration::from_secs(60),
            starts_at: Alertness::Suspicious,
            is_alone: false,
        }
    }
}

impl Searcher {
    /// Sets [`range`](Self::range).
    pub fn with_range(self, range: impl Into<Length>) -> Self {
        Self { range: range.into(), ..self }
    }

    /// Sets [`patience`](Self::patience).
    pub fn with_patience(self, patience: Duration) -> Self {
        Self { patience, ..self }
    }

    /// Sets [`starts_at`](Self::starts_at).
    pub fn with_starts_at(self, starts_at: Alertness) -> Self {
        Self { starts_at, ..self }
    }

    /// Sets [`is_alone`](Self::is_alone).
    pub fn with_alone(self, is_alone: bool) -> Self {
        Self { is_alone, ..self }
    }
}

/// What [`Searcher`]s assume that a target can do. A target without this component has the defaults.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_sightline::prelude::*;
/// # fn setup(mut commands: Commands, thief: Entity) {
/// // He runs 5 tiles a second and can crouch, so guards look behind crates too.
/// commands.entity(thief).insert(Fugitive::new(5.0).with_height(0.5));
/// # }
/// ```
#[derive(Component, Clone, Copy, Debug, PartialEq, Reflect)]
#[reflect(Component, Default)]
#[require(Target)]
#[non_exhaustive]
#[type_path = "bevy_sightline"]
pub struct Fugitive {
    /// The longest distance that the target covers in a second. The default is 4 tiles.
    pub speed: Length,
    /// The least [`Height`](crate::Height) that the target can take. By default it is the height that it was
    /// last seen with.
    pub height: Option<f32>,
}

impl Default for Fugitive {
    fn default() -> Self {
        Self::new(DEFAULT_SPEED)
    }
}

impl Fugitive {
    /// A fugitive that covers this length in a second.
    pub fn new(speed: impl Into<Length>) -> Self {
        Self { speed: speed.into(), height: None }
    }

    /// Sets [`height`](Self::height).
    pub fn with_height(self, height: f32) -> Self {
        Self { height: Some(height), ..self }
    }
}

/// Triggered on each [`Searcher`] of a search when that ends.
#[derive(EntityEvent, Clone, Copy, Debug, PartialEq, Eq, Reflect)]
#[non_exhaustive]
#[type_path = "bevy_sightline"]
pub struct SearchEnded {
    /// One of the searchers.
    #[event_target]
    pub searcher: Entity,
    /// Who was searched for. It may have been despawned.
    pub target: Entity,
    /// Whether one of the searchers sees the target. If not, nothing is left to look at, or their patience has run out.
    pub is_found: bool,
}
