use bevy::{
    ecs::{
        entity::{ComponentCloneCtx, SourceComponent},
        entity_disabling::Disabled,
    },
    prelude::*,
};

use super::Lists;
use crate::{
    placement::Roster,
    sight::{ObserverState, SightChanges},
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
    /// Sorted.
    #[reflect(ignore)]
    targets: Vec<Entity>,
}

impl Sees {
    /// Lists every target. This is the default.
    pub fn all() -> Self {
        Self::default()
    }

    /// Lists the targets that are neither on the observer's team, allied to it nor
    /// [`Neutral`](crate::Neutral), and those that it [`Suspects`](crate::Suspects).
    pub fn enemies() -> Self {
        Self { enemies_only: true, ..default() }
    }

    /// Whether this target is seen.
    pub fn contains(&self, target: Entity) -> bool {
        self.targets.binary_search(&target).is_ok()
    }

    /// The targets seen, in the order of their `Entity`.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Entity> + '_ {
        self.targets.iter().copied()
    }

    /// How many targets are seen.
    pub fn len(&self) -> usize {
        self.targets.len()
    }

    /// Whether no target is seen.
    pub fn is_empty(&self) -> bool {
        self.targets.is_empty()
    }

    pub(crate) fn restore(&mut self, targets: impl Iterator<Item = Entity>) {
        self.targets = targets.collect();
        self.targets.sort_unstable();
        self.targets.dedup();
    }

    pub(crate) fn lists_only_enemies(&self) -> bool {
        self.enemies_only
    }
}

/// A cloned entity has seen nothing yet, so it gets a `Spotted` for each target.
fn clone_empty(source: &SourceComponent, context: &mut ComponentCloneCtx) {
    if let Some(&Sees { enemies_only, .. }) = source.read() {
        context.write_target_component(Sees { enemies_only, targets: Vec::new() });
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
#[derive(EntityEvent, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Spotted {
    /// Who sees it.
    #[event_target]
    pub observer: Entity,
    /// What came into sight.
    pub target: Entity,
}

/// Triggered on an observer when a target leaves its [`Sees`].
#[derive(EntityEvent, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Lost {
    /// Who saw it.
    #[event_target]
    pub observer: Entity,
    /// What went out of sight. It may have been despawned.
    pub target: Entity,
}

pub(crate) fn list_targets(
    (changes, observers, lists): (Res<SightChanges>, Res<Roster<ObserverState>>, Res<Lists>),
    mut all: Query<(Entity, &mut Sees), Allow<Disabled>>,
    mut events: Local<Vec<(Entity, bool, Entity)>>,
    mut commands: Commands,
) {
    if !changes.has_any {
        return;
    }
    for (observer, mut sees) in &mut all {
        let now = observers.slot(observer).map_or(Some(&[][..]), |slot| lists.of(slot));
        let Some(now) = now.filter(|&now| sees.targets != now) else { continue };
        // Both are sorted, so one pass finds what only one of them has.
        let (mut old, mut new) = (&sees.targets[..], now);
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
        now.clone_into(&mut sees.targets);
    }
    // The order of a query depends on the past, which a rollback does not repeat.
    events.sort_by_key(|event| (event.0, event.1));
    for (observer, is_seen, target) in events.drain(..) {
        if is_seen {
            commands.trigger(Spotted { observer, target });
        } else {
            commands.trigger(Lost { observer, target });
        }
    }
}
