//! The same random game is played on one large map, which the oracle judges, and in a world of
//! chunks that load and unload. On the large map, what is not loaded is all walls or all floor.

use std::collections::BTreeMap;

use bevy::math::CompassOctant;

use super::{Level, Model, SMALL, Scale, TEAMS};
use crate::harness::*;

/// Units stay near the middle, and walls all round keep them from looking off the large map.
const SIZE: UVec2 = uvec2(50, 60);
const MIDDLE: Vec2 = vec2(7.0, 6.0);
const SCALE: Scale = Scale {
    second_map: 0.0,
    ranges: &[0.0, 3.0, 4.5, 8.0, 8.0, 12.0, 12.0, 33.0],
    steps_per_seed: 40,
    ..SMALL
};

#[derive(Clone, Copy, PartialEq)]
enum State {
    Unloaded,
    Loading(Entity),
    Ready(Entity),
}

struct Streaming {
    whole: Model,
    world: Model,
    /// The large map, and the world's entity.
    roots: [Entity; 2],
    rng: Rng,
    kind: TilemapType,
    is_open: bool,
    is_dark: bool,
    chunks: Vec<(URect, State)>,
    walls: MapWalls,
    hills: MapElevation,
    edges: MapEdges,
    /// For each team and tile that it has explored, whether that was a wall when it was last seen.
    explored: BTreeMap<(u8, [u32; 2]), bool>,
}

/// A point that equals those near it, since the two games round from different origins.
#[derive(Debug)]
struct Roughly(Vec2);

impl PartialEq for Roughly {
    fn eq(&self, other: &Self) -> bool {
        self.0.abs_diff_eq(other.0, 0.005)
    }
}

fn tiles_in(area: URect) -> impl Iterator<Item = UVec2> {
    (area.min.y..area.max.y).flat_map(move |y| (area.min.x..area.max.x).map(move |x| uvec2(x, y)))
}

fn centre(tile: UVec2, kind: TilemapType) -> Vec2 {
    let local = |tile: UVec2| {
        TilePos::from(tile).center_in_world(
            &SIZE.into(),
            &Vec2::ONE.into(),
            &Vec2::ONE.into(),
            &kind,
            &default(),
        )
    };
    local(tile) - local(SIZE / 2) + MIDDLE
}

impl Streaming {
    fn new(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let kind = if seed.is_multiple_of(3) {
            TilemapType::Square
        } else {
            TILEMAP_TYPES[rng.usize(..9)]
        };
        let (is_open, is_dark, has_heights) = (rng.bool(), rng.bool(), rng.bool());
        let scale = Scale {
            has_shapes_and_heights: has_heights,
            has_layers_and_senses: seed % 2 == 1,
            ..SCALE
        };
        let [mut whole, mut world] =
            [Game::new(), Game::with_assets()].map(|game| Model::new(game, seed, scale));

        let first = centre(UVec2::ZERO, kind);
        let grid = (
            TilemapSize::from(SIZE),
            TilemapGridSize::new(1.0, 1.0),
            TilemapTileSize::new(1.0, 1.0),
            kind,
        );
        let map = whole.game.add((SightMap::default(), grid, at(first.x, first.y)));
        // The seams of the pages then lie anywhere among the units, and the chunks at any alignment.
        let place = at(f32::from(rng.u8(..60)) / 4.0, f32::from(rng.u8(..60)) / 4.0);
        let root = world.game.add((SightWorld::default().with_open_when_unloaded(is_open), place));
        let (is_sealed, has_high_ground) = (rng.bool(), rng.u8(..4) == 0);
        for (model, root) in [(&mut whole, map), (&mut world, root)] {
            model.game.set_if(is_dark, root, Ambient(0.4));
            model.game.set_if(is_sealed, root, SealedCorners);
            model.game.set_if(has_high_ground, root, HighGround::default());
            // Units may become children of this.
            let offset = -model.game.the::<Transform>(root).translation;
            let anchor = model.game.add((kind, Transform::from_translation(offset), ChildOf(root)));
            model.levels[0] = Some(Level { tilemap: anchor, size: SIZE, tiles: Vec::new() });
        }

        let mut cuts = |end: u32| {
            let mut cuts = vec![0, end];
            cuts.extend((0..4).map(|_| rng.u32(end / 2 - 12..end / 2 + 12)));
            cuts.sort_unstable();
            cuts.dedup();
            Vec::from_iter(cuts.windows(2).map(|pair| (pair[0], pair[1])))
        };
        let mut chunks = Vec::new();
        for (bottom, top) in cuts(SIZE.y) {
            chunks.extend(
                cuts(SIZE.x)
                    .into_iter()
                    .map(|(left, right)| (URect::new(left, bottom, right, top), State::Unloaded)),
            );
        }
        let is_rim = |tile: UVec2| tile.min(SIZE - 1 - tile).min_element() < 2;
        let walls = MapWalls::from_fn(SIZE, |tile| is_rim(tile) || rng.f32() < 0.06);
        let wave =
            |tile: UVec2| ((tile.x as f32 / 3.0).sin() + (tile.y as f32 / 4.0).cos()).max(0.0);
        let hills = MapElevation::from_fn(SIZE, |tile| {
            f32::from(has_heights) * (wave(tile) * 4.0).round() / 4.0
        });
        let has_east = !format!("{kind:?}").contains("Column");
        let edges = MapEdges::from_fn(SIZE, |_| {
            (has_heights && has_east && rng.u8(..90) == 0).then_some(CompassOctant::East)
        });
        let mut this = Self {
            whole,
            world,
            roots: [map, root],
            rng,
            kind,
            is_open,
            is_dark,
            chunks,
            walls,
            hills,
            edges,
            explored: default(),
        };
        (0..this.chunks.len()).for_each(|index| this.set_state(index, 0));
        this.copy_to_large_map();
        this
    }

