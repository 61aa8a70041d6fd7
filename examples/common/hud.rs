//! Text on the screen.

use bevy::prelude::*;

/// The background of text and minimaps.
pub const PANEL: Color = Color::srgba(0.04, 0.04, 0.08, 0.85);

/// Marks the text at the top left.
#[derive(Component)]
pub struct Status;

/// Returns a system that spawns an empty [`Status`], and a line of help at the bottom.
pub fn spawn(help: &'static str) -> impl Fn(Commands) {
    move |mut commands| {
        commands.spawn((
            Status,
            label("", 18.0, Node { top: px(0), max_width: percent(80), ..default() }),
        ));
        commands.spawn(label(
            &format!("{help}   F3: debugger"),
            15.0,
            Node { bottom: px(0), width: percent(100), ..default() },
        ));
    }
}

/// Text on a dark panel, placed by `node`.
pub fn label(text: &str, size: f32, node: Node) -> impl Bundle + use<> {
    (
        Text::new(text),
        TextFont { font_size: FontSize::Px(size), ..default() },
        TextColor(Color::srgb(0.93, 0.91, 0.85)),
        Node {
            position_type: PositionType::Absolute,
            padding: UiRect::axes(px(12), px(8)),
            ..node
        },
        BackgroundColor(PANEL),
    )
}
