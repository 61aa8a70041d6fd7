//! Keeps each camera from showing what is drawn for other cameras.

use bevy::{camera::visibility::VisibleEntities, ecs::entity::EntityHashSet, prelude::*};

use super::HiddenEntities;
use crate::{
    display::{ActiveCamera, Cameras, Onlooker},
    sight::Team,
};

/// The cameras that show a drawing, among the cameras on its render layers.
#[derive(Component, Clone, Copy, PartialEq)]
pub(crate) enum Audience {
    All,
    Team(Team),
    Onlooker(Onlooker),
    Camera(Entity),
    /// The cameras from which this entity is not hidden.
    Of(Entity),
}

impl Audience {
    pub fn includes(self, camera: &ActiveCamera, hidden: &HiddenEntities) -> bool {
        match self {
            Self::All => true,
            Self::Team(team) => camera.onlooker.team == team,
            Self::Onlooker(onlooker) => camera.onlooker == onlooker,
            Self::Camera(only) => camera.entity == only,
            Self::Of(entity) => hidden.is_shown_by(entity, camera),
        }
    }
}

/// Takes off each camera's `VisibleEntities` what that camera must not show.
///
/// This edits the lists that Bevy has just made, so it uses up none of the game's `RenderLayers`.
pub(super) fn limit_to_audience(
    cameras: Res<Cameras>,
    mut hidden: ResMut<HiddenEntities>,
    drawings: Query<(Entity, &Audience)>,
    mut lists: Query<&mut VisibleEntities>,
    mut withheld: Local<EntityHashSet>,
) {
    for camera in cameras.iter() {
        withheld.clear();
        withheld.extend(hidden.withheld_from(camera));
        for (drawing, audience) in &drawings {
            if !audience.includes(camera, &hidden) {
                withheld.insert(drawing);
            }
        }

        if !withheld.is_empty()
            && let Ok(mut list) = lists.get_mut(camera.entity)
        {
            for entities in list.entities.values_mut() {
                entities.retain(|entity| !withheld.contains(entity));
            }
        }
    }
    hidden.bypass_change_detection().forget_stand_ins();
}

/// Drops the hits on entities that the camera under the pointer does not show.
///
/// Bevy's picking only asks whether any camera shows an entity.
#[cfg(feature = "picking")]
pub(super) fn limit_picks(
    cameras: Res<Cameras>,
    hidden: Res<HiddenEntities>,
    audiences: Query<&Audience>,
    mut hits: MessageMutator<bevy::picking::backend::PointerHits>,
) {
    for hits in hits.read() {
        hits.picks.retain(|&(entity, ref hit)| {
            let audience = audiences.get(entity).copied().unwrap_or(Audience::Of(entity));
            let camera = cameras.iter().find(|camera| camera.entity == hit.camera);
            camera.is_none_or(|camera| audience.includes(camera, &hidden))
        });
    }
}
