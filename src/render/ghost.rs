use bevy::{ecs::entity::EntityHashMap, prelude::*, sprite::Anchor};

use super::drawings::Drawings;
use crate::{
    map::Maps,
    sight::SightChanges,
    stealth::{LastSeen, Remembered},
};

/// Draws a sprite where the local team last saw this target, for as long as it remembers that.
///
/// It is drawn while its map is present, hidden or not, on the target's `RenderLayers`.
#[derive(Component, Clone, Debug, Default, Reflect)]
#[reflect(Component, Default)]
#[require(Remembered)]
#[non_exhaustive]
#[type_path = "bevy_sightline"]
pub struct Ghost {
    /// What to draw. It gets the target's pose and anchor.
    pub sprite: Sprite,
}

impl Ghost {
    /// Draws this sprite.
    pub fn new(sprite: Sprite) -> Self {
        Self { sprite }
    }
}

pub(super) fn draw_ghosts(
    ghosts: Query<(Entity, Ref<Ghost>, Option<&Anchor>)>,
    (last_seen, changes, maps): (Res<LastSeen>, Res<SightChanges>, Res<Maps>),
    mut drawings: Drawings<()>,
    // A target may be gone by the time that its ghost is needed.
    mut sprites: Local<EntityHashMap<(Sprite, Anchor)>>,
) {
    for (target, ghost, anchor) in &ghosts {
        let anchor = anchor.copied().unwrap_or_default();
        if ghost.is_changed() || sprites.get(&target).is_none_or(|known| known.1 != anchor) {
            sprites.insert(target, (ghost.sprite.clone(), anchor));
        }
    }
    sprites.retain(|&target, _| ghosts.contains(target) || last_seen.is_on_any_mind(target));

    drawings.retain(|target| last_seen.get(changes.local_team, target).is_some());
    for memory in last_seen.iter(changes.local_team) {
        if let Some(sprite) = sprites.get(&memory.target) {
            let pose =
                memory.pose.with_translation(memory.pose.translation + memory.position.extend(0.0));
            drawings
                .show(memory.target, pose, memory.map_in(&maps).is_some(), || (sprite.clone(), ()));
        }
    }
}
