//! The same random game is played on one large map, which the oracle judges, and in a world of
//! chunks that load and unload. On the large map, what is not loaded is all walls or all floor.

mod compare;
mod ground;
mod loading;

use std::collections::BTreeMap;

use ground::{Ground, MIDDLE, SIZE, State};
use loading::{ObstaclesOnLoadingChunks, Sights};

use super::{Level, Model, SMALL, Scale, TEAMS, for_each_seed};
use crate::harness::*;

const SCALE: Scale = Scale {
    second_map: 0.0,
    ranges: &[0.0, 3.0, 4.5, 8.0, 8.0, 12.0, 12.0, 33.0],
    steps_per_seed: 40,
    ..SMALL
};

struct Streaming {
    whole: Model,
    world: Model,
    large_map: Entity,
    world_root: Entity,
    automap: Entity,
    rng: Rng,
    ground: Ground,
    is_dark: bool,
    /// The indices of the units that stand on a loading chunk in this step.
    waiting: Vec<usize>,
    /// For each team and tile that it has explored, whether that was a wall when it was last seen.
    explored: BTreeMap<(u8, [u32; 2]), bool>,
}

impl Streaming {
    fn new(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let kind = if seed.is_multiple_of(3) {
            TilemapType::Square
        } else {
            TILEMAP_TYPES[rng.usize(..9)]
        };
        let is_open = rng.bool();
        let is_dark = rng.bool();
        let has_shapes_and_heights = rng.bool();
        let scale = Scale { has_shapes_and_heights, has_layers_and_senses: seed % 2 == 1, ..SCALE };
        let mut whole = Model::new(Game::new(), seed, scale);
        let mut world = Model::new(Game::with_assets(), seed, scale);

        // The seams of the pages then lie anywhere among the units, and the chunks at any alignment.
        let place = at(f32::from(rng.u8(..60)) / 4.0, f32::from(rng.u8(..60)) / 4.0);
        let is_sealed = rng.bool();
        let has_high_ground = rng.u8(..4) == 0;
        let mut ground = Ground::new(kind, is_open, has_shapes_and_heights, &mut rng);

        let first = ground.centre(UVec2::ZERO);
        let grid = (TilemapGridSize::new(1.0, 1.0), TilemapTileSize::new(1.0, 1.0), kind);
        let large_map = whole.game.add((
            SightMap::default(),
            TilemapSize::from(SIZE),
            grid,
            at(first.x, first.y),
        ));
        let world_root =
            world.game.add((SightWorld::default().with_open_when_unloaded(is_open), place));
        for (model, root) in [(&mut whole, large_map), (&mut world, world_root)] {
            model.game.set_if(is_dark, root, Ambient(0.4));
            model.game.set_if(is_sealed, root, SealedCorners);
            model.game.set_if(has_high_ground, root, HighGround::default());
            // Units may become children of this.
            let offset = -model.game.the::<Transform>(root).translation;
            let anchor = model.game.add((kind, Transform::from_translation(offset), ChildOf(root)));
            model.levels[0] = Some(Level { tilemap: anchor, size: SIZE, tiles: Vec::new() });
        }
        for index in 0..ground.chunks.len() {
            ground.set_state(index, State::Ready, &mut world.game, world_root);
        }
        whole.game.set(large_map, ground.as_one_map());

        let image = world.game.resource::<Assets<Image>>().reserve_handle();
        let texture = FogTexture::new(image)
            .with_size(uvec2(96, 128))
            .with_explored(Color::srgb_u8(128, 128, 128))
            .with_walls(LinearRgba::RED);
        let automap = world.game.add((texture, at(MIDDLE.x, MIDDLE.y)));
        Self {
            whole,
            world,
            large_map,
            world_root,
            automap,
            rng,
            ground,
            is_dark,
            waiting: default(),
            explored: default(),
        }
    }

    fn both(&mut self, act: impl Fn(&mut Model)) {
        act(&mut self.whole);
        act(&mut self.world);
    }

    fn set_state(&mut self, index: usize, state: State) {
        self.ground.set_state(index, state, &mut self.world.game, self.world_root);
        self.whole.game.set(self.large_map, self.ground.as_one_map());
    }

    fn is_inner(&self, index: usize) -> bool {
        let area = self.ground.chunks[index].area;
        area.min.min(SIZE - area.max).min_element() > 0
    }