    /// Makes a chunk ready (0), loading (1) or unloaded.
    fn set_state(&mut self, index: usize, wanted: u8) {
        let ((area, state), game) = (&mut self.chunks[index], &mut self.world.game);
        let chunk = match *state {
            State::Loading(chunk) | State::Ready(chunk) => chunk,
            State::Unloaded => {
                use {GridShape::*, HexCoordSystem as Hex};
                let shape = match (self.kind, area.min.x % 2, area.min.y % 2) {
                    (TilemapType::Hexagon(Hex::RowEven), _, 1) => HexRowOdd,
                    (TilemapType::Hexagon(Hex::RowOdd), _, 1) => HexRowEven,
                    (TilemapType::Hexagon(Hex::ColumnEven), 1, _) => HexColumnOdd,
                    (TilemapType::Hexagon(Hex::ColumnOdd), 1, _) => HexColumnEven,
                    (kind, ..) => kind.into(),
                };
                let (size, first) = (area.size(), area.min);
                let place = centre(first, self.kind)
                    - game.the::<Transform>(self.roots[1]).translation.xy();
                let east = |tile| {
                    self.edges
                        .contains(first + tile, CompassOctant::East)
                        .unwrap()
                        .then_some(CompassOctant::East)
                };
                let chunk = game.add((
                    (
                        MapGrid::new(size).with_shape(shape),
                        at(place.x, place.y),
                        ChildOf(self.roots[1]),
                    ),
                    MapWalls::from_fn(size, |tile| self.walls.contains(first + tile).unwrap()),
                    MapElevation::from_fn(size, |tile| self.hills.get(first + tile).unwrap()),
                    MapEdges::from_fn(size, east),
                ));
                game.set_if(index.is_multiple_of(3), chunk, SightMap::named(index.to_string()));
                chunk
            }
        };
        super::actions::toggle(&mut game.entity_mut(chunk), wanted == 1, MapLoading);
        *state = *[State::Ready(chunk), State::Loading(chunk)]
            .get(usize::from(wanted))
            .unwrap_or(&State::Unloaded);
        if *state == State::Unloaded {
            game.despawn(chunk);
        }
    }

    fn state_of(&self, tile: UVec2) -> State {
        self.chunks
            .iter()
            .find(|(area, _)| tile.cmpge(area.min).all() && tile.cmplt(area.max).all())
            .unwrap()
            .1
    }

    fn copy_to_large_map(&mut self) {
        let walls = MapWalls::from_fn(SIZE, |tile| match self.state_of(tile) {
            State::Ready(_) => self.walls.contains(tile).unwrap(),
            State::Loading(_) => true,
            State::Unloaded => !self.is_open,
        });
        let is_there = |tile| self.state_of(tile) != State::Unloaded;
        let hills = MapElevation::from_fn(SIZE, |tile| {
            f32::from(is_there(tile)) * self.hills.get(tile).unwrap()
        });
        let east = |tile| self.edges.contains(tile, CompassOctant::East).unwrap() && is_there(tile);
        let edges = MapEdges::from_fn(SIZE, |tile| east(tile).then_some(CompassOctant::East));
        self.whole.game.set(self.roots[0], (walls, hills, edges));
    }

