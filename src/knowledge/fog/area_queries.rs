//! Lays an `Area` on the maps that are present, for a query.

use bevy::prelude::*;

use super::{
    Area,
    area::{Canvas, beside},
};
use crate::{
    grid::{SparseSet, block_tiles},
    sight::{Sight, SightError, SightPoint},
    space::{Footprint, SpaceId},
};

impl Sight<'_, '_> {
    /// The part of an area that is not solid rock: its floor, and the walls that touch a floor. Reveal it for a magic map.
    ///
    /// An area of bare tiles or of positions is on the [`CurrentMap`](crate::CurrentMap). In a world it covers what is loaded.
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_sightline::prelude::*;
    /// fn read_magic_map(sight: Sight, mut explored: ResMut<Explored>) -> Result {
    ///     explored.reveal(sight.rooms_in(Area::All)?);
    ///     Ok(())
    /// }
    /// ```
    #[doc(alias = "magic mapping")]
    pub fn rooms_in(&self, area: Area) -> Result<Area, SightError> {
        let (space, cells) = self.cells_of(&area, None)?;
        let spaces = &self.environment.spaces;
        let around = self.environment.of(space);
        let is_floor = |cell: IVec2| {
            let cell = cell - around.layout.lap_of(cell);
            !around.obstacles.is_wall(cell)
                && around.obstacles.has_floor(cell)
                && spaces.tile_at(space, cell).is_some()
        };
        let mut tiles = Vec::new();
        for cell in cells.blocks().flat_map(|(block, word)| block_tiles(block, word)) {
            let touches_floor =
                || around.layout.lattice().neighbours().iter().any(|step| is_floor(cell + step));
            if is_floor(cell) || around.obstacles.is_wall(cell) && touches_floor() {
                tiles.extend(spaces.map_tile_at(space, cell));
            }
        }
        Ok(Area::Tiles(tiles))
    }

    /// The space that an area is in, and its cells on the maps that are ready. There is at least one.
    ///
    /// An area that names no map is in the space `home`, or else on the current map.
    pub(crate) fn cells_of(
        &self,
        area: &Area,
        home: Option<SpaceId>,
    ) -> Result<(SpaceId, SparseSet), SightError> {
        let spaces = &self.environment.spaces;
        let id = self.space_of(area, home)?;
        if id == SpaceId::OPEN_GROUND {
            let cause =
                "there is no map, and so there are no tiles. Spawn a `SightMap` with a `MapGrid`";
            return Err(SightError::OffTheMap(cause.into()));
        }
        let space = &spaces[id];
        let layout = &space.layout;
        let obstacles = self.environment.obstacles(id);
        let mut cells = SparseSet::default();
        let mut add = |block, word: u64| {
            cells.insert(block, word & obstacles.loaded_cells(block));
        };
        let footprint =
            Footprint { size: layout.grid.size, shape: layout.shape(), offset: IVec2::ZERO };
        let canvas = Canvas { footprint, layout: Some((layout, &|_| true)) };
        match *area {
            _ if spaces.is_loading(id) => {}
            Area::All => {
                for (_, map) in spaces.maps().filter(|(_, map)| map.space == id) {
                    map.footprint.blocks().for_each(|(block, word)| add(block, word));
                }
            }
            Area::Rect(first, second) => {
                let shape_of = |_: &str| layout.shape();
                Area::Rect(beside(first, second, shape_of), beside(second, first, shape_of))
                    .for_each_block(&canvas, &mut add);
            }
            _ => area.for_each_block(&canvas, &mut add),
        }
        if cells.is_empty() {
            let state =
                if spaces.is_loading(id) { "is still loading" } else { "has no tile in that area" };
            return Err(SightError::OffTheMap(format!("the map {:?} {state}", space.key.name())));
        }
        Ok((id, cells))
    }

    fn space_of(&self, area: &Area, home: Option<SpaceId>) -> Result<SpaceId, SightError> {
        let position = match area {
            Area::Positions(positions) => positions.first().copied(),
            &Area::Around(centre, _) => Some(centre),
            _ => None,
        };
        let mut named = area.tiles().filter(|tile| tile.space_name().is_some());
        let first_named = named.next();
        if let Some((first, other)) = first_named.and_then(|first| {
            Some((first, named.find(|tile| tile.space_name() != first.space_name())?))
        }) {
            return Err(SightError::DifferentMaps(format!(
                "the area has the tile {first:?}, and also {other:?}"
            )));
        }
        match (first_named.map(SightPoint::from).or(position.map(SightPoint::from)), home) {
            (Some(point), _) => {
                Ok(self.locate_from(home, point).map_err(|error| self.with_cause(error, point))?.0)
            }
            (None, Some(home)) => Ok(home),
            (None, None) => Ok(self.current.scope()?.space),
        }
    }
}
