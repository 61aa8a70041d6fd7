//! What a game asks of a search.

use bevy::prelude::*;

use super::Search;
use crate::{
    sight::{Role, Sight, SightError},
    space::MapTile,
};

impl Sight<'_, '_> {
    /// The tile that a [`Searcher`](crate::Searcher) should walk to next, to find a target.
    ///
    /// It stays the same until some searcher sees that tile. It is `None` while there is no search for the
    /// target, and if the searcher has no way to any place that is left. [`SearchEnded`](crate::SearchEnded)
    /// tells when a search is over.
    pub fn where_to_look(
        &self,
        searcher: Entity,
        target: Entity,
    ) -> Result<Option<MapTile>, SightError> {
        let spaces = &self.environment.spaces;
        let Some(search) = self.search_of(searcher, target)? else { return Ok(None) };
        let Some((_, space, cell)) = search.goals.iter().find(|(owner, ..)| *owner == searcher)
        else {
            return Ok(None);
        };
        Ok(spaces.find(space).and_then(|space| spaces.map_tile_at(space, *cell)))
    }

    /// The tiles on which a target could be by now, as far as a [`Searcher`](crate::Searcher) and the others who search
    /// with it know. Each comes with how likely it is, from 0 to 1, where 1 is the place of the last clue.
    ///
    /// There are none while there is no search for the target.
    pub fn where_could_be(
        &self,
        searcher: Entity,
        target: Entity,
    ) -> Result<Vec<(MapTile, f32)>, SightError> {
        let spaces = &self.environment.spaces;
        let Some(search) = self.search_of(searcher, target)? else { return Ok(Vec::new()) };
        let mut floors: Vec<_> = search.floors.iter().collect();
        floors.sort_by_key(|floor| &floor.space);

        let mut tiles = Vec::new();
        for floor in floors {
            let Some(space) = spaces.find(&floor.space) else { continue };
            for (cell, doubt) in floor.sorted_doubts() {
                if doubt.amount.is_some()
                    && let Some(tile) = spaces.map_tile_at(space, cell)
                {
                    tiles.push((tile, doubt.likelihood()));
                }
            }
        }
        Ok(tiles)
    }

    fn search_of(&self, searcher: Entity, target: Entity) -> Result<Option<&Search>, SightError> {
        let Some(&party) = self.searches.parties.get(&searcher) else {
            self.observer(searcher)?;
            return Err(self.inspector.absence(searcher, Role::Searcher));
        };
        Ok(self.searches.all.get(&(party, target)))
    }
}
