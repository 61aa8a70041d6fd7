//! A larger range and cone for the targets that an observer already sees.
//!
//! No fast path knows of the larger range and cone. Each target that such an observer lists is
//! judged again in every update. Where the usual rule fails, the target gets a second try with the
//! wider vision.

use bevy::{ecs::entity::EntityHashMap, prelude::*};

use super::Bends;
use crate::{
    geometry::Cone,
    placement::Roster,
    sight::{ObserverState, Rule, Sees, SightChanges, TargetState, Vision},
    space::{Length, Spaces},
    support::warnings::{Fault, Warnings, check_amount},
};

/// Keeps a target in an observer's [`Sees`] until the target is out of this larger range and cone.
/// So a target at the rim does not flicker in and out of sight.
///
/// Obstacles still hide the target at once. The dark range and the near range grow by the same
/// share as the range. The fog does not change.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_sightline::{Observer, prelude::*};
/// # fn setup(mut commands: Commands) {
/// commands.spawn((Observer::new(7.0).with_fov_degrees(70.0), LoseSight::new(9.0).with_fov_degrees(110.0)));
/// # }
/// ```
#[doc(alias = "hysteresis", alias = "lose sight radius")]
#[derive(Component, Clone, Copy, Debug, PartialEq, Reflect)]
#[reflect(Component, Default)]
#[require(Sees)]
#[non_exhaustive]
#[type_path = "bevy_sightline"]
pub struct LoseSight {
    /// Below the observer's own range it changes nothing.
    pub range: Length,
    /// The full angle in radians. Below the observer's own it changes nothing.
    pub fov: f32,
}

impl Default for LoseSight {
    /// 10 tiles, which goes with the default observer.
    fn default() -> Self {
        Self::new(10.0)
    }
}

impl LoseSight {
    /// A larger range, with the same cone.
    pub fn new(range: impl Into<Length>) -> Self {
        Self { range: range.into(), fov: 0.0 }
    }

    /// Sets [`fov`](Self::fov), in degrees.
    pub fn with_fov_degrees(self, degrees: f32) -> Self {
        Self { fov: degrees.to_radians(), ..self }
    }

    fn read(&self, vision: &Vision, spaces: &Spaces) -> Result<Keeper, Fault> {
        let layout = &spaces[vision.space].layout;
        Ok(Keeper {
            range: self
                .range
                .in_tiles(layout, "a negative or non-finite range in its LoseSight")?,
            fov: check_amount("a negative or non-finite angle in its LoseSight", self.fov)?,
            targets: Vec::new(),
        })
    }
}

/// A [`LoseSight`] with its range in tiles, and the targets that it keeps.
#[derive(PartialEq)]
struct Keeper {
    range: f32,
    fov: f32,
    /// The targets that its observer lists, sorted by `Entity`.
    targets: Vec<Entity>,
}

/// The targets that each observer with a `LoseSight` lists. Until detection has run, they are those
/// of the update before.
#[derive(Default)]
pub(crate) struct KeptTargets(EntityHashMap<Keeper>);

impl KeptTargets {
    /// Each observer with each of its targets, in no particular order.
    pub fn pairs(&self) -> impl Iterator<Item = (Entity, Entity)> {
        self.0.iter().flat_map(|(&observer, keeper)| {
            keeper.targets.iter().map(move |&target| (observer, target))
        })
    }

    /// Whether an observer keeps a target.
    #[inline]
    pub fn has(&self, pair: [Entity; 2]) -> bool {
        self.keeper_of(pair).is_some()
    }

    #[inline]
    fn keeper_of(&self, [observer, target]: [Entity; 2]) -> Option<&Keeper> {
        // Most games have no `LoseSight`, and need not pay for a hash.
        if self.0.is_empty() {
            return None;
        }
        self.0.get(&observer).filter(|keeper| keeper.targets.binary_search(&target).is_ok())
    }

