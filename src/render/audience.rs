//! Keeps from each camera what is drawn for others.

use bevy::{camera::visibility::VisibleEntities, ecs::entity::EntityHashSet, prelude::*};

use super::HiddenEntities;
use crate::{
    display::{ActiveCamera, Cameras, Onlooker},
    sight::Team,
};

/// The cameras that show a drawing, among those on its layers.
#[derive(Component, Clone, Copy, PartialEq)]
pub(crate) enum Audience {
    All,
    Team(Team),
    Onlooker(Onlooker),
    Camera(Entity),
    /// Those that are shown this entity.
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

/// It edits the lists that Bevy has just made, and so needs none of the game's `RenderLayers`.
pub(super) fn limit_to_audience(
    (cameras, mut hidden): (Res<Cameras>, ResMut<HiddenEntities>),
    drawings: Query<(Entity, &Audience)>,
    mut lists: Query<&mut VisibleEntities>,
    mut withheld: Local<EntityHashSet>,
) {
    for camera in cameras.iter() {
        withheld.clear();
        withheld.extend(hidden.withheld_from(camera));
        let for_others =
            drawings.iter().filter(|(_, audience)| !audience.includes(camera, &hidden));
        withheld.extend(for_others.map(|(drawing, _)| drawing));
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

/// Bevy's picking goes by whether any camera shows an entity, and not the one under the pointer.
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
