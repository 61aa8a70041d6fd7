//! Fog that has been loaded and checked, but is still packed.
//!
//! A save may hold many maps that the game never visits again. Their tiles stay as text until they are first used,
//! and go into the next save as the same text.

use super::packing::PackedTiles;
use crate::{
    knowledge::{KnownCells, Packed},
    space::Footprint,
};

/// What one team knows of one map.
pub(super) struct PackedMap {
    pub explored: PackedTiles,
    /// The explored tiles that the team remembers as walls.
    pub walls: Option<PackedTiles>,
    /// The explored tiles whose walls are still to be learnt.
    pub unsurveyed: Option<PackedTiles>,
}

impl PackedMap {
    /// Returns the sets in the order in which [`KnownCells`] takes them.
    fn sets(&self) -> [Option<&PackedTiles>; 3] {
        [Some(&self.explored), self.walls.as_ref(), self.unsurveyed.as_ref()]
    }
}

/// All that a save has for one team in one space.
pub(super) struct LoadedRecord {
    /// The cells of a world that no named map covers. These are not packed.
    pub unnamed_ground: KnownCells,
    /// Each map, with where it lies in the space.
    pub maps: Vec<(Footprint, PackedMap)>,
}

impl LoadedRecord {
    /// Returns the texts of a map's explored tiles, walls and unsurveyed tiles, as they were loaded.
    pub fn texts_on(&self, footprint: Footprint) -> Option<[Option<String>; 3]> {
        let (_, map) = self.maps.iter().find(|(own, _)| *own == footprint)?;
        Some(map.sets().map(|set| set.map(|packed| packed.text().to_owned())))
    }
}

impl Packed for LoadedRecord {
    fn unpack(&self) -> KnownCells {
        let mut cells = self.unnamed_ground.clone();
        for (footprint, map) in &self.maps {
            let tiles = map
                .sets()
                .map(|set| set.map(|packed| packed.unpack(footprint.size)).unwrap_or_default());
            cells.add_tiles(*footprint, &tiles);
        }
        cells
    }
}
