//! A room that is closed by any mix of shapes and wall tiles lets nothing in or out.

mod houses;
mod touching;

use crate::harness::*;

const SIZE: UVec2 = uvec2(24, 22);
/// The centres of the room's corner walls.
const ROOM: IRect = IRect { min: ivec2(6, 5), max: ivec2(17, 15) };

/// Builds the room's ring of tiles from runs of walls and of shapes. Each shape stays within its run.
fn build_room(game: &mut Game, rng: &mut Rng, world: impl Fn(Vec2) -> Vec2) -> MapWalls {
    let mut walls = MapWalls::new(SIZE);
    let corners = [ROOM.min, ROOM.min.with_x(ROOM.max.x), ROOM.max, ROOM.max.with_x(ROOM.min.x)];
    for side in 0..4 {
        let (mut tile, end) = (corners[side], corners[(side + 1) % 4]);
        let step = (end - tile).signum();
        while tile != end {
            walls.set(tile.as_uvec2(), true);
            let length = (rng.i32(-2..7).min(tile.chebyshev_distance(end) as i32 - 1)).max(0);
            let (along, across) = (step.as_vec2(), step.perp().as_vec2());
            let mut depth = || rng.choice([-0.5, 0.5, 0.0, rng.clone().f32() - 0.5]).unwrap();
            let points = [0.0, length as f32 / 2.0, length as f32]
                .map(|it| tile.as_vec2() + along * (it + 0.5) + across * depth());
            let [a, middle, b] = points.map(&world);
            let shapes = match rng.u8(..4) {
                _ if length == 0 => vec![],
                0 => vec![Occluder::segment(a, b)],
                1 => vec![Occluder::polyline([a, middle, b])],
                2 => vec![Occluder::segment(a, middle), Occluder::segment(b, middle)],
                _ => vec![Occluder::polygon([a, middle, b])],
            };
            shapes.into_iter().for_each(|shape| _ = game.add((shape, at(0, 0))));
            tile += step * (length + 1);
        }
    }
    walls
}

#[test]
fn neither_sight_nor_fog_nor_light_gets_in_or_out() {
    // In the first a pillar touches a polygon, and in the second a disc just touches a line.
    for seed in [52, 91].into_iter().chain(0..steps(40)) {
        let (mut game, rng) = (Game::new(), &mut Rng::with_seed(seed));
        let shape = [GridShape::Square, GridShape::Diamond][seed as usize % 2];
        let world = |point: Vec2| match shape {
            GridShape::Square => point * 16.0,
            _ => vec2(point.x + point.y, point.y - point.x) * 8.0,
        };
        let mut walls = build_room(&mut game, rng, world);
        // A wall is seen by another rule than a floor, so there are pillars on both sides.
        (0..12).for_each(|_| walls.set((rng.u32(..SIZE.x), rng.u32(..SIZE.y)), true));
        let grid = MapGrid::new(SIZE).with_shape(shape).with_tile_size(Vec2::splat(16.0));
        game.add((grid, walls.clone(), Ambient(0.0)));

        let is_in = |tile: UVec2| ROOM.inflate(-1).contains(tile.as_ivec2());
        let is_out = |tile: UVec2| !ROOM.contains(tile.as_ivec2());
        let sides: [&dyn Fn(UVec2) -> bool; 2] =
            if seed % 4 < 2 { [&is_in, &is_out] } else { [&is_out, &is_in] };
        let tiles =
            || (0..SIZE.element_product()).map(|index| uvec2(index % SIZE.x, index / SIZE.x));
        let mut place = |side: usize| {
            let tile = rng.choice(Vec::from_iter(
                tiles().filter(|&it| sides[side](it) && walls.contains(it) == Some(false)),
            ));
            let point = world(tile.unwrap().as_vec2() + (vec2(rng.f32(), rng.f32()) - 0.5) * 0.99);
            at(point.x, point.y)
        };
        for index in 0..24 {
            let eye = game.add((
                Observer::new(40.0),
                Perception::default().with_dark_range(40.0),
                LightSource::new(40.0),
                place(0),
            ));
            game.set_if(index % 3 == 0, eye, ExactSight);
        }
        let targets = Vec::from_iter((0..60).map(|index| {
            game.add((Target, TargetRadius::new(f32::from(index % 2 == 0) * 0.45), place(1)))
        }));
        game.update();

        assert!(targets.iter().all(|&target| !game.is_visible(target)), "seed {seed}");
        let fog = game.fog();
        let seen_on = |side: usize| {
            tiles()
                .filter(|&it| {
                    sides[side](it) && fog[it.y as usize].as_bytes()[it.x as usize] != b'.'
                })
                .collect::<Vec<_>>()
        };
        assert!(seen_on(0).len() > 60);
        assert_eq!(seen_on(1), [], "seed {seed}");
        game.sight(|sight| {
            assert!(
                tiles().filter(|&it| sides[1](it)).all(|it| sight.light_at(it) == Ok(0.0)),
                "seed {seed}"
            )
        });
    }
}

#[test]
fn a_ring_of_hexes_with_thin_walls_in_its_gaps_is_closed_too() {
    for seed in 0..steps(30) {
        let (mut game, rng) = (Game::new(), &mut Rng::with_seed(seed));
        let (middle, world) =
            (ivec2(9, 9), |cell: Vec2| vec2(cell.x + cell.y / 2.0, cell.y * 0.75));
        let steps_out =
            |cell: IVec2| (cell - middle).extend((cell - middle).element_sum()).abs().max_element();
        let directions = [(1, 0), (0, 1), (-1, 1), (-1, 0), (0, -1), (1, -1)].map(IVec2::from);
        let mut walls = MapWalls::new(uvec2(19, 19));
        for (side, along) in (0..6).flat_map(|side| (0..4).map(move |along| (side, along))) {
            let step = directions[(side + 2) % 6];
            let cell = middle + directions[side] * 4 + step * along;
            if along == 0 || rng.bool() {
                walls.set(cell.as_uvec2(), true);
            } else {
                let [a, b] = [-0.5, 0.5].map(|it| world(cell.as_vec2() + step.as_vec2() * it));
                game.add((Occluder::segment(a, b), at(0, 0)));
            }
        }
        game.add((MapGrid::new(uvec2(19, 19)).with_shape(GridShape::HexRow), walls));
        for _ in 0..20 {
            let cell =
                middle + directions[rng.usize(..6)] * rng.i32(0..3) + directions[rng.usize(..6)];
            let point = world(cell.as_vec2() + (vec2(rng.f32(), rng.f32()) - 0.5) * 0.64);
            game.add((Observer::new(20.0), at(point.x, point.y)));
        }
        game.update();
        let furthest =
            game.resource::<VisibleTiles>().iter().map(|tile| steps_out(tile.as_ivec2())).max();
        assert_eq!(furthest, Some(4), "seed {seed}");
    }
}
