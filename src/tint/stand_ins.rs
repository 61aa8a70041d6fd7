//! A sprite or a tile has one look for all cameras. Where the players of a split screen must be shown different
//! ones, a camera draws a sprite of its own in its place: a *stand-in*.

use bevy::{
    camera::visibility::RenderLayers, ecs::system::SystemParam, platform::collections::HashSet,
    prelude::*,
};

use crate::{
    display::Onlooker,
    knowledge::flat_transform,
    render::{Appearance, Audience, Drawings},
};

#[derive(SystemParam)]
pub(super) struct StandIns<'w, 's> {
    drawings: Drawings<'w, 's, (), (Entity, Onlooker)>,
    shown: Local<'s, HashSet<(Entity, Onlooker)>>,
}

impl StandIns<'_, '_> {
    pub fn show(
        &mut self,
        owner: Entity,
        onlooker: Onlooker,
        sprite: impl Bundle,
        place: GlobalTransform,
        layers: Option<&RenderLayers>,
    ) {
        if self.shown.is_empty() {
            self.drawings.forget_despawned(&mut Vec::new());
        }
        let appearance = Appearance {
            transform: flat_transform(place.affine()),
            is_drawn: true,
            layers: layers.cloned().unwrap_or_default(),
            audience: Audience::Onlooker(onlooker),
            space: None,
        };
        self.drawings.show((owner, onlooker), appearance, || ((), ()));
        self.drawings.add_to((owner, onlooker), sprite);
        self.shown.insert((owner, onlooker));
    }

    /// Despawns those that were not shown since the last call.
    pub fn despawn_the_rest(&mut self) {
        self.drawings.despawn_unless(|key| self.shown.contains(&key));
        self.shown.clear();
    }
}
