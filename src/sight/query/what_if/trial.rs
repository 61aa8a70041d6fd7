//! The world as it would be if one entity stood somewhere else, or faced another way.
//!
//! The entity takes its descendants along, and all that they are: bodies, eyes, obstacles and lamps.

use bevy::prelude::*;
use smallvec::{SmallVec, smallvec};

use crate::{
    geometry::{Cone, Lattice},
    grid::Bounds,
    light::{Lamp, LightMap},
    obstacles::{Move, Obstacles, WallTest},
    placement::{CoveredTiles, Pose},
    sight::{
        Coordinates, ObserverState, Role, Rule, Sight, SightError, SightPoint, TargetState, Vision,
        rule::Surroundings,
    },
    space::{Layout, PerSpace, SpaceId},
};

/// An entity and what it carries, where they are now.
pub(super) struct Mover<'a> {
    sight: &'a Sight<'a, 'a>,
    /// The entity itself, and then each descendant that takes part in sight in the same space.
    parts: SmallVec<[MovingPart; 2]>,
    pub carries_obstacles: bool,
    carries_lamps: bool,
}

struct MovingPart {
    entity: Entity,
    pose: Pose,
    /// How many tiles it covers, if it has `Covers`.
    size: Option<UVec2>,
    /// Its `Facing` keeps it from turning with its transform.
    has_facing: bool,
}

/// Where a mover goes.
#[derive(Clone, Copy)]
pub(super) struct Destination {
    pub space: SpaceId,
    /// Where the origin of its transform goes, in lattice coordinates.
    pub origin: Vec2,
    pub altitude: f32,
    /// A direction in the world. Without it, the mover faces as it does now.
    pub facing: Option<Vec2>,
}

/// One move that is being tried.
pub(super) struct Trial<'a> {
    mover: &'a Mover<'a>,
    /// Where each part of the mover is and where it goes, in the order of the parts.
    moves: &'a [Move],
    obstacles: &'a PerSpace<Obstacles>,
}

/// Takes an offset on the ground of a map to one in the world.
fn world_from_ground(layout: &Layout) -> Mat2 {
    let x_axis = layout.lattice().lift(Vec2::X);
    let y_axis = layout.lattice().lift(Vec2::Y);
    layout.world_from_lattice().matrix2 * Mat2::from_cols(x_axis, y_axis)
}

impl<'a> Mover<'a> {
    pub fn new(sight: &'a Sight<'a, 'a>, entity: Entity, role: Role) -> Result<Self, SightError> {
        let inspector = &sight.inspector;
        let own_pose = inspector.pose(entity).ok_or_else(|| inspector.absence(entity, role))?;
        let mut parts = SmallVec::<[MovingPart; 2]>::new();
        let mut unvisited: SmallVec<[Entity; 8]> = smallvec![entity];
        while let Some(entity) = unvisited.pop() {
            let Ok(facts) = inspector.facts.get(entity) else { continue };
            unvisited.extend(facts.children.into_iter().flatten().copied());
            if let Some(pose) = inspector.pose(entity).filter(|pose| pose.space == own_pose.space) {
                let size =
                    if facts.has_covers { facts.last_covers.map(|covers| covers.0) } else { None };
                parts.push(MovingPart { entity, pose, size, has_facing: facts.has_facing });
            }
        }
        let carries_obstacles =
            parts.iter().any(|part| sight.moving_obstacles.is_obstacle(part.entity));
        let carries_lamps = parts.iter().any(|part| sight.lamps.get(part.entity).is_some());
        Ok(Self { sight, parts, carries_obstacles, carries_lamps })
    }

    pub fn entity(&self) -> Entity {
        self.parts[0].entity
    }

    pub fn includes(&self, entity: Entity) -> bool {
        self.parts.iter().any(|part| part.entity == entity)
    }

    /// Whether its body would be right on the point that it goes to, and nothing else would change in a space.
    pub fn is_bare_in(&self, space: SpaceId) -> bool {
        let MovingPart { pose, size, .. } = self.parts[0];
        !self.changes_scene_in(space)
            && size.is_none()
            && pose.body == pose.origin
            && pose.altitude == 0.0
    }

    /// Whether moving it changes the obstacles or the light that count in a space.
    fn changes_scene_in(&self, space: SpaceId) -> bool {
        self.carries_obstacles
            || (self.carries_lamps && self.sight.environment.of(space).light.has_darkness())
    }

