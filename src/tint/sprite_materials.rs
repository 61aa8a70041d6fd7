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

#[derive(bevy::ecs::schedule::ScheduleLabel, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct AfterSpriteMaterials;

/// Makes presentation run before the systems that read a sprite into its material.
///
/// Those are private and in no set. They are the only ones that are ordered before the check of such materials.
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

/// Bevy makes a new material only for a sprite that has changed.
pub(super) fn mark_new_tints(
    mut sprites: Query<&mut Sprite, Allow<Disabled>>,
    tinted: Res<TintedSprites>,
    mut colors: Local<[EntityHashMap<Vec4>; 2]>,
) {
    colors.swap(0, 1);
    let [now, before] = &mut *colors;
    now.clear();
    now.extend(tinted.tints.iter().copied());
    for entity in
        now.keys().chain(before.keys()).filter(|&entity| now.get(entity) != before.get(entity))
    {
        sprites.get_mut(*entity).into_iter().for_each(|mut sprite| sprite.set_changed());
    }
}
