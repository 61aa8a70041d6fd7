//! An `App` full of walkers and doors. Moving them is the game's work, and is not timed.

use std::{f32::consts::TAU, time::Duration};

use bevy::{ecs::schedule::SingleThreadedExecutor, prelude::*};
use bevy_sightline::prelude::*;
use fastrand::Rng;

use super::{CHUNK, Terrain, chunk, has_cone, team, tile_at, time};

/// The seconds of one update.
const TICK: f32 = 1.0 / 60.0;
/// In tiles a second.
const WALK_SPEED: f32 = 4.0;
/// In radians a second.
const TURN_SPEED: f32 = 1.5;

#[derive(Component)]
struct Walker {
    velocity: Vec2,
    turns: bool,
    stands: bool,
    /// Each walker has its own, so that its walk does not depend on the order of a query.
    rng: Rng,
}

#[derive(Component)]
pub struct Door {
    pub tile: IVec2,
    pub is_closed: bool,
}

/// The state of a world in which one chunk is always unloaded, and another in each update.
struct Streaming {
    world: Entity,
    loaded: Vec<(IVec2, Entity)>,
    unloaded: Option<IVec2>,
}

/// A scene. The `with_` methods fill it, and [`Game::step`] and [`Game::lap`] time it.
pub struct Game {
    pub app: App,
    /// The walls that walkers keep out of.
    pub terrain: Terrain,
    /// Nothing moves in a paused game, but its updates still run.
    pub is_paused: bool,
    doors: Vec<Entity>,
    doors_each_update: usize,
    streaming: Option<Streaming>,
    /// What else the game does before each update. It is given the number of the update.
    script: Box<dyn FnMut(&mut World, u32)>,
    updates: u32,
    rng: Rng,
}

impl Game {
    /// Returns an empty game, which has no transform propagation and runs its systems on one thread.
    pub fn new(terrain: &Terrain, plugin: impl Plugin) -> Self {
        let mut app = App::new();
        app.add_plugins((TaskPoolPlugin::default(), plugin)).init_resource::<Time>();
        for (_, schedule) in app.world_mut().resource_mut::<Schedules>().iter_mut() {
            schedule.set_executor(SingleThreadedExecutor::new());
        }
        Self {
            app,
            terrain: terrain.clone(),
            is_paused: false,
            doors: Vec::new(),
            doors_each_update: 0,
            streaming: None,
            script: Box::new(|_, _| {}),
            updates: 0,
            rng: Rng::with_seed(4),
        }
    }

    /// Spawns one entity.
    pub fn with(mut self, bundle: impl Bundle) -> Self {
        self.app.world_mut().spawn(bundle);
        self
    }

    pub fn paused(self) -> Self {
        Self { is_paused: true, ..self }
    }

    pub fn with_script(self, script: impl FnMut(&mut World, u32) + 'static) -> Self {
        Self { script: Box::new(script), ..self }
    }

    /// Of the walkers so far, only every `nth` goes on walking. The rest stand still.
    pub fn with_few_walking(mut self, nth: usize) -> Self {
        let world = self.app.world_mut();
        let mut walkers = world.query::<&mut Walker>();
        let mut walkers: Vec<_> = walkers.iter_mut(world).collect();
        self.rng.shuffle(&mut walkers);
        let count = walkers.len() / nth;
        for walker in &mut walkers[count..] {
            walker.stands = true;
        }
        self
    }

    /// Spawns entities that stand still, all over the map.
    pub fn with_props<B: Bundle>(self, count: usize, bundle: impl Fn(usize) -> B) -> Self {
        let area = self.terrain.area();
        self.with_props_in(count, area, bundle)
    }

    /// Spawns entities that stand still on floors in `area`, each turned at random.
    pub fn with_props_in<B: Bundle>(
        mut self,
        count: usize,
        area: IRect,
        bundle: impl Fn(usize) -> B,
    ) -> Self {
        for index in 0..count {
            let at = self.terrain.random_floor(area, &mut self.rng).as_vec2();
            let heading = Quat::from_rotation_z(self.rng.f32() * TAU);
            let transform = Transform::from_translation(at.extend(0.0)).with_rotation(heading);
            self.app.world_mut().spawn((transform, bundle(index)));
        }
        self
    }

    /// Spawns one map with the terrain's walls, and puts `extras` on it.
    pub fn with_map(mut self, extras: impl Bundle) -> Self {
        let size = UVec2::splat(self.terrain.side as u32);
        let walls = MapWalls::from_fn(size, |tile| self.terrain.blocks(tile.as_ivec2()));
        self.app.world_mut().spawn((SightMap::default(), MapGrid::new(size), walls, extras));
        self
    }

    /// Spawns the terrain's walls as a world of chunks. If it `streams`, each update loads one and unloads one.
    pub fn with_chunks(mut self, streams: bool) -> Self {
        let world = self.app.world_mut().spawn(SightWorld::default()).id();
        let chunks_a_side = self.terrain.side / CHUNK;
        let mut loaded = Vec::new();
        for y in 0..chunks_a_side {
            for x in 0..chunks_a_side {
                let at = ivec2(x, y);
                let bundle = chunk(world, at, |tile| self.terrain.blocks(tile));
                loaded.push((at, self.app.world_mut().spawn(bundle).id()));
            }
        }
        if streams {
            self.streaming = Some(Streaming { world, loaded, unloaded: None });
        }
        self
    }

