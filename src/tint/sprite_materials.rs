//! Gets the tints of sprites into the materials that Bevy 0.20 draws them with.

use bevy::{
    ecs::{
        entity::EntityHashMap,
        entity_disabling::Disabled,
        schedule::{IntoSystemSet, NodeId, graph::Direction},
    },
    prelude::*,
    sprite_render::{SpriteMeshMaterial, check_entities_needing_specialization},
};

use super::sprites::TintedSprites;
use crate::schedule::SightSystems;

/// A schedule that runs right after `PostUpdate`, in which sprites get their own colours back.
#[derive(bevy::ecs::schedule::ScheduleLabel, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct AfterSpriteMaterials;

/// Makes presentation run before the systems that read a sprite into its material.
///
/// Bevy keeps those systems private and in no set. They are found as the only systems that are ordered
/// before its check of sprite materials.
pub(crate) fn present_before_sprite_materials(app: &mut App) {
    let Some(schedule) = app.get_schedule_mut(PostUpdate) else { return };
    let graph = schedule.graph();
    let check = check_entities_needing_specialization::<SpriteMeshMaterial>.into_system_set();
    let Some(check) = graph.system_sets.get_key(check.intern()) else { return };
    let readers = graph.dependency().neighbors_directed(NodeId::Set(check), Direction::Incoming);
    let readers = readers.filter_map(|node| graph.systems.get(node.as_system()?));
    for reader in Vec::from_iter(readers.flat_map(|system| system.system().default_system_sets())) {
        schedule.configure_sets(SightSystems::Present.before(reader));
    }
}

/// Marks each sprite whose tint changed, since Bevy makes a new material only for a sprite that has changed.
pub(super) fn mark_new_tints(
    mut sprites: Query<&mut Sprite, Allow<Disabled>>,
    tinted: Res<TintedSprites>,
    mut now: Local<EntityHashMap<Vec4>>,
    mut before: Local<EntityHashMap<Vec4>>,
) {
    std::mem::swap(&mut *now, &mut *before);
    now.clear();
    now.extend(tinted.tints.iter().copied());

    for entity in now.keys().chain(before.keys()) {
        if now.get(entity) != before.get(entity)
            && let Ok(mut sprite) = sprites.get_mut(*entity)
        {
            sprite.set_changed();
        }
    }
}
