//! Finds where any entity is right now, between two sight updates.

use bevy::{
    ecs::{entity_disabling::Disabled, system::SystemParam},
    prelude::*,
};
use smallvec::SmallVec;

use super::{Placement, Pose, inheritance::Inheritance, inputs::Inputs};
use crate::space::{Hierarchy, SpaceId, Spaces};

/// Places an entity as it is now, on the maps as they were in the last sight update.
#[derive(SystemParam)]
pub(crate) struct Locator<'w, 's> {
    pub spaces: Res<'w, Spaces>,
    pub hierarchy: Hierarchy<'w, 's>,
    inputs: Query<'w, 's, (Inputs, Has<Placement>), Allow<Disabled>>,
}

impl Locator<'_, '_> {
    /// The pose of an entity, if its space is present.
    ///
    /// An entity that takes part in sight is where an update would put it. Any other entity is on `floor`,
    /// unless a name, an ancestor or its position says otherwise.
    pub fn pose(&self, entity: Entity, floor: Option<SpaceId>) -> Option<Pose> {
        let Self { spaces, hierarchy, .. } = self;
        let (inputs, takes_part) = self.inputs.get(entity).ok()?;

        let ancestors: SmallVec<[_; 8]> = hierarchy.upwards(entity).skip(1).collect();
        let mut inherited = None::<Inheritance>;
        for &ancestor in ancestors.iter().rev() {
            inherited = Some(inherited.unwrap_or_default().through(ancestor, hierarchy, spaces));
        }

        let choose_map = |position: Option<Vec2>| {
            let space = match position {
                Some(position) if takes_part => spaces.at(position).0,
                Some(position) => spaces.meant_at(position, floor).ok()?,
                None if takes_part => return Some(spaces.first()),
                None => floor?,
            };
            Some(spaces.scope_of_space(space))
        };
        let pose = inputs.pose(hierarchy.tile_position(entity), inherited, spaces, choose_map);
        pose.ok().flatten().filter(|pose| spaces.contains(pose.space))
    }
}
