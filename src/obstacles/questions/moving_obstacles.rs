//! Tries out a move of entities that are obstacles themselves.
//!
//! A query cannot change the real obstacles. So it takes the stamps of the entities off a copy,
//! puts them where they would be, asks its question, and undoes both.

use std::sync::Mutex;

use bevy::{
    ecs::{change_detection::Tick, system::SystemParam},
    prelude::*,
};

use super::{Viewpoint, positions::full_walls_of};
use crate::{
    obstacles::{
        Brush, Elevation, Foliage, Haze, Obstacles, Occluder, Opaque,
        shapes::{PlacedShape, Slots},
        stamping::{Obstacle, Stamps, TileObstacle},
        walls::Wall,
    },
    placement::{CoveredTiles, Pose, Roster},
    space::{MapPoint, PerSpace, SpaceId, Spaces},
};

/// An entity that moves in a trial.
#[derive(Clone, Copy)]
pub(crate) struct Move {
    pub entity: Entity,
    pub from: Pose,
    pub to: Pose,
    /// Turns an offset on the ground from how it lies at the old pose to how it lies at the new
    /// one.
    pub turn: Mat2,
    /// The size of its `Covers`.
    pub size: Option<UVec2>,
}

impl Move {
    /// The tiles that it would lie on, on the copy of the map that is `lap` away.
    pub fn tiles(&self, lap: IVec2, spaces: &Spaces) -> CoveredTiles {
        CoveredTiles::around(
            self.to.body,
            self.size.unwrap_or(UVec2::ONE),
            lap,
            &spaces[self.to.space],
        )
    }
}

/// The copy of the obstacles, which all trials between two updates share.
#[derive(Default)]
pub(crate) struct Workbench(Mutex<Copied>);

#[derive(Default)]
struct Copied {
    obstacles: PerSpace<Obstacles>,
    /// The spaces that have been copied.
    spaces: Vec<SpaceId>,
    /// When the real obstacles had last changed, at the time of the copy.
    tick: Tick,
}

/// One stamp of any kind of obstacle.
struct Piece<'a> {
    space: SpaceId,
    /// Puts the stamp into a store if it is given `true`, and otherwise takes it out.
    set: Box<dyn Fn(&mut Obstacles, bool) + 'a>,
}

impl<'a> Piece<'a> {
    fn new(space: SpaceId, set: impl Fn(&mut Obstacles, bool) + 'a) -> Self {
        Self { space, set: Box::new(set) }
    }
}

/// The stamps that entities have now, and those that they would have.
#[derive(Default)]
struct Pieces<'a> {
    old: Vec<Piece<'a>>,
    new: Vec<Piece<'a>>,
}

/// The obstacles that entities take along when they move.
#[derive(SystemParam)]
pub(crate) struct MovingObstacles<'w, 's> {
    spaces: Res<'w, Spaces>,
    obstacles: Res<'w, PerSpace<Obstacles>>,
    walls: Res<'w, Roster<Stamps<Opaque>>>,
    shapes: Res<'w, Roster<Stamps<Occluder>>>,
    #[cfg(any(feature = "avian2d", feature = "avian3d"))]
    colliders: Res<'w, Roster<Stamps<crate::obstacles::ColliderObstacle>>>,
    haze: Res<'w, Roster<Stamps<Haze>>>,
    foliage: Res<'w, Roster<Stamps<Foliage>>>,
    brush: Res<'w, Roster<Stamps<Brush>>>,
    elevation: Res<'w, Roster<Stamps<Elevation>>>,
    workbench: Local<'s, Workbench>,
}

impl MovingObstacles<'_, '_> {
    /// Whether an entity has a stamp that would move with it.
    pub fn is_obstacle(&self, entity: Entity) -> bool {
        #[cfg(any(feature = "avian2d", feature = "avian3d"))]
        if self.colliders.get(entity).is_some() {
            return true;
        }
        self.walls.get(entity).is_some()
            || self.shapes.get(entity).is_some()
            || self.haze.get(entity).is_some()
            || self.foliage.get(entity).is_some()
            || self.brush.get(entity).is_some()
            || self.elevation.get(entity).is_some()
    }

    /// Calls `ask` with the obstacles as they would be after a move to a space. It may look only at
    /// that space and its other storeys.
    pub fn after_move<T>(
        &self,
        moves: &[Move],
        space: SpaceId,
        ask: impl FnOnce(&PerSpace<Obstacles>) -> T,
    ) -> T {
        let mut pieces = Pieces::default();
        for moved in moves {
            self.add_tiles(&self.elevation, moved, &mut pieces);
            self.add_tiles(&self.walls, moved, &mut pieces);
            self.add_tiles(&self.haze, moved, &mut pieces);
            self.add_tiles(&self.foliage, moved, &mut pieces);
            self.add_tiles(&self.brush, moved, &mut pieces);
            self.add_shapes(&self.shapes, |slots| slots, moved, &mut pieces);
            #[cfg(any(feature = "avian2d", feature = "avian3d"))]
            self.add_shapes(&self.colliders, |stamp| &stamp.slots, moved, &mut pieces);
        }
        if pieces.old.is_empty() {
            return ask(&self.obstacles);
        }

        let mut copied = self.workbench.0.lock().expect("no trial has panicked");
        self.copy_storeys_of(space, &mut copied);
        copied.set(&pieces.old, false);
        copied.set(&pieces.new, true);
        let answer = ask(&copied.obstacles);
        copied.set(&pieces.new, false);
        copied.set(&pieces.old, true);
        answer
    }

