//! `Explored` holds the fog and the remembered walls of the whole world, loaded or not.

use std::error::Error;

use bevy::prelude::*;
use bevy_sightline::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{News, Player, common::storage};

const FILE: &str = "wilds-save.json";

/// Beyond this, an `f32` is too coarse to walk on.
const MAX_DISTANCE: f32 = 1e7;

#[derive(Serialize, Deserialize)]
struct Save {
    player: Vec2,
    explored: Explored,
}

pub fn plugin(app: &mut App) {
    app.add_systems(PreUpdate, save_or_load.after(bevy::input::InputSystems));
}

fn save_or_load(
    keys: Res<ButtonInput<KeyCode>>,
    mut explored: ResMut<Explored>,
    mut news: ResMut<News>,
    mut player: Single<&mut Transform, With<Player>>,
) {
    if keys.just_pressed(KeyCode::F5) {
        let save = Save { player: player.translation.xy(), explored: explored.clone() };
        news.0 = match write(&save) {
            Ok(length) => format!("Saved {length} bytes."),
            Err(error) => format!("Cannot save to {FILE}: {error}"),
        };
    } else if keys.just_pressed(KeyCode::F9) {
        match read() {
            Ok(save) => {
                // Loading replaces the resource. The plugin does the rest.
                *explored = save.explored;
                player.translation = save.player.extend(player.translation.z);
                news.0 = "Loaded.".into();
            }
            Err(error) => news.0 = format!("Cannot load {FILE}: {error}"),
        }
    }
}

/// Returns how many bytes were written.
fn write(save: &Save) -> Result<usize, Box<dyn Error>> {
    let text = serde_json::to_string_pretty(save)?;
    storage::write(FILE, &text)?;
    Ok(text.len())
}

fn read() -> Result<Save, Box<dyn Error>> {
    let save: Save = serde_json::from_str(&storage::read(FILE)?)?;
    if save.player.length() < MAX_DISTANCE {
        Ok(save)
    } else {
        Err("the player is too far from the start".into())
    }
}
