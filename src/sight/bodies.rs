//! Reads targets into the form that the rule works on.

use bevy::{ecs::query::QueryData, prelude::*};

use super::{Concealment, SightChanges, Target, TargetRadius, TargetState, Team};
use crate::map::{Fault, MapPose, Maps, Placement, Roster, Warnings, check_fraction};

#[derive(QueryData)]
pub(super) struct Inputs {
    entity: Entity,
    place: &'static Placement,
    team: Option<&'static Team>,
    radius: Option<&'static TargetRadius>,
    concealment: Option<&'static Concealment>,
}

type Edited = Or<(Added<Target>, Changed<Team>, Changed<TargetRadius>, Changed<Concealment>)>;

impl InputsItem<'_, '_> {
    #[inline]
    fn body(&self, pose: MapPose, maps: &Maps) -> Result<TargetState, Fault> {
        let layout = &maps[pose.map].layout;
        let radius = self
            .radius
            .map(|radius| radius.0.in_tiles(layout, "a negative or non-finite TargetRadius"));
        let concealment = self.concealment.map_or(0.0, |concealment| concealment.0);
        Ok(TargetState {
            map: pose.map,
            position: layout.snap(pose.body),
            radius: radius.transpose()?.unwrap_or(0.0),
            concealment: check_fraction("a Concealment outside 0 to 1", concealment)?,
            team: Team::read(self.team)?,
            seen_by: default(),
        })
    }
}

pub(super) fn read_bodies(
    mut bodies: ResMut<Roster<TargetState>>,
    mut changes: ResMut<SightChanges>,
    maps: Res<Maps>,
    (all, edited): (Query<Inputs>, Query<Inputs, (With<Target>, Edited)>),
    moved: Query<(Entity, &Placement), (With<Target>, Changed<Placement>)>,
    mut warnings: Warnings,
) {
    let (bodies, changes) = (bodies.bypass_change_detection(), changes.bypass_change_detection());
    if maps.rebuilt {
        bodies.clear();
    }
    while bodies.pop_departed().is_some() {
        changes.changed = true;
    }
    let mut read = |inputs: InputsItem, bodies: &mut Roster<TargetState>| {
        let body = inputs.place.pose(&maps).and_then(|pose| {
            warnings.accept(inputs.entity, inputs.body(pose, &maps), "it is not seen")
        });
        bodies.set(inputs.entity, body);
    };
    moved.iter().for_each(|(entity, place)| {
        changes.changed = true;
        if let Some(pose) = place.pose(&maps).filter(|_| place.only_moved)
            && let Some(body) = bodies.get_mut(entity)
        {
            body.position = maps[pose.map].layout.snap(pose.body);
        } else if let Ok(inputs) = all.get(entity) {
            read(inputs, bodies);
        }
    });
    edited.iter().for_each(|inputs| {
        changes.changed = true;
        read(inputs, bodies);
    });
}
