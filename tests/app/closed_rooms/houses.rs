//! Random rooms between a floor and a roof, with eyes, lamps and noises all round them and on their walls.

use crate::harness::*;

const SIZE: UVec2 = uvec2(20, 18);
/// The centres of the room's corner tiles.
const ROOM: IRect = IRect { min: ivec2(5, 4), max: ivec2(14, 13) };
const STOREYS: [(&str, f32); 3] = [("below", 0.0), ("middle", 2.5), ("above", 5.0)];
const ROOM_STOREY: usize = 1;
const ROOM_HEIGHT: f32 = 2.5;

/// A place on a storey.
type Place = (usize, Vec2);

struct House {
    game: Game,
    rng: Rng,
    /// The line that the walls follow. It runs through the centres of the wall tiles.
    outline: Vec<Vec2>,
    /// The parts of that which are thin walls.
    thin_walls: Vec<[Vec2; 2]>,
    /// The wall tiles and the low walls of the ring.
    ring: Vec<IVec2>,
}

fn on(storey: usize, point: Vec2) -> impl Bundle {
    (OnMap::new(STOREYS[storey].0), at(point.x, point.y))
}

impl House {
    fn new(seed: u64) -> Self {
        let (game, rng) = (Game::new(), Rng::with_seed(seed));
        let mut house = Self { game, rng, outline: vec![], thin_walls: vec![], ring: vec![] };
        let corners =
            [ROOM.min, ROOM.min.with_x(ROOM.max.x), ROOM.max, ROOM.max.with_x(ROOM.min.x)];
        for side in 0..4 {
            house.build_side(corners[side], corners[(side + 1) % 4]);
        }
        house.lay_floors();
        house.add_clutter();
        house
    }

    /// Posts, with runs of thin walls between them that wander off the grid.
    fn build_side(&mut self, mut tile: IVec2, end: IVec2) {
        let step = (end - tile).signum();
        while tile != end {
            let post = self.game.add((Opaque, on(ROOM_STOREY, tile.as_vec2())));
            // A low wall closes the room if it reaches the roof.
            self.game.set_if(self.rng.u8(..4) == 0, post, Height(ROOM_HEIGHT));
            self.ring.push(tile);
            self.outline.push(tile.as_vec2());

            let length = self.rng.i32(-2..6).clamp(0, tile.chebyshev_distance(end) as i32 - 1);
            if length > 0 {
                let points = [0.0, length as f32 / 2.0, length as f32].map(|along| {
                    let across =
                        [-0.45, 0.0, 0.45, 0.9 * (self.rng.f32() - 0.5)][self.rng.usize(..4)];
                    tile.as_vec2() + step.as_vec2() * (along + 0.5) + step.perp().as_vec2() * across
                });
                self.game.add((Occluder::polyline(points), on(ROOM_STOREY, Vec2::ZERO)));
                self.outline.extend(points);
                self.thin_walls.extend([[points[0], points[1]], [points[1], points[2]]]);
            }
            tile += step * (length + 1);
        }
    }

    /// The floor and the roof cover the room, but not always its wall tiles. Beyond it they are patchy.
    fn lay_floors(&mut self) {
        for (name, floor_height) in STOREYS {
            let covers_walls = self.rng.bool();
            let share_of_floor = self.rng.f32() * 0.4;
            let floor = MapFloor::from_fn(SIZE, |tile| match tile.as_ivec2() {
                tile if self.ring.contains(&tile) => covers_walls || name == "middle",
                tile => ROOM.contains(tile) || self.rng.f32() < share_of_floor,
            });
            let storey = (SightMap::named(name), Storey::new(floor_height));
            self.game.add((storey, MapGrid::new(SIZE), floor, Ambient(0.0)));
        }
    }

    fn add_clutter(&mut self) {
        for _ in 0..14 {
            let (storey, point) = self.any_place();
            let clutter = self.game.add(on(storey, point));
            let size = 0.1 + 0.4 * self.rng.f32();
            // A shape that holds a point of a thin wall would be a way through it for one who is in it.
            let is_on_ring = storey == ROOM_STOREY && self.distance_to_outline(point) < 1.3;
            match self.rng.u8(..4) {
                0 if !is_on_ring => self.game.set(clutter, Opaque),
                1 if !is_on_ring => self.game.set(clutter, (Opaque, Opening::new(0.5, 1.5))),
                2 => self.game.set(clutter, (Occluder::circle(size), Height(0.6))),
                _ => self.game.set(clutter, Occluder::rectangle(Vec2::splat(size))),
            }
        }
    }

    fn edges(&self) -> impl Iterator<Item = (Vec2, Vec2)> {
        self.outline.iter().copied().zip(self.outline.iter().copied().cycle().skip(1))
    }

    fn distance_to_outline(&self, point: Vec2) -> f32 {
        let distances =
            self.edges().map(|(a, b)| Segment2d::new(a, b).closest_point(point).distance(point));
        distances.fold(f32::MAX, f32::min)
    }

    fn is_inside(&self, (storey, point): Place) -> bool {
        let crossings = self.edges().filter(|(a, b)| {
            (a.y > point.y) != (b.y > point.y)
                && point.x < a.x + (b.x - a.x) * (point.y - a.y) / (b.y - a.y)
        });
        storey == ROOM_STOREY && crossings.count() % 2 == 1
    }

    fn beside_a_thin_wall(&mut self, gap: f32) -> Option<Vec2> {
        let &[a, b] = self.rng.choice(&self.thin_walls)?;
        let side = if self.rng.bool() { gap } else { -gap };
        Some(a.lerp(b, 0.05 + 0.9 * self.rng.f32()) + (b - a).normalize().perp() * side)
    }

