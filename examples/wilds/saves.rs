//! `Explored` holds the fog and the remembered walls of the whole world, loaded or not.

use std::error::Error;

use bevy::prelude::*;
use bevy_sightline::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{News, Player, common::storage};

const FILE: &str = "wilds-save.json";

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
    (mut explored, mut news): (ResMut<Explored>, ResMut<News>),
    mut player: Single<&mut Transform, With<Player>>,
) {
    if keys.just_pressed(KeyCode::F5) {
        news.0 = match write(&Save { player: player.translation.xy(), explored: explored.clone() })
        {
            Ok(length) => format!("Saved {length} bytes."),
            Err(error) => format!("Cannot save to {FILE}: {error}"),
        };
    } else if keys.just_pressed(KeyCode::F9) {
        news.0 = match read() {
            Ok(save) => {
                (player.translation, *explored) =
                    (save.player.extend(player.translation.z), save.explored);
                "Loaded.".into()
            }
            Err(error) => format!("Cannot load {FILE}: {error}"),
        };
    }
}

fn write(save: &Save) -> Result<usize, Box<dyn Error>> {
    let text = serde_json::to_string_pretty(save)?;
    storage::write(FILE, &text).map(|()| text.len())
}

fn read() -> Result<Save, Box<dyn Error>> {
    let save: Save = serde_json::from_str(&storage::read(FILE)?)?;
    if save.player.length() < 1e7 {
        Ok(save)
    } else {
        Err("the player is too far from the start".into())
    }
}
