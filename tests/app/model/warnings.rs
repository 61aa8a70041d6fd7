//! A random game makes mistakes that deserve a warning. Any other warning is a false alarm.

use super::{Model, NAMES};
use crate::{harness::*, oracle::Drawing};

/// Words of a warning, and what must be true of the entity that it names.
type Mistake = (&'static str, fn(&Model, EntityRef) -> bool);

const MISTAKES: &[Mistake] = &[
    ("a negative or non-finite range", |_, entity| {
        let range = entity.get::<Observer>().map(|observer| observer.range);
        matches!(range, Some(Length::Tiles(tiles)) if tiles.is_nan())
    }),
    ("ExactSight on a map that does not support it", |model, entity| {
        entity.contains::<ExactSight>() && model.has_hexes()
    }),
    ("no Team, but an ancestor with one", |_, entity| {
        entity.contains::<ChildOf>() && !entity.contains::<Team>()
    }),
    ("Elevation but no map", |model, entity| fills_tiles(entity) && model.has_no_map()),
    ("Elevation outside its map", |model, entity| {
        fills_tiles(entity) && model.units.contains(&entity.id())
    }),
    ("a Height but nothing that it is the height of", |_, entity| {
        let is_used = entity.contains::<Observer>()
            || entity.contains::<Target>()
            || entity.contains::<Opaque>()
            || entity.contains::<Occluder>();
        entity.contains::<Height>() && !is_used
    }),
    ("a direction in which its tile has a corner", |_, entity| {
        is_edge(entity) || entity.contains::<MapEdges>()
    }),
    ("the edge of a tile but no map", |model, entity| is_edge(entity) && model.has_no_map()),
    ("stands between two tiles", |_, entity| is_edge(entity)),
    ("needs an Observer", |_, entity| {
        !entity.contains::<Observer>() && !entity.contains::<Flare>()
    }),
    ("needs a Target", |_, entity| !entity.contains::<Target>()),
    ("an OnMap that names no map", |model, entity| {
        let ancestors = std::iter::successors(Some(entity), |child| {
            Some(model.game.entity(child.get::<ChildOf>()?.parent()))
        });
        ancestors.take(64).any(|ancestor| ancestor.contains::<OnMap>())
    }),
    ("only a TilePos", |_, entity| entity.contains::<TilePos>() && !entity.contains::<Transform>()),
    ("a TilePos that stays behind", |_, entity| {
        entity.contains::<TilePos>() && entity.contains::<Transform>()
    }),
    ("a position off its map", |_, entity| entity.contains::<Observer>()),
    ("a place inside a wall", |_, entity| entity.contains::<Observer>()),
    ("an Opening but no wall", |_, entity| {
        entity.contains::<Opening>()
            && !entity.contains::<Opaque>()
            && !entity.contains::<Occluder>()
    }),
    ("no enemies", |_, entity| entity.contains::<Sees>()),
];

pub fn fills_tiles(entity: EntityRef) -> bool {
    entity.contains::<Opaque>()
        || entity.contains::<Haze>()
        || entity.contains::<Foliage>()
        || entity.contains::<Elevation>()
}

fn is_edge(entity: EntityRef) -> bool {
    matches!(entity.get::<Drawing>(), Some(Drawing::Edges(_)))
}

impl Model {
    fn has_no_map(&self) -> bool {
        self.levels.iter().all(Option::is_none)
    }

    fn has_hexes(&self) -> bool {
        let mut levels = self.levels.iter().flatten();
        levels.any(|level| matches!(self.game.the(level.tilemap), TilemapType::Hexagon(_)))
    }

    /// Whether the warning names a map that was explored when it had another size.
    fn names_a_resized_map(&self, warning: &str) -> bool {
        for (name, level) in NAMES.into_iter().zip(&self.levels) {
            let Some(level) = level else { continue };
            let has_other_fog = self.explored.iter().any(|(&(map, size, _), tiles)| {
                map == name && size != level.size.to_array() && !tiles.is_empty()
            });
            if has_other_fog && warning.contains(&format!("{name:?}")) {
                return true;
            }
        }
        false
    }

    fn deserves(&self, warning: &str) -> bool {
        if warning.contains("it is kept and not applied") {
            return self.names_a_resized_map(warning);
        }
        let is_named = |entity: &EntityRef| warning.contains(&format!("Entity {} ", entity.id()));
        let Some(entity) = self.game.iter_entities().find(is_named) else { return false };
        MISTAKES.iter().any(|(words, is_made)| warning.contains(words) && is_made(self, entity))
    }

    /// It must run before the game changes again, since it looks for the cause of each warning.
    pub fn check_warnings(&self) {
        for warning in warnings() {
            assert!(self.deserves(&warning), "an unexpected warning: {warning}");
        }
    }
}
