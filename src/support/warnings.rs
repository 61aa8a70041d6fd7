//! One warning for each bad value, and for each set-up that cannot work.

use std::fmt::Debug;

use bevy::{
    ecs::{entity::Entities, entity_disabling::Disabled, system::SystemParam},
    platform::collections::HashMap,
    prelude::*,
};

/// Says once, for each entity and fault, that a value cannot be used.
#[derive(SystemParam)]
pub(crate) struct Warnings<'w, 's> {
    given: ResMut<'w, GivenWarnings>,
    names: Query<'w, 's, &'static Name, Allow<Disabled>>,
    entities: &'w Entities,
}

#[derive(Resource, Default)]
pub(crate) struct GivenWarnings {
    by_group: HashMap<(Option<Entity>, &'static str), Given>,
    report_count: u64,
}

struct Given {
    value: String,
    so: String,
    /// The report that last found the fault.
    number: u64,
}

impl GivenWarnings {
    /// The fault that was last found with an entity, among those that have one of some consequences.
    pub fn latest_fault(&self, entity: Entity, consequences: &[&str]) -> Option<String> {
        let own = self.by_group.iter().filter(|((group, _), given)| {
            *group == Some(entity) && consequences.contains(&given.so.as_str())
        });
        let ((_, fault), given) = own.max_by_key(|(_, given)| given.number)?;
        Some(format!("{fault} ({})", given.value))
    }
}

/// What is wrong with an entity, and the value.
pub(crate) type Fault = (&'static str, String);

impl Warnings<'_, '_> {
    /// Gives the value, or warns about its fault and says what follows from it.
    #[inline]
    pub fn accept<T>(&mut self, entity: Entity, read: Result<T, Fault>, so: &str) -> Option<T> {
        read.map_err(|fault| self.report(entity, fault, so)).ok()
    }

    /// `so` says what follows from the fault, and how to fix it unless that is obvious.
    #[cold]
    pub fn report(&mut self, entity: Entity, fault: Fault, so: &str) {
        self.report_for_group(Some(entity), entity, fault, so);
    }

    /// For a fault that many entities share, such as all the tiles of a tilemap. Only the first of
    /// each `group` is named, or with no group only the first of all.
    #[cold]
    pub fn report_for_group(
        &mut self,
        group: Option<Entity>,
        entity: Entity,
        (fault, value): Fault,
        so: &str,
    ) {
        let GivenWarnings { by_group, report_count } = self.given.bypass_change_detection();
        *report_count += 1;
        if let Some(given) = by_group.get_mut(&(group, fault)) {
            given.value = value;
            given.number = *report_count;
            return;
        }
        if by_group.len() == by_group.capacity() {
            by_group
                .retain(|(group, _), _| group.is_none_or(|group| self.entities.contains(group)));
        }
        let name = self.names.get(entity).map(|name| format!(" {:?}", name.as_str()));
        warn!("Entity {entity}{} has {fault} ({value}), so {so}.", name.unwrap_or_default());
        by_group.insert((group, fault), Given { value, so: so.into(), number: *report_count });
    }
}

/// What follows from a fault that keeps an entity from one of its roles. [`Sight`](crate::Sight) finds the
/// fault again by these words.
pub(crate) mod consequence {
    pub const NO_PLACE: &str = "it neither sees nor is seen";
    pub const BLIND: &str = "it sees nothing";
    pub const UNSEEN: &str = "it is not seen";
    pub const DEAF: &str = "it hears nothing";
    pub const SENSELESS: &str = "it senses nothing";
    pub const NO_SEARCH: &str = "it does not search";
    pub const NO_METERS: &str = "its meters stand still";
}

/// `Ok` if the check holds, and else a fault with the value in it.
#[inline]
pub(crate) fn check<T: Debug>(holds: bool, fault: &'static str, value: T) -> Result<T, Fault> {
    if holds { Ok(value) } else { Err(describe(fault, value)) }
}

/// Checks that an amount is finite and not negative.
#[inline]
pub(crate) fn check_amount(fault: &'static str, value: f32) -> Result<f32, Fault> {
    check((0.0..f32::INFINITY).contains(&value), fault, value)
}

/// Checks that a value is from 0 to 1.
#[inline]
pub(crate) fn check_fraction(fault: &'static str, value: f32) -> Result<f32, Fault> {
    check((0.0..=1.0).contains(&value), fault, value)
}

#[cold]
pub(crate) fn describe(fault: &'static str, value: impl Debug) -> Fault {
    (fault, format!("{value:?}"))
}
