use std::time::Duration;

use bevy::{
    camera::visibility::RenderLayers, ecs::entity::EntityHashMap, platform::collections::HashMap,
    prelude::*, sprite::Anchor,
};

use super::{
    audience::Audience,
    drawings::{Appearance, Drawings},
    screen::DrawnMaps,
};
use crate::{
    display::Cameras,
    sight::Team,
    stealth::{LastSeen, Remembered, Sighting},
};

/// Draws a sprite where the team on screen last saw this target, for as long as it remembers that.
///
/// It is drawn while its map is present, hidden or not, on the target's `RenderLayers`.
#[derive(Component, Clone, Debug, Default, Reflect)]
#[reflect(Component, Default)]
#[require(Remembered)]
#[non_exhaustive]
#[type_path = "bevy_sightline"]
pub struct Ghost {
    /// What to draw. It gets the target's pose and anchor. Each team keeps all three as it last saw them.
    pub sprite: Sprite,
}

impl Ghost {
    /// Draws this sprite.
    pub fn new(sprite: Sprite) -> Self {
        Self { sprite }
    }
}

#[derive(Clone)]
pub(crate) struct Look {
    pub sprite: Sprite,
    pub anchor: Anchor,
    pub layers: RenderLayers,
}

type LookInputs =
    (Entity, Ref<'static, Ghost>, Option<&'static Anchor>, Option<&'static RenderLayers>);

/// A target may have changed, or be gone, by the time that its ghost is needed.
#[derive(Resource, Default)]
pub(crate) struct Looks {
    last_frame: EntityHashMap<Look>,
    /// With the time at which the memory was made, to tell it from the next one.
    remembered: HashMap<(Team, Entity), (Duration, Look)>,
    /// After a snapshot is restored, a memory of the same time may have another look.
    is_restored: bool,
}

impl Looks {
    /// That of a memory, also if no frame was presented since it was made.
    pub fn of(&self, team: Team, memory: &Sighting) -> Option<&Look> {
        let known = self.remembered.get(&(team, memory.target)).filter(|it| it.0 == memory.lost_at);
        known.map(|it| &it.1).or(self.last_frame.get(&memory.target))
    }

    pub fn restore(&mut self, remembered: HashMap<(Team, Entity), (Duration, Look)>) {
        (self.remembered, self.is_restored) = (remembered, true);
    }

    /// Gives each new memory the look that its target had in the last frame, when it was still seen.
    fn remember(&mut self, last_seen: &LastSeen) {
        self.remembered.retain(|&(team, target), (lost_at, _)| {
            last_seen.get(team, target).is_some_and(|memory| memory.lost_at == *lost_at)
        });
        for (team, memory) in last_seen.all() {
            if let Some(look) = self.last_frame.get(&memory.target) {
                self.remembered
                    .entry((team, memory.target))
                    .or_insert_with(|| (memory.lost_at, look.clone()));
            }
        }
    }

    /// Says whether a target has a `Ghost` for the first time.
    fn read(&mut self, ghosts: &Query<LookInputs>, last_seen: &LastSeen) -> bool {
        self.last_frame
            .retain(|&target, _| ghosts.contains(target) || last_seen.is_in_sight(target));
        let known = self.last_frame.len();
        for (target, ghost, anchor, layers) in ghosts {
            let (anchor, layers) =
                (anchor.copied().unwrap_or_default(), layers.cloned().unwrap_or_default());
            let is_same = |old: &Look| (old.anchor, &old.layers) == (anchor, &layers);
            if ghost.is_changed() || !self.last_frame.get(&target).is_some_and(is_same) {
                self.last_frame
                    .insert(target, Look { sprite: ghost.sprite.clone(), anchor, layers });
            }
        }
        self.last_frame.len() > known
    }
}

pub(super) fn draw_ghosts(
    ghosts: Query<LookInputs>,
    (last_seen, cameras, maps): (Res<LastSeen>, Res<Cameras>, DrawnMaps),
    mut drawings: Drawings<Duration, (Team, Entity)>,
    mut looks: ResMut<Looks>,
) {
    let looks = looks.bypass_change_detection();
    if last_seen.is_changed() {
        looks.remember(&last_seen);
    }
    if looks.read(&ghosts, &last_seen) {
        looks.remember(&last_seen);
    }

    let is_restored = std::mem::take(&mut looks.is_restored);
    drawings.retain(|(team, target), &lost_at| {
        let is_same = last_seen.get(team, target).is_some_and(|it| it.lost_at == lost_at);
        is_same && !is_restored && cameras.teams.contains(team)
    });
    let memories_of = |team| last_seen.iter(team).map(move |memory| (team, memory));
    for (team, memory) in cameras.teams.iter().flat_map(memories_of) {
        let Some((_, look)) = looks.remembered.get(&(team, memory.target)) else { continue };
        let appearance = Appearance {
            transform: memory
                .pose
                .with_translation(memory.pose.translation + memory.position.extend(0.0)),
            is_drawn: memory.map_in(&maps.maps).and_then(|map| maps.get(map)).is_some(),
            layers: looks.last_frame.get(&memory.target).unwrap_or(look).layers.clone(),
            audience: Audience::team(team, &cameras),
        };
        drawings.show((team, memory.target), appearance, || {
            ((look.sprite.clone(), look.anchor), memory.lost_at)
        });
    }
}
