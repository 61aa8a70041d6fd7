//! What a competent user would write around a peer crate, with the plugin's outputs: visible and
//! explored tiles for each team, the teams that see each target, and `Visible`. On request they
//! also keep a sorted list for each observer, with an event for each change.
//!
//! An update has three steps. `prepare` applies the doors and files each target under its tile.
//! One of the two `look_` systems casts for each observer, and tests the targets on the tiles that
//! it reaches. `tag` writes the result to the targets' components.

use bevy::{math::I8Vec2, prelude::*};
use bevy_sightline::prelude::{Team, Visible};

use super::peers::{Caster, Peer};
use crate::harness::{Armies, CONE_DEGREES, Door, Game, TEAMS, has_cone, tile_at};

/// A target in range can stand on a tile whose centre is not.
const CAST_MARGIN: f32 = 1.42;
/// Ends a list of the targets on one tile.
const NONE: u32 = u32::MAX;

#[derive(Clone, Copy, Debug)]
pub enum Strategy {
    /// Casts for every observer in every update.
    Plain,
    /// Casts only after a change of tile or a door in range. A turn filters the last cast again, and
    /// changes the counts only of the tiles that enter or leave the cone.
    Careful,
}

/// An observer of the baseline.
#[derive(Component, Default)]
struct Eye {
    range: f32,
    has_cone: bool,
    /// The tile of its last cast.
    cast_from: Option<IVec2>,
    /// The facing that the cast was last filtered with.
    facing: Option<Vec2>,
    /// The result of the last cast.
    open: Vec<OpenTile>,
    /// The tiles on which it may see a target.
    reach: Vec<u32>,
}

/// The targets that an observer sees, in order.
#[derive(Component, Default)]
pub struct Listed(pub Vec<Entity>);

#[derive(EntityEvent)]
#[expect(dead_code, reason = "as in the plugin's scene, nothing listens")]
struct ListChanged {
    entity: Entity,
    target: Entity,
    is_seen: bool,
}

/// A tile that no wall hides.
struct OpenTile {
    index: u32,
    offset: I8Vec2,
    is_visible: bool,
}

/// A bit for each team that sees this target.
#[derive(Component, Default, PartialEq)]
pub struct Watchers(pub u8);

/// All that the baseline keeps about the map.
#[derive(Resource)]
pub struct Board {
    caster: Caster,
    /// By tile, a bit for each team.
    pub visible: Vec<u8>,
    pub explored: Vec<u8>,
    /// By tile, how many observers of each team see it.
    counts: Vec<[u16; TEAMS]>,
    changed_doors: Vec<IVec2>,
    targets: Targets,
}

/// The targets, by tile.
struct Targets {
    /// A bit for each tile, which stays in cache where `first` would not.
    occupied: Vec<u64>,
    /// By tile, the index in `all` of the first target on it, or [`NONE`].
    first: Vec<u32>,
    all: Vec<Standing>,
    /// What the latest observer sees.
    seen: Vec<Entity>,
}

/// A target, in the linked list of its tile.
struct Standing {
    entity: Entity,
    position: Vec2,
    tile: usize,
    /// The index of the next target on the tile, or [`NONE`].
    next: u32,
    /// A bit for each team that sees it.
    teams: u8,
}

/// An observer's range and cone in this update.
#[derive(Clone, Copy)]
struct Gaze {
    position: Vec2,
    facing: Option<Vec2>,
    team: usize,
    range_squared: f32,
    min_cosine: f32,
}

impl Gaze {
    fn new(transform: &Transform, eye: &Eye, team: &Team) -> Self {
        Self {
            position: transform.translation.xy(),
            facing: eye.has_cone.then(|| (transform.rotation * Vec3::X).xy()),
            team: team.0.into(),
            // Both have a little slack, so that what is exactly on the edge is seen.
            range_squared: (eye.range + 5e-4).powi(2),
            min_cosine: (CONE_DEGREES.to_radians() / 2.0 + 2.5e-4).cos(),
        }
    }

