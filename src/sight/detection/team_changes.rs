//! Tells a game when a team starts or stops seeing a target.

use bevy::{
    ecs::entity::{Entities, EntityHashMap},
    prelude::*,
};

use super::tags::StaleTags;
use crate::{
    placement::Roster,
    sight::{Keys, SightChanges, TargetState, Team, TeamMask},
};

/// A team has started or stopped seeing a target: its [`SeenBy`](crate::SeenBy) has changed.
///
/// It needs no [`Sees`](crate::Sees), and also comes when a target in sight is despawned or disabled.
/// It comes when a snapshot is restored too, for whatever that changes.
/// So it is all that a server needs to know what to send to whom.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_sightline::SeenByChanged;
/// fn replicate(mut changes: MessageReader<SeenByChanged>) {
///     for SeenByChanged { target, team, is_seen, .. } in changes.read() {
///         info!("{} sending {target} to {team:?}", if *is_seen { "start" } else { "stop" });
///     }
/// }
/// ```
#[derive(Message, Clone, Copy, Debug, PartialEq, Eq, Reflect)]
#[non_exhaustive]
#[type_path = "bevy_sightline"]
pub struct SeenByChanged {
    /// The target, which may have been despawned.
    pub target: Entity,
    /// The team, which may see through an ally.
    pub team: Team,
    /// Whether the team sees the target now.
    pub is_seen: bool,
    /// The target was despawned while the team saw it. So it has died, and has not just left sight.
    pub is_despawned: bool,
}

/// A team has started or stopped sensing a target: its [`SensedBy`](crate::SensedBy) has changed. It comes as
/// [`SeenByChanged`] does, whether or not the target is seen too.
#[derive(Message, Clone, Copy, Debug, PartialEq, Eq, Reflect)]
#[non_exhaustive]
#[type_path = "bevy_sightline"]
pub struct SensedByChanged {
    /// The target, which may have been despawned.
    pub target: Entity,
    /// The team, which may sense through an ally.
    pub team: Team,
    /// Whether the team senses the target now.
    pub is_sensed: bool,
    /// The target was despawned while the team sensed it.
    pub is_despawned: bool,
}

/// For each target, the teams that the game was last told of. A target with no such team has no
/// entry.
#[derive(Resource, Default)]
pub(crate) struct Announced(EntityHashMap<TeamMask>);

impl Announced {
    pub fn targets(&self) -> impl Iterator<Item = Entity> {
        self.0.keys().copied()
    }

    /// Notes the teams that a target has now. Returns the teams that were added or removed.
    pub fn update(&mut self, target: Entity, now: TeamMask) -> impl Iterator<Item = Team> + use<> {
        let before =
            if now == default() { self.0.remove(&target) } else { self.0.insert(target, now) };
        TeamMask(now.0 ^ before.unwrap_or_default().0).iter()
    }
}

/// Writes a [`SeenByChanged`] for each team that has started or stopped seeing a target.
pub(crate) fn announce_changes(
    (changes, stale): (Res<SightChanges>, Res<StaleTags>),
    (targets, mut announced): (Res<Roster<TargetState>>, ResMut<Announced>),
    (keys, entities): (Res<Keys>, &Entities),
    mut messages: MessageWriter<SeenByChanged>,
    mut candidates: Local<Vec<Entity>>,
) {
    candidates.extend(stale.targets.iter().chain(&changes.reread_targets));
    keys.sort(&mut candidates);
    for target in candidates.drain(..) {
        let now = targets.get(target).map(|state| state.seen_by).unwrap_or_default();
        for team in announced.bypass_change_detection().update(target, now) {
            let is_despawned = !entities.contains_spawned(target);
            messages.write(SeenByChanged {
                target,
                team,
                is_seen: now.contains(team),
                is_despawned,
            });
        }
    }
}
