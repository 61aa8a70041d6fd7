//! The frontier, remembered kinds of terrain, map stations and magic maps.

use bevy::math::CompassQuadrant::East;

use crate::harness::*;

const EXPLORED_5: &str = include_str!("../../fixtures/explored-v5.json");
const WATER: Terrain = Terrain(1);
const LADDER: Terrain = Terrain(200);

fn frontier(game: &mut Game) -> Vec<[u32; 2]> {
    game.update();
    game.ask_fog(|fog| sorted(fog.frontier()))
}

/// `#` is a remembered wall, a digit the last one of a kind, and a space is unexplored.
fn memory_of(explored: &Explored, scope: (&str, Team), length: u32) -> String {
    let known = explored.of(scope);
    let symbol = |x| match (known.is_wall((x, 0)), known.terrain((x, 0))) {
        (Some(true), _) => '#',
        (_, Some(Terrain::PLAIN)) => '.',
        (_, Some(Terrain(kind))) => char::from(b'0' + kind % 10),
        (_, None) => ' ',
    };
    (0..length).map(symbol).collect()
}

#[test]
fn the_frontier_offers_a_shut_door_until_what_is_behind_it_is_known() {
    let mut game = Game::new();
    game.map(&["######", "#..#.#", "######"]);
    game.add((Observer::new(9.0), at(1, 1)));
    assert_eq!(frontier(&mut game), [[0; 2]; 0]);
    game.add((Passage::Door, at(3, 1)));
    assert_eq!(frontier(&mut game), [[3, 1]]);
    game.resource_mut::<Explored>().reveal(Area::All);
    assert_eq!(frontier(&mut game), [[0; 2]; 0]);
}

#[test]
fn the_frontier_stops_at_a_thin_wall_but_not_at_a_thin_door() {
    let mut game = Game::new();
    let map = game.map(&["....."; 3]);
    game.set(
        map,
        MapEdges::from_fn(uvec2(5, 3), |tile| (tile.x == 2 && tile.y != 1).then_some(East)),
    );
    let door = game.add((Occluder::edge(East), at(2, 1)));
    game.add((Observer::new(9.0), at(1, 1)));
    assert_eq!(frontier(&mut game), [[0; 2]; 0]);
    game.set(door, Passage::Door);
    assert_eq!(frontier(&mut game), [[3, 1]]);
}

/// A world, in which the player has seen water that has since dried up, and a map that is still to come.
fn caves() -> Game {
    let mut game = Game::new();
    let world = game.add((SightWorld::named("caves"), Transform::IDENTITY));
    game.chunk(world, (0, 0), &["......"]);
    let player = game.add((Observer::new(1.0), at(1, 0)));
    let pool = game.add((WATER, Covers(uvec2(3, 1)), at(1, 0)));
    game.update();
    game.set(player, at(3, 0));
    game.update();
    game.despawn(pool);
    game.add((LADDER, at(4, 0)));
    let mut explored = game.resource_mut::<Explored>();
    explored.of_mut("caves").chart_walls(Area::Positions(vec![vec2(8.0, 0.0)]));
    explored
        .of_mut("caves")
        .chart_floor(Area::Rect(uvec2(3, 0).into(), uvec2(9, 0).into()), Terrain(7));
    explored.of_mut("crypt").chart_floor(Area::Tiles(vec![uvec2(1, 0).into()]), WATER);
    game.update();
    game
}

#[test]
fn kinds_are_remembered_as_last_seen_or_as_charted_and_are_saved() {
    let game = caves();
    let explored = game.resource::<Explored>();
    assert_eq!(memory_of(explored, ("caves", Team(0)), 11), "11..0777#7 ");
    let from_bytes = postcard::from_bytes(&postcard::to_allocvec(explored).unwrap()).unwrap();

    for loaded in [from_bytes, serde_json::from_str::<Explored>(EXPLORED_5).unwrap()] {
        let mut game = Game::new();
        game.insert_resource(loaded);
        let world = game.add((SightWorld::named("caves"), Transform::IDENTITY));
        game.chunk(world, (6, 0), &["#..."]);
        game.add((SightMap::named("crypt"), MapGrid::new(uvec2(3, 1)), at(50, 0)));
        game.update();
        assert_eq!(memory_of(game.resource(), ("caves", Team(0)), 11), "11..0777#7 ");
        assert_eq!(memory_of(game.resource(), ("crypt", Team(0)), 3), " 1 ");

        // What is seen replaces the plan.
        game.add((Observer::new(1.0), at(7, 0)));
        game.resource_mut::<Explored>()
            .of_mut("caves")
            .forget(Area::Tiles(vec![uvec2(0, 0).into()]));
        game.update();
        assert_eq!(memory_of(game.resource(), ("caves", Team(0)), 11), " 1..07#..7 ");
    }
}