    /// How far from its origin a part of its body can be, in cells.
    pub fn reach(&self, body: &TargetState) -> i32 {
        let MovingPart { pose, size, .. } = self.parts[0];
        // The factor allows for the coordinates of hexes, and the caps keep the sum within an `i32`.
        let length = 1.5 * (body.radius + pose.body.distance(pose.origin));
        let covered = size.map_or(0, |size| size.max_element().min(1 << 20));
        length.min(1e6) as i32 + covered as i32 + 2
    }

    /// The move to the centre of a cell, with no turn.
    pub fn onto_cell(&self, space: SpaceId, cell: IVec2) -> Destination {
        Destination {
            space,
            origin: cell.as_vec2(),
            altitude: self.parts[0].pose.altitude,
            facing: None,
        }
    }

    /// The move to a place that the game has named.
    pub fn destination(&self, point: SightPoint) -> Result<Destination, SightError> {
        let Sight { environment, inspector, .. } = self.sight;
        let own = self.parts[0].pose;
        let facing = point.direction()?;
        if point.entity() == Some(self.entity()) {
            return Ok(Destination {
                space: own.space,
                origin: own.origin,
                altitude: own.altitude,
                facing,
            });
        }
        let (space, position) = self.sight.locate_from(Some(own.space), point)?;
        let origin = position.point;
        let mut pose = Pose { space, origin, body: origin, eye: origin, ..own };
        if let (Coordinates::WorldIn3d(world), _) = point.into_parts()
            && inspector.facts.get(self.entity()).is_ok_and(|facts| facts.has_altitude)
        {
            pose = pose
                .at_world_height(world.y, &environment.spaces)
                .ok_or(SightError::NoSuchPlace)?;
        }
        Ok(Destination { space: pose.space, origin: pose.origin, altitude: pose.altitude, facing })
    }

    /// Calls a function with the world after a move.
    pub fn try_out<T>(&self, destination: Destination, ask: impl FnOnce(&Trial) -> T) -> T {
        let moves = self.moves(destination);
        if !self.carries_obstacles {
            return ask(&Trial {
                mover: self,
                moves: &moves,
                obstacles: &self.sight.environment.all_obstacles,
            });
        }
        self.sight.moving_obstacles.after_move(&moves, destination.space, |obstacles| {
            ask(&Trial { mover: self, moves: &moves, obstacles })
        })
    }

    /// Works out where each part goes. The parts move and turn together, as one rigid body.
    fn moves(&self, destination: Destination) -> SmallVec<[Move; 2]> {
        let spaces = &self.sight.environment.spaces;
        let own = &self.parts[0];
        let old = &spaces[own.pose.space].layout;
        let new = &spaces[destination.space].layout;

        // Within one space this must be exact, or a body on a border could end up on its other side.
        let onto_new_map = if own.pose.space == destination.space {
            Mat2::IDENTITY
        } else {
            world_from_ground(new).inverse() * world_from_ground(old)
        };
        let turn = match destination.facing {
            Some(facing) if !own.has_facing => {
                let angle = (world_from_ground(old) * own.pose.facing).angle_to(facing);
                let angle = if angle.is_finite() { angle } else { 0.0 };
                world_from_ground(new).inverse() * Mat2::from_angle(angle) * world_from_ground(old)
            }
            _ => onto_new_map,
        };
        let place = |point: Vec2| {
            destination.origin
                + new.lattice().lift(turn * old.lattice().to_ground(point - own.pose.origin))
        };

        let mut moves = SmallVec::<[Move; 2]>::new();
        for &MovingPart { entity, pose, size, has_facing } in &self.parts {
            let lap = new.lap_under(place(pose.origin));
            let climb = if entity == own.entity || pose.altitude > 0.0 {
                destination.altitude - own.pose.altitude
            } else {
                0.0
            };
            let part_turn = if has_facing { onto_new_map } else { turn };
            let to = Pose {
                space: destination.space,
                origin: place(pose.origin) - lap,
                body: place(pose.body) - lap,
                eye: place(pose.eye) - lap,
                facing: part_turn * pose.facing,
                altitude: pose.altitude + climb,
                ..pose
            };
            moves.push(Move { entity, from: pose, to, turn, size });
        }
        if let Some(facing) = destination.facing {
            moves[0].to.facing = new.direction_on_ground(facing);
        }
        moves
    }
}

