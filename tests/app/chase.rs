//! A short game in which all that a snapshot holds takes part.

use std::time::Duration;

use bevy::{
    asset::AssetPlugin,
    camera::visibility::VisibilityPlugin,
    ecs::entity::{EntityHashMap, MapEntities},
};

use crate::harness::*;

pub const TICK: Duration = Duration::from_nanos(33_333_337);
pub const HALL: [&str; 5] =
    ["..............", "...#.....#....", "...#..........", "......##......", ".............."];
pub const SAVE_AT: u32 = 70;

/// A thief runs past three guards, who shout. A cat dies unseen, a door changes, and a flare burns.
pub struct Chase {
    pub game: Game,
    pub tiles: Tiles,
    /// The thief, the cat and the guards.
    pub cast: [Entity; 5],
    pub image: Handle<Image>,
    pub events: [Log<(Entity, Option<Entity>, String)>; 4],
}

/// Where a unit is in the next tick. That is where its noises are in the saved files.
#[derive(Component)]
struct NextStep(Vec2);

impl Chase {
    /// With `padding`, its entities get other ids.
    pub fn new(padding: usize) -> Self {
        let assets = (
            AssetPlugin::default(),
            ImagePlugin::default(),
            VisibilityPlugin,
            bevy::mesh::MeshPlugin,
        );
        let mut game = Game::with((assets, SightlinePlugin::on_demand()));
        (0..padding).for_each(|_| _ = game.add(Name::new("padding")));
        let image = game.resource::<Assets<Image>>().reserve_handle();
        let tiles = game.tilemap(
            &HALL,
            (FogOfWar::default(), FogTexture::new(image.clone()).with_walls(LinearRgba::RED)),
        );
        game.set(tiles.at(1, 1), LastSeenTexture::default());
        let thief = game.add((Observer::new(3.5), Remembered::default(), TargetRadius::new(0.3)));
        let look = Sprite::from_color(LinearRgba::GREEN, vec2(2.0, 3.0));
        let cat = game.add((Ghost::new(look), Team(2), at(0, 2)));
        let guards = [(); 3].map(|()| {
            let mind = Awareness::new(seconds(0.7)).with_drain_delay(seconds(0.3));
            game.add((
                Observer::new(6.0).with_fov_degrees(100.0),
                ExactSight,
                Hearing::default(),
                mind,
                Team(1),
            ))
        });
        game.get_mut::<Awareness>(guards[0]).unwrap().set_rate(thief, 0.8);
        game.add_observer(
            |change: On<AlertnessChanged>, steps: Query<&NextStep>, mut commands: Commands| {
                let place = steps.get(change.observer).unwrap().0;
                commands.trigger(Noise::new(place, 9.0).by(change.observer));
            },
        );
        let events = [
            game.record(|it: &Spotted| (it.observer, Some(it.target), "spotted".to_owned())),
            game.record(|it: &Lost| (it.observer, Some(it.target), "lost".to_owned())),
            game.record(|it: &AlertnessChanged| {
                (it.observer, Some(it.target), format!("{:?}", it.to))
            }),
            game.record(|it: &Heard| {
                (it.hearer, it.maker, format!("{} {}", it.loudness, it.direction))
            }),
        ];
        Self { game, tiles, cast: [thief, cat, guards[0], guards[1], guards[2]], image, events }
    }

    /// Puts the game's own state as it is at a tick.
    pub fn arrange(&mut self, tick: u32) {
        let [thief, cat, guards @ ..] = self.cast;
        let times = [tick, tick + 1].map(|tick| tick as f32 / 30.0);
        let walk = |[now, next]: [Vec2; 2]| (at(now.x, now.y), NextStep(next));
        let sneak = |time: f32| vec2(0.3 + 2.9 * time, 0.2 + (time * 1.7).sin().abs() * 0.2);
        self.game.set(thief, walk(times.map(sneak)));
        for (index, guard) in (0..).zip(guards) {
            let phases = times.map(|time| time * 1.3 + index as f32 * 2.0);
            let places =
                phases.map(|phase| vec2(4.2 + 3.3 * index as f32 + phase.sin() * 0.2, 2.1));
            self.game.set(guard, (walk(places), Facing(Vec2::from_angle(phases[0] * 2.0))));
        }
        if tick >= 55 {
            _ = self.game.try_despawn(cat);
        }
        let door = self.tiles.at(1, 1);
        self.game.set(door, TileTextureIndex(u32::from(tick >= 60) + u32::from(tick >= 100)));
        if (60..100).contains(&tick) {
            self.game.set(door, Opaque)
        } else {
            self.game.unset::<Opaque>(door)
        }
    }

