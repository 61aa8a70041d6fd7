//! An `App` full of walkers and doors. Moving them is the game's work, and is not timed.

use std::{f32::consts::TAU, time::Duration};

use bevy::{
    camera::RenderTargetInfo, ecs::schedule::SingleThreadedExecutor, mesh::MeshPlugin, prelude::*,
    sprite_render::ColorMaterialPlugin,
};
use bevy_sightline::{Observer, prelude::*};
use fastrand::Rng;

use crate::{terrain::Terrain, timing::time};

pub const RANGE: f32 = 12.0;
pub const CONE_DEGREES: f32 = 90.0;
pub const CHUNK: i32 = 32;
pub const TEAMS: usize = 4;
const TICK: f32 = 1.0 / 60.0;

#[derive(Component)]
struct Walker {
    velocity: Vec2,
    turns: bool,
    stands: bool,
    /// Its own, so that its walk does not depend on the order of a query.
    rng: Rng,
}

#[derive(Component)]
pub struct Door {
    pub tile: IVec2,
    pub is_closed: bool,
}

pub struct Game {
    pub app: App,
    pub terrain: Terrain,
    pub is_paused: bool,
    doors: Vec<Entity>,
    doors_each_update: usize,
    /// The chunks that may be unloaded, and the world with the one that is.
    streamed: Vec<(IVec2, Entity)>,
    unloaded: Option<(Entity, Option<IVec2>)>,
    /// What else the game does in each update, which it gets the number of.
    script: Box<dyn FnMut(&mut World, u32)>,
    updates: u32,
    rng: Rng,
}

impl Game {
    /// It has no transform propagation, and runs its systems on one thread.
    pub fn new(terrain: &Terrain, plugin: impl Plugin) -> Self {
        let mut app = App::new();
        app.add_plugins((TaskPoolPlugin::default(), plugin)).init_resource::<Time>();
        for (_, schedule) in app.world_mut().resource_mut::<Schedules>().iter_mut() {
            schedule.set_executor(SingleThreadedExecutor::new());
        }
        let (terrain, rng) = (terrain.clone(), Rng::with_seed(4));
        let (doors, streamed, unloaded) = default();
        Self {
            app,
            terrain,
            is_paused: false,
            doors,
            doors_each_update: 0,
            streamed,
            unloaded,
            script: Box::new(|_, _| {}),
            updates: 0,
            rng,
        }
    }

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
        walkers[count..].iter_mut().for_each(|walker| walker.stands = true);
        self
    }

    /// Spawns entities that stand still, all over the map.
    pub fn with_props<B: Bundle>(self, count: usize, bundle: impl Fn(usize) -> B) -> Self {
        let area = self.terrain.area();
        self.with_props_in(count, area, bundle)
    }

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

    pub fn with_map(mut self, extras: impl Bundle) -> Self {
        let size = UVec2::splat(self.terrain.side as u32);
        let walls = MapWalls::from_fn(size, |tile| self.terrain.blocks(tile.as_ivec2()));
        self.app.world_mut().spawn((SightMap::default(), MapGrid::new(size), walls, extras));
        self
    }

    /// The same walls as a world of chunks. If it `streams`, one is loaded and one unloaded in each update.
    pub fn with_chunks(mut self, streams: bool) -> Self {
        let world = self.app.world_mut().spawn(SightWorld::default()).id();
        let count = self.terrain.side / CHUNK;
        for at in (0..count * count).map(|index| ivec2(index % count, index / count)) {
            let chunk =
                self.app.world_mut().spawn(chunk(world, at, |tile| self.terrain.blocks(tile))).id();
            self.streamed.extend(streams.then_some((at, chunk)));
        }
        self.unloaded = streams.then_some((world, None));
        self
    }

    fn stream(&mut self) {
        let Some((world, unloaded)) = &mut self.unloaded else { return };
        let (at, old) = self.streamed.swap_remove(self.rng.usize(..self.streamed.len()));
        self.app.world_mut().despawn(old);
        if let Some(at) = unloaded.replace(at) {
            let new =
                self.app.world_mut().spawn(chunk(*world, at, |tile| self.terrain.blocks(tile)));
            self.streamed.push((at, new.id()));
        }
    }

    /// Puts a hundred doors on the map for each that is toggled in an update.
    pub fn with_doors(mut self, each_update: usize) -> Self {
        self.doors_each_update = each_update;
        for tile in self.rng.choose_multiple(self.terrain.gaps.iter().copied(), 100 * each_update) {
            let transform = Transform::from_translation(tile.as_vec2().extend(0.0));
            self.doors.push(
                self.app.world_mut().spawn((Door { tile, is_closed: false }, transform)).id(),
            );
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
                    velocity: Vec2::from_angle(heading) * 4.0,
                    turns: turning && has_cone(index),
                    stands: false,
                    rng: self.rng.fork(),
                },
                bundle(index),
            ));
        }
        self
    }

    /// As many observers as targets, all over the map.
    pub fn with_armies<O: Bundle, T: Bundle>(
        self,
        count: usize,
        observer: impl Fn(usize) -> O,
        target: impl Fn() -> T,
    ) -> Self {
        let area = self.terrain.area();
        self.with_walkers(count, area, true, |index| (observer(index), team(index))).with_walkers(
            count,
            area,
            false,
            |index| (target(), team(index)),
        )
    }

    pub fn play(&mut self) {
        self.stream();
        let world = self.app.world_mut();
        let tick = Duration::from_secs_f32(TICK);
        world.resource_mut::<Time>().advance_by(tick);
        world.get_resource_or_init::<Time<Real>>().advance_by(tick);
        self.updates += 1;
        (self.script)(world, self.updates);
        let mut walkers = world.query::<(&mut Transform, &mut Walker)>();
        for (mut transform, mut walker) in walkers.iter_mut(world).filter(|it| !it.1.stands) {
            let next = transform.translation.xy() + walker.velocity * TICK;
            if self.terrain.blocks(tile_at(next)) {
                walker.velocity = Vec2::from_angle(walker.rng.f32() * TAU) * 4.0;
            } else {
                transform.translation = next.extend(0.0);
            }
            if walker.turns {
                transform.rotation =
                    (transform.rotation * Quat::from_rotation_z(1.5 * TICK)).normalize();
            }
        }
        for _ in 0..self.doors_each_update {
            let mut entity = world.entity_mut(self.doors[self.rng.usize(..self.doors.len())]);
            let Some(mut door) = entity.get_mut::<Door>() else { continue };
            door.is_closed = !door.is_closed;
            match door.is_closed {
                true => entity.insert(Opaque),
                false => entity.remove::<Opaque>(),
            };
        }
    }

    /// The seconds of one update.
    pub fn step(&mut self) -> f64 {
        if !self.is_paused {
            self.play();
        }
        time(|| self.app.update())
    }

    /// The mean seconds of an update, over a few.
    pub fn lap(&mut self) -> f64 {
        const UPDATES: u8 = 15;
        (0..UPDATES).map(|_| self.step()).sum::<f64>() / f64::from(UPDATES)
    }
}

