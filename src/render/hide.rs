//! Hides entities through `InheritedVisibility`, which leaves the user's `Visibility` alone.

use bevy::{
    ecs::{
        entity::{EntityHashMap, EntityHashSet},
        entity_disabling::Disabled,
    },
    prelude::*,
};

use crate::{
    display::{ActiveCamera, Onlookers, Viewer},
    knowledge::{Explored, VisibleTiles},
    placement::{Extent, Placement, Roster, remember_last},
    sight::{Environment, ObserverState, SeenBy, Target, TargetState, Team, Teams, Visible},
    space::{Hierarchy, SpaceId},
};

/// Keeps a target and its descendants from being drawn while it is not [`Visible`].
///
/// Your own `Visibility` is never changed, and still applies while the target is seen. It works on
/// a tile of a tilemap too, through `TileVisible`. A camera with a [`CameraTeam`](crate::CameraTeam)
/// goes by what that team sees, and one whose [`SightMask`](crate::SightMask) lists observers by what those see.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_sightline::prelude::*;
/// # fn setup(mut commands: Commands) {
/// commands.spawn((Sprite::default(), Target, HideWhenUnseen));
/// # }
/// ```
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Reflect)]
#[reflect(Component, Default)]
#[require(Target, Visibility)]
#[type_path = "bevy_sightline"]
pub struct HideWhenUnseen;

/// Keeps an entity and its descendants from being drawn until the team on screen has explored
/// its tile, or any that it [`Covers`](crate::Covers). It is for things that never move, such as stairs.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_sightline::prelude::*;
/// # fn setup(mut commands: Commands) {
/// commands.spawn((Sprite::default(), HideWhenUnexplored));
/// # }
/// ```
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Reflect)]
#[reflect(Component, Default)]
#[require(Placement, Visibility)]
#[type_path = "bevy_sightline"]
pub struct HideWhenUnexplored;

#[derive(Resource, Default)]
pub(crate) struct HiddenEntities {
    /// Those that no camera shows.
    now: EntityHashSet,
    before: EntityHashSet,
    /// Those that only some onlookers see, with a bit for each of those.
    partly: EntityHashMap<u64>,
    /// Those that some onlookers are shown a stand-in for, with a bit for each of those.
    replaced: EntityHashMap<u64>,
    unvisited: Vec<Entity>,
}

impl HiddenEntities {
    /// Whether no camera shows an entity.
    #[cfg(feature = "tilemap")]
    pub fn is_hidden(&self, entity: Entity) -> bool {
        self.now.contains(&entity)
    }

    /// Whether some cameras show an entity, and others must not.
    #[cfg(any(feature = "tilemap", feature = "3d"))]
    pub fn is_partly_hidden(&self, entity: Entity) -> bool {
        self.partly.contains_key(&entity)
    }

    pub fn is_shown_by(&self, entity: Entity, camera: &ActiveCamera) -> bool {
        self.is_shown_to(entity, camera.onlooker_bit)
    }

    /// Whether an onlooker, given by its bit, is shown an entity.
    pub fn is_shown_to(&self, entity: Entity, onlooker_bit: u64) -> bool {
        !self.now.contains(&entity)
            && self.partly.get(&entity).is_none_or(|shown| shown & onlooker_bit != 0)
    }

    /// Keeps an entity from an onlooker's cameras in this frame. Says whether those would have shown it.
    pub fn replace_for(&mut self, entity: Entity, onlooker_bit: u64) -> bool {
        *self.replaced.entry(entity).or_default() |= onlooker_bit;
        self.is_shown_to(entity, onlooker_bit)
    }

    pub(super) fn forget_stand_ins(&mut self) {
        self.replaced.clear();
    }

    /// Those that other cameras draw, and this one does not.
    pub(super) fn withheld_from(&self, camera: &ActiveCamera) -> impl Iterator<Item = Entity> {
        let unseen = self.partly.iter().filter(|(_, shown)| *shown & camera.onlooker_bit == 0);
        let replaced =
            self.replaced.iter().filter(|(_, replaced)| *replaced & camera.onlooker_bit != 0);
        unseen.chain(replaced).map(|(&entity, _)| entity)
    }
}

/// A bit for each onlooker that passes a test, which gets its team, and its observers if it is no whole team.
fn bits_of(onlookers: &Onlookers, test: impl Fn(Team, Option<&[Entity]>) -> bool) -> u64 {
    let mut bits = 0;
    for (index, (onlooker, listed)) in onlookers.all.iter().enumerate() {
        bits |= u64::from(test(onlooker.team, onlooker.camera.map(|_| &listed[..]))) << index;
    }
    bits
}