    fn act(&mut self) {
        let (index, [a, b]) =
            (self.rng.usize(..self.chunks.len()), [(); 2].map(|()| Team(self.rng.u8(..TEAMS))));
        let (area, state) = self.chunks[index];
        let is_inner = area.min.min(SIZE - area.max).min_element() > 0;
        match (self.rng.u8(..24), state) {
            (0..=6, _) if is_inner || !self.is_open && index > 0 => {
                let wanted = self.rng.choice([0, 0, 0, 1, 2, 2]).unwrap();
                self.set_state(index, wanted);
                self.copy_to_large_map();
            }
            (7, State::Ready(chunk)) if is_inner => {
                let tile = uvec2(self.rng.u32(..area.width()), self.rng.u32(..area.height()));
                let is_wall = !self.walls.contains(area.min + tile).unwrap();
                self.walls.set(area.min + tile, is_wall);
                self.world.game.get_mut::<MapWalls>(chunk).unwrap().set(tile, is_wall);
                self.copy_to_large_map();
            }
            (8, _) => {
                let save = ron::to_string(self.world.game.resource::<Explored>()).unwrap();
                self.world.game.insert_resource(ron::from_str::<Explored>(&save).unwrap());
            }
            (9, _) => {
                let are_allied = self.rng.bool();
                self.both(|model| model.game.resource_mut::<Alliances>().set(a, b, are_allied));
            }
            _ => self.both(|model| {
                model.act_on_a_unit();
                // The two count their tiles from different places.
                model.units.iter().for_each(|&unit| model.game.unset::<TilePos>(unit));
            }),
        }
    }

    fn both(&mut self, act: impl Fn(&mut Model)) {
        [&mut self.whole, &mut self.world].into_iter().for_each(act);
    }

    /// The states of the chunks within `reach` of a unit.
    fn states_around(&self, unit: usize, reach: f32) -> impl Iterator<Item = State> {
        let game = &self.whole.game;
        let line = std::iter::successors(Some(self.whole.units[unit]), |&it| {
            game.get::<ChildOf>(it).map(ChildOf::parent)
        });
        let place = line
            .fold(Vec3::ZERO, |point, it| game.the::<Transform>(it).transform_point(point))
            .xy();
        let near = URect::from_center_half_size(SIZE / 2, uvec2(23, 28));
        tiles_in(near)
            .filter(move |&tile| centre(tile, self.kind).distance(place) < reach)
            .map(|tile| self.state_of(tile))
    }

    /// One that stands on a chunk that is loading takes no part, which the large map cannot do.
    fn move_units_off_loading_chunks(&mut self) {
        for unit in 0..self.whole.units.len() {
            let is_any_loading = self.chunks.iter().any(|it| matches!(it.1, State::Loading(_)));
            if is_any_loading
                && self.states_around(unit, 0.9).any(|it| matches!(it, State::Loading(_)))
            {
                self.both(|model| model.game.set(model.units[unit], Disabled));
            }
        }
    }

    /// On a slanted border rounding decides the tile, and the two count from different places. Each
    /// unit that has just moved also gets a `nudge`.
    fn move_units_off_edges(&mut self, nudge: f32) {
        let is_slanted = self.kind != TilemapType::Square;
        self.both(|Model { game, units, .. }| {
            for &unit in &*units {
                let mut transform = game.get_mut::<Transform>(unit).unwrap();
                if is_slanted && (transform.translation * 2.0).fract() == Vec3::ZERO {
                    transform.translation += vec3(0.013, 0.031, 0.0);
                } else if transform.is_changed() {
                    transform.translation += vec3(nudge, nudge / 3.0, 0.0);
                }
            }
        });
    }

    fn check_units(&mut self) {
        // No lamp lights what is not loaded.
        let is_lit_alike = |unit| {
            !self.is_dark || self.states_around(unit, 5.0).all(|it| matches!(it, State::Ready(_)))
        };
        let targets =
            Vec::from_iter((0..self.whole.units.len()).filter(|&unit| is_lit_alike(unit)));
        let [whole, world] =
            [&mut self.whole, &mut self.world].map(|Model { game, units, .. }| {
                let units = &*units;
                let pairs = || {
                    units
                        .iter()
                        .flat_map(|&observer| targets.iter().map(move |&it| (observer, units[it])))
                };
                let lists = Vec::from_iter(pairs().map(|(a, b)| {
                    (game.get::<Sees>(a).map(|it| it.contains(b)), game.get::<SeenBy>(b).copied())
                }));
                let place = |hit: RayHit| Roughly(hit.point);
                let answers = game.sight(|sight| {
                    let ask = |(a, b)| {
                        (
                            sight.explain(a, b).ok().map(|it| it.is_seen()),
                            sight.line_of_sight(a, b).ok(),
                            sight.cast_ray(a, b).ok().map(|hit| hit.map(place)),
                        )
                    };
                    Vec::from_iter(pairs().map(ask))
                });
                Vec::from_iter(lists.into_iter().zip(answers))
            });
        for (index, (whole, world)) in whole.iter().zip(&world).enumerate() {
            assert_eq!(
                whole,
                world,
                "unit {} and unit {}",
                index / targets.len(),
                targets[index % targets.len()]
            );
        }
    }

