use std::{sync::Arc, time::Duration};

use bevy::{
    camera::visibility::RenderLayers,
    ecs::{
        entity::{EntityHashMap, EntityHashSet},
        entity_disabling::Disabled,
    },
    platform::collections::HashMap,
    prelude::*,
    sprite::Anchor,
};

use super::{
    audience::Audience,
    drawings::{Appearance, Drawings},
    screen::DrawnMaps,
};
use crate::{
    changes::Changes,
    display::Cameras,
    listeners,
    map::MapId,
    perception::{LastSeen, Remembered, Sighting},
    sight::{Team, TeamMask},
};

/// Draws a sprite where the team on screen last saw this target, for as long as it remembers that.
///
/// It is drawn while its map is present, hidden or not, on the target's `RenderLayers`.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_sightline::{Ghost, prelude::*};
/// # fn setup(mut commands: Commands, sprite: Sprite) {
/// let ghost = Ghost::new(Sprite { color: Color::srgba(1.0, 1.0, 1.0, 0.4), ..sprite.clone() });
/// commands.spawn((sprite, HideWhenUnseen, ghost));
/// # }
/// ```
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

/// A memory's team and target.
type Key = (Team, Entity);

type LookInputs = (&'static Ghost, Option<&'static Anchor>, Option<&'static RenderLayers>);

/// A target may have changed, or be gone, by the time that its ghost is needed.
#[derive(Resource, Default)]
pub(crate) struct Looks {
    last_frame: EntityHashMap<Look>,
    /// The targets that have lost a component, or were disabled or enabled.
    unread: EntityHashSet,
    /// With the time at which the memory was made, to tell it from the next one.
    remembered: HashMap<Key, (Duration, Look)>,
    /// After a snapshot is restored, a memory of the same time may have another look.
    is_restored: bool,
}

impl Looks {
    /// That of a memory, also if no frame was presented since it was made.
    pub fn of(&self, team: Team, memory: &Sighting) -> Option<&Look> {
        let known = self.remembered.get(&(team, memory.target)).filter(|it| it.0 == memory.lost_at);
        known.map(|it| &it.1).or(self.last_frame.get(&memory.target))
    }

    pub fn restore(&mut self, remembered: HashMap<Key, (Duration, Look)>) {
        (self.remembered, self.is_restored) = (remembered, true);
    }

    /// Gives a new memory the look that its target had in the last frame, when it was still seen.
    fn remember(&mut self, key @ (team, target): Key, last_seen: &LastSeen) {
        let lost_at = last_seen.get(team, target).map(|memory| memory.lost_at);
        if self.remembered.get(&key).map(|it| it.0) != lost_at {
            match lost_at.zip(self.last_frame.get(&target)) {
                Some((lost_at, look)) => self.remembered.insert(key, (lost_at, look.clone())),
                None => self.remembered.remove(&key),
            };
        }
    }

    /// Reads the targets that were `edited`, and adds those that lost a component.
    fn read(&mut self, edited: &mut Vec<Entity>, ghosts: &Query<LookInputs>, last_seen: &LastSeen) {
        edited.extend(self.unread.drain());
        for &target in &*edited {
            if let Ok((ghost, anchor, layers)) = ghosts.get(target) {
                let (anchor, layers) =
                    (anchor.copied().unwrap_or_default(), layers.cloned().unwrap_or_default());
                self.last_frame
                    .insert(target, Look { sprite: ghost.sprite.clone(), anchor, layers });
            } else if last_seen.is_in_sight(target) {
                self.unread.insert(target);
            } else {
                self.last_frame.remove(&target);
            }
        }
    }
}

pub(super) fn plugin(app: &mut App) {
    let note_unread: listeners::Reaction = |mut world, entity| {
        if world.entity(entity).contains::<Ghost>() {
            world.resource_mut::<Looks>().unread.insert(entity);
        }
    };
    app.init_resource::<Looks>();
    listeners::on_remove::<(Ghost, Anchor, RenderLayers, Disabled)>(app, note_unread);
    listeners::on_add::<Disabled>(app, note_unread);
    listeners::on_missed_events(app, |world| {
        let ghosts: Vec<_> = world.query_filtered::<Entity, With<Ghost>>().iter(world).collect();
        let Looks { last_frame, unread, .. } = world.resource_mut::<Looks>().into_inner();
        unread.extend(last_frame.keys().copied().chain(ghosts));
    });
}

/// What the ghosts were last drawn from, to tell which of them must change.
#[derive(Default)]
pub(super) struct Drawn {
    /// In order.
    memories: Vec<(Key, DrawnMemory)>,
    teams_with_memories: TeamMask,
    teams_shown: TeamMask,
    spaces: Vec<(MapId, Option<Arc<str>>)>,
}

type DrawnMemory = (Duration, MapId, Transform);

fn transform_of(memory: &Sighting) -> Transform {
    memory.pose.with_translation(memory.pose.translation + memory.position.extend(0.0))
}

impl Drawn {
    /// Lists the memories that came, went or changed.
    fn follow(&mut self, last_seen: &LastSeen, stale: &mut Vec<Key>) {
        let before = std::mem::take(&mut self.memories);
        self.memories.reserve(before.len() + 1);
        let mut before = before.iter().peekable();
        for (team, memory) in last_seen.all() {
            let (key, now) =
                ((team, memory.target), (memory.lost_at, memory.state.map, transform_of(memory)));
            stale.extend(std::iter::from_fn(|| before.next_if(|it| it.0 < key)).map(|it| it.0));
            if before.next_if(|it| it.0 == key).is_none_or(|it| it.1 != now) {
                stale.push(key);
            }
            self.memories.push((key, now));
            self.teams_with_memories.0 |= TeamMask::of(team).0;
        }
        stale.extend(before.map(|it| it.0));
    }

    /// Says whether other teams or maps are shown than before.
    fn follow_screen(&mut self, cameras: &Cameras, maps: &DrawnMaps) -> bool {
        let spaces = maps.maps.space_ids().filter_map(|id| Some((id, maps.get(id)?.name.clone())));
        let spaces: Vec<_> = spaces.collect();
        (std::mem::replace(&mut self.teams_shown, cameras.teams) != cameras.teams)
            | (std::mem::replace(&mut self.spaces, spaces) != self.spaces)
    }
}

pub(super) fn draw_ghosts(
    (ghosts, changes): (Query<LookInputs>, Changes<(Ghost, Anchor, RenderLayers), With<Ghost>>),
    (last_seen, cameras, maps): (Res<LastSeen>, Res<Cameras>, DrawnMaps),
    mut drawings: Drawings<Duration, Key>,
    mut looks: ResMut<Looks>,
    mut drawn: Local<Drawn>,
) {
    let (looks, mut stale, mut edited) = (looks.bypass_change_detection(), Vec::new(), Vec::new());
    let is_restored = std::mem::take(&mut looks.is_restored);
    if last_seen.is_changed() || is_restored {
        drawn.follow(&last_seen, &mut stale);
    }
    if is_restored {
        drawings.retain(|_, _| false);
        stale.extend(looks.remembered.keys());
    }
    if !drawn.memories.is_empty() && drawn.follow_screen(&cameras, &maps) | is_restored {
        stale.extend(drawn.memories.iter().map(|it| it.0));
    }
    drawings.forget_despawned(&mut stale);
    stale.iter().for_each(|&key| looks.remember(key, &last_seen));
    changes.list(&mut edited);
    looks.read(&mut edited, &ghosts, &last_seen);
    for team in drawn.teams_with_memories.iter() {
        stale.extend(edited.iter().map(|&target| (team, target)));
    }

    for key @ (team, target) in stale {
        looks.remember(key, &last_seen);
        let memory = last_seen.get(team, target).filter(|_| cameras.teams.contains(team));
        drawings.despawn_if(key, |&lost_at| memory.is_none_or(|it| it.lost_at != lost_at));
        let Some((memory, (_, look))) = memory.zip(looks.remembered.get(&key)) else { continue };
        let appearance = Appearance {
            transform: transform_of(memory),
            is_drawn: memory.map_in(&maps.maps).and_then(|map| maps.get(map)).is_some(),
            layers: looks.last_frame.get(&target).unwrap_or(look).layers.clone(),
            audience: Audience::team(team, &cameras),
        };
        drawings.show(key, appearance, || ((look.sprite.clone(), look.anchor), memory.lost_at));
    }
}
