//! Writes `SeenBy` and `Visible`.

use bevy::{ecs::entity_disabling::Disabled, prelude::*};

use crate::{
    placement::Roster,
    sight::{SeenBy, SightChanges, Target, TargetState, Teams, Visible},
};

pub(crate) fn tag_targets(
    (changes, teams, targets): (Res<SightChanges>, Res<Teams>, Res<Roster<TargetState>>),
    mut tagged: Query<
        (Entity, Option<&mut SeenBy>, Has<Visible>),
        (Or<(With<Target>, With<SeenBy>, With<Visible>)>, Allow<Disabled>),
    >,
    mut commands: Commands,
) {
    if !changes.has_any {
        return;
    }
    tagged.iter_mut().for_each(|(entity, old, was_visible)| {
        let seen_by = targets.get(entity).map(|target| target.seen_by).unwrap_or_default();
        if let Some(mut old) = old {
            old.set_if_neq(SeenBy(seen_by));
        }
        match (was_visible, seen_by.contains(teams.local)) {
            (false, true) => _ = commands.entity(entity).try_insert(Visible),
            (true, false) => _ = commands.entity(entity).try_remove::<Visible>(),
            _ => {}
        }
    });
}
