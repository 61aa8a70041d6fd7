//! Hides entities through `InheritedVisibility`, which leaves the user's `Visibility` alone.

use bevy::{
    ecs::{
        entity::{EntityHashMap, EntityHashSet},
        entity_disabling::Disabled,
    },
    prelude::*,
};

use crate::{
    display::{Cameras, Viewer},
    knowledge::{Explored, VisibleTiles},
    placement::{Extent, Placement, remember_last},
    sight::{SeenBy, Target, Team, TeamMask, Visible},
    space::{Hierarchy, SpaceId, Spaces},
};

/// Keeps a target and its descendants from being drawn while it is not [`Visible`].
///
/// Your own `Visibility` is never changed, and still applies while the target is seen. It works on
/// a tile of a tilemap too, through `TileVisible`. A camera with a [`CameraTeam`](crate::CameraTeam)
/// goes by what that team sees.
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
    /// Those that only some teams of a split screen see, with those teams.
    partly: EntityHashMap<TeamMask>,
    unvisited: Vec<Entity>,
}

impl HiddenEntities {
    #[cfg(feature = "tilemap")]
    pub fn is_hidden_from(&self, entity: Entity, team: Team) -> bool {
        self.now.contains(&entity) || !self.teams_shown(entity).contains(team)
    }

    /// The teams that are shown an entity, if any is.
    pub(super) fn teams_shown(&self, entity: Entity) -> TeamMask {
        self.partly.get(&entity).copied().unwrap_or(TeamMask::ALL)
    }

    pub(super) fn partly(&self) -> impl Iterator<Item = (Entity, TeamMask)> {
        self.partly.iter().map(|(&entity, &teams)| (entity, teams))
    }
}

pub(super) fn hide(
    unseen: Query<Entity, (With<HideWhenUnseen>, Without<Visible>, Allow<Disabled>)>,
    targets: Query<(Entity, Option<&SeenBy>), (With<HideWhenUnseen>, Allow<Disabled>)>,
    fixtures: Query<(Entity, &Placement, Extent), (With<HideWhenUnexplored>, Allow<Disabled>)>,
    (spaces, cameras, viewer): (Res<Spaces>, Res<Cameras>, Res<Viewer>),
    (explored, visible): (Res<Explored>, Res<VisibleTiles>),
    mut drawn: Query<(Option<&mut InheritedVisibility>, Option<&Children>), Allow<Disabled>>,
    (chosen, hierarchy): (Query<&Visibility, Allow<Disabled>>, Hierarchy),
    mut hidden: ResMut<HiddenEntities>,
) {
    let HiddenEntities { now, before, partly, unvisited } = hidden.bypass_change_detection();
    std::mem::swap(now, before);
    now.clear();
    partly.clear();

    let mut limited = Vec::new();
    let mut show_only_to = |entity, shown: TeamMask| match shown.0 & cameras.teams.0 {
        _ if !viewer.has_fog => {}
        0 => unvisited.push(entity),
        _ if shown.covers(cameras.teams) => {}
        _ => limited.push((entity, shown)),
    };
    if cameras.is_split() || viewer.is_forced {
        for (target, seen_by) in &targets {
            show_only_to(target, seen_by.copied().unwrap_or_default().0);
        }
    } else {
        unseen.iter().for_each(|target| show_only_to(target, default()));
    }
    let is_in_step = explored.is_in_step_with(&visible);
    let mut record_in = remember_last(|space: SpaceId| explored.record(&spaces[space].key));
    for (fixture, placement, extent) in &fixtures {
        let Some(pose) = placement.pose(&spaces) else {
            show_only_to(fixture, default());
            continue;
        };
        let layout = &spaces[pose.space].layout;
        let tiles = extent.tiles(pose, IVec2::ZERO, &spaces);
        let record = record_in(pose.space);
        let has_explored = |team: Team, cell: IVec2| {
            if !is_in_step {
                return explored.contains_cell(&spaces, pose.space, team, cell);
            }
            let known = record.and_then(|record| record.teams.get(team));
            known.is_some_and(|known| known.cells().explored.contains(cell - layout.lap_of(cell)))
        };
        // Outside the map there is no fog.
        let knows_it = |&team: &Team| {
            tiles.is_empty() || tiles.cells(layout.shape()).any(|cell| has_explored(team, cell))
        };
        show_only_to(fixture, cameras.teams.iter().filter(knows_it).collect());
    }
    while let Some((entity, shown)) = limited.pop() {
        partly.entry(entity).or_insert(TeamMask::ALL).0 &= shown.0;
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
