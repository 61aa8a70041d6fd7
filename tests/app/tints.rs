//! `TileColor` under fog.

use crate::harness::*;

const MOSS: Color = Color::srgba(0.3, 0.7, 0.1, 0.6);

/// The tiles are explored, visible and unexplored, in that order.
fn three_states() -> (Game, Tiles, Entity) {
    let mut game = Game::new();
    let tiles = game.tilemap(&["..."], FogOfWar::default());
    let player = game.add((Observer::new(0.0), at(0, 0)));
    game.update();
    game.set(player, at(1, 0));
    game.update();
    assert_eq!(game.tints(&tiles), ["eV."]);
    (game, tiles, player)
}

#[test]
fn a_colour_assigned_under_fog_stays_hidden_and_comes_back_exactly() {
    for color in [MOSS, Color::BLACK, Color::hsla(40.0, 0.3, 0.4, 1.0), Color::NONE] {
        let (mut game, tiles, player) = three_states();
        tiles.rows[0].iter().for_each(|&tile| game.set(tile, TileColor(color)));
        game.run(2);
        assert_eq!(game.color(tiles.at(2, 0)), Color::BLACK.with_alpha(color.alpha()));
        assert_eq!(game.the::<TileBaseColor>(tiles.at(0, 0)).0, color);

        game.set(player, Observer::new(5.0));
        game.update();
        assert!(tiles.rows[0].iter().all(|&tile| game.color(tile) == color), "{color:?}");
    }
}

#[test]
fn partial_edits_go_to_the_base_colour() {
    let (mut game, tiles, player) = three_states();
    game.get_mut::<TileColor>(tiles.at(0, 0)).unwrap().0.set_alpha(0.5);
    game.get_mut::<TileBaseColor>(tiles.at(2, 0)).unwrap().0 = MOSS;
    game.update();
    game.set(player, Observer::new(5.0));
    game.update();
    assert_eq!(game.color(tiles.at(0, 0)), Color::WHITE.with_alpha(0.5));
    assert_eq!(game.color(tiles.at(2, 0)), MOSS);
}

#[test]
fn only_tiles_whose_look_changes_are_written() {
    let (mut game, tiles, player) = three_states();
    game.set(player, at(2, 0));
    let mut written = game.written_in_update::<TileColor>();
    written.sort_by_key(|&tile| game.the::<TilePos>(tile).x);
    assert_eq!(written, [tiles.at(1, 0), tiles.at(2, 0)]);

    game.get_mut::<FogOfWar>(tiles.map).unwrap().visible = MOSS;
    assert_eq!(game.written_in_update::<TileColor>(), [tiles.at(2, 0)]);
    game.set(player, at(0, 0));
    assert_eq!(game.written_in_update::<TileVisible>(), []);
}

#[test]
fn turning_fog_off_or_removing_it_restores_colours_and_keeps_walls() {
    let mut game = Game::new();
    let tiles = game.tilemap(&[".#."], FogOfWar::default().with_fade(seconds(9.0)));
    game.set(tiles.at(2, 0), TileColor(MOSS));
    game.add((Observer::new(5.0), at(0, 0)));
    for enabled in [true, false, true] {
        game.get_mut::<FogOfWar>(tiles.map).unwrap().enabled = enabled;
        game.update();
        assert_eq!(game.color(tiles.at(2, 0)) == MOSS, !enabled);
    }
    game.unset::<FogOfWar>(tiles.map);
    game.update();
    assert_eq!(game.color(tiles.at(2, 0)), MOSS);
    assert!(!game.entity(tiles.at(2, 0)).contains::<TileBaseColor>());
    assert_eq!(game.fog(), ["VV."]);
}

#[test]
fn a_tile_whose_tilemap_is_gone_is_never_written() {
    let (mut game, tiles, player) = three_states();
    game.despawn(tiles.map);
    game.set(player, at(2, 0));
    game.tilemap(&["..."], FogOfWar::default());
    let written = game.written_in_update::<TileColor>();
    assert!(tiles.rows[0].iter().all(|tile| !written.contains(tile)));
}

#[test]
fn tiles_that_come_late_or_move_are_tinted_at_once() {
    let (mut game, mut tiles, player) = three_states();
    game.despawn(tiles.at(2, 0));
    game.update();
    tiles.rows[0][2] = game.add(TileBundle {
        position: TilePos::new(2, 0),
        tilemap_id: TilemapId(tiles.map),
        ..default()
    });
    game.update();
    assert_eq!(game.tints(&tiles), ["eV."]);

    for (x, tints) in [(2, ".V."), (0, "eV.")] {
        game.set(tiles.at(0, 0), TilePos::new(x, 0));
        game.update();
        assert_eq!(game.tints(&tiles), [tints]);
    }
    game.set(player, at(2, 0));
    game.update();
    assert_eq!(game.tints(&tiles), ["eeV"], "a tile that another passed over is still known");
}