    /// Where an entity would be seen, among the obstacles after its move.
    pub fn body_of(&self, moved: &Move, obstacles: &Obstacles) -> MapPoint {
        self.settle(moved, &[moved.to.body], obstacles)
    }

    /// Where an entity would see or shine from after its move. `now` is its present viewpoint.
    pub fn viewpoint_of(&self, moved: &Move, now: &Viewpoint, obstacles: &Obstacles) -> Viewpoint {
        let position = self.settle(moved, &[moved.to.body, moved.to.eye], obstacles);
        let old_lift = self.obstacles[moved.from.space].lift(&moved.from, now.position);
        let height = now.height - old_lift + obstacles.lift(&moved.to, position);
        Viewpoint { position, height, ..*now }
            .with_body(self.wall_of(moved).as_ref(), obstacles.grid_shape)
    }

    fn settle(&self, moved: &Move, path: &[Vec2], obstacles: &Obstacles) -> MapPoint {
        let own_tiles = full_walls_of(self.wall_of(moved).as_ref());
        obstacles.settle(
            moved.entity,
            own_tiles,
            &self.spaces[moved.to.space].layout,
            moved.to.origin,
            path,
        )
    }

    /// The tiles and the wall of an `Opaque` entity, after its move.
    fn wall_of(&self, moved: &Move) -> Option<(CoveredTiles, Wall)> {
        let &(_, wall) = self.walls.get(moved.entity)?.own();
        Some((moved.tiles(IVec2::ZERO, &self.spaces), wall))
    }

    /// Makes sure that `copied` has an up-to-date copy of a space and its other storeys.
    fn copy_storeys_of(&self, space: SpaceId, copied: &mut Copied) {
        if copied.tick != self.obstacles.last_changed() {
            *copied = Copied { tick: self.obstacles.last_changed(), ..default() };
        }
        let others = self.spaces[space].stack.others().map(|storey| storey.space);
        for space in others.chain([space]) {
            if !copied.spaces.contains(&space) {
                copied.spaces.push(space);
                copied.obstacles.set(space, self.obstacles[space].clone());
            }
        }
    }

    /// Lists the old and the new stamps of an obstacle that fills tiles.
    fn add_tiles<T: TileObstacle>(
        &self,
        roster: &Roster<Stamps<T>>,
        moved: &Move,
        pieces: &mut Pieces,
    ) {
        let Some(stamps) = roster.get(moved.entity) else { return };
        let piece = |space, tiles, filling| {
            Piece::new(space, move |obstacles, is_there| {
                T::fill(tiles, filling, is_there, obstacles)
            })
        };
        for &(space, (tiles, filling)) in stamps.all() {
            pieces.old.push(piece(space, tiles, filling));
        }

        let &(_, filling) = stamps.own();
        let space = &self.spaces[moved.to.space];
        let cells = moved.tiles(IVec2::ZERO, &self.spaces).cell_bounds(space.layout.shape());
        for lap in space.laps_in_extent(cells) {
            pieces.new.push(piece(moved.to.space, moved.tiles(lap, &self.spaces), filling));
        }
    }

    /// Lists the old and the new shapes of an entity. `slots_of` finds the shapes in a stamp.
    fn add_shapes<'a, T: Obstacle>(
        &'a self,
        roster: &Roster<Stamps<T>>,
        slots_of: fn(&T::Stamp) -> &Slots,
        moved: &Move,
        pieces: &mut Pieces<'a>,
    ) {
        let Some(stamps) = roster.get(moved.entity) else { return };
        for (space, stamp) in stamps.all() {
            for &slot in slots_of(stamp) {
                let placed = self.obstacles[*space].shapes.get(slot);
                pieces.old.push(Piece::new(*space, |obstacles, is_there| {
                    obstacles.shapes.set(placed, is_there);
                }));
            }
        }
        for &slot in slots_of(stamps.own()) {
            self.add_moved_shape(self.obstacles[moved.from.space].shapes.get(slot), moved, pieces);
        }
    }

    fn add_moved_shape(&self, own: &PlacedShape, moved: &Move, pieces: &mut Pieces) {
        let space = &self.spaces[moved.to.space];
        let lattice = space.layout.lattice();
        let old_cell = self.spaces[moved.from.space].layout.snap(moved.from.body).cell;
        let new_cell = space.layout.snap(moved.to.body).cell;
        // The sides of a tile go from tile to tile, and do not turn.
        let (from, to, turn) = match own.cell {
            Some(_) => (old_cell.as_vec2(), new_cell.as_vec2(), Mat2::IDENTITY),
            None => (moved.from.body, moved.to.body, moved.turn),
        };
        let from = self.obstacles[moved.from.space].lattice().to_ground(from);
        let placed_on = |lap: IVec2| {
            let place = |point| lattice.to_ground(to + lap.as_vec2()) + turn * (point - from);
            let mut placed = own.clone();
            placed.shape = own.shape.moved(place);
            placed.cell = own.cell.map(|_| new_cell + lap);
            if let Some(span) = &mut placed.span {
                span.move_by(turn, place);
            }
            placed
        };

        let cells = lattice.cells_under(placed_on(IVec2::ZERO).shape.rect);
        for lap in space.laps_in_extent(cells) {
            let placed = placed_on(lap);
            pieces.new.push(Piece::new(moved.to.space, move |obstacles, is_there| {
                obstacles.shapes.set(&placed, is_there);
            }));
        }
    }
}

impl Copied {
    fn set(&mut self, pieces: &[Piece], is_there: bool) {
        for piece in pieces {
            if self.spaces.contains(&piece.space) {
                let obstacles = &mut self.obstacles[piece.space];
                (piece.set)(obstacles, is_there);
                obstacles.find_patches();
            }
        }
    }
}
