//! Reads targets into the form that the rule works on.

use bevy::{ecs::query::QueryData, prelude::*};

use super::{Concealment, Conspicuous, Neutral, Target, TargetRadius, TargetState};
use crate::{
    changes::{ChangedValues, Edits},
    obstacles::{Height, Opaque, Positions, Stature},
    perception::SightLayers,
    placement::{Extent, Placement, Pose, Reading, Roster},
    sight::{SightChanges, Team},
    space::Spaces,
    support::warnings::{Fault, Warnings, check_amount, check_fraction, consequence},
};

/// The components that make up a target.
#[derive(QueryData)]
pub(crate) struct Inputs {
    entity: Entity,
    placement: &'static Placement,
    team: Option<&'static Team>,
    radius: Option<&'static TargetRadius>,
    concealment: Option<&'static Concealment>,
    layers: Option<&'static SightLayers>,
    conspicuous: Option<&'static Conspicuous>,
    is_neutral: Has<Neutral>,
    extent: Extent,
    stature: Stature,
}

/// A change to any of these components makes a target be read whole.
type Edited =
    (Target, Team, TargetRadius, Concealment, Conspicuous, Neutral, SightLayers, Height, Opaque);

impl InputsItem<'_, '_> {
    fn state(
        &self,
        pose: Pose,
        positions: &mut Positions,
        spaces: &Spaces,
    ) -> Result<TargetState, Fault> {
        let position = positions.body(self.entity, &pose);
        let base = positions.lift(&pose, position);
        let layout = &spaces[pose.space].layout;
        let radius = match self.radius {
            Some(radius) => radius.0.in_tiles(layout, "a negative or non-finite TargetRadius")?,
            None => 0.0,
        };
        let concealment = self.concealment.map_or(0.0, |concealment| concealment.0);
        let Conspicuous(conspicuousness) = self.conspicuous.copied().unwrap_or_default();
        Ok(TargetState {
            space: pose.space,
            position,
            radius,
            covered: self.extent.rectangle(pose, spaces).unwrap_or_default(),
            concealment: check_fraction("a Concealment outside 0 to 1", concealment)?,
            height: base + self.stature.top()?,
            base,
            owner: Some(self.entity.index()),
            team: Team::read(self.team)?,
            layers: self.layers.copied().unwrap_or_default().0,
            conspicuousness: check_amount("a negative or non-finite Conspicuous", conspicuousness)?,
            is_neutral: self.is_neutral,
            has_override: false,
            seen_by: default(),
        })
    }
}

/// Brings the roster of targets up to date, and marks where each changed target was and is.
///
/// A target that has only moved gets its new position. After any other change it is read whole.
pub(crate) fn read_targets(
    mut targets: ResMut<Roster<TargetState>>,
    (spaces, mut changes): (Res<Spaces>, ResMut<SightChanges>),
    moved: ChangedValues<Placement, With<Target>>,
    all: Query<Inputs, With<Target>>,
    edits: Edits<Edited, With<Target>>,
    mut positions: Positions,
    mut unread: Local<Vec<Entity>>,
    mut warnings: Warnings,
) {
    let targets = targets.bypass_change_detection();
    let changes = changes.bypass_change_detection();

    if !spaces.changed_spaces.is_empty() {
        let on_lost_maps = targets.iter().filter(|(_, target)| !spaces.contains(target.space));
        changes.reread_targets.extend(on_lost_maps.map(|(entity, _)| entity));
    }
    // `Visible` moves targets between tables, so a query has them in another order than the roster.
    if changes.has_any && changes.is_everywhere() {
        targets.warm_up(|target| target.seen_by.0);
    }

    edits.list(&mut unread);
    let bodies = targets.iter().map(|(entity, body)| (entity, body.space, body.position));
    positions.list_newly_touched(bodies, &mut unread);
    targets.move_members(
        &spaces,
        &moved,
        &mut unread,
        positions.test_beside_shapes(),
        #[inline(always)]
        |_, target, position, _| {
            changes.vacate_place(target, &spaces);
            target.position = position;
            changes.mark_target(target, &spaces);
        },
    );

    targets.sync(
        &spaces,
        unread.drain(..).map(|entity| (entity, all.get(entity).ok())),
        changes,
        |changes, entity, inputs, _| {
            changes.has_any = true;
            changes.reread_targets.push(entity);
            let Some(pose) = inputs.placement.pose(&spaces) else { return Reading::Unusable };
            let state = inputs.state(pose, &mut positions, &spaces);
            let Some(target) = warnings.accept(entity, state, consequence::UNSEEN) else {
                return Reading::Unusable;
            };
            changes.mark_target(&target, &spaces);
            Reading::New(target)
        },
        |changes, entity, old| {
            changes.reread_targets.push(entity);
            changes.vacate_place(&old, &spaces);
        },
    );
}
