//! Compares the results in the world with those on the large map.
//!
//! The two round from different origins. So they may differ on a line that grazes a shape, and
//! only there. Each difference must have such a line, which the oracle finds by geometry.

use super::{
    Model, Streaming, TEAMS,
    ground::{State, all_tiles},
};
use crate::{harness::*, oracle::Oracle};

/// A point that equals those near it.
#[derive(Debug)]
struct Roughly(Vec2);

impl PartialEq for Roughly {
    fn eq(&self, other: &Self) -> bool {
        self.0.abs_diff_eq(other.0, 0.005)
    }
}

/// All that a game can ask about the way from one unit to another.
#[derive(Debug, PartialEq)]
struct Answers {
    is_listed: Option<bool>,
    is_seen: Option<bool>,
    has_line_of_sight: Option<bool>,
    ray_hit: Option<Option<Roughly>>,
}

impl Model {
    /// The answers for the way from each unit to one target.
    fn answers_about(&mut self, target: usize) -> Vec<Answers> {
        let target = self.units[target];
        let mut lists = Vec::new();
        for &viewer in &self.units {
            lists.push(self.game.get::<Sees>(viewer).map(|sees| sees.contains(target)));
        }
        self.game.sight(|sight| {
            let ask = |(&viewer, is_listed)| {
                let ray = sight.cast_ray(viewer, target).ok();
                Answers {
                    is_listed,
                    is_seen: sight.explain(viewer, target).ok().map(|why| why.is_seen()),
                    has_line_of_sight: sight.line_of_sight(viewer, target).ok(),
                    ray_hit: ray.map(|hit| hit.map(|hit| Roughly(hit.point))),
                }
            };
            self.units.iter().zip(lists).map(ask).collect()
        })
    }

    fn teams_that_see(&self, target: usize) -> SeenBy {
        self.game.get(self.units[target]).copied().unwrap_or_default()
    }
}

impl Streaming {
    pub fn compare_units(&mut self) {
        for target in 0..self.whole.units.len() {
            // No lamp lights what is not loaded, which the large map cannot do.
            let is_lit_alike = !self.is_dark
                || self.states_around(target, 5.0).iter().all(|&state| state == State::Ready);
            if is_lit_alike || self.waiting.contains(&target) {
                self.compare_target(target);
            }
        }
    }

    fn compare_target(&mut self, target: usize) {
        let on_map = self.whole.answers_about(target);
        let in_world = self.world.answers_about(target);
        let mut is_seen_alike = true;
        for (viewer, (on_map, in_world)) in on_map.iter().zip(&in_world).enumerate() {
            if self.waiting.contains(&viewer) || self.waiting.contains(&target) {
                let is_seen = in_world.is_seen == Some(true) || in_world.is_listed == Some(true);
                assert!(!is_seen, "unit {viewer} sees unit {target}, though a chunk is loading");
            } else if on_map != in_world {
                let units = &self.whole.units;
                let oracle = Oracle::new(&self.whole.game);
                assert!(
                    oracle.grazes_on_the_way_to_target(units[viewer], units[target]),
                    "units {viewer} and {target}: {on_map:?} on the map, {in_world:?} in the world"
                );
                println!("a line grazes a shape between units {viewer} and {target}");
                is_seen_alike &= on_map.is_seen == in_world.is_seen;
            }
        }
        if is_seen_alike {
            let expected = self.whole.teams_that_see(target);
            assert_eq!(self.world.teams_that_see(target), expected, "unit {target}");
        }
    }

    fn grazes_on_the_way_to_tile(&self, team: Team, tile: UVec2) -> bool {
        let oracle = Oracle::new(&self.whole.game);
        let alliances = self.whole.game.resource::<Alliances>();
        self.whole.units.iter().any(|&unit| {
            let is_ally =
                oracle.observer(unit).is_some_and(|(own, _)| alliances.are_allied(own, team));
            is_ally && oracle.grazes_on_the_way_to_tile(unit, tile)
        })
    }

