//! A map that wraps gives the results of that map repeated.

use crate::harness::*;

const SHAPES: [GridShape; 9] = {
    use GridShape::*;
    [
        Square,
        Diamond,
        Staggered,
        HexRow,
        HexRowEven,
        HexRowOdd,
        HexColumn,
        HexColumnEven,
        HexColumnOdd,
    ]
};
const SIZE: UVec2 = uvec2(14, 12);

/// One random scene, either on a map that wraps or on a plain map that holds it three times each way.
struct Scene {
    game: Game,
    /// How many times the scene is laid along each axis.
    copies: UVec2,
}

impl Scene {
    fn new(shape: GridShape, wrap: MapWrap, is_repeated: bool, rows: &[String]) -> Self {
        let mut game = Game::new();
        let axes = BVec2::new(wrap != MapWrap::Y, wrap != MapWrap::X) & BVec2::splat(is_repeated);
        let copies = UVec2::select(axes, UVec2::splat(3), UVec2::ONE);
        let is_wall = |tile: UVec2| {
            rows[(tile.y % SIZE.y) as usize].as_bytes()[(tile.x % SIZE.x) as usize] == b'#'
        };
        let grid = MapGrid::new(SIZE * copies).with_shape(shape);
        let map = game.add((
            SightMap::default(),
            grid,
            MapWalls::from_fn(SIZE * copies, is_wall),
            Ambient(0.4),
        ));
        game.set_if(!is_repeated, map, wrap);
        game.update();
        Self { game, copies }
    }

    fn middle(&self, tile: UVec2) -> UVec2 {
        tile + self.copies / 2 * SIZE
    }

    fn copies_of(&self, tile: UVec2) -> Vec<UVec2> {
        let copies = self.copies;
        (0..copies.element_product())
            .map(|index| tile + uvec2(index % copies.x, index / copies.x) * SIZE)
            .collect()
    }

    fn add_copies(&mut self, tile: UVec2, bundle: impl Bundle + Clone) -> Vec<Entity> {
        self.copies_of(tile)
            .into_iter()
            .map(|tile| self.game.add((bundle.clone(), TilePos::from(tile))))
            .collect()
    }

    /// Plays the scene, and describes what comes of it. A thing counts if any copy of it does.
    fn play(mut self, seed: u64) -> Vec<String> {
        let mut rng = Rng::with_seed(seed);
        let mut any_tile = || uvec2(rng.u32(..SIZE.x), rng.u32(..SIZE.y));
        let tiles: Vec<_> = (0..SIZE.element_product())
            .map(|index| uvec2(index % SIZE.x, index / SIZE.x))
            .collect();
        let targets: Vec<_> = (0..25).map(|_| self.add_copies(any_tile(), Target)).collect();
        self.add_copies(any_tile(), LightSource::new(2.5));
        self.add_copies(any_tile(), Haze(1.5));
        let eye = self.game.add((Observer::new(5.0), Sees::all(), Hearing::default()));
        let heard = self.game.record(|heard: &Heard| heard.loudness);

        let mut results = Vec::new();
        let mut doors = Vec::new();
        for _ in 0..6 {
            doors.drain(..).for_each(|door| _ = self.game.despawn(door));
            doors = self.add_copies(any_tile(), Opaque);
            let place = self.middle(any_tile());
            self.game.set(eye, TilePos::from(place));
            for tile in self.copies_of(any_tile()) {
                self.game.trigger(Noise::new(tile, 5.0));
            }
            self.game.update();

            let loudest = heard.take().into_iter().fold(0.0, f32::max);
            let seen = targets
                .iter()
                .map(|copies| copies.iter().any(|&copy| self.game.the::<Sees>(eye).contains(copy)));
            results.push(format!("{loudest:.2} {:?}", seen.collect::<Vec<_>>()));
            let all_copies: Vec<_> = tiles.iter().map(|&tile| self.copies_of(tile)).collect();
            let middles: Vec<_> = tiles.iter().map(|&tile| self.middle(tile)).collect();
            results.push(self.game.ask_fog(|fog| {
                let states = all_copies.iter().map(|copies| {
                    copies.iter().map(|&copy| fog.state(copy).unwrap() as usize).max()
                });
                states.map(|state| ['.', 'e', 'V'][state.unwrap()]).collect()
            }));
            results.push(self.game.sight(|sight| {
                middles
                    .iter()
                    .map(|&tile| format!("{:.2} ", sight.light_at(tile).unwrap()))
                    .collect()
            }));
        }
        results
    }
}

#[test]
fn sight_fog_light_and_noise_are_those_of_the_repeated_map() {
    for seed in first_seed()..first_seed() + steps(54) {
        let shape = SHAPES[seed as usize % 9];
        let wrap = [MapWrap::X, MapWrap::Y, MapWrap::XY][seed as usize / 9 % 3];
        let rows = random_rows(&mut Rng::with_seed(seed), SIZE, 0.12);
        let [wrapped, repeated] =
            [false, true].map(|is_repeated| Scene::new(shape, wrap, is_repeated, &rows).play(seed));
        for (wrapped, repeated) in wrapped.iter().zip(&repeated) {
            assert_eq!(wrapped, repeated, "seed {seed}: {shape:?} {wrap:?}");
        }
    }
    assert_eq!(warnings(), [""; 0]);
}

fn ring(row: &str) -> (Game, Entity) {
    let mut game = Game::with_assets();
    let map = game.map(&[row]);
    game.set(map, MapWrap::X);
    (game, map)
}

