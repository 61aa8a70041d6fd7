//! Reads what a memory holds from the target that is in sight.

use bevy::{
    ecs::{
        entity::EntityHashMap, lifecycle::HookContext, system::SystemParam, world::DeferredWorld,
    },
    prelude::*,
};

use super::{memory::flat_transform, store::Memories};
#[cfg(feature = "render")]
use crate::changes::Edits;
#[cfg(feature = "render")]
use crate::sight::TeamMask;
use crate::{
    knowledge::{LastSeen, Memory, MemoryId, Remembered},
    placement::Roster,
    sight::{Keys, ObserverState, ResolvedMap, TargetState, Teams},
    space::{Hierarchy, SightPlane, Spaces, TilePosition},
};

#[cfg(feature = "render")]
use {
    super::look::{Ghost, Look, LookInputs},
    bevy::{camera::visibility::RenderLayers, sprite::Anchor},
};

/// Reads targets as they are now.
#[derive(SystemParam)]
pub(crate) struct Describer<'w, 's> {
    pub spaces: Res<'w, Spaces>,
    current: Res<'w, ResolvedMap>,
    pub targets: Res<'w, Roster<TargetState>>,
    pub observers: Res<'w, Roster<ObserverState>>,
    teams: Res<'w, Teams>,
    keys: Res<'w, Keys>,
    pub remembered: Query<'w, 's, (Entity, Ref<'static, Remembered>, Has<TilePosition>)>,
    hierarchy: Hierarchy<'w, 's>,
    #[cfg(feature = "render")]
    looks: Query<
        'w,
        's,
        (Ref<'static, Ghost>, Option<&'static Anchor>, Option<&'static RenderLayers>),
    >,
    #[cfg(feature = "render")]
    look_edits: Edits<'w, 's, LookInputs, With<Ghost>>,
}

impl Describer<'_, '_> {
    /// Copies all that a target has now into its memory, apart from its look. Returns false if the entity is no
    /// remembered target.
    fn describe(&self, memory: &mut Memory) -> bool {
        let Some(&body) = self.targets.get(memory.target) else { return false };
        let Ok((target, rules, is_on_tile)) = self.remembered.get(memory.target) else {
            return false;
        };
        memory.set_body(body, &self.spaces);
        memory.rules = *rules;

        memory.pose = flat_transform(self.hierarchy.transform(target));
        let translation = memory.pose.translation;
        memory.pose.translation = match self.spaces.plane {
            SightPlane::XZ => translation * Vec3::Y,
            _ if is_on_tile => translation * Vec3::Z,
            _ => translation - memory.position.extend(0.0),
        };
        self.identify(memory);
        true
    }

    /// Copies the key of a target into its memory, with the teams that it is an observer for.
    fn identify(&self, memory: &mut Memory) {
        let team = self.observers.get(memory.target).map(|observer| observer.vision.team);
        memory.own_side = team.map(|team| self.teams.sharing.audience_of(team)).unwrap_or_default();
        memory.key = self.keys.of(memory.target);
    }

    /// Copies the look of a target into its memory. There are no looks without the `render` feature.
    #[cfg_attr(not(feature = "render"), expect(unused_variables))]
    fn take_look(&self, memory: &mut Memory) {
        #[cfg(feature = "render")]
        {
            let inputs = self.looks.get(memory.target).ok();
            memory.look = inputs.map(|(ghost, anchor, layers)| Look::new(&ghost, anchor, layers));
        }
    }

    /// Reads the looks that changed. Returns whether a memory got one.
    #[cfg(feature = "render")]
    pub fn take_looks(&self, last_seen: &mut LastSeen) -> bool {
        let mut edited = Vec::new();
        self.look_edits.list(&mut edited);
        let mut has_changed = false;
        for target in edited {
            if let Some(glimpse) = last_seen.glimpses.get_mut(&target) {
                self.take_look(glimpse);
            }

            // A game may add the `Ghost` only when the target is remembered already.
            if !last_seen.memories.is_empty()
                && self.looks.get(target).is_ok_and(|(ghost, ..)| ghost.is_added())
            {
                for team in TeamMask::ALL.iter() {
                    if let Some(memory) = last_seen.memories.get_mut((team, target))
                        && memory.look.is_none()
                    {
                        self.take_look(memory);
                        has_changed = true;
                    }
                }
            }
        }
        has_changed
    }

    /// Takes a glimpse of each target in sight that may have changed.
    pub fn take_glimpses(&self, glimpses: &mut EntityHashMap<Memory>, may_have_moved: bool) {
        for (target, rules, _) in &self.remembered {
            let Some(body) = self.targets.get(target) else { continue };
            if body.seen_by == default() {
                continue;
            }
            if let Some(glimpse) = glimpses.get_mut(&target) {
                if may_have_moved || rules.is_changed() {
                    self.describe(glimpse);
                }
                continue;
            }

            let mut glimpse = Memory::blank(target, self.spaces[body.space].key.clone());
            self.describe(&mut glimpse);
            self.take_look(&mut glimpse);
            glimpses.insert(target, glimpse);
        }
    }

    /// Puts each memory that the game has added into a space. A memory that lies in no space is dropped.
    pub fn place_added(&self, memories: &mut Memories, added: &[MemoryId]) {
        for &id in added {
            let Some(mut memory) = memories.remove(id) else { continue };

            // A body with no owner is blank, so the target was never seen. It is taken as it is now, but at
            // the position that the game gave.
            if memory.body.owner.is_none() {
                let position = memory.position;
                let is_described = self.describe(&mut memory);
                if is_described {
                    self.take_look(&mut memory);
                    memory.position = position;
                }
            }
            if let Some(memory) = memory.placed(&self.spaces, self.current.space()) {
                memories.insert(id, memory);
            }
        }
    }
}

/// Completes the glimpses of a snapshot, which does not save what can be read again from the targets in sight.
pub(crate) fn describe_restored_glimpses(mut last_seen: ResMut<LastSeen>, describer: Describer) {
    for glimpse in last_seen.glimpses.values_mut() {
        if describer.remembered.contains(glimpse.target) {
            describer.identify(glimpse);
            describer.take_look(glimpse);
        }
    }
}

/// Gives the memories that the game has just added what they need of a target that is about to go.
pub(super) fn describe_before_despawn(mut world: DeferredWorld, context: HookContext) {
    let target = context.entity;
    let is_awaited =
        |last_seen: &LastSeen| last_seen.unplaced.iter().any(|&(_, added)| added == target);
    if !world.get_resource::<LastSeen>().is_some_and(is_awaited) {
        return;
    }

    let Some(&body) = world.resource::<Roster<TargetState>>().get(target) else { return };
    let entity = world.entity(target);
    let rules = entity.get().copied().unwrap_or_default();
    let key = entity.get().copied();
    let mut pose =
        flat_transform(entity.get::<GlobalTransform>().copied().unwrap_or_default().affine());
    pose.translation *= Vec3::Z;
    #[cfg(feature = "render")]
    let look = entity.get().map(|ghost| Look::new(ghost, entity.get(), entity.get()));

    let LastSeen { memories, unplaced, .. } = world.resource_mut::<LastSeen>().into_inner();
    for id in unplaced.iter().filter(|&&(_, added)| added == target) {
        if let Some(memory) = memories.awake.get_mut(id)
            && memory.body.owner.is_none()
        {
            memory.body = TargetState { base: 0.0, ..body };
            memory.rules = rules;
            memory.key = key;
            memory.pose = pose;
            #[cfg(feature = "render")]
            memory.look.clone_from(&look);
        }
    }
}