    /// Returns whether a point at this offset is in range and in the cone. It takes no square root.
    #[inline]
    fn covers(&self, offset: Vec2) -> bool {
        let squared = offset.length_squared();
        squared <= self.range_squared
            && self.facing.is_none_or(|facing| {
                let forward = facing.dot(offset);
                forward * forward.abs() >= squared * self.min_cosine * self.min_cosine
            })
    }

    /// Returns whether a target on the tile at this offset could be in the cone, which is 90° wide.
    #[inline]
    fn may_cover(&self, offset: Vec2) -> bool {
        self.facing.is_none_or(|facing| facing.dot(offset) + 2.01 >= facing.perp_dot(offset).abs())
    }
}

impl Targets {
    /// Tests each target on a tile. With `LISTS`, it also adds the seen ones to `seen`.
    #[inline]
    fn look_at<const LISTS: bool>(&mut self, tile: usize, gaze: &Gaze) {
        if self.occupied[tile / 64] >> (tile % 64) & 1 != 0 {
            let mut at = self.first[tile];
            while let Some(target) = self.all.get_mut(at as usize) {
                let is_seen = gaze.covers(target.position - gaze.position);
                target.teams |= u8::from(is_seen) << gaze.team;
                if LISTS && is_seen {
                    self.seen.push(target.entity);
                }
                at = target.next;
            }
        }
    }

    /// Moves `seen` into an observer's list, with an event for each target that left or joined it.
    fn update_list(&mut self, entity: Entity, mut listed: Mut<Listed>, commands: &mut Commands) {
        self.seen.sort_unstable();
        // A peer may visit a tile twice.
        self.seen.dedup();
        if listed.0 != self.seen {
            for (these, others, is_seen) in
                [(&listed.0, &self.seen, false), (&self.seen, &listed.0, true)]
            {
                for &target in these.iter().filter(|target| others.binary_search(target).is_err()) {
                    commands.trigger(ListChanged { entity, target, is_seen });
                }
            }
            listed.0.clone_from(&self.seen);
        }
        self.seen.clear();
    }
}

/// Returns the scene as a baseline plays it.
pub fn game(armies: Armies, strategy: Strategy, peer: Peer) -> Game {
    let terrain = armies.terrain();
    let mut game = Game::new(&terrain, move |app: &mut App| {
        let look = match (strategy, armies.has_lists) {
            (Strategy::Plain, _) => look_plainly.into_configs(),
            (Strategy::Careful, false) => look_carefully::<false>.into_configs(),
            (Strategy::Careful, true) => look_carefully::<true>.into_configs(),
        };
        app.add_systems(PostUpdate, (prepare, look, tag).chain_ignore_deferred());
    });
    let tiles = terrain.walls.len();
    game.app.insert_resource(Board {
        caster: Caster::new(peer, &terrain),
        visible: vec![0; tiles],
        explored: vec![0; tiles],
        counts: vec![[0; TEAMS]; tiles],
        changed_doors: Vec::new(),
        targets: Targets {
            occupied: vec![0; tiles / 64 + 1],
            first: vec![NONE; tiles],
            all: Vec::new(),
            seen: Vec::new(),
        },
    });
    let eye = |index| Eye { range: armies.range(index), has_cone: has_cone(index), ..default() };
    armies.spawn(game, |index| (eye(index), Listed::default()), Watchers::default)
}

fn prepare(
    mut board: ResMut<Board>,
    doors: Query<&Door, Changed<Door>>,
    standing: Query<(Entity, &Transform), With<Watchers>>,
) {
    let Board { caster, changed_doors, targets, .. } = &mut *board;
    changed_doors.clear();
    for door in &doors {
        caster.set_wall(door.tile, door.is_closed);
        changed_doors.push(door.tile);
    }
    for target in targets.all.drain(..) {
        targets.first[target.tile] = NONE;
        targets.occupied[target.tile / 64] = 0;
    }
    for (entity, transform) in &standing {
        let position = transform.translation.xy();
        let tile = caster.terrain.index(tile_at(position)).unwrap_or(0);
        let next = std::mem::replace(&mut targets.first[tile], targets.all.len() as u32);
        targets.occupied[tile / 64] |= 1 << (tile % 64);
        targets.all.push(Standing { entity, position, tile, next, teams: 0 });
    }
}

