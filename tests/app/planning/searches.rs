//! Where a lost target could be, and where guards are sent.

use crate::harness::*;

const SNAPSHOT_3: &str = include_str!("../../fixtures/snapshot-v3.json");

/// The guard sees the top corridor, and a passage leaves it at x = 4.
const HALLS: [&str; 7] = [
    ".....########",
    "####.########",
    "####.########",
    "#...........#",
    "#.#########.#",
    "#.#########.#",
    "#############",
];

struct Hunt {
    game: Game,
    guard: Entity,
    thief: Entity,
}

impl Hunt {
    /// The thief takes a step in each update. He has been seen at (4, 0), and is now round the corner.
    fn new(searcher: Searcher) -> Self {
        let mut game = Game::new();
        game.map(&HALLS);
        let guard = game.add((
            Observer::new(9.0),
            Hearing::default(),
            Team(1),
            searcher,
            SightKey(1),
            at(0, 0),
        ));
        let thief = game.add((Fugitive::new(10.0), SightKey(2), at(4, 0)));
        game.update();
        game.get_mut::<Awareness>(guard).unwrap().raise(thief, 1.0);
        game.update();
        game.set(thief, at(4, 1));
        Self { game, guard, thief }
    }

    fn places(&mut self) -> Vec<[u32; 2]> {
        let places = self.game.sight(|sight| sight.where_could_be(self.guard, self.thief)).unwrap();
        sorted(places.into_iter().map(|(tile, _)| tile))
    }

    fn goal_of(&mut self, guard: Entity) -> Option<[u32; 2]> {
        self.game
            .sight(|sight| sight.where_to_look(guard, self.thief))
            .unwrap()
            .map(|tile| tile.to_array())
    }

    /// All that the guard is told in some updates.
    fn play(&mut self, updates: usize) -> Vec<(Vec<[u32; 2]>, Option<[u32; 2]>)> {
        let mut step = |_| {
            self.game.update();
            (self.places(), self.goal_of(self.guard))
        };
        (0..updates).map(&mut step).collect()
    }
}

#[test]
fn places_spread_at_the_speed_of_the_target_and_are_cleared_where_a_guard_looks() {
    let mut hunt = Hunt::new(Searcher::default());
    assert_eq!((hunt.places(), hunt.goal_of(hunt.guard)), (vec![], None));
    hunt.game.update();
    assert_eq!(hunt.places(), [[4, 1], [4, 2]]);
    hunt.game.set(hunt.thief, at(1, 5));
    hunt.game.run(2);
    assert_eq!(hunt.places(), [[3, 3], [4, 1], [4, 2], [4, 3], [5, 3]]);
    assert!(hunt.goal_of(hunt.guard).is_some_and(|[x, _]| x == 4));

    hunt.game.run(20);
    hunt.game.set(hunt.guard, at(4, 3));
    hunt.game.update();
    assert_eq!(hunt.places(), [[1, 4], [1, 5], [11, 4], [11, 5]]);
}

#[test]
fn a_search_ends_when_the_target_is_found_or_nothing_is_left() {
    for has_gone in [false, true] {
        let mut hunt = Hunt::new(Searcher::default());
        let ends = hunt.game.record(|end: &SearchEnded| end.is_found);
        hunt.game.set(hunt.thief, at(11, 5));
        hunt.game.update();
        if has_gone {
            hunt.game.despawn(hunt.thief);
        }
        hunt.game.run(20);
        for (x, y) in [(4, 3), (1, 3)] {
            hunt.game.set(hunt.guard, at(x, y));
            hunt.game.update();
        }
        assert_eq!(ends.take(), [false; 0]);
        hunt.game.set(hunt.guard, at(11, 3));
        hunt.game.run(30);
        assert_eq!((ends.take(), hunt.places()), (vec![!has_gone], vec![]));
    }
}

#[test]
fn a_search_ends_with_its_patience_and_a_new_clue_starts_another() {
    let mut hunt = Hunt::new(Searcher::default().with_patience(seconds(1.0)));
    let ends = hunt.game.record(|end: &SearchEnded| end.is_found);
    hunt.game.set(hunt.thief, at(11, 5));
    hunt.game.run(15);
    assert_eq!((ends.take(), hunt.places()), (vec![false], vec![]));
    hunt.game.get_mut::<Awareness>(hunt.guard).unwrap().tell(hunt.thief, vec2(11.0, 5.0));
    hunt.game.update();
    assert_eq!(hunt.places(), [[11, 3], [11, 4], [11, 5]]);
}

#[test]
fn a_noise_sharpens_it() {
    let mut hunt = Hunt::new(Searcher::default());
    hunt.game.set(hunt.thief, at(11, 5));
    hunt.game.run(20);
    assert_eq!(hunt.places().len(), 17);
    hunt.game.trigger(Noise::new(vec2(11.0, 5.0), 30.0).by(hunt.thief));
    hunt.game.update();
    assert!(hunt.places().contains(&[11, 5]) && hunt.places().len() <= 3, "{:?}", hunt.places());
}

#[test]
fn guards_split_up_unless_each_is_alone() {
    for is_alone in [false, true] {
        let mut hunt = Hunt::new(Searcher::default().with_alone(is_alone));
        let second = hunt.game.add((Observer::new(9.0), Team(1), Searcher::default(), at(0, 0)));
        hunt.game.set(hunt.thief, at(11, 5));
        hunt.game.run(20);
        for guard in [hunt.guard, second] {
            hunt.game.set(guard, at(4, 3));
        }
        hunt.game.update();
        let mut goals = [hunt.guard, second].map(|guard| hunt.goal_of(guard).map(|[x, _]| x));
        goals.sort();
        assert_eq!(goals, if is_alone { [None, Some(1)] } else { [Some(1), Some(11)] });
    }
}

