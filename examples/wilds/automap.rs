//! A map that follows the player. It shows far more than is loaded.

use bevy::prelude::*;
use bevy_sightline::prelude::*;

use crate::{Player, common::hud::PANEL};

/// How many tiles each map shows. Odd sides put the player in the very middle.
const SMALL: UVec2 = uvec2(97, 65);
const LARGE: UVec2 = uvec2(321, 193);
/// The side of a tile on the map, in pixels.
const DOT: u32 = 3;

#[derive(Component)]
struct AutomapFrame;

pub fn plugin(app: &mut App) {
    app.add_systems(Startup, spawn).add_systems(Update, (read_scroll, switch_size));
}

fn spawn(player: Single<Entity, With<Player>>, images: Res<Assets<Image>>, mut commands: Commands) {
    // On the player, and with a size, the texture is a window that moves with the player.
    let image = images.reserve_handle();
    commands.entity(*player).insert(
        FogTexture::new(image.clone())
            .with_size(SMALL)
            .with_visible(Color::srgb(0.95, 0.89, 0.7))
            .with_explored(Color::srgb(0.7, 0.62, 0.45))
            .with_unexplored(PANEL.with_alpha(0.94))
            .with_walls(Color::srgb(0.3, 0.33, 0.36)),
    );
    commands.spawn(frame(image));
}

/// R marks the land around the player as explored.
fn read_scroll(
    keys: Res<ButtonInput<KeyCode>>,
    player: Single<&Transform, With<Player>>,
    mut explored: ResMut<Explored>,
) {
    if keys.just_pressed(KeyCode::KeyR) {
        explored.reveal(Area::Around(player.translation.xy(), 16.0.into()));
    }
}

fn switch_size(
    keys: Res<ButtonInput<KeyCode>>,
    mut texture: Single<&mut FogTexture, With<Player>>,
    mut frame: Single<&mut Node, With<AutomapFrame>>,
) {
    if keys.just_pressed(KeyCode::KeyM) {
        let size = if texture.size == Some(SMALL) { LARGE } else { SMALL };
        texture.size = Some(size);
        frame.width = px(size.x * DOT);
        frame.height = px(size.y * DOT);
    }
}

/// Shows the image at the top right, with a red dot for the player in its middle.
fn frame(image: Handle<Image>) -> impl Bundle {
    let dot = (
        Node { width: px(7), height: px(7), ..default() },
        BackgroundColor(Color::srgb(0.9, 0.2, 0.2)),
    );
    (
        AutomapFrame,
        ImageNode::new(image),
        Outline::new(px(2), px(0), Color::srgb(0.7, 0.62, 0.45)),
        Node {
            position_type: PositionType::Absolute,
            top: px(50),
            right: px(12),
            width: px(SMALL.x * DOT),
            height: px(SMALL.y * DOT),
            justify_content: JustifyContent::Center,
            align_items: AlignItems::Center,
            ..default()
        },
        children![dot],
    )
}
