//! Writes `SeenBy` and `Visible`.

use bevy::{
    ecs::{
        entity_disabling::Disabled, lifecycle::HookContext, query::QueryData, world::DeferredWorld,
    },
    prelude::*,
};

use crate::{
    placement::Roster,
    sight::{Keys, SeenBy, SightChanges, Target, TargetState, TeamMask, Teams, Visible},
};

/// Which entities may have the wrong tags.
#[derive(Resource, Default)]
pub(crate) struct StaleTags {
    /// The targets whose set of seeing teams has changed.
    pub(super) targets: Vec<Entity>,
    /// The game has added or removed a tag itself.
    is_edited: bool,
}

pub(crate) fn plugin(app: &mut App) {
    app.init_resource::<StaleTags>()
        .init_resource::<super::team_changes::Announced>()
        .add_message::<super::SeenByChanged>()
        .add_message::<super::SensedByChanged>();
}

/// The `on_add` hook of [`Visible`].
pub(crate) fn note_added_tag(world: DeferredWorld, context: HookContext) {
    note_edit(world, context.entity, true);
}

/// The `on_remove` hook of [`Visible`].
pub(crate) fn note_removed_tag(world: DeferredWorld, context: HookContext) {
    note_edit(world, context.entity, false);
}

/// Notes that all tags must be written again if this one is now wrong. Only the game can have made
/// it so.
fn note_edit(mut world: DeferredWorld, entity: Entity, has_tag: bool) {
    let Some(targets) = world.get_resource::<Roster<TargetState>>() else { return };
    let local = world.resource::<Teams>().local;
    let is_seen = targets.get(entity).is_some_and(|target| target.seen_by.contains(local));
    if has_tag != is_seen {
        world.resource_mut::<StaleTags>().is_edited = true;
    }
}

#[derive(QueryData)]
#[query_data(mutable)]
pub(crate) struct Tags {
    entity: Entity,
    seen_by: Option<&'static mut SeenBy>,
    is_visible: Has<Visible>,
}

/// Writes the tags of the stale targets, or of all targets if any tag may be wrong.
pub(crate) fn tag_targets(
    (changes, teams): (Res<SightChanges>, Res<Teams>),
    (targets, mut stale): (Res<Roster<TargetState>>, ResMut<StaleTags>),
    mut tagged: Query<Tags, (Or<(With<Target>, With<SeenBy>, With<Visible>)>, Allow<Disabled>)>,
    keys: Res<Keys>,
    mut commands: Commands,
) {
    let mut write = |tags: TagsItem| {
        let seen_by = targets.get(tags.entity).map_or(TeamMask::default(), |state| state.seen_by);
        if let Some(mut old) = tags.seen_by {
            old.set_if_neq(SeenBy(seen_by));
        }
        let is_visible = seen_by.contains(teams.local);
        if is_visible && !tags.is_visible {
            commands.entity(tags.entity).try_insert(Visible);
        } else if tags.is_visible && !is_visible {
            commands.entity(tags.entity).try_remove::<Visible>();
        }
    };

    let stale = stale.bypass_change_detection();
    if stale.is_edited || teams.has_local_changed {
        tagged.iter_mut().for_each(write);
    } else {
        stale.targets.extend(&changes.reread_targets);
        keys.sort(&mut stale.targets);
        stale.targets.dedup();
        for &target in &stale.targets {
            if let Ok(tags) = tagged.get_mut(target) {
                write(tags);
            }
        }
    }
    stale.targets.clear();
    stale.is_edited = false;
}
