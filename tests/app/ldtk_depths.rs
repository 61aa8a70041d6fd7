//! An LDtk project with levels at several depths, under the glue of the `ldtk` example.

#[path = "../../examples/ldtk/glue.rs"]
mod glue;

use std::time::Instant;

use bevy_ecs_ldtk::prelude::*;
use glue::Depth;
use serde_json::{Value, json};

use crate::{harness::*, loading::Folder};

/// The example's project, and an attic that lies over all of it but is no neighbour of the cellar.
fn project() -> Value {
    let mut project: Value = serde_json::from_str(include_str!("../../assets/keep.ldtk")).unwrap();
    let levels = project["levels"].as_array_mut().unwrap();
    let mut attic = levels[1].clone();
    attic["identifier"] = json!("Attic");
    attic["iid"] = json!("attic");
    attic["uid"] = json!(99);
    attic["worldX"] = json!(320);
    attic["worldDepth"] = json!(1);
    attic["__neighbours"] =
        levels[..2].iter().map(|below| json!({"levelIid": below["iid"], "dir": "<"})).collect();
    for below in &mut levels[..2] {
        below["__neighbours"]
            .as_array_mut()
            .unwrap()
            .push(json!({"levelIid": "attic", "dir": ">"}));
    }
    levels.push(attic);
    project
}

#[test]
fn the_player_is_in_the_right_level_and_has_an_automap_at_every_stop() {
    let project = project();
    let folder = Folder::new("depths", &[("keep.ldtk", &project.to_string())]);
    let mut game = folder.game(default(), (LdtkPlugin, glue::plugin));
    game.set_frame_time(seconds(0.01));
    let ldtk_handle = game.resource::<AssetServer>().load("keep.ldtk").into();
    game.add((
        LdtkWorldBundle { ldtk_handle, ..default() },
        SightWorld::default(),
        FogOverlay::default(),
    ));
    let image = game.resource::<Assets<Image>>().reserve_handle();
    let player =
        game.add((Observer::new(6.0), FogTexture::new(image.clone()).with_size(uvec2(9, 9))));

    // Each stop is a level, and a tile counted from its top left corner. The last ones come back.
    for (index, x, y) in [
        (0, 22, 4),
        (2, 3, 2),
        (2, 22, 8),
        (1, 11, 10),
        (3, 8, 8),
        (0, 25, 8),
        (2, 9, 3),
        (3, 20, 8),
    ] {
        let level = &project["levels"][index];
        let number = |field: &str| level[field].as_i64().unwrap() as i32;
        let position =
            vec2((number("worldX") + 16 * x + 8) as f32, -(number("worldY") + 16 * y + 8) as f32);
        game.set(player, (at(position.x, position.y), Depth(number("worldDepth"))));
        let start = Instant::now();
        while game.sight(|sight| sight.map_at(player).ok() != level["iid"].as_str()) {
            assert!(
                start.elapsed() < seconds(60.0),
                "the player never got to {}",
                level["identifier"]
            );
            game.update();
        }
        game.run(5);

        let walls = &level["layerInstances"][0];
        let width = walls["__cWid"].as_i64().unwrap() as i32;
        game.sight(|sight| {
            assert_eq!(sight.current_map(), Ok(&*format!("depth {}", number("worldDepth"))));
            for column in 0..width {
                let is_wall = walls["intGridCsv"][(y * width + column) as usize] == 1;
                let place = position + Vec2::X * (16 * (column - x)) as f32;
                assert_eq!(
                    sight.is_wall(place),
                    Ok(is_wall),
                    "{} at {column}",
                    level["identifier"]
                );
            }
        });
        assert_eq!(game.ask_fog(|fog| fog.state_at(position)), Some(TileState::Visible));
        assert!(
            game.resource::<Explored>().count() >= game.resource::<VisibleTiles>().count().max(9)
        );
        let automap = game.resource::<Assets<Image>>().get(&image).unwrap();
        assert_eq!(automap.get_color_at(4, 4).unwrap().to_srgba(), Srgba::WHITE);
    }
    let ours: Vec<_> =
        warnings().into_iter().filter(|line| line.contains("bevy_sightline")).collect();
    assert_eq!(ours, [""; 0]);
}

/// As on the storeys page.
fn stack_depths(
    levels: Query<(Entity, &Depth), (Added<Depth>, With<LevelIid>)>,
    mut commands: Commands,
) {
    for (level, depth) in &levels {
        let world =
            SightWorld::named(format!("depth {}", depth.0)).with_open_when_unloaded(depth.0 > 0);
        commands.entity(level).insert((world, Storey::new(3.0 * depth.0 as f32)));
    }
}

#[test]
fn depths_become_storeys_and_the_cellar_is_seen_through_a_hole() {
    let folder = Folder::new("stacked", &[("keep.ldtk", &project().to_string())]);
    let mut game = folder.game(default(), (LdtkPlugin, glue::plugin));
    game.app.add_systems(Update, stack_depths);
    game.set_frame_time(seconds(0.01));
    let ldtk_handle = game.resource::<AssetServer>().load("keep.ldtk").into();
    game.add((LdtkWorldBundle { ldtk_handle, ..default() }, SightWorld::default()));
    // The stairs, which are in the same place on both depths.
    let stairs = at(22.5 * 16.0, -4.5 * 16.0);
    let player = game.add((Observer::new(6.0), Depth(0), stairs));
    let rat = game.add((Target, OnMap::new("depth -1"), stairs));
    let start = Instant::now();
    while game.sight(|sight| sight.explain(player, rat).is_err()) {
        assert!(start.elapsed() < seconds(60.0), "the storeys did not load");
        game.update();
    }
    game.run(5);
    assert_eq!(game.reasons(player, rat), [Reason::Floor]);
    assert_eq!(game.resource::<Explored>().of("depth -1").count(), 0);

    game.add((OpenAir, OnMap::new("depth 0"), stairs));
    game.update();
    assert!(game.is_visible(rat));
    assert_eq!(
        Vec::from_iter(warnings().into_iter().filter(|line| line.contains("bevy_sightline"))),
        [""; 0]
    );
}