    /// Puts a hundred doors on the map for each that is toggled in an update.
    pub fn with_doors(mut self, each_update: usize) -> Self {
        self.doors_each_update = each_update;
        for tile in self.rng.choose_multiple(self.terrain.gaps.iter().copied(), 100 * each_update) {
            let transform = Transform::from_translation(tile.as_vec2().extend(0.0));
            let door = self.app.world_mut().spawn((Door { tile, is_closed: false }, transform));
            self.doors.push(door.id());
        }
        self
    }

    /// Spawns walkers on floors in `area`. Every fourth one turns if `turning`.
    pub fn with_walkers<B: Bundle>(
        mut self,
        count: usize,
        area: IRect,
        turning: bool,
        bundle: impl Fn(usize) -> B,
    ) -> Self {
        for index in 0..count {
            let jitter = vec2(self.rng.f32(), self.rng.f32()) * 0.9 - 0.45;
            let at = self.terrain.random_floor(area, &mut self.rng).as_vec2() + jitter;
            let heading = self.rng.f32() * TAU;
            self.app.world_mut().spawn((
                Transform::from_translation(at.extend(0.0))
                    .with_rotation(Quat::from_rotation_z(heading)),
                Walker {
                    velocity: Vec2::from_angle(heading) * WALK_SPEED,
                    turns: turning && has_cone(index),
                    stands: false,
                    rng: self.rng.fork(),
                },
                bundle(index),
            ));
        }
        self
    }

    /// Spawns `count` observers and as many targets, who walk all over the map.
    pub fn with_armies<O: Bundle, T: Bundle>(
        self,
        count: usize,
        observer: impl Fn(usize) -> O,
        target: impl Fn() -> T,
    ) -> Self {
        let area = self.terrain.area();
        let game = self.with_walkers(count, area, true, |index| (observer(index), team(index)));
        game.with_walkers(count, area, false, |index| (target(), team(index)))
    }

    /// Does the game's own work for one update.
    pub fn play(&mut self) {
        self.stream_chunks();

        let world = self.app.world_mut();
        let tick = Duration::from_secs_f32(TICK);
        world.resource_mut::<Time>().advance_by(tick);
        world.get_resource_or_init::<Time<Real>>().advance_by(tick);
        self.updates += 1;
        (self.script)(world, self.updates);

        self.move_walkers();
        self.toggle_doors();
    }

    /// Unloads a random chunk, and loads the one that the update before unloaded.
    fn stream_chunks(&mut self) {
        let Some(streaming) = &mut self.streaming else { return };
        let index = self.rng.usize(..streaming.loaded.len());
        let (unloaded_now, entity) = streaming.loaded.swap_remove(index);
        self.app.world_mut().despawn(entity);

        if let Some(at) = streaming.unloaded {
            let bundle = chunk(streaming.world, at, |tile| self.terrain.blocks(tile));
            streaming.loaded.push((at, self.app.world_mut().spawn(bundle).id()));
        }
        streaming.unloaded = Some(unloaded_now);
    }

    /// Each walker goes straight on, and picks a new direction when it meets a wall.
    fn move_walkers(&mut self) {
        let world = self.app.world_mut();
        for (mut transform, mut walker) in
            world.query::<(&mut Transform, &mut Walker)>().iter_mut(world)
        {
            if walker.stands {
                continue;
            }
            let next = transform.translation.xy() + walker.velocity * TICK;
            if self.terrain.blocks(tile_at(next)) {
                walker.velocity = Vec2::from_angle(walker.rng.f32() * TAU) * WALK_SPEED;
            } else {
                transform.translation = next.extend(0.0);
            }
            if walker.turns {
                let turn = Quat::from_rotation_z(TURN_SPEED * TICK);
                transform.rotation = (transform.rotation * turn).normalize();
            }
        }
    }

    fn toggle_doors(&mut self) {
        for _ in 0..self.doors_each_update {
            let index = self.rng.usize(..self.doors.len());
            let mut entity = self.app.world_mut().entity_mut(self.doors[index]);
            let Some(mut door) = entity.get_mut::<Door>() else { continue };
            door.is_closed = !door.is_closed;
            if door.is_closed {
                entity.insert(Opaque);
            } else {
                entity.remove::<Opaque>();
            }
        }
    }

    /// Plays and runs one update, and returns the seconds that the update took.
    pub fn step(&mut self) -> f64 {
        if !self.is_paused {
            self.play();
        }
        time(|| self.app.update())
    }

    /// Runs a few updates, and returns their mean seconds.
    pub fn lap(&mut self) -> f64 {
        const UPDATES: u8 = 15;
        (0..UPDATES).map(|_| self.step()).sum::<f64>() / f64::from(UPDATES)
    }
}
