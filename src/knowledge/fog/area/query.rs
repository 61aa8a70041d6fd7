//! Lays an `Area` on the maps that are present, for a query.

use bevy::prelude::*;

use super::{Area, Canvas, on_map_of};
use crate::{
    grid::{SparseSet, block_cells},
    sight::{Sight, SightError, SightPoint},
    space::SpaceId,
};

impl Sight<'_, '_> {
    /// The part of an area that is not solid rock: its floor, and the walls that touch a floor. Reveal it for
    /// a magic map.
    ///
    /// An area of bare tiles or of positions is on the [`CurrentMap`](crate::CurrentMap). In a world it
    /// covers what is loaded.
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
        for cell in cells.blocks().flat_map(|(block, word)| block_cells(block, word)) {
            let touches_floor =
                || around.layout.lattice().neighbours().iter().any(|step| is_floor(cell + step));
            if is_floor(cell) || (around.obstacles.is_wall(cell) && touches_floor()) {
                tiles.extend(spaces.map_tile_at(space, cell));
            }
        }
        Ok(Area::Tiles(tiles))
    }

    /// Returns the space that an area is in, and its cells on the maps that are ready. To have no cells is an error.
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

        let name = spaces[id].key.name();
        if spaces.is_loading(id) {
            return Err(SightError::OffTheMap(format!("the map {name:?} is still loading")));
        }
        let cells = self.loaded_cells_of(area, id);
        if cells.is_empty() {
            return Err(SightError::OffTheMap(format!(
                "the map {name:?} has no tile in that area"
            )));
        }
        Ok((id, cells))
    }

    /// The cells of an area that are loaded in a space.
    fn loaded_cells_of(&self, area: &Area, id: SpaceId) -> SparseSet {
        let spaces = &self.environment.spaces;
        let layout = &spaces[id].layout;
        let obstacles = self.environment.obstacles(id);
        let mut cells = SparseSet::default();
        let mut add = |block, word: u64| {
            cells.insert(block, word & obstacles.loaded_cells(block));
        };

        let canvas = Canvas::of_space(layout, &|_| true);
        match *area {
            Area::All => {
                for (_, map) in spaces.maps().filter(|(_, map)| map.space == id) {
                    for (block, word) in map.footprint.blocks() {
                        add(block, word);
                    }
                }
            }
            Area::Rect(a, b) => {
                let shape_of = |_: &str| layout.shape();
                let rect = Area::Rect(on_map_of(a, b, shape_of), on_map_of(b, a, shape_of));
                canvas.for_each_block(&rect, &mut add);
            }
            _ => canvas.for_each_block(area, &mut add),
        }
        cells
    }

    /// The space of the area's first named tile or first position. With neither, it is `home` or the current space.
    fn space_of(&self, area: &Area, home: Option<SpaceId>) -> Result<SpaceId, SightError> {
        let mut named = area.tiles().filter(|tile| tile.space_name().is_some());
        let first_named = named.next();
        if let Some(first) = first_named
            && let Some(other) = named.find(|tile| tile.space_name() != first.space_name())
        {
            return Err(SightError::DifferentMaps(format!(
                "the area has the tile {first:?}, and also {other:?}"
            )));
        }

        let point = match area {
            Area::Positions(positions) => positions.first().copied().map(SightPoint::from),
            &Area::Around(centre, _) => Some(SightPoint::from(centre)),
            _ => first_named.map(SightPoint::from),
        };
        if let Some(point) = point {
            let (space, _) =
                self.locate_from(home, point).map_err(|error| self.with_cause(error, point))?;
            return Ok(space);
        }
        match home {
            Some(home) => Ok(home),
            None => Ok(self.current.scope()?.space),
        }
    }
}