    fn check_fog(&mut self, team: Team, automap: Entity) {
        for team in (0..TEAMS).map(Team) {
            let seen = Vec::from_iter(self.whole.game.resource::<VisibleTiles>().of(team).iter());
            let seen = Vec::from_iter(
                seen.into_iter().filter(|&tile| matches!(self.state_of(tile), State::Ready(_))),
            );
            self.explored.extend(self.whole.game.sight(|sight| {
                Vec::from_iter(
                    seen.iter().map(|&tile| ((team.0, tile.into()), sight.is_wall(tile).unwrap())),
                )
            }));
            let count = self.explored.keys().filter(|it| it.0 == team.0).count();
            assert_eq!(self.world.game.resource::<Explored>().total(team), count);
        }

        let texture = self.world.game.the::<FogTexture>(automap);
        let (uv_from_world, image) = (
            texture.uv_from_world(),
            self.world.game.resource::<Assets<Image>>().get(&texture.image).unwrap().clone(),
        );
        let tiles = Vec::from_iter(
            tiles_in(URect::from_corners(UVec2::ZERO, SIZE)).filter(|_| self.rng.u8(..4) == 0),
        );
        let places = Vec::from_iter(tiles.iter().map(|&tile| centre(tile, self.kind)));
        let states = self
            .world
            .game
            .ask_fog(|fog| Vec::from_iter(places.iter().map(|&it| fog.of(team).state_at(it))));
        let [whole_light, light] = [&mut self.whole, &mut self.world].map(|it| {
            it.game.sight(|sight| Vec::from_iter(places.iter().map(|&it| sight.light_at(it))))
        });
        for (index, &tile) in tiles.iter().enumerate() {
            let (is_ready, memory) = (
                matches!(self.state_of(tile), State::Ready(_)),
                self.explored.get(&(team.0, tile.into())),
            );
            let is_visible = is_ready
                && self.whole.game.resource::<VisibleTiles>().of(team).contains(tile) == Some(true);
            let state = [TileState::Unexplored, TileState::Explored, TileState::Visible]
                [usize::from(memory.is_some()) + usize::from(is_visible)];
            assert_eq!(states[index], Some(state), "{tile}");
            assert!(!is_ready || light[index] == whole_light[index], "the light on {tile}");

            let pixel =
                (uv_from_world.transform_point2(places[index]) * image.size_f32()).as_uvec2();
            let [red, green, ..] =
                image.get_color_at(pixel.x, pixel.y).unwrap().to_srgba().to_u8_array();
            assert_eq!(
                (red, green == 0),
                ([0, 128, 255][state as usize], memory != Some(&false)),
                "the automap at {tile}"
            );
        }
    }
}

fn play(seed: u64, nudge: f32) {
    let mut it = Streaming::new(seed);
    let image = it.world.game.resource::<Assets<Image>>().reserve_handle();
    let texture = FogTexture::new(image)
        .with_size(uvec2(96, 128))
        .with_explored(Color::srgb_u8(128, 128, 128));
    let automap = it.world.game.add((texture.with_walls(LinearRgba::RED), at(MIDDLE.x, MIDDLE.y)));
    for step in 0..SCALE.steps_per_seed {
        (0..it.rng.u8(..if step == 0 { 60 } else { 8 })).for_each(|_| it.act());
        it.move_units_off_edges(nudge);
        it.move_units_off_loading_chunks();
        let team = Team(it.rng.u8(..TEAMS) / 2);
        it.world.game.set(automap, team);
        it.both(|model| model.game.update());
        it.check_units();
        it.check_fog(team, automap);
        if step % 8 == 7 {
            it.whole.check_against_oracle();
        }
        assert!(warnings().iter().all(|warning| !warning.contains("world")));
    }
}

#[test]
fn a_world_that_streams_gives_the_results_of_one_large_map() {
    for seed in (first_seed()..).take((steps(320) / SCALE.steps_per_seed) as usize) {
        // In about 1 game of 100, some line grazes a shape so closely that rounding decides. A fault
        // is still there after a nudge.
        let passes = |nudge| std::panic::catch_unwind(|| play(seed, nudge)).is_ok();
        assert!(passes(0.0) || passes(0.002), "seed {seed}");
    }
}
