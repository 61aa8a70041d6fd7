//! The paths that only many units reach: threads, and following a few changes among them.

use std::hash::{DefaultHasher, Hash, Hasher};

use bevy::tasks::ComputeTaskPool;

use crate::harness::*;

struct Crowd {
    game: Game,
    rng: Rng,
    side: u32,
    units: Vec<Entity>,
    doors: Vec<Entity>,
    events: Log<(Entity, Entity)>,
}

impl Crowd {
    /// Most units are plain. Each rare kind takes another path through detection.
    fn new(mut game: Game, count: usize, side: u32, seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let events = game.record(|event: &Spotted| (event.observer, event.target));
        game.map(&strs(&random_rows(&mut rng, UVec2::splat(side), 0.12)));
        let mut crowd = Self { game, rng, side, units: Vec::new(), doors: Vec::new(), events };
        (0..count).for_each(|_| crowd.add_unit());
        for _ in 0..count / 10 {
            let place = crowd.random_place();
            crowd.doors.push(crowd.game.add(place));
        }
        crowd
    }

    fn random_place(&mut self) -> Transform {
        let [x, y] = [(); 2].map(|()| self.rng.f32() * (self.side + 4) as f32 - 2.0);
        at(x, y)
    }

    fn add_unit(&mut self) {
        let place = self.random_place();
        let (game, rng) = (&mut self.game, &mut self.rng);
        let range = rng.choice([1.0, 3.0, 5.0, 5.0, 5.0, 7.0, 7.0, 7.0, 7.0, 19.0]).unwrap();
        let observer =
            Observer::new(range).with_fov_degrees(if rng.bool() { 360.0 } else { 100.0 });
        let unit = game.add((Team(rng.u8(..3)), place));
        game.set_if(rng.u8(..4) > 0, unit, observer);
        game.set_if(rng.u8(..4) > 0, unit, Target);
        match rng.u8(..24) {
            0..4 => game.set(unit, Awareness::default()),
            4 => game.set(unit, Sees::all()),
            5 => game.set(unit, ExactSight),
            6 => game.set(unit, TargetRadius::new(1.3)),
            7 => game.set(unit, Covers(uvec2(3, 2))),
            8 => game.set(unit, Sense::new(6.0)),
            9 => game.set(unit, Remembered::default()),
            _ => {}
        }
        self.units.push(unit);
    }

    fn step(&mut self, unit: usize) {
        let (x, y, turn) = (self.rng.f32() - 0.5, self.rng.f32() - 0.5, self.rng.f32());
        let mut transform = self.game.get_mut::<Transform>(self.units[unit]).unwrap();
        transform.translation += vec3(x, y, 0.0);
        transform.rotate_z(turn);
    }

    fn change_one_thing(&mut self) {
        let (unit, door) = (self.rng.usize(..self.units.len()), self.rng.usize(..self.doors.len()));
        match self.rng.u8(..16) {
            0..3 => self.game.set(self.doors[door], Opaque),
            3..5 => self.game.unset::<Opaque>(self.doors[door]),
            5 => _ = self.game.despawn(self.units.swap_remove(unit)),
            6 => self.add_unit(),
            7 => self.game.set(self.units[unit], Team(self.rng.u8(..3))),
            8 => {
                let place = self.random_place();
                self.game.set(self.units[unit], place);
            }
            _ => self.step(unit),
        }
    }

    /// Updates, and sums up every result.
    fn update(&mut self) -> u64 {
        let (game, hasher) = (&mut self.game, &mut DefaultHasher::new());
        game.update();
        for unit in self.units.iter().map(|&unit| game.entity(unit)) {
            (unit.get::<SeenBy>(), unit.get::<SensedBy>(), unit.contains::<Visible>()).hash(hasher);
            let listed = unit.get::<Sees>().into_iter().flat_map(Sees::iter);
            let meter = |target| unit.get::<Awareness>().map(|it| it.value(target).to_bits());
            listed.for_each(|target| (target, meter(target)).hash(hasher));
        }
        self.events.take().hash(hasher);
        for team in (0..3).map(Team) {
            let visible = game.resource::<VisibleTiles>().of(team);
            (sorted(visible.iter()), sorted(visible.left())).hash(hasher);
            sorted(game.resource::<Explored>().of(team).newly_explored()).hash(hasher);
            game.resource::<LastSeen>().iter(team).count().hash(hasher);
        }
        hasher.finish()
    }
}

#[test]
fn the_results_are_the_same_on_any_number_of_threads() {
    let play = |plugin| {
        let mut crowd = Crowd::new(Game::with(plugin), 9000, 128, 1);
        let threads = ComputeTaskPool::get().thread_num();
        assert_eq!(threads, POOL_THREADS, "another test started the pool with no `Game`");
        [(); 3].map(|()| {
            (0..crowd.units.len()).for_each(|unit| crowd.step(unit));
            crowd.update()
        })
    };
    assert_eq!(
        play(SightlinePlugin::default()),
        play(SightlinePlugin::default().single_threaded())
    );
}

#[test]
fn following_a_few_changes_gives_what_redoing_everything_does() {
    for seed in 0..steps(3) {
        let [mut careful, mut blind] = [(); 2].map(|()| Crowd::new(Game::new(), 500, 90, seed));
        for update in 0..40 {
            for crowd in [&mut careful, &mut blind] {
                let count = if update % 10 == 9 { 200 } else { update % 10 };
                (0..count).for_each(|_| crowd.change_one_thing());
            }
            // Any change of alliances has all fog and all targets redone.
            blind.game.resource_mut::<Alliances>().set(Team(8), Team(9), update % 2 == 0);
            assert_eq!(careful.update(), blind.update(), "seed {seed}, update {update}");
        }
    }
}

#[test]
fn a_sparse_disabling_component_of_the_game_changes_no_result() {
    #[derive(Component)]
    #[component(storage = "SparseSet")]
    struct Asleep;

    let play = |has_it: bool| {
        let mut game = Game::new();
        game.register_component::<Asleep>();
        if has_it {
            game.register_disabling_component::<Asleep>();
        }
        let mut crowd = Crowd::new(game, 100, 40, 2);
        [(); 8].map(|()| {
            (0..10).for_each(|_| crowd.change_one_thing());
            crowd.update()
        })
    };
    assert_eq!(play(true), play(false));
}
