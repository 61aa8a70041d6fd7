//! `FogTexture`: an automap, and fog for the materials of a 3D game.

use bevy::image::ImageSampler;

use crate::harness::*;

fn texture(game: &Game) -> FogTexture {
    let image = game.resource::<Assets<Image>>().reserve_handle();
    FogTexture::new(image).with_walls(LinearRgba::RED)
}

/// Top row first. `#` is a wall in sight, and `+` one that is remembered.
pub fn picture(game: &Game, entity: Entity) -> Vec<String> {
    let image =
        game.resource::<Assets<Image>>().get(&game.the::<FogTexture>(entity).image).unwrap();
    let symbol = |pixel: &[u8]| match pixel[..2] {
        [255, 255] => 'V',
        [255, 0] => '#',
        [0, 0] => '.',
        [_, 0] => '+',
        _ => 'e',
    };
    let rows = image.data.as_ref().unwrap().chunks(4 * image.width() as usize);
    rows.map(|row| row.chunks(4).map(symbol).collect()).collect()
}

#[test]
fn a_window_follows_its_entity_and_keeps_the_walls_of_what_is_unloaded_also_after_a_load() {
    for is_named in [false, true] {
        let mut game = Game::with_assets();
        let world = game.add(SightWorld::default());
        let west = game.chunk(world, (-4, 0), &["#...", "..##"]);
        game.set_if(is_named, west, SightMap::named("west"));
        game.chunk(world, (0, 0), &["....", "####"]);
        let player =
            game.add((Observer::new(4.0), texture(&game).with_size(uvec2(9, 2)), at(0, 0)));
        game.update();
        assert_eq!(picture(&game, player), ["#VVVVVVV.", "........."]);

        game.set(player, texture(&game).with_size(uvec2(11, 3)));
        game.update();
        let before = picture(&game, player);
        assert_eq!(before[..2], ["...######..", ".#VVVVVVV.."]);

        game.despawn(west);
        game.set(player, at(1, 0));
        game.update();
        let after = ["..++####...", "+eeeVVVV...", "..........."];
        assert_eq!(picture(&game, player), after);

        let save = serde_json::to_string(game.resource::<Explored>()).unwrap();
        let mut game = Game::with_assets();
        let world = game.add(SightWorld::default());
        game.chunk(world, (0, 0), &["....", "####"]);
        game.insert_resource(serde_json::from_str::<Explored>(&save).unwrap());
        let player =
            game.add((Observer::new(4.0), texture(&game).with_size(uvec2(11, 3)), at(1, 0)));
        game.update();
        assert_eq!(picture(&game, player), after);
    }
}

#[test]
fn each_team_remembers_the_walls_that_it_last_saw() {
    for is_world in [false, true] {
        let mut game = Game::with_assets();
        let root = game.add(at(0, 0));
        game.set_if(is_world, root, SightWorld::default());
        let map = game.chunk(root, (0, 0), &["..#.."]);
        let eyes = [0, 1].map(|team| game.add((Observer::new(2.0), Team(team), at(0, 0))));
        let views = [0, 1]
            .map(|team| game.add((texture(&game).with_size(uvec2(5, 1)), Team(team), at(2, 0))));
        game.update();
        game.set(eyes[0], Observer::new(0.0));
        game.update();
        game.get_mut::<MapWalls>(map).unwrap().set((2, 0), false);
        game.get_mut::<MapWalls>(map).unwrap().set((4, 0), true);
        game.resource_mut::<Explored>().reveal(Area::All);
        game.update();
        assert_eq!(views.map(|view| picture(&game, view)), [["Ve+e+"], ["VVV.."]]);

        let save = serde_json::to_string(game.resource::<Explored>()).unwrap();
        game.insert_resource(serde_json::from_str::<Explored>(&save).unwrap());
        game.update();
        assert_eq!(picture(&game, views[0]), ["Ve+e+"]);
    }
}

#[test]
fn the_transform_finds_the_pixel_of_each_tile_on_every_layout() {
    for kind in TILEMAP_TYPES {
        let mut game = Game::with_assets();
        let place = at(30, -7).with_rotation(Quat::from_rotation_z(0.4));
        let tiles = game.tilemap(
            &["......"; 5],
            (SightMap::default(), kind, TilemapGridSize::new(16.0, 12.0), place),
        );
        game.set(tiles.map, texture(&game).with_smooth(true));
        game.add((Observer::new(0.0), TilePos::new(4, 3)));
        game.update();
        let centre = game.sight(|sight| sight.tile_center((4, 3))).unwrap();
        let (rows, texture) = (picture(&game, tiles.map), game.the::<FogTexture>(tiles.map));
        let pixel = texture.uv_from_world().transform_point2(centre)
            * vec2(rows[0].len() as f32, rows.len() as f32);
        assert!(pixel.fract().abs_diff_eq(Vec2::splat(0.5), 1e-3), "{kind:?}: {pixel}");
        assert_eq!(rows[pixel.y as usize].find('V'), Some(pixel.x as usize), "{kind:?}");
        assert_eq!(
            game.resource::<Assets<Image>>().get(&texture.image).unwrap().sampler,
            ImageSampler::linear()
        );
    }
}

#[test]
fn the_image_is_modified_only_when_a_pixel_changes() {
    let mut game = Game::with_assets();
    let world = game.add(SightWorld::default());
    game.chunk(world, (0, 0), &["........................"]);
    let view = game.add((texture(&game).with_size(uvec2(3, 1)), at(1, 0)));
    let scout = game.add((Observer::new(0.0), at(20, 0)));
    game.run(3);
    let mut uploads_at = |x| {
        game.resource_mut::<Messages<AssetEvent<Image>>>().clear();
        game.set(scout, at(x, 0));
        game.update();
        game.resource::<Messages<AssetEvent<Image>>>().len()
    };
    assert_eq!([21, 5, 2, 2].map(&mut uploads_at), [0, 0, 1, 0]);
    assert_eq!(picture(&game, view), ["..V"]);
}

#[test]
fn a_size_that_is_missing_or_bad_gets_one_warning() {
    for (size, fault) in
        [(None, "with_size"), (Some(uvec2(0, 5)), "1 to 8192"), (Some(UVec2::MAX), "1 to 8192")]
    {
        let mut game = Game::with_assets();
        let world = game.add(SightWorld::default());
        game.chunk(world, (0, 0), &["."]);
        let mut bad = texture(&game);
        bad.size = size;
        let view = game.add(bad);
        game.run(3);
        assert_one_warning(&[&format!("Entity {view} "), fault]);
    }
}
