//! Hides the entities that the onlookers must not be shown.
//!
//! An entity that no onlooker may see is hidden through `InheritedVisibility`, which leaves the user's
//! `Visibility` alone. One that only some may see stays visible, and `audience` takes it off the lists
//! of the other cameras. A set of onlookers is a `u64`, with a bit for each of [`Onlookers::all`].

use bevy::{
    ecs::{
        entity::{EntityHashMap, EntityHashSet},
        entity_disabling::Disabled,
        system::SystemParam,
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

/// Which entities are hidden in this frame, and from whom.
#[derive(Resource, Default)]
pub(crate) struct HiddenEntities {
    /// The entities that no camera shows.
    now: EntityHashSet,
    /// The entities that no camera showed in the last frame.
    before: EntityHashSet,
    /// The entities that only some onlookers are shown, each with those onlookers.
    partly: EntityHashMap<u64>,
    /// The entities that have a stand-in, each with the onlookers who are shown the stand-in.
    replaced: EntityHashMap<u64>,
    /// The stack for walks through the hierarchy. It is kept to save an allocation.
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

    /// Whether a camera is shown an entity.
    pub fn is_shown_by(&self, entity: Entity, camera: &ActiveCamera) -> bool {
        self.is_shown_to(entity, camera.onlooker_bit)
    }

    /// Whether an onlooker, given by its bit, is shown an entity.
    pub fn is_shown_to(&self, entity: Entity, onlooker_bit: u64) -> bool {
        !self.now.contains(&entity)
            && self.partly.get(&entity).is_none_or(|shown| shown & onlooker_bit != 0)
    }

    /// Keeps an entity from an onlooker's cameras in this frame, to make room for a stand-in.
    /// Returns whether the cameras would have shown the entity.
    pub fn replace_for(&mut self, entity: Entity, onlooker_bit: u64) -> bool {
        *self.replaced.entry(entity).or_default() |= onlooker_bit;
        self.is_shown_to(entity, onlooker_bit)
    }

    pub(super) fn forget_stand_ins(&mut self) {
        self.replaced.clear();
    }

    /// Returns the entities that other cameras draw, and this camera must not.
    pub(super) fn withheld_from(&self, camera: &ActiveCamera) -> impl Iterator<Item = Entity> {
        let unseen = self.partly.iter().filter(|(_, shown)| *shown & camera.onlooker_bit == 0);
        let replaced =
            self.replaced.iter().filter(|(_, replaced)| *replaced & camera.onlooker_bit != 0);
        unseen.chain(replaced).map(|(&entity, _)| entity)
    }

    fn begin_frame(&mut self) {
        std::mem::swap(&mut self.now, &mut self.before);
        self.now.clear();
        self.partly.clear();
    }

    /// Limits some entities and their descendants, each to a set of onlookers.
    fn limit_with_descendants(&mut self, mut unvisited: Vec<(Entity, u64)>, tree: &VisibilityTree) {
        while let Some((entity, shown_to)) = unvisited.pop() {
            *self.partly.entry(entity).or_insert(u64::MAX) &= shown_to;
            if let Ok((_, Some(children))) = tree.nodes.get(entity) {
                for &child in children {
                    unvisited.push((child, shown_to));
                }
            }
        }
    }

    /// Hides the entities in `unvisited`, and their descendants, from every camera.
    fn hide_with_descendants(&mut self, tree: &mut VisibilityTree) {
        while let Some(entity) = self.unvisited.pop() {
            let Ok((inherited, children)) = tree.nodes.get_mut(entity) else { continue };
            if !self.now.insert(entity) {
                continue;
            }
            if let Some(mut inherited) = inherited {
                inherited.set_if_neq(InheritedVisibility::HIDDEN);
            }
            self.unvisited.extend(children.into_iter().flatten());
        }
    }

    /// Gives the entities that are no longer hidden the visibility that the game chose. Bevy would not
    /// do it, since it propagates only when a `Visibility` changes.
    fn restore_the_rest(&mut self, tree: &mut VisibilityTree) {
        let Self { now, before, unvisited, .. } = self;
        unvisited.extend(before.difference(now));
        while let Some(entity) = unvisited.pop() {
            let Ok((inherited, children)) = tree.nodes.get_mut(entity) else { continue };
            // A child that came in this frame has just inherited what we had set.
            let is_new = |child: &&Entity| !before.contains(*child) && !now.contains(*child);
            unvisited.extend(children.into_iter().flatten().filter(is_new));

            let Some(mut inherited) = inherited else { continue };
            let nearest_choice = (tree.hierarchy.upwards(entity))
                .map_while(|ancestor| tree.choices.get(ancestor).ok())
                .find(|&choice| choice != Visibility::Inherited);
            inherited.set_if_neq(match nearest_choice {
                Some(Visibility::Hidden) => InheritedVisibility::HIDDEN,
                _ => InheritedVisibility::VISIBLE,
            });
        }
    }
}

/// The hierarchy, with the visibility of each entity.
#[derive(SystemParam)]
pub(super) struct VisibilityTree<'w, 's> {
    nodes: Query<
        'w,
        's,
        (Option<&'static mut InheritedVisibility>, Option<&'static Children>),
        Allow<Disabled>,
    >,
    /// What the game has chosen for each entity.
    choices: Query<'w, 's, &'static Visibility, Allow<Disabled>>,
    hierarchy: Hierarchy<'w, 's>,
}

/// Says which onlookers may be shown a target.
#[derive(SystemParam)]
pub(super) struct TargetSight<'w> {
    environment: Environment<'w>,
    observers: Res<'w, Roster<ObserverState>>,
    bodies: Res<'w, Roster<TargetState>>,
    teams: Res<'w, Teams>,
}

impl TargetSight<'_> {
    fn onlookers_of(&self, target: Entity, seen_by: Option<&SeenBy>, onlookers: &Onlookers) -> u64 {
        onlookers_where(onlookers, |team, listed| match listed {
            Some(listed) => {
                self.is_revealed_to(target, team)
                    || listed.iter().any(|&observer| self.is_seen_by(target, observer))
            }
            None => seen_by.is_some_and(|seen_by| seen_by.0.contains(team)),
        })
    }

    /// Whether the game shows a target to a team, whatever the team's observers see.
    fn is_revealed_to(&self, target: Entity, team: Team) -> bool {
        let overrides = &self.environment.bends.overrides;
        let orders = self.bodies.get(target).map(|body| overrides.of(body)).unwrap_or_default();
        orders.revealed_to.contains(team) || self.teams.sharing.seeing_all.contains(team)
    }

    fn is_seen_by(&self, target: Entity, observer: Entity) -> bool {
        if observer == target {
            return true;
        }
        let Some(body) = self.bodies.get(target) else { return false };
        // No team sees it, so there is no need to ask the rule.
        if body.seen_by == default() {
            return false;
        }
        let Some(state) = self.observers.looking_at(observer, body.space) else { return false };
        state.rule(&self.environment).for_pair([observer, target], body, |rule| rule.sees(body))
    }
}

