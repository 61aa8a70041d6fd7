//! Draws copies of sprites and tiles for the players of a split screen.
//!
//! A sprite or a tile has one look for all cameras. Where players must be shown different looks,
//! a camera draws a sprite of its own in its place: a *stand-in*.

use bevy::{
    camera::visibility::RenderLayers, ecs::system::SystemParam, platform::collections::HashSet,
    prelude::*,
};

use crate::{
    display::Onlooker,
    knowledge::flat_transform,
    render::{Appearance, Audience, Drawings},
};

/// The stand-ins of one system, each for one entity and one onlooker.
#[derive(SystemParam)]
pub(super) struct StandIns<'w, 's> {
    drawings: Drawings<'w, 's, (), (Entity, Onlooker)>,
    /// The stand-ins that have been shown in this frame.
    shown: Local<'s, HashSet<(Entity, Onlooker)>>,
}

impl StandIns<'_, '_> {
    /// Draws `sprite` in place of `owner`, for one onlooker and for this frame.
    pub fn show(
        &mut self,
        owner: Entity,
        onlooker: Onlooker,
        sprite: impl Bundle,
        place: GlobalTransform,
        layers: Option<&RenderLayers>,
    ) {
        let is_first_of_frame = self.shown.is_empty();
        if is_first_of_frame {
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

    /// Despawns the stand-ins that were not shown since the last call.
    pub fn despawn_the_rest(&mut self) {
        self.drawings.despawn_unless(|key| self.shown.contains(&key));
        self.shown.clear();
    }
}