impl Trial<'_> {
    fn move_of(&self, entity: Entity) -> Option<&Move> {
        self.moves.iter().find(|moved| moved.entity == entity)
    }

    /// A target as it would be. One that is not carried stays as it is.
    pub fn body(&self, entity: Entity, now: &TargetState) -> TargetState {
        let Some(moved) = self.move_of(entity) else { return *now };
        let Sight { moving_obstacles, environment, .. } = self.mover.sight;
        let obstacles = &self.obstacles[moved.to.space];
        let position = moving_obstacles.body_of(moved, obstacles);
        let base = obstacles.lift(&moved.to, position);
        let covered = if moved.size.is_some() {
            moved.tiles(IVec2::ZERO, &environment.spaces)
        } else {
            CoveredTiles::NONE
        };
        TargetState {
            space: moved.to.space,
            position,
            covered,
            base,
            height: now.height - now.base + base,
            ..*now
        }
    }

    /// The vision of the mover as it would be.
    pub fn vision(&self, now: &Vision) -> Vision {
        let moved = &self.moves[0];
        let obstacles = &self.obstacles[moved.to.space];
        let lattice = obstacles.lattice();
        let mut viewpoint =
            self.mover.sight.moving_obstacles.viewpoint_of(moved, &now.viewpoint, obstacles);
        if viewpoint.is_exact() && lattice != Lattice::Square {
            viewpoint.wall_test = WallTest::Cells;
        }
        let facing = moved.to.facing.normalize_or(now.facing);
        let cone = now.cone.map(|_| Cone::new(lattice, facing, now.opening));
        Vision { space: moved.to.space, lattice, viewpoint, facing, cone, ..*now }
    }

    /// Calls a function with a space as it would be. Its light is right only on `cells`.
    pub fn around<T>(
        &self,
        space: SpaceId,
        cells: Bounds,
        ask: impl FnOnce(Surroundings) -> T,
    ) -> T {
        let sight = self.mover.sight;
        let spaces = &sight.environment.spaces;
        let now = sight.environment.of(space);
        let obstacles = self.obstacles.scenery(space);
        if !now.light.has_darkness() || !self.mover.changes_scene_in(space) {
            return ask(Surroundings { obstacles, ..now });
        }
        let lamps = sight.lamps.iter().map(|(entity, lamp)| self.lamp(entity, lamp));
        let lamps =
            lamps.flat_map(|lamp| lamp.on_all_storeys(spaces)).filter(|lamp| lamp.space == space);
        let light = LightMap::of_cells(cells, now.light.ambient, lamps, &spaces[space], obstacles);
        ask(Surroundings { obstacles, light: &light, ..now })
    }

    /// A lamp as it would be. One that is not carried stays as it is.
    fn lamp(&self, entity: Entity, now: &Lamp) -> Lamp {
        let Some(moved) = self.move_of(entity) else { return *now };
        let obstacles = &self.obstacles[moved.to.space];
        now.moved_to(
            &moved.to,
            self.mover.sight.moving_obstacles.viewpoint_of(moved, &now.viewpoint, obstacles),
            obstacles.lattice(),
        )
    }

    /// Visits each of `observers` that would see the mover's `body`, with the rule by which it
    /// does.
    pub fn for_each_seeing<'s>(
        &self,
        body: &TargetState,
        observers: impl Iterator<Item = (Entity, &'s ObserverState)>,
        mut visit: impl FnMut(Entity, Rule),
    ) {
        let environment = &self.mover.sight.environment;
        let cells = body.cells(&environment.spaces);
        let is_scene_changed = self.mover.changes_scene_in(body.space);
        self.around(body.space, cells, |around| {
            for (observer, state) in observers {
                let pair = [observer, self.mover.entity()];
                let is_near = around.layout.wraps()
                    || state.window().overlaps(cells)
                    || around.bends.kept.has(pair);
                if !is_near || self.mover.includes(observer) {
                    continue;
                }
                let rule = if is_scene_changed {
                    Rule::uncast(&state.vision, around)
                } else {
                    state.rule(environment)
                };
                rule.for_pair(pair, body, |rule| {
                    if rule.sees(body) {
                        visit(observer, rule);
                    }
                });
            }
        });
    }
}
