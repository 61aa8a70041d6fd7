//! What parents hand down. It is kept until they or their own ancestors change.

use bevy::{
    ecs::{entity::EntityHashMap, entity_disabling::Disabled},
    math::Affine3A,
    prelude::*,
};

use super::Placement;
use crate::{
    changes::{Changes, EvenDisabled},
    listeners,
    map::{Hierarchy, MapGrid, MapId, Maps, OnMap, SightMap},
};

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Inheritance {
    pub transform: Affine3A,
    /// `Some(None)` is a map that is named but absent.
    pub map: Option<Option<MapId>>,
}

impl Inheritance {
    /// What an entity that inherits this hands down in turn.
    fn through(self, entity: Entity, hierarchy: &Hierarchy, maps: &Maps) -> Self {
        Self {
            transform: hierarchy.transform_under(self.transform, entity),
            map: hierarchy.map_for_descendants(entity, maps).or(self.map),
        }
    }
}

#[derive(Resource, Default)]
pub(super) struct Parents {
    /// The ancestors of the entities that were placed. Those of each one here are here too.
    known: EntityHashMap<Inheritance>,
    /// Those of them that must be forgotten, with their descendants.
    stale: Vec<Entity>,
    unknown: Vec<Entity>,
}

pub(super) fn plugin(app: &mut App) {
    app.init_resource::<Parents>();
    type Inputs = (Children, ChildOf, Transform, GlobalTransform, SightMap, OnMap, MapGrid);
    listeners::on_remove::<Inputs>(app, |mut world, entity| {
        let mut parents = world.resource_mut::<Parents>();
        if parents.known.contains_key(&entity) {
            parents.bypass_change_detection().stale.push(entity);
        }
    });
    listeners::on_missed_events(app, |world| world.resource_mut::<Parents>().known.clear());
}

impl Parents {
    /// Climbs only to the first ancestor that is known, so a long chain costs no more than its length.
    pub fn get(&mut self, parent: Entity, hierarchy: &Hierarchy, maps: &Maps) -> Inheritance {
        let mut inherited = Inheritance::default();
        for ancestor in hierarchy.upwards(parent) {
            if let Some(&known) = self.known.get(&ancestor) {
                inherited = known;
                break;
            }
            self.unknown.push(ancestor);
        }
        while let Some(ancestor) = self.unknown.pop() {
            inherited = inherited.through(ancestor, hierarchy, maps);
            self.known.insert(ancestor, inherited);
        }
        inherited
    }

    /// Looks at the entity alone. A change further up is found there.
    fn is_out_of_date(&self, entity: Entity, hierarchy: &Hierarchy, maps: &Maps) -> bool {
        self.known.get(&entity).is_some_and(|&known| {
            let parent = hierarchy.upwards(entity).nth(1);
            let inherited = parent.map_or(Some(default()), |it| self.known.get(&it).copied());
            inherited.is_none_or(|it| it.through(entity, hierarchy, maps) != known)
        })
    }
}

/// What these hand down can change with the maps, while they themselves stay the same.
type ChoosesMap = Or<(With<SightMap>, With<OnMap>, With<MapGrid>)>;

/// Has the entities read again whose ancestors moved, or put them on another map.
pub(super) fn reread_descendants(
    (maps, mut parents, hierarchy): (Res<Maps>, ResMut<Parents>, Hierarchy),
    (moved, moved_globally, choosers): (
        Changes<(Transform, ChildOf), (With<Children>, EvenDisabled)>,
        Changes<(GlobalTransform,), (With<Children>, Without<Transform>, EvenDisabled)>,
        Query<Entity, (With<Children>, ChoosesMap, Allow<Disabled>)>,
    ),
    (children, mut placements): (Query<&Children, Allow<Disabled>>, Query<&mut Placement>),
    (mut edited, mut forgotten): (Local<Vec<Entity>>, Local<Vec<Entity>>),
) {
    let parents = parents.bypass_change_detection();
    if !parents.known.is_empty() {
        moved.list(&mut edited);
        moved_globally.list(&mut edited);
        edited.extend(choosers);
        edited.retain(|&entity| parents.is_out_of_date(entity, &hierarchy, &maps));
    }
    edited.append(&mut parents.stale);
    while let Some(parent) = edited.pop() {
        let children = parents.known.remove(&parent).and_then(|_| children.get(parent).ok());
        forgotten.extend(children.map(|_| parent));
        for &child in children.into_iter().flatten() {
            _ = placements.get_mut(child).map(Placement::reread);
            edited.push(child);
        }
    }
    // They must stay known also while a game's own disabling component hides their children.
    forgotten.drain(..).for_each(|parent| _ = parents.get(parent, &hierarchy, &maps));
}