    /// Plays one tick, and describes all that a game could observe.
    pub fn play(&mut self, tick: u32) -> String {
        self.arrange(tick);
        if [50, 95].contains(&tick) {
            self.game.add((Flare::new(1.5, seconds(1.2)), at(f64::from(tick) / 8.0, 4)));
        }
        step_sight(&mut self.game, TICK);
        if tick.is_multiple_of(10) {
            let place = self.game.the::<NextStep>(self.cast[0]).0;
            self.game.trigger(Noise::new(place, 6.0).by(self.cast[0]));
        }
        let news = Vec::from_iter(self.game.resource_mut::<Messages<SeenByChanged>>().drain());
        self.game.update();

        let role = |entity| self.cast.iter().position(|&it| it == entity).unwrap_or(1);
        let news = Vec::from_iter(news.iter().map(|it| (role(it.target), it.team, it.is_seen)));
        let events =
            self.events.iter().flat_map(Log::take).map(|(a, b, what)| (role(a), b.map(role), what));
        let minds = self.cast[2..].iter().map(|&guard| {
            let mind = self.game.the::<Awareness>(guard);
            (
                mind.value(self.cast[0]).to_bits(),
                mind.alertness(self.cast[0]),
                mind.last_known(self.cast[0]).map(|known| (known.position, known.clue, known.age)),
            )
        });
        let memories = (0..3).flat_map(|team| self.game.resource::<LastSeen>().iter(Team(team)));
        let memories = memories
            .map(|it| (role(it.target), it.position, it.map().map(String::from), it.time, it.age));
        let thoughts = format!(
            "{news:?} {:?} {:?} {:?}",
            Vec::from_iter(events),
            Vec::from_iter(minds),
            Vec::from_iter(memories)
        );

        let mut sprites = self.game.query::<(&Sprite, &Transform)>();
        let ghosts = Vec::from_iter(
            sprites.iter(&self.game).map(|(it, at)| (it.color, it.custom_size, *at)),
        );
        let pixels = &self.game.resource::<Assets<Image>>().get(&self.image).unwrap().data;
        let looks = format!(
            "{ghosts:?} {pixels:?} {:?}",
            self.game.the::<TileTextureIndex>(self.tiles.at(1, 1))
        );
        let newly = sorted(self.game.resource::<Explored>().newly_explored());
        format!(
            "{thoughts} {looks} {newly:?} {:?} {:?}",
            self.game.fog(),
            self.game.fog_of(Team(1))
        )
    }

    pub fn play_all(&mut self, ticks: std::ops::Range<u32>) -> Vec<String> {
        ticks.map(|tick| self.play(tick)).collect()
    }

    pub fn restore(&mut self, snapshot: &SightSnapshot, tick: u32) {
        self.arrange(tick);
        snapshot.restore(&mut self.game);
        assert!(self.events.iter().all(|log| log.take().is_empty()));
        self.game.resource_mut::<Messages<SeenByChanged>>().clear();
    }

    /// Goes on in a new run from a snapshot that `old` made.
    pub fn load(text: &str, old: [Entity; 5], padding: usize) -> Self {
        let (mut new, mut snapshot) =
            (Self::new(padding), serde_json::from_str::<SightSnapshot>(text).unwrap());
        snapshot.map_entities(&mut EntityHashMap::from_iter(old.into_iter().zip(new.cast)));
        new.restore(&snapshot, SAVE_AT);
        new
    }
}

pub fn chase_so_far() -> (Chase, SightSnapshot) {
    let mut chase = Chase::new(0);
    chase.play_all(0..SAVE_AT + 1);
    let snapshot = SightSnapshot::capture(&mut chase.game);
    (chase, snapshot)
}

impl Chase {
    pub fn with_keys(padding: usize) -> Self {
        let mut chase = Self::new(padding);
        // This is the order that they have without keys.
        for (key, &entity) in (0..).zip(chase.cast.iter().rev()) {
            chase.game.set(entity, SightKey(key));
        }
        chase
    }
}