pub fn chunk(
    world: Entity,
    at: IVec2,
    is_wall: impl Fn(IVec2) -> bool,
) -> (MapGrid, MapWalls, Transform, ChildOf) {
    let (first, size) = (at * CHUNK, UVec2::splat(CHUNK as u32));
    let walls = MapWalls::from_fn(size, |tile| is_wall(first + tile.as_ivec2()));
    (
        MapGrid::new(size),
        walls,
        Transform::from_translation(first.as_vec2().extend(0.0)),
        ChildOf(world),
    )
}

pub fn has_cone(index: usize) -> bool {
    index.is_multiple_of(4)
}

pub fn team(index: usize) -> Team {
    Team((index / 4 % TEAMS) as u8)
}

pub fn observer(index: usize) -> Observer {
    Observer::new(RANGE).with_fov_degrees(fov_degrees(index))
}

pub fn fov_degrees(index: usize) -> f32 {
    if has_cone(index) { CONE_DEGREES } else { 360.0 }
}

/// It may be off by one left of or below the map, where nothing walks.
#[inline]
pub fn tile_at(point: Vec2) -> IVec2 {
    (point + 1.5).as_ivec2() - 1
}

pub fn one_thread() -> SightlinePlugin {
    SightlinePlugin::default().single_threaded()
}

/// The plugin, with the assets that it draws into. Nothing is rendered.
pub fn drawing() -> impl Plugin {
    |app: &mut App| {
        let assets =
            (AssetPlugin::default(), ImagePlugin::default(), MeshPlugin, ColorMaterialPlugin);
        app.add_plugins((assets, one_thread()));
    }
}

/// A camera that shows an area. With no renderer, it must be told its size.
pub fn camera_over(area: Rect) -> impl Bundle {
    let mut camera = Camera::default();
    camera.computed.target_info =
        Some(RenderTargetInfo { physical_size: UVec2::splat(1000), scale_factor: 1.0 });
    camera.computed.clip_from_view = Mat4::from_scale((2.0 / area.size()).extend(1e-3));
    let place = Transform::from_translation(area.center().extend(0.0));
    (Camera2d, camera, place, GlobalTransform::from(place))
}

pub fn at(x: f32, y: f32) -> Transform {
    Transform::from_xyz(x, y, 0.0)
}
