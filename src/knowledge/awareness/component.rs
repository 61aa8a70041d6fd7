//! The `Awareness` component: its settings, and how a game reads and edits its meters.

use std::time::Duration;

use bevy::{
    ecs::{
        entity::{ComponentCloneCtx, EntityHashSet, SourceComponent},
        entity_disabling::Disabled,
    },
    prelude::*,
};

use super::{Meter, MeterTuning, exposure::rate_in, tracks::Tracks, update::LastUpdate};
use crate::sight::{Keys, Sees};

/// Gives an observer a meter for each enemy. The meter fills while the target is seen or
/// [heard](crate::Hearing), and drains after it is lost.
///
/// It fills faster when the target is near, central, lit and unconcealed.
///
/// ```
/// # use std::time::Duration;
/// # use bevy::prelude::*;
/// # use bevy_sightline::{Observer, prelude::*};
/// # fn spawn(mut commands: Commands) {
/// let awareness = Awareness::new(Duration::from_millis(600));
/// commands.spawn((Observer::new(7.0), Team(1), awareness, Transform::default())).observe(
///     |change: On<AlertnessChanged>| {
///         if change.to == Alertness::Alerted {
///             info!("{} goes after {}", change.observer, change.target);
///         }
///     },
/// );
/// # }
/// ```
#[doc(alias = "detection meter", alias = "suspicion")]
#[derive(Component, Clone, Debug, PartialEq, Reflect)]
#[reflect(Component, Default)]
#[require(Sees::enemies(), MeterTuning)]
#[component(clone_behavior = Custom(clone_unaware))]
#[non_exhaustive]
#[type_path = "bevy_sightline"]
pub struct Awareness {
    /// How long a meter takes to fill in the best conditions.
    pub fill_time: Duration,
    /// How long a meter holds after its target is lost. The default is 2 s.
    pub drain_delay: Duration,
    /// How long a full meter then takes to empty. The default is 4 s.
    pub drain_time: Duration,
    /// The fraction of the filling speed that is left at the end of the range. The default is 0.25.
    pub at_range: f32,
    /// The fraction that is left at the edge of the cone. The default is 0.5.
    pub at_edge: f32,
    /// The fraction that is left in full darkness. The default is 0.5.
    pub in_dark: f32,
    /// The value at which the observer turns suspicious. The default is 0.3.
    pub suspicious_at: f32,
    /// The value at which it is alerted. The default is 1.
    pub alerted_at: f32,
    /// How far below a level's value the meter must fall to leave that level. The default is 0.25.
    pub hysteresis: f32,
    #[reflect(ignore)]
    pub(crate) tracks: Tracks,
    #[reflect(ignore)]
    pub(super) last_update: LastUpdate,
    /// The targets of the meters in the order of their keys. It is empty in a game with no keys.
    #[reflect(ignore)]
    order: Vec<Entity>,
    /// The rates that [`set_rate`](Self::set_rate) has set to something other than 1, sorted by target.
    #[reflect(ignore)]
    pub(crate) rates: Vec<(Entity, f32)>,
}

/// How alarmed an observer is about one target.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Reflect)]
#[type_path = "bevy_sightline"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize))]
pub enum Alertness {
    /// It has noticed nothing.
    #[default]
    Unaware,
    /// It has noticed something.
    Suspicious,
    /// It is sure of the target.
    Alerted,
}

/// Triggered on an observer for each step up or down in its [`Alertness`] towards a target.
#[derive(EntityEvent, Clone, Copy, Debug, PartialEq, Eq, Reflect)]
#[non_exhaustive]
#[type_path = "bevy_sightline"]
pub struct AlertnessChanged {
    /// The observer that has the meter.
    #[event_target]
    pub observer: Entity,
    /// The target of the meter. It may have been despawned.
    pub target: Entity,
    /// The level before.
    pub from: Alertness,
    /// The level now, which is next to `from`.
    pub to: Alertness,
}

/// A cloned entity has noticed nothing yet.
fn clone_unaware(source: &SourceComponent, context: &mut ComponentCloneCtx) {
    if let Some(awareness) = source.read::<Awareness>() {
        context.write_target_component(awareness.unaware());
    }
}

impl Default for Awareness {
    /// Fills in a second.
    fn default() -> Self {
        Self::new(Duration::from_secs(1))
    }
}

impl Awareness {
    /// Fills in `fill_time` in the best conditions.
    pub fn new(fill_time: Duration) -> Self {
        Self {
            fill_time,
            drain_delay: Duration::from_secs(2),
            drain_time: Duration::from_secs(4),
            at_range: 0.25,
            at_edge: 0.5,
            in_dark: 0.5,
            suspicious_at: 0.3,
            alerted_at: 1.0,
            hysteresis: 0.25,
            tracks: default(),
            last_update: default(),
            order: Vec::new(),
            rates: Vec::new(),
        }
    }

    /// A copy with the same settings, which has noticed nothing.
    pub(crate) fn unaware(&self) -> Self {
        Self {
            tracks: default(),
            last_update: default(),
            order: Vec::new(),
            rates: Vec::new(),
            ..*self
        }
    }

