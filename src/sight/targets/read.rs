//! Reads targets into the form that the rule works on.

use bevy::{ecs::query::QueryData, prelude::*};

use super::{Concealment, Target, TargetRadius, TargetState};
use crate::{
    map::{MapPoint, Maps},
    obstacles::Positions,
    placement::{Extent, MapPose, Placement, Reading, Roster},
    sight::{SightChanges, Team},
    warnings::{Fault, Warnings, check_fraction},
};

#[derive(QueryData)]
pub(crate) struct Inputs {
    team: Option<&'static Team>,
    radius: Option<&'static TargetRadius>,
    concealment: Option<&'static Concealment>,
    extent: Extent,
}

type Edited = Or<(Added<Target>, Changed<Team>, Changed<TargetRadius>, Changed<Concealment>)>;

impl InputsItem<'_, '_> {
    fn state(&self, pose: MapPose, position: MapPoint, maps: &Maps) -> Result<TargetState, Fault> {
        let layout = &maps[pose.map].layout;
        let radius =
            self.radius.map(|it| it.0.in_tiles(layout, "a negative or non-finite TargetRadius"));
        let concealment = self.concealment.map_or(0.0, |concealment| concealment.0);
        Ok(TargetState {
            map: pose.map,
            position,
            radius: radius.transpose()?.unwrap_or(0.0),
            covered: self.extent.rectangle(pose, maps).unwrap_or_default(),
            concealment: check_fraction("a Concealment outside 0 to 1", concealment)?,
            team: Team::read(self.team)?,
            seen_by: default(),
        })
    }
}

pub(crate) fn read_targets(
    mut targets: ResMut<Roster<TargetState>>,
    (maps, mut changes): (Res<Maps>, ResMut<SightChanges>),
    moved: Query<(Entity, &Placement), (With<Target>, Changed<Placement>)>,
    edited: Query<(Entity, &Placement), (With<Target>, Edited)>,
    all: Query<Inputs>,
    mut positions: Positions,
    mut warnings: Warnings,
) {
    let moved = moved.iter().map(|(entity, it)| (entity, (it.pose(&maps), it.only_moved)));
    let edited = edited.iter().map(|(entity, it)| (entity, (it.pose(&maps), false)));
    let mark = |changes: &mut SightChanges, target: &TargetState| {
        if !changes.is_everywhere() {
            changes.mark(target.map, target.cells(&maps));
        }
    };
    targets.bypass_change_detection().sync(
        &maps,
        moved.chain(edited),
        changes.bypass_change_detection(),
        |changes, entity, (pose, only_moved), known| {
            changes.has_any = true;
            let Some(pose) = pose else { return Reading::Unusable };
            let position = positions.body(entity, &pose);
            if let Some(known) = known.filter(|_| only_moved) {
                mark(changes, known);
                known.position = position;
                mark(changes, known);
                return Reading::Kept;
            }
            let Ok(inputs) = all.get(entity) else { return Reading::Unusable };
            let target =
                warnings.accept(entity, inputs.state(pose, position, &maps), "it is not seen");
            target.inspect(|target| mark(changes, target)).map_or(Reading::Unusable, Reading::New)
        },
        |changes, _, old| mark(changes, &old),
    );
}
