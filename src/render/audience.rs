//! Keeps from each camera what is drawn for others.

use bevy::{camera::visibility::VisibleEntities, ecs::entity::EntityHashMap, prelude::*};

use super::HiddenEntities;
use crate::{
    display::Cameras,
    sight::{Team, TeamMask},
};

/// The cameras that show a drawing, among those on its layers.
#[derive(Component, Clone, Copy, PartialEq)]
pub(super) enum Audience {
    Teams(TeamMask),
    Camera(Entity),
}

impl Audience {
    pub const ALL: Self = Self::Teams(TeamMask::ALL);

    pub fn team(team: Team, cameras: &Cameras) -> Self {
        if cameras.is_split() { Self::Teams(TeamMask::of(team)) } else { Self::ALL }
    }
}

/// It edits the lists that Bevy has just made, and so needs none of the game's `RenderLayers`.
pub(super) fn limit_to_audience(
    (cameras, hidden): (Res<Cameras>, Res<HiddenEntities>),
    drawings: Query<(Entity, &Audience)>,
    mut lists: Query<&mut VisibleEntities>,
    mut limited: Local<EntityHashMap<Audience>>,
) {
    limited.clear();
    limited.extend(
        drawings
            .iter()
            .filter(|drawing| *drawing.1 != Audience::ALL)
            .map(|drawing| (drawing.0, *drawing.1)),
    );
    limited.extend(hidden.partly().map(|(entity, teams)| (entity, Audience::Teams(teams))));
    if limited.is_empty() {
        return;
    }
    for camera in &cameras.all {
        let Ok(mut list) = lists.get_mut(camera.entity) else { continue };
        for entities in list.entities.values_mut() {
            entities.retain(|entity| match limited.get(entity) {
                None => true,
                Some(Audience::Teams(teams)) => teams.contains(camera.team),
                Some(&Audience::Camera(only)) => only == camera.entity,
            });
        }
    }
}
