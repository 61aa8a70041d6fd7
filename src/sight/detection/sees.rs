//! The list of targets that one observer sees, and the events for each change to it.

use bevy::{
    ecs::{
        entity::{ComponentCloneCtx, SourceComponent},
        entity_disabling::Disabled,
        system::SystemChangeTick,
    },
    prelude::*,
};

use super::SeesLists;
use crate::{
    placement::Roster,
    sight::{Keys, ObserverState, SightChanges, TargetList},
};

/// Lists the targets that one observer sees, and turns on its [`Spotted`] and [`Lost`] events.
///
/// It costs a test for each pair in view, so leave it off units that need only fog and
/// [`Visible`](crate::Visible). An observer never lists itself.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_sightline::prelude::*;
/// fn aim(turrets: Query<(Entity, &Sees)>) {
///     for (turret, sees) in &turrets {
///         if let Some(target) = sees.iter().next() {
///             info!("{turret} fires at {target}");
///         }
///     }
/// }
/// ```
#[derive(Component, Clone, Debug, Default, PartialEq, Eq, Reflect)]
#[reflect(Component, Default)]
#[component(clone_behavior = Custom(clone_empty))]
#[type_path = "bevy_sightline"]
pub struct Sees {
    enemies_only: bool,
    #[reflect(ignore)]
    pub(crate) targets: TargetList,
}

impl Sees {
    /// Lists every target. This is the default.
    pub fn all() -> Self {
        Self::default()
    }

    /// Lists the targets that are neither on the observer's team, allied to it nor
    /// [`Neutral`](crate::Neutral), and those that it [suspects](crate::Perception::suspects).
    pub fn enemies() -> Self {
        Self { enemies_only: true, ..default() }
    }

    /// Whether this target is seen.
    pub fn contains(&self, target: Entity) -> bool {
        self.targets.contains(target)
    }

    /// The targets seen, in the order of their [`SightKey`](crate::SightKey), or else of their `Entity`.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Entity> + '_ {
        self.targets.in_order().iter().copied()
    }

    /// How many targets are seen.
    pub fn len(&self) -> usize {
        self.targets.by_id().len()
    }

    /// Whether no target is seen.
    pub fn is_empty(&self) -> bool {
        self.targets.by_id().is_empty()
    }

    pub(crate) fn lists_only_enemies(&self) -> bool {
        self.enemies_only
    }
}

/// A cloned entity has seen nothing yet, so it gets a `Spotted` for each target.
fn clone_empty(source: &SourceComponent, context: &mut ComponentCloneCtx) {
    if let Some(&Sees { enemies_only, .. }) = source.read() {
        context.write_target_component(Sees { enemies_only, targets: default() });
    }
}

/// Triggered on an observer when a target joins its [`Sees`].
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_sightline::prelude::*;
/// # fn setup(mut commands: Commands, guard: Entity) {
/// commands.entity(guard).insert(Sees::enemies()).observe(|spotted: On<Spotted>| {
///     info!("{} shouts at {}", spotted.observer, spotted.target);
/// });
/// # }
/// ```
#[derive(EntityEvent, Clone, Copy, Debug, PartialEq, Eq, Reflect)]
#[non_exhaustive]
#[type_path = "bevy_sightline"]
pub struct Spotted {
    /// Who sees it.
    #[event_target]
    pub observer: Entity,
    /// What came into sight.
    pub target: Entity,
}

/// Triggered on an observer when a target leaves its [`Sees`].
#[derive(EntityEvent, Clone, Copy, Debug, PartialEq, Eq, Reflect)]
#[non_exhaustive]
#[type_path = "bevy_sightline"]
pub struct Lost {
    /// Who saw it.
    #[event_target]
    pub observer: Entity,
    /// What went out of sight. It may have been despawned.
    pub target: Entity,
}

/// A [`Spotted`] or a [`Lost`] that is still to be triggered.
pub(crate) struct ListChange {
    observer: Entity,
    target: Entity,
    is_seen: bool,
}

/// Writes the lists that detection has made to the [`Sees`] components, and triggers their events.
pub(crate) fn list_targets(
    (changes, observers): (Res<SightChanges>, Res<Roster<ObserverState>>),
    mut lists: ResMut<SeesLists>,
    mut all: Query<(Entity, &mut Sees), Allow<Disabled>>,
    keys: Res<Keys>,
    mut events: Local<Vec<ListChange>>,
    ticks: SystemChangeTick,
    mut commands: Commands,
) {
    lists.written_at = ticks.this_run();
    if keys.have_changed {
        for (_, mut sees) in &mut all {
            sees.targets.reorder(&keys);
        }
    }
    if !changes.has_any {
        return;
    }

    for (observer, mut sees) in &mut all {
        let now = match observers.slot(observer) {
            Some(slot) => lists.take(slot, observer),
            None => Some(&[][..]),
        };
        if let Some(now) = now
            && sees.targets.by_id() != now
        {
            for_each_difference(sees.targets.by_id(), now, |target, is_seen| {
                events.push(ListChange { observer, target, is_seen });
            });
            sees.targets.set(now, &keys);
        }
    }

    // The order of a query depends on the past, which a rollback does not repeat.
    if keys.is_empty() {
        events.sort_by_key(|event| (event.observer, event.is_seen));
    } else {
        events.sort_by_cached_key(|event| {
            (keys.rank(event.observer), event.is_seen, keys.rank(event.target))
        });
    }
    for ListChange { observer, target, is_seen } in events.drain(..) {
        if is_seen {
            commands.trigger(Spotted { observer, target });
        } else {
            commands.trigger(Lost { observer, target });
        }
    }
}

/// Visits, in order, the items that only one of two sorted lists has. The flag is true for those of `new`.
#[inline]
fn for_each_difference<T: Copy + Ord>(
    mut old: &[T],
    mut new: &[T],
    mut visit: impl FnMut(T, bool),
) {
    loop {
        let same_count = old.iter().zip(new).take_while(|(old, new)| old == new).count();
        old = &old[same_count..];
        new = &new[same_count..];

        let is_added = match (old.first(), new.first()) {
            (None, None) => return,
            (None, Some(_)) => true,
            (Some(_), None) => false,
            (Some(old), Some(new)) => new < old,
        };
        if is_added {
            visit(new[0], true);
            new = &new[1..];
        } else {
            visit(old[0], false);
            old = &old[1..];
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_came_or_went_is_visited() {
        let mut visited = Vec::new();
        for_each_difference(&[1, 2, 4, 7], &[2, 3, 4, 8, 9], |item, is_added| {
            visited.push((item, is_added));
        });
        assert_eq!(visited, [(1, false), (3, true), (7, false), (8, true), (9, true)]);
    }
}
