//! Tells a game when a team starts or stops seeing a target.

use bevy::{ecs::entity::EntityHashMap, prelude::*};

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
    /// It may have been despawned.
    pub target: Entity,
    /// The team, which may see through an ally.
    pub team: Team,
    /// Whether the team sees the target now.
    pub is_seen: bool,
}

/// The teams that the game has been told see each target. It lists only targets that some team sees.
#[derive(Resource, Default)]
pub(crate) struct Announced(EntityHashMap<TeamMask>);

pub(crate) fn announce_changes(
    (changes, stale): (Res<SightChanges>, Res<StaleTags>),
    (targets, mut announced): (Res<Roster<TargetState>>, ResMut<Announced>),
    keys: Res<Keys>,
    mut messages: MessageWriter<SeenByChanged>,
    mut candidates: Local<Vec<Entity>>,
) {
    let Announced(announced) = announced.bypass_change_detection();
    candidates.extend(stale.targets.iter().chain(&changes.reread_targets));
    keys.sort(&mut candidates);
    for target in candidates.drain(..) {
        let now = targets.get(target).map(|state| state.seen_by).unwrap_or_default();
        let before = if now == default() {
            announced.remove(&target)
        } else {
            announced.insert(target, now)
        };
        for team in TeamMask(now.0 ^ before.unwrap_or_default().0).iter() {
            messages.write(SeenByChanged { target, team, is_seen: now.contains(team) });
        }
    }
}