    /// Sets [`drain_delay`](Self::drain_delay).
    pub fn with_drain_delay(self, drain_delay: Duration) -> Self {
        Self { drain_delay, ..self }
    }

    /// Sets [`drain_time`](Self::drain_time).
    pub fn with_drain_time(self, drain_time: Duration) -> Self {
        Self { drain_time, ..self }
    }

    /// Sets [`at_range`](Self::at_range).
    pub fn with_at_range(self, at_range: f32) -> Self {
        Self { at_range, ..self }
    }

    /// Sets [`at_edge`](Self::at_edge).
    pub fn with_at_edge(self, at_edge: f32) -> Self {
        Self { at_edge, ..self }
    }

    /// Sets [`in_dark`](Self::in_dark).
    pub fn with_in_dark(self, in_dark: f32) -> Self {
        Self { in_dark, ..self }
    }

    /// Sets [`suspicious_at`](Self::suspicious_at).
    pub fn with_suspicious_at(self, suspicious_at: f32) -> Self {
        Self { suspicious_at, ..self }
    }

    /// Sets [`alerted_at`](Self::alerted_at).
    pub fn with_alerted_at(self, alerted_at: f32) -> Self {
        Self { alerted_at, ..self }
    }

    /// Sets [`hysteresis`](Self::hysteresis).
    pub fn with_hysteresis(self, hysteresis: f32) -> Self {
        Self { hysteresis, ..self }
    }

    /// The meter for a target, from 0 to 1.
    pub fn value(&self, target: Entity) -> f32 {
        self.tracks.value(target) as f32
    }

    /// The level for a target, as of the last sight update.
    pub fn alertness(&self, target: Entity) -> Alertness {
        self.tracks.get(target).map_or(Alertness::Unaware, |track| track.level)
    }

    /// The targets that have a meter going, in the order of their [`SightKey`](crate::SightKey), or else of
    /// their `Entity`.
    pub fn targets(&self) -> impl ExactSizeIterator<Item = Entity> + '_ {
        let mut targets = self.order.clone();
        if targets.is_empty() {
            targets.extend(self.metered_targets());
        }
        targets.into_iter()
    }

    /// Adds to a target's meter and restarts its delay, as a radio call would. A negative
    /// amount calms. The level follows in the next sight update.
    pub fn raise(&mut self, target: Entity, amount: f32) {
        if amount.is_nan() {
            warn_once!("`Awareness::raise` got NaN for entity {target}, so it did nothing.");
            return;
        }

        // A new meter goes last, until the next update sorts the meters by key.
        if !self.order.is_empty() && self.tracks.get(target).is_none_or(|track| !track.has_meter) {
            self.order.push(target);
        }
        let value = (self.tracks.value(target) + f64::from(amount)).clamp(0.0, 1.0);
        let level = self.alertness(target);
        self.tracks.set_meter(Meter { target, value, level, unseen_for: Duration::ZERO });
    }

    /// Multiplies how fast this observer's meter fills for one target, by sight and by noise: 0 for a
    /// guard who was bribed, or 2 for one who knows that face. It lasts until the target is despawned.
    pub fn set_rate(&mut self, target: Entity, rate: f32) {
        if !(0.0..f32::INFINITY).contains(&rate) {
            warn_once!("`Awareness::set_rate` got {rate} for entity {target}, so it did nothing.");
            return;
        }

        self.rates.retain(|&(other, _)| other != target);
        if rate != 1.0 {
            let index = self.rates.partition_point(|&(other, _)| other < target);
            self.rates.insert(index, (target, rate));
        }
    }

    /// What [`set_rate`](Self::set_rate) set for a target, or 1.
    #[inline]
    pub fn rate(&self, target: Entity) -> f32 {
        rate_in(&self.rates, target)
    }

    fn metered_targets(&self) -> impl Iterator<Item = Entity> {
        self.tracks.all.iter().filter(|track| track.has_meter).map(|track| track.target)
    }
}

/// Puts the meters in the order of their targets' keys, and lets go of the keys that no meter needs.
pub(in crate::knowledge) fn follow_keys(
    mut keys: ResMut<Keys>,
    mut all: Query<&mut Awareness, Allow<Disabled>>,
    mut had_keys: Local<bool>,
) {
    // After the last key has gone, one more run must clear the orders.
    let has_keys = !keys.is_empty();
    if !has_keys && !*had_keys {
        return;
    }
    *had_keys = has_keys;

    for mut awareness in &mut all {
        let awareness = awareness.bypass_change_detection();
        let have_meters_changed = std::mem::take(&mut awareness.tracks.have_meters_changed);
        if !has_keys {
            awareness.order.clear();
        } else if have_meters_changed || keys.were_edited {
            let mut order = std::mem::take(&mut awareness.order);
            order.clear();
            order.extend(awareness.metered_targets());
            keys.sort(&mut order);
            awareness.order = order;
        }
    }

    keys.drop_unneeded(|| {
        let mut needed = EntityHashSet::new();
        for awareness in &all {
            needed.extend(awareness.tracks.all.iter().map(|track| track.target));
        }
        needed
    });
}
