//! Where a team or an observer last knew a target to be.

use std::{sync::Arc, time::Duration};

use bevy::prelude::*;

use crate::sight::SightPoint;

/// Where a target was last known to be: to a team in [`LastSeen`](crate::LastSeen), or to one observer
/// in [`Awareness::last_known`](crate::Awareness::last_known).
///
/// A reference to it is a place on the right floor, so `sight.tile_at(&sighting)` returns its tile.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Sighting {
    /// Who was there.
    pub target: Entity,
    /// Its world position then. For a noise it is where the noise was made. It moves with its map.
    pub position: Vec2,
    /// How that was found out. A team only remembers what it has seen.
    pub clue: Clue,
    /// The elapsed game time then.
    pub time: Duration,
    /// The game time since then, which is zero while the target is in view. Unlike `time`, it carries
    /// over into another run.
    pub age: Duration,
    /// The name of the map or the world that the target was on.
    pub(super) map: Option<Arc<str>>,
    /// The name of the world that this map is part of, which stays valid when the chunk is unloaded.
    pub(super) world: Option<Arc<str>>,
}

impl Sighting {
    /// The name of the map or the world that the target was on, or `None` where there was none.
    pub fn map(&self) -> Option<&str> {
        self.map.as_deref()
    }
}

impl<'a> From<&'a Sighting> for SightPoint<'a> {
    fn from(sighting: &'a Sighting) -> Self {
        Self::from(sighting.position).or_on_map(sighting.world.as_deref().or(sighting.map()))
    }
}

/// How it became known where a target is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Reflect)]
#[non_exhaustive]
#[type_path = "bevy_sightline"]
pub enum Clue {
    /// The target was seen.
    Seen,
    /// A [`Noise`](crate::Noise) that it made was heard.
    Heard,
    /// The observer was [told](crate::Awareness::tell).
    Told,
}
