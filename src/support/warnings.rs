//! Gives one warning for each bad value, and for each set-up that cannot work.
//!
//! Every warning has the same form. What follows from the fault is called `consequence` in the code:
//!
//! ```text
//! Entity 7v0 "cellar" has a map size of zero (UVec2(0, 4)), so it is not used as a map.
//!        `- entity -'     `----- fault ----'  `-- value -'     `--------- so --------'
//! ```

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

/// The warnings that have been logged, so that none is logged twice.
#[derive(Resource, Default)]
pub(crate) struct GivenWarnings {
    /// By group and fault. A warning about one entity has that entity as its group.
    by_group: HashMap<(Option<Entity>, &'static str), Given>,
    report_count: u64,
}

struct Given {
    value: String,
    consequence: String,
    /// The `report_count` when the fault was last found.
    number: u64,
}

impl GivenWarnings {
    /// The latest fault of an entity that had one of these consequences, with its value.
    pub fn latest_fault(&self, entity: Entity, consequences: &[&str]) -> Option<String> {
        let matching = self.by_group.iter().filter(|((group, _), given)| {
            *group == Some(entity) && consequences.contains(&given.consequence.as_str())
        });
        let ((_, fault), given) = matching.max_by_key(|(_, given)| given.number)?;
        Some(format!("{fault} ({})", given.value))
    }
}

/// What is wrong with an entity, and the bad value as text.
pub(crate) type Fault = (&'static str, String);

impl Warnings<'_, '_> {
    /// Returns the value that was read. If there was a fault, it warns and returns `None`.
    #[inline]
    pub fn accept<T>(
        &mut self,
        entity: Entity,
        read: Result<T, Fault>,
        consequence: &str,
    ) -> Option<T> {
        match read {
            Ok(value) => Some(value),
            Err(fault) => {
                self.report(entity, fault, consequence);
                None
            }
        }
    }

    /// Warns about a fault. `consequence` says what follows from it, and how to fix it unless that is obvious.
    #[cold]
    pub fn report(&mut self, entity: Entity, fault: Fault, consequence: &str) {
        self.report_for_group(Some(entity), entity, fault, consequence);
    }

    /// Warns about a fault that many entities share, such as all the tiles of a tilemap.
    ///
    /// Only the first entity of each `group` is named. With no group, only the first of all is.
    #[cold]
    pub fn report_for_group(
        &mut self,
        group: Option<Entity>,
        entity: Entity,
        (fault, value): Fault,
        consequence: &str,
    ) {
        let GivenWarnings { by_group, report_count } = self.given.bypass_change_detection();
        *report_count += 1;
        if let Some(given) = by_group.get_mut(&(group, fault)) {
            given.value = value;
            given.number = *report_count;
            return;
        }

        // Drop the warnings about despawned entities before the table has to grow.
        if by_group.len() == by_group.capacity() {
            by_group
                .retain(|(group, _), _| group.is_none_or(|group| self.entities.contains(group)));
        }

        let name = match self.names.get(entity) {
            Ok(name) => format!(" {:?}", name.as_str()),
            Err(_) => String::new(),
        };
        warn!("Entity {entity}{name} has {fault} ({value}), so {consequence}.");
        by_group.insert(
            (group, fault),
            Given { value, consequence: consequence.into(), number: *report_count },
        );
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

/// Returns the value if the condition holds, and else a fault with the value in it.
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

/// Makes a [`Fault`] from its text and the bad value.
#[cold]
pub(crate) fn describe(fault: &'static str, value: impl Debug) -> Fault {
    (fault, format!("{value:?}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_amount_is_finite_and_not_negative() {
        assert_eq!(check_amount("a bad range", 0.0), Ok(0.0));
        assert_eq!(check_amount("a bad range", -1.0), Err(("a bad range", "-1.0".into())));
        assert!(check_amount("a bad range", f32::INFINITY).is_err());
        assert!(check_amount("a bad range", f32::NAN).is_err());
    }
}
