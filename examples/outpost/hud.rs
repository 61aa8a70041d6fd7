//! Puts the rules on the screen: signs on the land, and how the selected unit stands.

use bevy::{color::palettes::tailwind::*, prelude::*};
use bevy_sightline::prelude::*;

use crate::{
    common::{
        art::TILE,
        hud::{self, Status},
    },
    house::Floor,
    scenery::Gem,
    squad::{CROUCHING, Selected},
};

const HELP: &str = "WASD: move   Mouse: plan   Tab: next unit   C: crouch   E: gate   V: storeys   \
                    Reach the gem unseen.";

const SIGNS: [(&str, Vec2); 8] = [
    ("Slip under\nthe bridge", vec2(22.6, 10.5)),
    ("A cliff hides its top from below,\nbut not what flies", vec2(6.5, 13.0)),
    ("Climb a tower\nto see further", vec2(3.0, 6.3)),
    ("Crouch behind\nlow walls", vec2(11.0, 11.8)),
    ("A hill hides\nwhat is behind it", vec2(15.5, 1.4)),
    ("A tower looks\nover the fence", vec2(30.0, 5.6)),
    ("The gate\nswings", vec2(25.6, 12.3)),
    ("Only the hawk and the heights see over a fence", vec2(31.5, 17.3)),
];

pub fn plugin(app: &mut App) {
    app.add_systems(Startup, (hud::spawn(HELP), spawn_signs)).add_systems(Update, write_status);
}

/// Text is laid out large and scaled down, to stay sharp under the zoomed camera.
fn sign(text: &str, tile: Vec2) -> impl Bundle + use<> {
    (
        Text2d::new(text),
        TextFont { font_size: FontSize::Px(13.0), ..default() },
        TextLayout::justify(Justify::Center),
        TextBackgroundColor(hud::PANEL.with_alpha(0.6)),
        Transform::from_translation((tile * TILE).extend(6.5)).with_scale(Vec3::splat(0.5)),
    )
}

fn spawn_signs(mut commands: Commands) {
    for (text, tile) in SIGNS {
        commands.spawn(sign(text, tile));
    }
}

/// Rings the selected unit, and says how it stands.
fn write_status(
    selected: Res<Selected>,
    sight: Sight,
    units: Query<(&Name, &Height, &Floor, &Transform)>,
    gems: Query<(), With<Gem>>,
    mut status: Single<&mut Text, With<Status>>,
    mut gizmos: Gizmos,
) -> Result {
    let (name, &height, &floor, sprite) = units.get(**selected)?;
    gizmos.circle_2d(sprite.translation.xy(), 0.7 * TILE, AMBER_200);
    let stance = match floor {
        _ if height == CROUCHING => "crouching",
        Floor::Roof => "flying",
        Floor::Upstairs => "standing upstairs",
        Floor::Ground => "standing",
    };
    let ground = sight.elevation_at(**selected).unwrap_or(0.0);
    let won = if gems.is_empty() { "You have the gem. The outpost is yours!   " } else { "" };
    let text = format!("{won}{name}, {stance}: height {} on ground {ground}", height.0);
    status.set_if_neq(Text(text));
    Ok(())
}
