//! One warning for each bad value, and for each set-up that cannot work.

use std::fmt::Debug;

use bevy::{
    ecs::{entity::Entities, system::SystemParam},
    platform::collections::HashSet,
    prelude::*,
};

/// Says once, for each entity and fault, that a value cannot be used.
#[derive(SystemParam)]
pub(crate) struct Warnings<'w> {
    given: ResMut<'w, GivenWarnings>,
    entities: &'w Entities,
}

#[derive(Resource, Default)]
pub(crate) struct GivenWarnings(HashSet<(Option<Entity>, &'static str)>);

/// What is wrong with an entity, and the value.
pub(crate) type Fault = (&'static str, String);

impl Warnings<'_> {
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
        let given = &mut self.given.bypass_change_detection().0;
        if given.len() == given.capacity() {
            given.retain(|(group, _)| group.is_none_or(|group| self.entities.contains(group)));
        }
        if given.insert((group, fault)) {
            warn!("Entity {entity} has {fault} ({value}), so {so}.");
        }
    }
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
