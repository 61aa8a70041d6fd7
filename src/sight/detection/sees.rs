use bevy::{
    ecs::{
        entity::{ComponentCloneCtx, SourceComponent},
        entity_disabling::Disabled,
        system::SystemChangeTick,
    },
    prelude::*,
};

use super::Lists;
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

pub(crate) fn list_targets(
    (changes, observers): (Res<SightChanges>, Res<Roster<ObserverState>>),
    mut lists: ResMut<Lists>,
    mut all: Query<(Entity, &mut Sees), Allow<Disabled>>,
    keys: Res<Keys>,
    mut events: Local<Vec<(Entity, bool, Entity)>>,
    ticks: SystemChangeTick,
    mut commands: Commands,
) {
    lists.written_at = ticks.this_run();
    if keys.have_changed {
        all.iter_mut().for_each(|(_, mut sees)| sees.targets.reorder(&keys));
    }
    if !changes.has_any {
        return;
    }
    for (observer, mut sees) in &mut all {
        let now = observers.slot(observer).map_or(Some(&[][..]), |slot| lists.take(slot, observer));
        let Some(now) = now.filter(|&now| sees.targets.by_id() != now) else { continue };
        // Both are sorted, so one pass finds what only one of them has.
        let mut old = sees.targets.by_id();
        let mut new = now;
        loop {
            let same = old.iter().zip(new).take_while(|(old, new)| old == new).count();
            (old, new) = (&old[same..], &new[same..]);
            let is_seen = old.first().is_none_or(|old| new.first().is_some_and(|new| new < old));
            let Some(&target) = (if is_seen { &mut new } else { &mut old }).split_off_first()
            else {
                break;
            };
            events.push((observer, is_seen, target));
        }
        sees.targets.set(now, &keys);
    }
    // The order of a query depends on the past, which a rollback does not repeat.
    if keys.is_empty() {
        events.sort_by_key(|&(observer, is_seen, _)| (observer, is_seen));
    } else {
        events.sort_by_cached_key(|&(observer, is_seen, target)| {
            (keys.rank(observer), is_seen, keys.rank(target))
        });
    }
    for (observer, is_seen, target) in events.drain(..) {
        if is_seen {
            commands.trigger(Spotted { observer, target });
        } else {
            commands.trigger(Lost { observer, target });
        }
    }
}