#[test]
fn a_fade_takes_as_long_at_any_frame_rate() {
    let brightness = |rate: u32| {
        let (mut game, tiles, player) = three_states();
        game.get_mut::<FogOfWar>(tiles.map).unwrap().fade = seconds(1.0);
        game.set_frame_time(seconds(1.0) / rate);
        game.set(player, at(2, 0));
        game.run(rate as usize / 2);
        let halfway = game.color(tiles.at(2, 0)).luminance();
        game.run(rate as usize / 2 + 1);
        assert_eq!(game.tints(&tiles), ["eeV"]);
        assert_eq!(game.written_in_update::<TileColor>(), []);
        halfway
    };
    let (slow, fast) = (brightness(30), brightness(240));
    assert!(0.05 < slow && slow < 0.5 && (slow - fast).abs() < 1e-4, "{slow} and {fast}");
}

#[test]
fn a_texture_that_changes_out_of_sight_keeps_its_last_seen_look() {
    let (mut game, tiles, player) = three_states();
    let textures = |game: &Game| [0, 1].map(|x| game.the::<TileTextureIndex>(tiles.at(x, 0)).0);
    (0..2).for_each(|x| game.set(tiles.at(x, 0), LastSeenTexture::default()));
    game.update();
    (0..2).for_each(|x| game.set(tiles.at(x, 0), TileTextureIndex(7)));
    game.run(2);
    assert_eq!(textures(&game), [0, 7]);
    assert_eq!(game.the::<LastSeenTexture>(tiles.at(0, 0)).actual(), Some(TileTextureIndex(7)));

    game.set(player, at(0, 0));
    game.set(tiles.at(1, 0), TileTextureIndex(3));
    game.update();
    assert_eq!(textures(&game), [7, 7]);
    game.unset::<LastSeenTexture>(tiles.at(1, 0));
    assert_eq!(textures(&game), [7, 3]);
}

#[test]
fn a_colour_assigned_in_any_early_frame_comes_back() {
    for frames in 0..3 {
        let mut game = Game::new();
        let tiles = game.tilemap(&["."], FogOfWar::default());
        game.run(frames);
        game.set(tiles.at(0, 0), TileColor(MOSS));
        game.run(2);
        game.add((Observer::new(1.0), at(0, 0)));
        game.update();
        assert_eq!(game.color(tiles.at(0, 0)), MOSS, "after {frames} frames");
    }
}

#[test]
fn fog_that_was_disabled_catches_up() {
    let mut game = Game::new();
    let level = game.add(FogOfWar::default());
    let tiles = game.tilemap(&["..."], (SightMap::default(), ChildOf(level)));
    let player = game.add((Observer::new(0.0), at(0, 0)));
    game.run(2);
    game.set(level, Disabled);
    game.set(player, at(1, 0));
    game.run(2);
    game.unset::<Disabled>(level);
    game.update();
    assert_eq!(game.tints(&tiles), ["eV."]);
}

#[test]
fn fog_removed_from_a_disabled_tilemap_is_gone_once_it_is_back() {
    let (mut game, tiles, _) = three_states();
    game.set(tiles.map, Disabled);
    game.update();
    game.unset::<FogOfWar>(tiles.map);
    assert_eq!(game.written_in_update::<TileColor>(), []);
    game.unset::<Disabled>(tiles.map);
    game.update();
    assert_eq!(game.tints(&tiles), ["VVV"]);
}

#[test]
fn another_teams_view_does_not_fade_in_over_the_last_ones() {
    let (mut game, tiles, _) = three_states();
    game.get_mut::<FogOfWar>(tiles.map).unwrap().fade = seconds(9.0);
    game.add((Observer::new(0.0), at(0, 0)));
    game.update();
    game.add((Observer::new(0.0), Team(1), at(2, 0)));
    game.insert_resource(LocalTeam(Team(1)));
    game.update();
    assert_eq!(game.tints(&tiles), ["..V"]);
}

#[test]
fn each_tint_multiplies_the_tiles_own_colour() {
    let (mut game, tiles, _) = three_states();
    let own = TileColor(Color::linear_rgba(0.5, 0.25, 1.0, 0.5));
    tiles.rows[0].iter().for_each(|&tile| game.set(tile, own));
    let fog = FogOfWar::default()
        .with_explored(LinearRgba::RED)
        .with_visible(LinearRgba::GREEN)
        .with_unexplored(LinearRgba::BLUE.with_alpha(0.5));
    game.set(tiles.map, fog);
    game.update();
    assert_eq!(
        [0, 1, 2].map(|x| game.color(tiles.at(x, 0)).to_linear().to_f32_array()),
        [[0.5, 0.0, 0.0, 0.5], [0.0, 0.25, 0.0, 0.5], [0.0, 0.0, 1.0, 0.25]]
    );
}
