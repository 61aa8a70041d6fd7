//! Maps that bevy_ecs_tiled loads from files.

use std::time::Instant;

use bevy_ecs_tiled::prelude::*;

use crate::{harness::*, loading::Folder};

const TILESET: &str = r#"name="tiles" tilewidth="16" tileheight="16" tilecount="40" columns="8"><image source="tiles.png" width="128" height="80"/>"#;

/// A map of 8 × 1 tiles with a wall on the fifth. `extras` are further tilesets and layers.
fn map_file(extras: &str) -> String {
    format!(
        r#"<?xml version="1.0" encoding="UTF-8"?>
<map version="1.10" orientation="orthogonal" renderorder="right-down" width="8" height="1" tilewidth="16" tileheight="16" infinite="0">
<tileset firstgid="1" {TILESET}</tileset>{extras}{}{}</map>"#,
        layer(1, r#"name="Ground""#, "1,1,1,1,1,1,1,1"),
        layer(2, r#"name="Walls""#, "0,0,0,0,2,0,0,0"),
    )
}

fn layer(id: u8, attributes: &str, tiles: &str) -> String {
    format!(
        r#"<layer id="{id}" {attributes} width="8" height="1"><data encoding="csv">{tiles}</data></layer>"#
    )
}

/// A game with the loader and the glue of the `tiled` example.
fn game_in(folder: &Folder, plugin: SightlinePlugin) -> Game {
    let loader = TiledPlugin(TiledPluginConfig { tiled_types_export_file: None, ..default() });
    let mut game = folder.game(plugin, loader);
    game.app.add_systems(Update, find_walls);
    game
}

fn find_walls(tiles: Query<(Entity, &TileTextureIndex), Added<TiledTile>>, mut commands: Commands) {
    for (tile, texture) in &tiles {
        commands.entity(tile).insert_if(Opaque, || texture.0 == 1);
    }
}

fn run_until_walls(game: &mut Game, count: usize) {
    let start = Instant::now();
    while game.all_with::<Opaque>().len() < count {
        assert!(start.elapsed() < seconds(60.0), "the level did not load");
        game.update();
    }
    game.run(3);
}

#[test]
fn an_update_before_the_game_has_found_the_walls_explores_nothing_behind_them() {
    let folder = Folder::new("early", &[("map.tmx", &map_file(""))]);
    let mut game = game_in(&folder, default());
    game.app.add_systems(Update, update_sight.before(find_walls));
    let map = game.resource::<AssetServer>().load("map.tmx");
    game.add((TiledMap(map), FogOfWar::default()));
    game.add((Observer::new(8.5), TilePos::new(1, 0)));
    run_until_walls(&mut game, 1);
    assert_eq!(game.fog(), ["VVVVV..."]);
}

#[test]
fn decoration_does_not_move_the_grid_of_a_world() {
    let sky = "3,3,3,3,3,3,3,3";
    let decorations = [
        String::new(),
        layer(3, r#"name="Sky" parallaxx="0.5""#, sky),
        layer(3, r#"name="Roofs" offsety="-11""#, sky),
        format!(
            r#"<tileset firstgid="41" {}</tileset>"#,
            TILESET.replace("><image", r#"><tileoffset x="9" y="20"/><image"#)
        ),
    ];
    let maps = (0..3).map(|index| {
        format!(
            r#"{{"fileName": "map.tmx", "x": {}, "y": 0, "width": 128, "height": 16}}"#,
            index * 128
        )
    });
    let world_file =
        format!(r#"{{"maps": [{}], "type": "world"}}"#, maps.collect::<Vec<_>>().join(","));
    for decoration in decorations {
        let folder = Folder::new(
            "world",
            &[("map.tmx", &map_file(&decoration)), ("all.world", &world_file)],
        );
        let mut game = game_in(&folder, default());
        let world = game.resource::<AssetServer>().load("all.world");
        game.add((TiledWorld(world), TilemapAnchor::BottomLeft, SightWorld::default()));
        game.add((Camera2d, at(150, 8)));
        game.add((Observer::new(20.0), at(9.5 * 16.0, 8)));
        run_until_walls(&mut game, 3);

        let state_at = |fog: &Fog, x: u8| fog.state_at(vec2(f32::from(x) * 16.0 + 8.0, 8.0));
        let seen = game.ask_fog(|fog| {
            (0..24)
                .filter(|&x| state_at(&fog, x) != Some(TileState::Unexplored))
                .collect::<Vec<_>>()
        });
        assert_eq!(seen, Vec::from_iter(4..=12), "with {decoration}");
    }
}

#[test]
fn a_level_shows_its_walls_wherever_sight_runs_in_the_frame_of_its_load() {
    for runs_in_pre_update in [false, true] {
        let folder = Folder::new("turns", &[("map.tmx", &map_file(""))]);
        let mut game = game_in(&folder, SightlinePlugin::on_demand());
        let has_loaded = |tiles: Query<(), Added<TiledTile>>| !tiles.is_empty();
        if runs_in_pre_update {
            game.app.add_systems(PreUpdate, update_sight.after(TiledPreUpdateSystems::Last));
        } else {
            game.app.add_systems(Update, update_sight.run_if(has_loaded).after(find_walls));
        }
        let map = game.resource::<AssetServer>().load("map.tmx");
        game.add((TiledMap(map), FogOfWar::default()));
        game.add((Observer::new(8.5), TilePos::new(1, 0)));
        run_until_walls(&mut game, 1);
        assert_eq!(game.fog(), ["VVVVV..."]);
    }
}

/// As on the storeys page.
fn stack_groups(layers: Query<(Entity, &Name), Added<TiledLayer>>, mut commands: Commands) {
    for (group, name) in &layers {
        for (storey, floor_height) in [("Street", 0.0), ("Roofs", 3.0)] {
            if name.as_str() == format!("TiledMapGroupLayer({storey})") {
                commands.entity(group).insert((
                    Storey::new(floor_height),
                    SightMap::named(storey),
                    FogOfWar::default(),
                ));
            }
        }
    }
}

#[test]
fn groups_of_layers_become_storeys() {
    let roofs = layer(4, r#"name="Tiles""#, "1,1,0,0,0,0,0,0");
    let text = map_file(r#"<group id="3" name="Street">"#)
        .replace("</map>", &format!(r#"</group><group id="5" name="Roofs">{roofs}</group></map>"#));
    let folder = Folder::new("storeys", &[("map.tmx", &text)]);
    let mut game = game_in(&folder, default());
    game.app.add_systems(Update, stack_groups);
    let map = game.resource::<AssetServer>().load("map.tmx");
    game.add(TiledMap(map));
    game.add((Observer::new(8.5), OnMap::new("Roofs"), TilePos::new(1, 0)));
    run_until_walls(&mut game, 1);
    assert_eq!(game.fog_of("Street"), ["...VV..."]);
    assert_eq!(game.resource::<Explored>().of("Roofs").count(), 2);
    assert_eq!(
        Vec::from_iter(warnings().into_iter().filter(|line| line.contains("bevy_sightline"))),
        [""; 0]
    );
}