/// Returns the set of onlookers that pass a test. The test gets an onlooker's team, and its listed
/// observers if it is no whole team.
fn onlookers_where(onlookers: &Onlookers, test: impl Fn(Team, Option<&[Entity]>) -> bool) -> u64 {
    let mut bits = 0;
    for (index, (onlooker, listed)) in onlookers.all.iter().enumerate() {
        let listed = onlooker.camera.map(|_| listed.as_slice());
        if test(onlooker.team, listed) {
            bits |= 1 << index;
        }
    }
    bits
}

/// Hides each [`HideWhenUnseen`] and [`HideWhenUnexplored`] from the onlookers who must not know of it.
pub(super) fn hide(
    unseen: Query<Entity, (With<HideWhenUnseen>, Without<Visible>, Allow<Disabled>)>,
    targets: Query<(Entity, Option<&SeenBy>), (With<HideWhenUnseen>, Allow<Disabled>)>,
    fixtures: Query<(Entity, &Placement, Extent), (With<HideWhenUnexplored>, Allow<Disabled>)>,
    onlookers: Res<Onlookers>,
    viewer: Res<Viewer>,
    sight: TargetSight,
    explored: Res<Explored>,
    visible: Res<VisibleTiles>,
    mut tree: VisibilityTree,
    mut hidden: ResMut<HiddenEntities>,
) {
    let hidden = hidden.bypass_change_detection();
    hidden.begin_frame();

    const NOBODY: u64 = 0;
    let everyone = onlookers_where(&onlookers, |_, _| true);
    let mut limited = Vec::new();
    let mut show_only_to = |entity: Entity, shown_to: u64| {
        if !viewer.has_fog || shown_to == everyone {
            return;
        }
        if shown_to == NOBODY {
            hidden.unvisited.push(entity);
        } else {
            limited.push((entity, shown_to));
        }
    };

    // With only the local team on screen, the `Visible` marker already has the answer.
    let shows_only_local_team = onlookers.with_teams().nth(1).is_none() && !viewer.is_forced;
    if shows_only_local_team {
        unseen.iter().for_each(|target| show_only_to(target, NOBODY));
    } else {
        for (target, seen_by) in &targets {
            show_only_to(target, sight.onlookers_of(target, seen_by, &onlookers));
        }
    }

    let spaces = &*sight.environment.spaces;
    let is_in_step = explored.is_in_step_with(&visible);
    let mut record_in = remember_last(|space: SpaceId| explored.record(&spaces[space].key));
    for (fixture, placement, extent) in &fixtures {
        let Some(pose) = placement.pose(spaces) else {
            show_only_to(fixture, NOBODY);
            continue;
        };
        let layout = &spaces[pose.space].layout;
        let tiles = extent.tiles(pose, IVec2::ZERO, spaces);
        let record = record_in(pose.space);
        let has_explored = |team: Team, cell: IVec2| {
            // The record lies where its map does only if the game has not changed it since the last update.
            if !is_in_step {
                return explored.contains_cell(spaces, pose.space, team, cell);
            }
            let known = record.and_then(|record| record.teams.get(team));
            known.is_some_and(|known| known.cells().explored.contains(cell - layout.lap_of(cell)))
        };
        let shown_to = onlookers_where(&onlookers, |team, _| {
            // Outside the map there is no fog.
            tiles.is_empty()
                || sight.teams.sharing.seeing_all.contains(team)
                || tiles.cells(layout.shape()).any(|cell| has_explored(team, cell))
        });
        show_only_to(fixture, shown_to);
    }

    hidden.limit_with_descendants(limited, &tree);
    hidden.hide_with_descendants(&mut tree);
    hidden.restore_the_rest(&mut tree);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_set_of_onlookers_has_a_bit_for_each_in_order() {
        let all = [3, 5, 7].map(|team| (Team(team).into(), Vec::new())).to_vec();
        let onlookers = Onlookers { all, ..default() };
        assert_eq!(onlookers_where(&onlookers, |team, _| team != Team(7)), 0b011);
        assert_eq!(onlookers_where(&onlookers, |_, listed| listed.is_some()), 0);
    }

    #[test]
    fn a_partly_hidden_entity_is_shown_only_to_its_onlookers() {
        let entity = Entity::PLACEHOLDER;
        let mut hidden = HiddenEntities::default();
        hidden.partly.insert(entity, 0b10);
        assert!(!hidden.is_shown_to(entity, 0b01));
        assert!(hidden.is_shown_to(entity, 0b10));

        hidden.begin_frame();
        assert!(hidden.is_shown_to(entity, 0b01));
    }
}
