//! Hides entities through `InheritedVisibility`, which leaves the user's `Visibility` alone.

use bevy::{
    ecs::{entity::EntityHashSet, entity_disabling::Disabled},
    prelude::*,
};

use crate::{
    fog::Explored,
    map::{Hierarchy, Maps},
    placement::{Extent, Placement},
    sight::{Target, Teams, Visible},
};

/// Keeps a target and its descendants from being drawn while it is not [`Visible`].
///
/// Your own `Visibility` is never changed, and still applies while the target is seen. It works on
/// a tile of a tilemap too, through `TileVisible`.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Reflect)]
#[reflect(Component, Default)]
#[require(Target, Visibility)]
#[type_path = "bevy_sightline"]
pub struct HideWhenUnseen;

/// Keeps an entity and its descendants from being drawn until the local team has explored its
/// tile, or any that it [`Covers`](crate::Covers). It is for fixtures, such as stairs.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Reflect)]
#[reflect(Component, Default)]
#[require(Placement, Visibility)]
#[type_path = "bevy_sightline"]
pub struct HideWhenUnexplored;

#[derive(Resource, Default)]
pub(crate) struct HiddenEntities {
    now: EntityHashSet,
    before: EntityHashSet,
    unvisited: Vec<Entity>,
}

impl HiddenEntities {
    #[cfg(feature = "tilemap")]
    pub fn contains(&self, entity: Entity) -> bool {
        self.now.contains(&entity)
    }
}

pub(super) fn hide(
    unseen: Query<Entity, (With<HideWhenUnseen>, Without<Visible>, Allow<Disabled>)>,
    fixtures: Query<(Entity, &Placement, Extent), (With<HideWhenUnexplored>, Allow<Disabled>)>,
    (maps, teams, explored): (Res<Maps>, Res<Teams>, Res<Explored>),
    mut drawn: Query<(Option<&mut InheritedVisibility>, Option<&Children>), Allow<Disabled>>,
    (chosen, hierarchy): (Query<&Visibility, Allow<Disabled>>, Hierarchy),
    mut hidden: ResMut<HiddenEntities>,
) {
    let HiddenEntities { now, before, unvisited } = hidden.bypass_change_detection();
    std::mem::swap(now, before);
    now.clear();

    unvisited.extend(&unseen);
    for (fixture, placement, extent) in &fixtures {
        let is_known = placement.pose(&maps).is_some_and(|pose| {
            let tiles = extent.tiles(pose, &maps);
            let mut cells = tiles.cells(maps[pose.map].layout.shape());
            // Outside the map there is no fog.
            tiles.is_empty()
                || cells.any(|cell| explored.contains_cell(&maps, pose.map, teams.local, cell))
        });
        unvisited.extend((!is_known).then_some(fixture));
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