#[test]
fn queries_cross_the_seam() {
    let (mut game, _) = ring(".#....#.....");
    let guard = game.add((Observer::new(4.0), Team(1), at(10, 0)));
    let [over, behind] = [0, 2].map(|x| game.add((Target, at(x, 0))));
    game.update();
    assert!(game.explain(guard, over).is_seen());
    assert!(!game.explain(guard, behind).is_seen());
    game.sight(|sight| {
        assert_eq!(sight.line_of_sight(guard, over), Ok(true));
        assert_eq!(sight.line_of_sight(guard, behind), Ok(false));
        assert_eq!(sight.tile_at(vec2(-1.0, 0.0)).map(|tile| *tile), Ok(uvec2(11, 0)));
        assert_eq!(sight.is_wall(vec2(25.0, 0.0)), Ok(true));
        assert_eq!(sight.who_would_see(uvec2(0, 0), None).unwrap(), [guard]);
        let hit = sight.cast_ray(guard, behind).unwrap().unwrap();
        assert_eq!(hit.distance, 2.5);
    });
}

#[test]
fn an_entity_may_stand_on_any_copy() {
    let (mut game, _) = ring(".#..........");
    game.add((Observer::new(3.0), at(-25, 0)));
    let rat = game.add((Target, at(36, 0)));
    game.update();
    assert!(game.is_visible(rat));
    assert_eq!(game.fog(), ["VV......VVVV"]);
}

#[test]
fn shapes_block_across_the_seam() {
    let (mut game, _) = ring("............");
    game.add((Observer::new(4.0), at(10, 0)));
    let [near, far] = [0, 1].map(|x| game.add((Target, at(x, 0))));
    game.add((Occluder::segment(Vec2::NEG_Y, Vec2::Y), at(0.5, 0)));
    game.update();
    assert_eq!([near, far].map(|target| game.is_visible(target)), [true, false]);
}

#[test]
fn sight_goes_at_most_one_lap() {
    let (mut game, _) = ring("....");
    let eye = game.add((Observer::new(1e6), Sees::all(), at(0, 0)));
    game.add((Target, at(2, 0)));
    game.update();
    assert_eq!(game.the::<Sees>(eye).len(), 1);
    assert_eq!(game.resource::<VisibleTiles>().count(), 4);
}

#[test]
fn a_reveal_and_an_automap_cross_the_seam() {
    let (mut game, _) = ring("............");
    let image = game.resource::<Assets<Image>>().reserve_handle();
    let texture = FogTexture::new(image.clone())
        .with_size(uvec2(7, 1))
        .with_visible(Color::WHITE)
        .with_explored(LinearRgba::RED)
        .with_unexplored(Color::BLACK);
    game.add((Observer::new(1.0), texture, at(0, 0)));
    game.update();
    game.resource_mut::<Explored>().reveal(Area::Circle(uvec2(11, 0).into(), 1.0));
    game.update();
    assert_eq!(game.fog(), ["VV........eV"]);
    let image = game.resource::<Assets<Image>>().get(&image).unwrap();
    let symbol = |x| {
        let color = image.get_color_at(x, 0).unwrap().to_linear();
        ['.', 'e', 'V'][(color.red + color.green).round() as usize]
    };
    assert_eq!((0..7).map(symbol).collect::<String>(), ".eVVV..");
}

#[test]
fn wrapping_can_be_switched_on_and_off_with_no_loss_of_fog() {
    let (mut game, map) = ring("........");
    game.add((Observer::new(1.0), at(0, 0)));
    game.update();
    game.unset::<MapWrap>(map);
    game.update();
    assert_eq!(game.fog(), ["VV.....e"]);
    game.set(map, MapWrap::XY);
    game.update();
    assert_eq!(game.fog(), ["VV.....V"]);
}

#[test]
fn edges_that_do_not_fit_get_a_warning() {
    let mut game = Game::new();
    let grid = MapGrid::new(uvec2(6, 5)).with_shape(GridShape::HexRowOdd);
    let map = game.add((SightMap::default(), grid, MapWrap::Y));
    game.add((Observer::new(1.0), TilePos::new(2, 0)));
    game.run(3);
    assert_one_warning(&[&map.to_string(), "MapWrap"]);
    assert_eq!(game.fog()[4], "......");

    let mut game = Game::new();
    let world = game.add((SightWorld::default(), MapWrap::X));
    game.chunk(world, (0, 0), &["...."]);
    game.run(3);
    assert_one_warning(&["MapWrap"]);
}

#[test]
fn one_who_walks_far_round_the_globe_does_not_land_on_another_map() {
    let (mut game, _) = ring("............");
    let dungeon = game.map(&["...."]);
    game.set(dungeon, (SightMap::named("dungeon"), at(40, 0)));
    game.add((Observer::new(1.0), at(36, 0)));
    game.update();
    assert_eq!(game.fog(), ["VV.........V"]);
}

#[test]
fn no_noise_gets_round_a_wall_that_circles_the_globe() {
    let mut game = Game::new();
    let map = game.map(&["............", "############", "............"]);
    game.set(map, MapWrap::X);
    game.add((Hearing::default(), at(0, 2)));
    let heard = game.record(|heard: &Heard| heard.loudness);
    game.trigger(Noise::new(Vec2::ZERO, 90.0));
    game.update();
    assert_eq!(heard.take(), [0.0; 0]);
}
