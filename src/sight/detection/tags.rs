//! Writes `SeenBy` and `Visible`.

use bevy::{
    ecs::{entity_disabling::Disabled, query::QueryData, world::DeferredWorld},
    prelude::*,
};

use crate::{
    listeners,
    placement::Roster,
    sight::{SeenBy, SightChanges, Target, TargetState, TeamMask, Teams, Visible},
};

/// Which entities may have the wrong tags.
#[derive(Resource, Default)]
pub(crate) struct StaleTags {
    /// The targets that another set of teams sees than before.
    pub(super) targets: Vec<Entity>,
    /// The game has added or removed a tag itself.
    is_edited: bool,
}

pub(crate) fn plugin(app: &mut App) {
    app.init_resource::<StaleTags>()
        .init_resource::<super::Announced>()
        .add_message::<super::SeenByChanged>();
    listeners::on_add::<Visible>(app, |world, entity| note_edit(world, entity, true));
    listeners::on_remove::<Visible>(app, |world, entity| note_edit(world, entity, false));
}

fn note_edit(mut world: DeferredWorld, entity: Entity, has_tag: bool) {
    let target = world.resource::<Roster<TargetState>>().get(entity);
    if has_tag != target.is_some_and(|it| it.seen_by.contains(world.resource::<Teams>().local)) {
        world.resource_mut::<StaleTags>().bypass_change_detection().is_edited = true;
    }
}

#[derive(QueryData)]
#[query_data(mutable)]
pub(crate) struct Tags {
    entity: Entity,
    seen_by: Option<&'static mut SeenBy>,
    is_visible: Has<Visible>,
}

pub(crate) fn tag_targets(
    (changes, teams): (Res<SightChanges>, Res<Teams>),
    (targets, mut stale): (Res<Roster<TargetState>>, ResMut<StaleTags>),
    mut tagged: Query<Tags, (Or<(With<Target>, With<SeenBy>, With<Visible>)>, Allow<Disabled>)>,
    mut commands: Commands,
) {
    let mut write = |tags: TagsItem| {
        let seen_by = targets.get(tags.entity).map_or(TeamMask::default(), |it| it.seen_by);
        if let Some(mut old) = tags.seen_by {
            old.set_if_neq(SeenBy(seen_by));
        }
        match (tags.is_visible, seen_by.contains(teams.local)) {
            (false, true) => _ = commands.entity(tags.entity).try_insert(Visible),
            (true, false) => _ = commands.entity(tags.entity).try_remove::<Visible>(),
            _ => {}
        }
    };
    let stale = stale.bypass_change_detection();
    if std::mem::take(&mut stale.is_edited) || teams.has_local_changed {
        tagged.iter_mut().for_each(write);
    } else {
        stale.targets.extend(&changes.reread_targets);
        stale.targets.sort_unstable();
        stale.targets.dedup();
        stale.targets.iter().for_each(|&target| _ = tagged.get_mut(target).map(&mut write));
    }
    stale.targets.clear();
}