    /// Half of the places are very near to a thin wall, or over or under one.
    fn any_place(&mut self) -> Place {
        let storey = [0, 1, 1, 1, 2][self.rng.usize(..5)];
        let gap = [0.03, 0.1, 0.3][self.rng.usize(..3)];
        let anywhere = vec2(self.rng.f32(), self.rng.f32()) * (SIZE - 1).as_vec2();
        (storey, self.beside_a_thin_wall(gap).filter(|_| self.rng.bool()).unwrap_or(anywhere))
    }

    /// A place that is in no wall of the room, and so is on just one side.
    fn place_on_side(&mut self, is_inside: bool) -> Place {
        loop {
            let place @ (storey, point) = self.any_place();
            let is_in_wall = self.ring.contains(&point.round().as_ivec2())
                || self.distance_to_outline(point) < 0.02;
            if self.is_inside(place) == is_inside && !(storey == ROOM_STOREY && is_in_wall) {
                return place;
            }
        }
    }

    /// An eye, a lamp and a noise at one place.
    fn add_source(&mut self, (storey, point): Place) {
        let height = Height([0.3, 1.0, 1.0, 4.0][self.rng.usize(..4)]);
        let eye = (Observer::new(30.0), Perception::default().with_dark_range(30.0));
        let source = self.game.add((eye, LightSource::new(30.0), height, on(storey, point)));
        self.game.set_if(self.rng.bool(), source, ExactSight);
        self.game.trigger(Noise::new(SightPoint::on_map(STOREYS[storey].0, point), 60.0));
    }

    fn add_witnesses(&mut self, is_inside: bool) -> Vec<Entity> {
        let add_witness = |_| {
            let (storey, point) = self.place_on_side(is_inside);
            let height = Height([0.3, 1.0, 1.0, 4.0][self.rng.usize(..4)]);
            let radius = TargetRadius::new([0.0, 0.4][self.rng.usize(..2)]);
            self.game.add((Target, Hearing::default(), height, radius, on(storey, point)))
        };
        (0..30).map(add_witness).collect()
    }

    /// Which of sight, light and noise have reached any of some witnesses.
    fn reached(&mut self, witnesses: &[Entity], hearers: &[Entity]) -> [Option<Entity>; 3] {
        let game = &mut self.game;
        let find = |test: &mut dyn FnMut(Entity) -> bool| {
            witnesses.iter().copied().find(|&witness| test(witness))
        };
        [
            find(&mut |witness| game.is_visible(witness)),
            find(&mut |witness| game.sight(|sight| sight.light_at(witness)).unwrap() > 0.0),
            find(&mut |witness| hearers.contains(&witness)),
        ]
    }

    /// The explored tiles that lie wholly on one side.
    fn explored_on_side(&self, is_inside: bool) -> Vec<(usize, UVec2)> {
        let mut tiles = Vec::new();
        for (storey, (name, _)) in STOREYS.into_iter().enumerate() {
            for tile in self.game.resource::<Explored>().of(name).iter() {
                let tile = uvec2(tile.x, tile.y);
                let is_in_room =
                    storey == ROOM_STOREY && ROOM.inflate(-1).contains(tile.as_ivec2());
                let is_out = storey != ROOM_STOREY || !ROOM.contains(tile.as_ivec2());
                if if is_inside { is_in_room } else { is_out } {
                    tiles.push((storey, tile));
                }
            }
        }
        tiles
    }

    fn describe(&self, witnesses: [Option<Entity>; 3]) -> [Option<(OnMap, Vec2)>; 3] {
        let place_of = |witness| {
            (
                self.game.the::<OnMap>(witness).clone(),
                self.game.the::<Transform>(witness).translation.xy(),
            )
        };
        witnesses.map(|witness| witness.map(place_of))
    }
}

#[test]
fn no_sight_fog_light_or_noise_crosses_the_walls_the_floor_or_the_roof() {
    for seed in (first_seed()..).take(steps(40) as usize) {
        let mut house = House::new(seed);
        let is_from_inside = seed % 2 == 0;
        let near = house.add_witnesses(is_from_inside);
        let far = house.add_witnesses(!is_from_inside);
        let log = house.game.record(|heard: &Heard| heard.hearer);
        house.game.update();
        for _ in 0..10 {
            let place = house.place_on_side(is_from_inside);
            house.add_source(place);
        }
        house.game.update();

        let hearers = log.take();
        assert!(house.reached(&near, &hearers).iter().all(Option::is_some), "seed {seed}");
        assert!(house.explored_on_side(is_from_inside).len() > 30, "seed {seed}");
        let leaks = house.reached(&far, &hearers);
        assert_eq!(
            house.describe(leaks),
            [None, None, None],
            "sight, light and noise with seed {seed}"
        );
        assert_eq!(house.explored_on_side(!is_from_inside), [], "seed {seed}");
    }
}

#[test]
fn what_is_right_on_a_wall_reaches_one_side_at_most() {
    for seed in (first_seed()..).take(steps(60) as usize) {
        let mut house = House::new(seed);
        let sides = [true, false].map(|is_inside| house.add_witnesses(is_inside));
        let log = house.game.record(|heard: &Heard| heard.hearer);
        house.game.update();
        let Some(point) = house.beside_a_thin_wall(0.0) else { continue };
        house.add_source((ROOM_STOREY, point));
        house.game.update();

        let hearers = log.take();
        let reached = sides.map(|side| house.reached(&side, &hearers));
        let is_reached = reached.map(|side| side.iter().any(Option::is_some));
        assert_ne!(
            is_reached,
            [true; 2],
            "seed {seed} at {point}: {:?}",
            reached.map(|side| house.describe(side))
        );
        let is_explored =
            [true, false].map(|is_inside| !house.explored_on_side(is_inside).is_empty());
        assert_ne!(is_explored, [true; 2], "seed {seed}");
    }
}
