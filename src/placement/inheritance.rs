//! What parents hand down, worked out once for each in an update.

use bevy::{ecs::entity::EntityHashMap, math::Affine3A, prelude::*};

use crate::map::{Hierarchy, MapId, Maps};

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Inheritance {
    pub transform: Affine3A,
    /// `Some(None)` is a map that is named but absent.
    pub map: Option<Option<MapId>>,
}

/// The parents met in this update and the last, to tell whose children have moved with them.
#[derive(Resource, Default)]
pub(super) struct Parents {
    now: EntityHashMap<Inheritance>,
    before: EntityHashMap<Inheritance>,
    unknown: Vec<Entity>,
}

impl Parents {
    pub fn begin_update(&mut self) {
        std::mem::swap(&mut self.now, &mut self.before);
        self.now.clear();
    }

    pub fn has_changed(&mut self, parent: Entity, hierarchy: &Hierarchy, maps: &Maps) -> bool {
        let now = self.get(parent, hierarchy, maps);
        self.before.get(&parent) != Some(&now)
    }

    /// Climbs only to the first ancestor that is known, so a long chain costs no more than its length.
    pub fn get(&mut self, parent: Entity, hierarchy: &Hierarchy, maps: &Maps) -> Inheritance {
        let mut inherited = Inheritance::default();
        for ancestor in hierarchy.upwards(parent) {
            if let Some(&known) = self.now.get(&ancestor) {
                inherited = known;
                break;
            }
            self.unknown.push(ancestor);
        }
        while let Some(ancestor) = self.unknown.pop() {
            inherited = Inheritance {
                transform: hierarchy.transform_under(inherited.transform, ancestor),
                map: hierarchy.map_for_descendants(ancestor, maps).or(inherited.map),
            };
            self.now.insert(ancestor, inherited);
        }
        inherited
    }
}
