//! The status line, the help and the minimap.

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_sightline::prelude::*;

use crate::{
    common::{
        hud::{self, PANEL, Status},
        plan::Plan,
    },
    floor::Depth,
    plans::FLOORS,
    player::Player,
};

const HELP: &str = "WASD: walk, open doors   Space: shut   X: explore   C: cone   \
                    O: fog by tile   F5: save   F9: load";

/// The side of a tile on the minimap, in pixels.
const DOT: u32 = 5;

/// The image that each floor's `FogTexture` draws into.
#[derive(Resource)]
pub struct Minimap(pub Handle<Image>);

#[derive(Component)]
struct MinimapFrame;

#[derive(Component)]
struct YouAreHere;

/// A message that shows for a few seconds.
#[derive(Resource, Default)]
pub struct News {
    text: String,
    timer: Timer,
}

impl News {
    pub fn tell(&mut self, text: impl Into<String>) {
        *self = Self { text: text.into(), timer: Timer::from_seconds(4.0, TimerMode::Once) };
    }
}

pub fn plugin(app: &mut App) {
    app.init_resource::<News>()
        .add_systems(Startup, (hud::spawn(HELP), spawn_minimap))
        .add_systems(Update, (write_status, fit_minimap));
}

fn write_status(
    depth: Res<Depth>,
    explored: Res<Explored>,
    time: Res<Time>,
    in_sight: Single<&Sees>,
    mut news: ResMut<News>,
    mut status: Single<&mut Text, With<Status>>,
) {
    let (name, plan) = FLOORS[depth.0];
    let percent = percent_explored(plan, &explored);
    let mut text = format!("{name}: {percent}% explored, {} in sight", in_sight.len());

    news.timer.tick(time.delta());
    if !news.timer.is_finished() {
        text = format!("{text}\n{}", news.text);
    }
    status.set_if_neq(Text(text));
}

/// Walls do not count, since those deep in the rock can never be seen.
fn percent_explored(plan: Plan, explored: &Explored) -> usize {
    let mut total = 0;
    let mut known = 0;
    for (tile, symbol) in plan.tiles() {
        if symbol == '#' {
            continue;
        }
        total += 1;
        if explored.contains(tile.as_uvec2()) == Some(true) {
            known += 1;
        }
    }
    100 * known / total
}

fn spawn_minimap(mut images: ResMut<Assets<Image>>, mut commands: Commands) {
    let image = images.add(Image::transparent());
    let position_type = PositionType::Absolute;
    commands.spawn((
        (MinimapFrame, ImageNode::new(image.clone()), BackgroundColor(PANEL)),
        Outline::new(px(2), px(0), Color::srgb(0.3, 0.33, 0.45)),
        Node { position_type, top: px(10), right: px(10), ..default() },
        children![(
            (YouAreHere, BackgroundColor(Color::srgb(1.0, 0.2, 0.2))),
            Node { position_type, width: px(DOT), height: px(DOT), ..default() },
        )],
    ));
    commands.insert_resource(Minimap(image));
}

fn fit_minimap(
    depth: Res<Depth>,
    player: Single<&TilePos, With<Player>>,
    mut frame: Single<&mut Node, With<MinimapFrame>>,
    mut dot: Single<&mut Node, (With<YouAreHere>, Without<MinimapFrame>)>,
) {
    let size = depth.plan().size() * DOT;
    frame.width = px(size.x);
    frame.height = px(size.y);
    dot.left = px(player.x * DOT);
    dot.bottom = px(player.y * DOT);
}
