//! Reads targets into the form that the rule works on.

use bevy::{ecs::query::QueryData, prelude::*};

use super::{Body, Concealment, Scene, Target, TargetRadius, Team};
use crate::map::{Fault, Maps, Place, Roster, Stance, Warnings, check_fraction};

#[derive(QueryData)]
pub(super) struct Inputs {
    entity: Entity,
    place: &'static Place,
    team: Option<&'static Team>,
    radius: Option<&'static TargetRadius>,
    concealment: Option<&'static Concealment>,
}

type Edited = (
    With<Target>,
    Or<(Changed<Place>, Added<Target>, Changed<Team>, Changed<TargetRadius>, Changed<Concealment>)>,
);

impl InputsItem<'_, '_> {
    #[inline]
    fn body(&self, stance: Stance, maps: &Maps) -> Result<Body, Fault> {
        let radius = self.radius.map(|radius| {
            radius.0.in_tiles(&maps[stance.map].layout, "a negative or non-finite TargetRadius")
        });
        let concealment = self.concealment.map_or(0.0, |concealment| concealment.0);
        Ok(Body {
            map: stance.map,
            spot: stance.body,
            radius: radius.transpose()?.unwrap_or(0.0),
            concealment: check_fraction("a Concealment outside 0 to 1", concealment)?,
            team: Team::read(self.team)?,
            seen_by: default(),
        })
    }
}

pub(super) fn read_bodies(
    mut bodies: ResMut<Roster<Body>>,
    mut scene: ResMut<Scene>,
    maps: Res<Maps>,
    edited: Query<Inputs, Edited>,
    mut warnings: Warnings,
) {
    let (bodies, scene) = (bodies.bypass_change_detection(), scene.bypass_change_detection());
    if maps.rebuilt {
        bodies.clear();
    }
    while bodies.pop_departed().is_some() {
        scene.changed = true;
    }
    edited.iter().for_each(|inputs| {
        scene.changed = true;
        let body = inputs.place.0.and_then(|stance| {
            warnings.accept(inputs.entity, inputs.body(stance, &maps), "it is not seen")
        });
        bodies.set(inputs.entity, body);
    });
}