#[test]
fn kinds_stay_on_their_tiles_through_a_save_on_every_layout() {
    for layout in TILEMAP_TYPES {
        let build = || {
            let mut game = Game::new();
            let tiles = game.tilemap(&["......"; 6], (SightMap::named("lake"), layout));
            (game, tiles)
        };
        let (mut game, tiles) = build();
        game.set(tiles.at(1, 5), WATER);
        game.set(tiles.at(5, 2), LADDER);
        game.resource_mut::<Explored>().reveal(Area::All);
        game.run(2);
        let save = serde_json::to_string(game.resource::<Explored>()).unwrap();

        let (mut other, _) = build();
        other.insert_resource(serde_json::from_str::<Explored>(&save).unwrap());
        other.run(2);
        let explored = other.resource::<Explored>();
        let marked = explored.iter().filter(|&tile| explored.terrain(tile) != Some(Terrain::PLAIN));
        assert_eq!(sorted(marked), [[1, 5], [5, 2]], "{layout:?}");
        assert_eq!(serde_json::to_string(explored).unwrap(), save, "{layout:?}");
    }
}

#[test]
fn an_automap_has_a_colour_for_each_kind_also_where_nothing_is_loaded() {
    let mut game = Game::with_assets();
    let world = game.add((SightWorld::named("caves"), Transform::IDENTITY));
    game.chunk(world, (0, 0), &["..."]);
    let image = game.resource::<Assets<Image>>().reserve_handle();
    let texture = FogTexture::new(image.clone())
        .with_size(uvec2(5, 1))
        .with_explored(Color::WHITE)
        .with_walls(Srgba::RED);
    game.add((
        Observer::new(1.0),
        texture,
        TerrainColors::default().with(WATER, Srgba::BLUE),
        at(2, 0),
    ));
    game.add((WATER, at(1, 0)));
    game.update();
    let mut explored = game.resource_mut::<Explored>();
    explored.of_mut("caves").chart_walls(Area::Positions(vec![vec2(3.0, 0.0)]));
    explored.of_mut("caves").chart_floor(Area::Positions(vec![vec2(4.0, 0.0)]), WATER);
    game.update();
    let data = game.resource::<Assets<Image>>().get(&image).unwrap().data.clone().unwrap();
    let pixels: Vec<_> = data.chunks(4).map(|pixel| [pixel[0] / 250, pixel[2] / 250]).collect();
    assert_eq!(pixels, [[0, 0], [0, 1], [1, 1], [1, 0], [0, 1]]);
}

#[test]
fn a_magic_map_skips_solid_rock() {
    let mut game = Game::new();
    game.map(&["########", "#..#####", "########", "########"]);
    game.update();
    let rooms = game.sight(|sight| sight.rooms_in(Area::All)).unwrap();
    game.resource_mut::<Explored>().reveal(rooms);
    game.update();
    assert_eq!(game.fog(), ["eeee....", "eeee....", "eeee....", "........"]);
}

#[test]
fn the_walls_of_a_grid_become_doors_and_walls_again() {
    let mut game = Game::new();
    let map = game.map(&["..#.."]);
    game.add((Observer::new(9.0), Team(1), at(0, 0)));
    let finds_cover = |game: &mut Game| {
        game.update();
        game.sight(|sight| sight.nearest_unseen_tile(uvec2(1, 0), Team(1), 9.0, None))
            .unwrap()
            .is_some()
    };
    assert!(!finds_cover(&mut game));
    game.set(map, Passage::Door);
    assert!(finds_cover(&mut game));
    game.unset::<Passage>(map);
    assert!(!finds_cover(&mut game));
}
