//! Hides entities through `InheritedVisibility`, which leaves the user's `Visibility` alone.

use bevy::{
    ecs::{entity::EntityHashSet, entity_disabling::Disabled},
    prelude::*,
};

use crate::{
    fog::Explored,
    map::{Hierarchy, Maps, Placement},
    sight::{SightChanges, Target, Visible},
};

/// Keeps a target and its descendants from being drawn while it is not [`Visible`].
///
/// Your own `Visibility` is never changed, and still applies while the target is seen.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Reflect)]
#[reflect(Component, Default)]
#[require(Target, Visibility)]
#[type_path = "bevy_sightline"]
pub struct HideWhenUnseen;

/// Keeps an entity and its descendants from being drawn until the local team has explored its
/// tile. It is for fixtures, such as stairs.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Reflect)]
#[reflect(Component, Default)]
#[require(Placement, Visibility)]
#[type_path = "bevy_sightline"]
pub struct HideWhenUnexplored;

#[derive(Default)]
pub(super) struct Hidden {
    now: EntityHashSet,
    before: EntityHashSet,
    unvisited: Vec<Entity>,
}

pub(super) fn hide(
    unseen: Query<Entity, (With<HideWhenUnseen>, Without<Visible>, Allow<Disabled>)>,
    fixtures: Query<(Entity, &Placement), (With<HideWhenUnexplored>, Allow<Disabled>)>,
    (maps, changes, explored): (Res<Maps>, Res<SightChanges>, Res<Explored>),
    mut drawn: Query<(Option<&mut InheritedVisibility>, Option<&Children>), Allow<Disabled>>,
    (chosen, hierarchy): (Query<&Visibility, Allow<Disabled>>, Hierarchy),
    mut hidden: Local<Hidden>,
) {
    let Hidden { now, before, unvisited } = &mut *hidden;
    std::mem::swap(now, before);
    now.clear();

    let is_known = |place: &Placement| {
        let pose = place.pose(&maps)?;
        let map = &maps[pose.map];
        // Outside the map there is no fog.
        let Some(tile) = map.layout.tile_of(map.layout.snap(pose.body).cell) else {
            return Some(true);
        };
        explored.of((map.name.as_str(), changes.local_team)).contains(tile)
    };
    unvisited.extend(&unseen);
    unvisited.extend(
        fixtures
            .iter()
            .filter(|(_, place)| is_known(place) != Some(true))
            .map(|(entity, _)| entity),
    );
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