pub(super) fn hide(
    unseen: Query<Entity, (With<HideWhenUnseen>, Without<Visible>, Allow<Disabled>)>,
    targets: Query<(Entity, Option<&SeenBy>), (With<HideWhenUnseen>, Allow<Disabled>)>,
    fixtures: Query<(Entity, &Placement, Extent), (With<HideWhenUnexplored>, Allow<Disabled>)>,
    (onlookers, viewer, teams): (Res<Onlookers>, Res<Viewer>, Res<Teams>),
    (environment, observers, bodies): (
        Environment,
        Res<Roster<ObserverState>>,
        Res<Roster<TargetState>>,
    ),
    (explored, visible): (Res<Explored>, Res<VisibleTiles>),
    mut drawn: Query<(Option<&mut InheritedVisibility>, Option<&Children>), Allow<Disabled>>,
    (chosen, hierarchy): (Query<&Visibility, Allow<Disabled>>, Hierarchy),
    mut hidden: ResMut<HiddenEntities>,
) {
    let HiddenEntities { now, before, partly, unvisited, .. } = hidden.bypass_change_detection();
    std::mem::swap(now, before);
    now.clear();
    partly.clear();

    let mut limited = Vec::new();
    let spaces = &*environment.spaces;
    let everyone = bits_of(&onlookers, |_, _| true);
    let mut show_only_to = |entity, shown: u64| match shown {
        _ if !viewer.has_fog || shown == everyone => {}
        0 => unvisited.push(entity),
        _ => limited.push((entity, shown)),
    };
    let is_seen_by = |target: Entity, observer: Entity| {
        let body = bodies.get(target).filter(|body| body.seen_by != default());
        let pair = body.and_then(|body| Some((observers.looking_at(observer, body.space)?, body)));
        observer == target
            || pair.is_some_and(|(state, body)| {
                state.rule(&environment).for_pair([observer, target], body, |rule| rule.sees(body))
            })
    };
    let is_shown_anyway = |target: Entity, team: Team| {
        let orders =
            bodies.get(target).map(|body| environment.bends.overrides.of(body)).unwrap_or_default();
        orders.revealed_to.contains(team) || teams.sharing.seeing_all.contains(team)
    };
    if onlookers.with_teams().nth(1).is_some() || viewer.is_forced {
        for (target, seen_by) in &targets {
            let shown = bits_of(&onlookers, |team, listed| match listed {
                Some(_) if is_shown_anyway(target, team) => true,
                Some(listed) => listed.iter().any(|&observer| is_seen_by(target, observer)),
                None => seen_by.is_some_and(|seen_by| seen_by.0.contains(team)),
            });
            show_only_to(target, shown);
        }
    } else {
        unseen.iter().for_each(|target| show_only_to(target, 0));
    }
    let is_in_step = explored.is_in_step_with(&visible);
    let mut record_in = remember_last(|space: SpaceId| explored.record(&spaces[space].key));
    for (fixture, placement, extent) in &fixtures {
        let Some(pose) = placement.pose(spaces) else {
            show_only_to(fixture, default());
            continue;
        };
        let layout = &spaces[pose.space].layout;
        let tiles = extent.tiles(pose, IVec2::ZERO, spaces);
        let record = record_in(pose.space);
        let has_explored = |team: Team, cell: IVec2| {
            if !is_in_step {
                return explored.contains_cell(spaces, pose.space, team, cell);
            }
            let known = record.and_then(|record| record.teams.get(team));
            known.is_some_and(|known| known.cells().explored.contains(cell - layout.lap_of(cell)))
        };
        // Outside the map there is no fog.
        let knows_it = |&team: &Team| {
            tiles.is_empty()
                || teams.sharing.seeing_all.contains(team)
                || tiles.cells(layout.shape()).any(|cell| has_explored(team, cell))
        };
        show_only_to(fixture, bits_of(&onlookers, |team, _| knows_it(&team)));
    }
    while let Some((entity, shown)) = limited.pop() {
        *partly.entry(entity).or_insert(u64::MAX) &= shown;
        let children = drawn.get(entity).ok().and_then(|parts| parts.1);
        limited.extend(children.into_iter().flatten().map(|&child| (child, shown)));
    }
    while let Some(entity) = unvisited.pop() {
        if let Ok((inherited, children)) = drawn.get_mut(entity)
            && now.insert(entity)
        {
            inherited.map(|mut inherited| inherited.set_if_neq(InheritedVisibility::HIDDEN));
            unvisited.extend(children.into_iter().flatten());
        }
    }

    // Bevy propagates only on a change of its own, so what we let go of is ours to put right.
    unvisited.extend(before.difference(now));
    while let Some(entity) = unvisited.pop() {
        let Ok((inherited, children)) = drawn.get_mut(entity) else { continue };
        // A child that came in this frame has just inherited what we had set.
        let is_new = |child: &&Entity| !before.contains(*child) && !now.contains(*child);
        unvisited.extend(children.into_iter().flatten().filter(is_new));
        if let Some(mut inherited) = inherited {
            let mut choices =
                hierarchy.upwards(entity).map_while(|ancestor| chosen.get(ancestor).ok());
            inherited.set_if_neq(match choices.find(|&choice| choice != Visibility::Inherited) {
                Some(Visibility::Hidden) => InheritedVisibility::HIDDEN,
                _ => InheritedVisibility::VISIBLE,
            });
        }
    }
}
