//! The debugger's text, at the side of the screen.

use bevy::{color::palettes::tailwind::*, prelude::*};

use super::{
    SightGizmos,
    controls::DebugKey,
    scene::Scene,
    settings::Settings,
    verdicts::{Verdict, verdicts_of},
};
use crate::{
    knowledge::Awareness,
    placement::Roster,
    render::{Drawing, SightDrawing},
    sight::{ObserverState, Role, Sight, SightError, TargetState},
};

/// How many paragraphs the panel has room for.
const PARAGRAPHS: usize = 12;

/// How many targets are explained in full. The others get a line each.
const EXPLAINED: usize = 2;

/// The panel leaves the right side when the selected observer is further across the screen than this.
const DODGE_LEFT_AT: f32 = 0.6;

/// The panel goes back below this. The gap keeps it from jumping to and fro.
const DODGE_RIGHT_AT: f32 = 0.45;

/// Marks the root node of the panel. Each of its children is one paragraph.
#[derive(Component)]
pub(super) struct Panel;

fn panel() -> impl Bundle {
    let paragraph = || (Text::default(), TextFont { font_size: FontSize::Px(13.0), ..default() });
    let node = Node {
        position_type: PositionType::Absolute,
        top: px(0),
        right: px(0),
        width: px(420),
        max_width: percent(45),
        padding: UiRect::all(px(10)),
        flex_direction: FlexDirection::Column,
        row_gap: px(8),
        ..default()
    };
    (
        (Panel, Drawing, SightDrawing, Name::new("Sight debugger")),
        (node, BackgroundColor(Color::srgba(0.02, 0.02, 0.05, 0.985)), GlobalZIndex(i32::MAX - 64)),
        Children::spawn(SpawnIter((0..PARAGRAPHS).map(move |_| paragraph()))),
    )
}

/// Spawns, fills or despawns the panel.
pub(super) fn write_panel(
    settings: Settings,
    key: Res<DebugKey>,
    sight: Sight,
    observers: Res<Roster<ObserverState>>,
    targets: Res<Roster<TargetState>>,
    awarenesses: Query<&Awareness>,
    panels: Query<(Entity, &Children), With<Panel>>,
    mut texts: Query<(&mut Text, &mut TextColor, &mut Node)>,
    mut commands: Commands,
) {
    let existing = panels.iter().next();
    let Some(gizmos) = settings.active() else {
        if let Some((panel, _)) = existing {
            commands.entity(panel).despawn();
        }
        return;
    };
    let Some((_, children)) = existing else {
        commands.spawn(panel());
        return;
    };

    let mut paragraphs = vec![(heading(gizmos, key.0, &sight), SLATE_300)];
    match gizmos.selected {
        None => paragraphs.push(("Click an observer.".into(), SLATE_50)),
        Some(selected) => {
            paragraphs.push((describe_observer(selected, &sight, &observers), SLATE_50));
            let verdicts = verdicts_of(selected, &sight, &observers, &targets);
            let awareness = awarenesses.get(selected).ok();
            for (rank, verdict) in verdicts.iter().enumerate() {
                let text = describe_verdict(verdict, rank < EXPLAINED, awareness);
                paragraphs.push((text, verdict.color));
            }
        }
    }

    let mut paragraphs = paragraphs.into_iter();
    for &child in children {
        let Ok((mut text, mut color, mut node)) = texts.get_mut(child) else { continue };
        let (new_text, new_color) = paragraphs.next().unwrap_or_default();
        let display = if new_text.is_empty() { Display::None } else { Display::Flex };
        if node.display != display {
            node.display = display;
        }
        text.set_if_neq(Text(new_text));
        color.set_if_neq(TextColor(new_color.into()));
    }
}

fn heading(gizmos: &SightGizmos, key: KeyCode, sight: &Sight) -> String {
    let view = match (gizmos.fog, gizmos.view_as) {
        (false, _) => "no fog".into(),
        (true, Some(team)) => format!("as team {}", team.0),
        (true, None) => "as usual".into(),
    };
    let map = match sight.current_map() {
        Ok("") => "the unnamed one".into(),
        Ok(name) => format!("{name:?}"),
        Err(error @ SightError::WhichMap(_)) => format!("none, since {error}"),
        Err(_) => "none".into(),
    };
    format!("{key:?}: close   Shift+{key:?}: view ({view})\nCurrent map: {map}")
}

fn describe_observer(entity: Entity, sight: &Sight, observers: &Roster<ObserverState>) -> String {
    let Some(ObserverState { vision, .. }) = observers.get(entity) else {
        return sight.inspector.absence(entity, Role::Observer).to_string();
    };
    let name = sight.inspector.label(entity);
    let degrees = vision.fov.to_degrees().min(360.0);
    format!("{name}: team {}, range {:.1}, {degrees:.0} degrees", vision.team.0, vision.range)
}

fn describe_verdict(verdict: &Verdict, is_in_full: bool, awareness: Option<&Awareness>) -> String {
    let Verdict { target, explanation, words, .. } = verdict;
    let mut text = if is_in_full {
        format!("{explanation:#}")
    } else if explanation.is_seen() {
        explanation.headline()
    } else {
        format!("{}: {words}", explanation.headline())
    };
    if let Some(awareness) = awareness {
        let value = awareness.value(*target);
        if value > 0.0 {
            text += &format!("\nMeter: {value:.2}, {:?}", awareness.alertness(*target));
        }
    }
    text
}

/// Moves the panel to the other side when the selected observer would come under it.
pub(super) fn dodge_selected(
    scene: Scene,
    sight: Sight,
    mut panel: Single<&mut Node, With<Panel>>,
) {
    let Some(selected) = scene.settings().selected else { return };
    let Ok((space, position)) = sight.locate_entity(selected) else { return };
    let point = scene.ground(space).at(position.point);
    let across_screen = scene.cameras().find_map(|(camera, transform)| {
        let on_screen = camera.world_to_viewport(transform, point).ok()?;
        Some(on_screen.x / camera.logical_target_size()?.x)
    });
    let Some(across_screen) = across_screen else { return };

    let is_at_right = panel.right != Val::Auto;
    let is_in_the_way =
        if is_at_right { across_screen > DODGE_LEFT_AT } else { across_screen < DODGE_RIGHT_AT };
    if is_in_the_way {
        let Node { left, right, .. } = &mut **panel;
        std::mem::swap(left, right);
    }
}