#[test]
fn it_goes_by_nothing_that_the_guards_do_not_know() {
    let stories = [0, 1, 2].map(|story| {
        let mut hunt = Hunt::new(Searcher::default());
        hunt.game.resource_mut::<Explored>().of_mut(Team(1)).reveal(Area::All);
        hunt.game.update();
        match story {
            0 => hunt.game.set(hunt.thief, (at(4, 3), Opaque, Height(0.5), Concealment::CLOAKED)),
            1 => _ = hunt.game.add((Opaque, at(7, 3))),
            _ => _ = hunt.game.despawn(hunt.thief),
        }
        hunt.play(20)
    });
    assert_eq!(stories[0].last().unwrap().0.len(), 17);
    assert!(stories[0] == stories[1] && stories[0] == stories[2]);
}

#[test]
fn the_game_says_what_is_walkable() {
    let mut hunt = Hunt::new(Searcher::default());
    hunt.game.add((Passage::Barred, at(2, 3)));
    hunt.game.add((Opaque, Passage::Door, at(6, 3)));
    hunt.game.add((Opaque, Opening::new(0.0, 2.0), at(7, 3)));
    hunt.game.add((Occluder::segment(Vec2::NEG_Y, Vec2::Y), at(9.5, 3)));
    hunt.game.set(hunt.thief, at(1, 5));
    hunt.game.run(20);
    let row: Vec<_> =
        hunt.places().into_iter().filter(|tile| tile[1] >= 3).map(|tile| tile[0]).collect();
    assert_eq!(row, [3, 4, 5, 6, 7, 8, 9]);
}

#[test]
fn it_climbs_stairs_to_the_next_storey() {
    let mut game = Game::new();
    let size = uvec2(8, 1);
    let steps = MapElevation::from_fn(size, |tile| {
        [0.0, 0.0, 0.0, 0.7, 1.4, 0.0, 0.0, 0.0][tile.x as usize]
    });
    game.add((SightMap::named("hall"), Storey::new(0.0), MapGrid::new(size), steps));
    game.add((
        SightMap::named("loft"),
        Storey::new(2.0),
        MapGrid::new(size),
        MapFloor::from_fn(size, |tile| tile.x > 4),
    ));
    let guard =
        game.add((Observer::new(0.0), Team(1), Searcher::default(), OnMap::new("hall"), at(0, 0)));
    let thief = game.add((Target, OnMap::new("loft"), at(7, 0)));
    game.update();
    let mut mind = game.get_mut::<Awareness>(guard).unwrap();
    mind.tell(thief, vec2(2.0, 0.0));
    mind.raise(thief, 1.0);
    game.run(30);
    let places = game.sight(|sight| {
        let places = sight.where_could_be(guard, thief).unwrap().into_iter();
        places
            .map(|(tile, _)| format!("{}{}", sight.map_at(tile).unwrap(), tile.x))
            .collect::<Vec<_>>()
    });
    assert_eq!(places.join(" "), "hall1 hall2 hall3 hall4 loft5 loft6 loft7");
}

#[test]
fn it_goes_on_the_same_way_from_a_snapshot() {
    let mut hunt = Hunt::new(Searcher::default());
    hunt.game
        .set(hunt.thief, (at(11, 5), SightOverride::default().with_reveal(Team(7), seconds(1.0))));
    hunt.game.run(4);
    let snapshot = SightSnapshot::capture(&mut hunt.game);
    let from_bytes = postcard::from_bytes(&postcard::to_allocvec(&snapshot).unwrap()).unwrap();
    let story = hunt.play(15);

    for snapshot in [snapshot, from_bytes, serde_json::from_str(SNAPSHOT_3).unwrap()] {
        let mut other = Hunt::new(Searcher::default());
        other.game.set(other.thief, at(11, 5));
        other.game.run(40);
        snapshot.restore(&mut other.game);
        assert!(other.game.the::<SeenBy>(other.thief).contains(Team(7)));
        assert_eq!(other.play(15), story);
    }
}

#[test]
fn a_bad_searcher_gets_one_warning() {
    for (searcher, fault) in [
        (Searcher::default().with_range(500.0), "limit of 128"),
        (Searcher::default().with_range(f32::NAN), "non-finite"),
    ] {
        let mut hunt = Hunt::new(searcher);
        hunt.game.run(3);
        assert_one_warning(&[fault, "does not search"]);
        let error =
            hunt.game.sight(|sight| sight.where_to_look(hunt.guard, hunt.thief)).unwrap_err();
        assert!(error.to_string().contains(fault), "{error}");
    }
}

#[test]
fn a_search_that_is_over_stays_over_when_its_map_moves() {
    let mut game = Game::new();
    let world = game.add((SightWorld::named("vale"), at(0, 0)));
    game.chunk(world, (0, 20), &["...."]);
    let halls = game.chunk(world, (0, 0), &HALLS);
    game.set(halls, SightMap::named("halls"));
    let searcher = Searcher::default().with_patience(seconds(0.5));
    let awareness = Awareness::default().with_drain_delay(seconds(100.0));
    let guard =
        game.add((Observer::new(9.0), Team(1), searcher, awareness, at(0, 0), ChildOf(halls)));
    let thief = game.add((Target, at(4, 0), ChildOf(halls)));
    let ends = game.record(|end: &SearchEnded| end.is_found);
    game.update();
    game.get_mut::<Awareness>(guard).unwrap().raise(thief, 1.0);
    game.update();
    game.set(thief, at(11, 5));
    game.run(10);
    assert_eq!(ends.take(), [false]);

    game.set(halls, at(40, 0));
    game.run(10);
    assert_eq!(ends.take(), [false; 0]);
}
