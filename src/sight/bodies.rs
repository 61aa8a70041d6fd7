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

type Edited = Or<(Added<Target>, Changed<Team>, Changed<TargetRadius>, Changed<Concealment>)>;

impl InputsItem<'_, '_> {
    #[inline]
    fn body(&self, stance: Stance, maps: &Maps) -> Result<Body, Fault> {
        let layout = &maps[stance.map].layout;
        let radius = self
            .radius
            .map(|radius| radius.0.in_tiles(layout, "a negative or non-finite TargetRadius"));
        let concealment = self.concealment.map_or(0.0, |concealment| concealment.0);
        Ok(Body {
            map: stance.map,
            spot: layout.snap(stance.body),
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
    (all, edited): (Query<Inputs>, Query<Inputs, (With<Target>, Edited)>),
    moved: Query<(Entity, &Place), (With<Target>, Changed<Place>)>,
    mut warnings: Warnings,
) {
    let (bodies, scene) = (bodies.bypass_change_detection(), scene.bypass_change_detection());
    if maps.rebuilt {
        bodies.clear();
    }
    while bodies.pop_departed().is_some() {
        scene.changed = true;
    }
    let mut read = |inputs: InputsItem, bodies: &mut Roster<Body>| {
        let body = inputs.place.stance(&maps).and_then(|stance| {
            warnings.accept(inputs.entity, inputs.body(stance, &maps), "it is not seen")
        });
        bodies.set(inputs.entity, body);
    };
    moved.iter().for_each(|(entity, place)| {
        scene.changed = true;
        if let Some(stance) = place.stance(&maps).filter(|_| place.only_slid)
            && let Some(body) = bodies.get_mut(entity)
        {
            body.spot = maps[stance.map].layout.snap(stance.body);
        } else if let Ok(inputs) = all.get(entity) {
            read(inputs, bodies);
        }
    });
    edited.iter().for_each(|inputs| {
        scene.changed = true;
        read(inputs, bodies);
    });
}