    /// The wider vision with which an observer looks for a target, if it keeps that target.
    #[inline]
    fn widen(&self, vision: &Vision, pair: [Entity; 2]) -> Option<Vision> {
        let keeper = self.keeper_of(pair)?;
        let range = keeper.range.max(vision.range);
        let growth = if vision.range > 0.0 { range / vision.range } else { 1.0 };
        let fov = keeper.fov.max(vision.fov);
        let opening = Cone::opening(fov);
        Some(Vision {
            range,
            dark_range: (vision.dark_range * growth).min(range),
            near_range: (vision.near_range * growth).min(range.max(vision.near_range)),
            fov,
            opening: opening.unwrap_or(Vec2::NEG_X),
            cone: opening.map(|opening| Cone::new(vision.lattice, vision.facing, opening)),
            ..*vision
        })
    }
}

impl Rule<'_> {
    /// Calls a function with the rule that decides about an observer and a target. That is the
    /// wider rule if only the wider one sees the target, and else this rule.
    pub fn for_pair<T>(
        self,
        pair: [Entity; 2],
        body: &TargetState,
        ask: impl FnOnce(Rule) -> T,
    ) -> T {
        if let Some(vision) = self.around.bends.kept.widen(self.vision, pair)
            && !self.sees(body)
        {
            let wider = Rule::uncast(&vision, self.around);
            if wider.sees(body) {
                return ask(wider);
            }
        }
        ask(self)
    }
}

/// Notes the targets that each `LoseSight` keeps. It runs before detection and again after it.
pub(crate) fn read_kept_targets(
    all: Query<(Entity, &LoseSight, &Sees)>,
    (observers, spaces): (Res<Roster<ObserverState>>, Res<Spaces>),
    mut bends: ResMut<Bends>,
    mut changes: ResMut<SightChanges>,
    mut warnings: Warnings,
) {
    let mut keepers = EntityHashMap::new();
    for (entity, lose_sight, sees) in &all {
        let Some(ObserverState { vision, .. }) = observers.get(entity) else { continue };
        let keeper = warnings.accept(
            entity,
            lose_sight.read(vision, &spaces),
            "it loses targets as soon as any other",
        );
        if let Some(keeper) = keeper
            && !sees.is_empty()
            && !vision.viewpoint.is_flare
        {
            keepers.insert(entity, Keeper { targets: sees.targets.by_id().to_vec(), ..keeper });
        }
    }

    let KeptTargets(before) = std::mem::replace(&mut bends.kept, KeptTargets(keepers));
    // A target that was kept must be judged again, also if its observer has gone or has no `LoseSight` now.
    for (observer, keeper) in before {
        if bends.kept.0.get(&observer) != Some(&keeper) {
            changes.released_pairs.extend(keeper.targets.iter().map(|&target| (observer, target)));
        }
    }
}

/// Marks the kept targets, so that they are judged again. They may be outside the window of their
/// observer, where no change marks them.
pub(crate) fn mark_kept_targets(
    bends: Res<Bends>,
    (targets, spaces): (Res<Roster<TargetState>>, Res<Spaces>),
    mut changes: ResMut<SightChanges>,
) {
    let released = std::mem::take(&mut changes.released_pairs);
    if !changes.has_any && released.is_empty() {
        return;
    }
    for (observer, target) in bends.kept.pairs().chain(released) {
        changes.note_edited_observer(observer, false);
        if let Some(body) = targets.get(target) {
            changes.mark_target(body, &spaces);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn all_ranges_grow_by_one_share_and_only_for_a_kept_target() {
        let observer = Entity::from_raw_u32(1).unwrap();
        let target = Entity::from_raw_u32(2).unwrap();
        let mut kept = KeptTargets::default();
        kept.0.insert(observer, Keeper { range: 12.0, fov: 0.0, targets: vec![target] });
        let vision = Vision { dark_range: 4.0, near_range: 2.0, ..Vision::at_origin(8.0, 90.0) };

        let wider = kept.widen(&vision, [observer, target]).unwrap();
        assert_eq!([wider.range, wider.dark_range, wider.near_range], [12.0, 6.0, 3.0]);
        assert_eq!(wider.fov, vision.fov);
        assert!(kept.widen(&vision, [observer, observer]).is_none());
    }
}