    /// The state of every tile in the world, row by row.
    fn fog_in_world(&mut self, team: Team) -> Vec<TileState> {
        self.world.game.ask_fog(|fog| {
            let state_of = |tile| fog.of(team).state_at(self.ground.centre(tile)).unwrap();
            all_tiles().map(state_of).collect()
        })
    }

    pub fn compare_fog(&mut self) {
        for team in (0..TEAMS).map(Team) {
            let states = self.fog_in_world(team);
            let on_map = self.whole.game.resource::<VisibleTiles>().of(team);
            let mut visible = Vec::new();
            let mut explored_count = 0;
            for (tile, state) in all_tiles().zip(states) {
                let is_ready = self.ground.state_of(tile) == State::Ready;
                let is_visible = state == TileState::Visible;
                if is_visible != (is_ready && on_map.contains(tile) == Some(true)) {
                    let is_forgiven = is_ready && self.grazes_on_the_way_to_tile(team, tile);
                    assert!(is_forgiven, "{tile} is {state:?} for {team:?} only in the world");
                    println!("a line grazes a shape on the way to {tile}");
                }
                if is_visible {
                    visible.push(tile);
                } else {
                    let was_seen = self.explored.contains_key(&(team.0, tile.into()));
                    assert_eq!(state == TileState::Explored, was_seen, "{tile} for {team:?}");
                }
                explored_count += usize::from(state != TileState::Unexplored);
            }
            assert_eq!(self.world.game.resource::<Explored>().of(team).count(), explored_count);

            self.whole.game.sight(|sight| {
                for tile in visible {
                    self.explored.insert((team.0, tile.into()), sight.is_wall(tile).unwrap());
                }
            });
        }
    }

    /// A random quarter of the tiles.
    fn some_tiles(&mut self) -> Vec<UVec2> {
        all_tiles().filter(|_| self.rng.u8(..4) == 0).collect()
    }

    pub fn compare_light(&mut self) {
        let mut tiles = self.some_tiles();
        tiles.retain(|&tile| self.ground.state_of(tile) == State::Ready);
        let light_on_tiles = |sight: Sight| -> Vec<f32> {
            tiles.iter().map(|&tile| sight.light_at(self.ground.centre(tile)).unwrap()).collect()
        };
        let on_map = self.whole.game.sight(light_on_tiles);
        let in_world = self.world.game.sight(light_on_tiles);
        for (index, &tile) in tiles.iter().enumerate() {
            if on_map[index] != in_world[index] {
                assert!(
                    Oracle::new(&self.whole.game).grazes_on_the_way_from_a_lamp(tile),
                    "the light on {tile} is {} on the map, and {} in the world",
                    on_map[index],
                    in_world[index]
                );
                println!("a line grazes a shape on the way from a lamp to {tile}");
            }
        }
    }

    /// The automap must show the world's fog, which has been compared, and the walls last seen.
    pub fn check_automap(&mut self, team: Team) {
        let tiles = self.some_tiles();
        let states: Vec<_> = self.world.game.ask_fog(|fog| {
            let state_of = |&tile| fog.of(team).state_at(self.ground.centre(tile)).unwrap();
            tiles.iter().map(state_of).collect()
        });
        let texture = self.world.game.the::<FogTexture>(self.automap);
        let image = self.world.game.resource::<Assets<Image>>().get(&texture.image).unwrap();
        for (tile, state) in tiles.into_iter().zip(states) {
            let uv = texture.uv_from_world().transform_point2(self.ground.centre(tile));
            let pixel = (uv * image.size_f32()).as_uvec2();
            let color = image.get_color_at(pixel.x, pixel.y).unwrap();
            let [red, green, ..] = color.to_srgba().to_u8_array();
            let is_known_floor = self.explored.get(&(team.0, tile.into())) == Some(&false);
            assert_eq!(red, [0, 128, 255][state as usize], "the automap at {tile}");
            assert_eq!(green > 0, is_known_floor, "the automap's wall at {tile}");
        }
    }
}
