//! `Explored` goes into a save like any other serde value, and loading replaces the resource.

use std::error::Error;

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_sightline::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{common::storage, floor::Depth, hud::News, plans::FLOORS, player::Player};

const FILE: &str = "dungeon-save.json";

#[derive(Serialize, Deserialize)]
struct Save {
    floor: usize,
    player: UVec2,
    /// The fog of every floor, with the walls and doors as they were last seen.
    explored: Explored,
}

pub fn plugin(app: &mut App) {
    app.add_systems(Update, save_or_load);
}

fn save_or_load(
    keys: Res<ButtonInput<KeyCode>>,
    mut depth: ResMut<Depth>,
    mut explored: ResMut<Explored>,
    mut news: ResMut<News>,
    mut player: Single<&mut TilePos, With<Player>>,
) {
    if keys.just_pressed(KeyCode::F5) {
        let save = Save { floor: depth.0, player: (**player).into(), explored: explored.clone() };
        match write(&save) {
            Ok(()) => news.tell(format!("Saved to {FILE}.")),
            Err(error) => news.tell(format!("Cannot save to {FILE}: {error}")),
        }
    } else if keys.just_pressed(KeyCode::F9) {
        match read() {
            Ok(save) => {
                *explored = save.explored;
                depth.0 = save.floor;
                **player = save.player.into();
                news.tell("Loaded.");
            }
            Err(error) => news.tell(format!("Cannot load {FILE}: {error}")),
        }
    }
}

fn write(save: &Save) -> Result<(), Box<dyn Error>> {
    storage::write(FILE, &serde_json::to_string_pretty(save)?)
}

fn read() -> Result<Save, Box<dyn Error>> {
    let save: Save = serde_json::from_str(&storage::read(FILE)?)?;
    match FLOORS.get(save.floor) {
        Some((_, plan)) if plan.symbol(save.player.as_ivec2()) != '#' => Ok(save),
        _ => Err("the player is on no floor".into()),
    }
}