    fn act(&mut self) {
        let index = self.rng.usize(..self.ground.chunks.len());
        let first_team = Team(self.rng.u8(..TEAMS));
        let second_team = Team(self.rng.u8(..TEAMS));
        let is_inner = self.is_inner(index);
        match self.rng.u8(..24) {
            0..=6 if is_inner || !self.ground.is_open && index > 0 => {
                let state = match self.rng.u8(..6) {
                    0..=2 => State::Ready,
                    3 => State::Loading,
                    _ => State::Unloaded,
                };
                self.set_state(index, state);
            }
            7 if is_inner => self.edit_a_wall(index),
            8 => {
                let save = ron::to_string(self.world.game.resource::<Explored>()).unwrap();
                self.world.game.insert_resource(ron::from_str::<Explored>(&save).unwrap());
            }
            9 => {
                let are_allied = self.rng.bool();
                self.both(|model| {
                    model.game.resource_mut::<Alliances>().set(first_team, second_team, are_allied);
                });
            }
            10..=11 => self.put_a_unit_on_a_loading_chunk(),
            _ => self.both(|model| {
                model.act_on_a_unit();
                // The two count their tiles from different places.
                for &unit in &model.units {
                    model.game.unset::<TilePos>(unit);
                }
            }),
        }
    }

    fn edit_a_wall(&mut self, index: usize) {
        let area = self.ground.chunks[index].area;
        let Some(chunk) = self.ground.chunks[index].entity else { return };
        let tile = uvec2(self.rng.u32(..area.width()), self.rng.u32(..area.height()));
        let is_wall = !self.ground.walls.contains(area.min + tile).unwrap();
        self.ground.walls.set(area.min + tile, is_wall);
        self.world.game.get_mut::<MapWalls>(chunk).unwrap().set(tile, is_wall);
        self.whole.game.set(self.large_map, self.ground.as_one_map());
    }

    /// The states of the tiles within `reach` of a unit.
    fn states_around(&self, unit: usize, reach: f32) -> Vec<State> {
        let game = &self.whole.game;
        let mut place = Vec3::ZERO;
        let mut next = Some(self.whole.units[unit]);
        while let Some(entity) = next {
            place = game.the::<Transform>(entity).transform_point(place);
            next = game.get::<ChildOf>(entity).map(ChildOf::parent);
        }
        self.ground.states_around(place.xy(), reach)
    }

    /// On a slanted border rounding decides the tile, and the two count from different places.
    fn move_units_off_borders(&mut self) {
        if self.ground.kind == TilemapType::Square {
            return;
        }
        self.both(|model| {
            for &unit in &model.units {
                let mut transform = model.game.get_mut::<Transform>(unit).unwrap();
                if (transform.translation * 2.0).fract() == Vec3::ZERO {
                    transform.translation += vec3(0.013, 0.031, 0.0);
                }
            }
        });
    }

    fn step(&mut self, step: u64, obstacles: ObstaclesOnLoadingChunks) {
        self.finish_loading_some_chunks();
        if step > 0 && self.rng.u8(..10) == 0 {
            self.restore_while_loading();
        }
        let most_actions = if step == 0 { 60 } else { 8 };
        for _ in 0..self.rng.u8(..most_actions) {
            self.act();
        }
        self.move_units_off_borders();
        self.find_waiting_units(obstacles);
        let team = Team(self.rng.u8(..TEAMS) / 2);
        self.world.game.set(self.automap, team);

        // The large map has no part that loads, so the units that wait lose their sight on it.
        let mut taken = Vec::new();
        for &unit in &self.waiting {
            taken.push(Sights::take_from(&mut self.whole.game, self.whole.units[unit]));
        }
        self.both(|model| {
            model.game.update();
            model.check_warnings();
        });
        self.compare_units();
        self.compare_fog();
        self.compare_light();
        self.check_automap(team);
        if step % 8 == 7 {
            self.whole.check_against_oracle();
        }
        for sights in taken {
            sights.give_back(&mut self.whole.game);
        }
    }
}

fn play_seeds(obstacles: ObstaclesOnLoadingChunks, default_steps: u64) {
    for_each_seed(steps(default_steps) / SCALE.steps_per_seed, |seed| {
        let mut streaming = Streaming::new(seed);
        for step in 0..SCALE.steps_per_seed {
            streaming.step(step, obstacles);
        }
    });
}

#[test]
fn a_world_that_streams_gives_the_results_of_one_large_map() {
    play_seeds(ObstaclesOnLoadingChunks::Disable, 480);
}

#[test]
fn obstacles_go_on_blocking_while_the_chunks_under_their_entities_load() {
    play_seeds(ObstaclesOnLoadingChunks::Keep, 480);
}