/// Visits each tile on the map that is seen from `origin`, with its index and offset.
#[inline]
fn cast(caster: &mut Caster, origin: IVec2, range: f32, mut visit: impl FnMut(usize, IVec2)) {
    let side = caster.terrain.side;
    caster.visit(origin, range + CAST_MARGIN, |tile| {
        if tile.as_uvec2().max_element() < side as u32 {
            visit((tile.y * side + tile.x) as usize, tile - origin);
        }
    });
}

fn look_plainly(mut board: ResMut<Board>, eyes: Query<(&Transform, &Eye, &Team)>) {
    let Board { caster, visible, explored, targets, .. } = &mut *board;
    visible.fill(0);
    for (transform, eye, team) in &eyes {
        let gaze = Gaze::new(transform, eye, team);
        cast(caster, tile_at(gaze.position), eye.range, |tile, offset| {
            visible[tile] |= u8::from(gaze.covers(offset.as_vec2())) << gaze.team;
            targets.look_at::<false>(tile, &gaze);
        });
    }
    explored.iter_mut().zip(visible).for_each(|(ever, now)| *ever |= *now);
}

fn look_carefully<const LISTS: bool>(
    mut board: ResMut<Board>,
    mut eyes: Query<(Entity, &Transform, &mut Eye, &Team, &mut Listed)>,
    mut commands: Commands,
) {
    let Board { caster, visible, explored, counts, changed_doors, targets } = &mut *board;
    for (entity, transform, mut eye, team, listed) in &mut eyes {
        let gaze = Gaze::new(transform, &eye, team);
        let origin = tile_at(gaze.position);
        let bit = 1 << gaze.team;

        // Keeps the team's counts and bits in step with whether this observer sees a tile.
        let mut show = |tile: &mut OpenTile, is_visible: bool| {
            if std::mem::replace(&mut tile.is_visible, is_visible) == is_visible {
                return;
            }
            let tile = tile.index as usize;
            let count = &mut counts[tile][gaze.team];
            *count = if is_visible { *count + 1 } else { *count - 1 };
            if *count == 0 {
                visible[tile] &= !bit;
            } else if is_visible && *count == 1 {
                visible[tile] |= bit;
                explored[tile] |= bit;
            }
        };

        let Eye { range, cast_from, facing, open, reach, .. } = &mut *eye;
        let is_near =
            |door: &IVec2| door.chebyshev_distance(origin) <= (*range + CAST_MARGIN) as u32;
        let must_cast = *cast_from != Some(origin) || changed_doors.iter().any(is_near);
        *cast_from = Some(origin);
        if must_cast {
            open.drain(..).for_each(|mut tile| show(&mut tile, false));
            cast(caster, origin, *range, |index, offset| {
                open.push(OpenTile {
                    index: index as u32,
                    offset: offset.as_i8vec2(),
                    is_visible: false,
                });
            });
        }
        let has_turned = *facing != gaze.facing;
        *facing = gaze.facing;
        if has_turned || must_cast {
            reach.clear();
            for tile in open {
                let offset = tile.offset.as_vec2();
                if gaze.may_cover(offset) {
                    reach.push(tile.index);
                }
                show(tile, gaze.covers(offset));
            }
        }
        reach.iter().for_each(|&tile| targets.look_at::<LISTS>(tile as usize, &gaze));
        if LISTS {
            targets.update_list(entity, listed, &mut commands);
        }
    }
}

/// The query has its targets in the order in which `prepare` filed them.
fn tag(
    board: Res<Board>,
    mut targets: Query<(Entity, &mut Watchers, Has<Visible>), With<Transform>>,
    mut commands: Commands,
) {
    for ((entity, mut watchers, was_visible), target) in targets.iter_mut().zip(&board.targets.all)
    {
        watchers.set_if_neq(Watchers(target.teams));
        // Team 0 is the one on the screen.
        let is_visible = target.teams & 1 != 0;
        if is_visible && !was_visible {
            commands.entity(entity).insert(Visible);
        } else if !is_visible && was_visible {
            commands.entity(entity).remove::<Visible>();
        }
    }
}
