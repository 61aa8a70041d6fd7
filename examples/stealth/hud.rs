//! Shows what the guards think: meters, the colour of each cone, their memory, and their reasons.

use bevy::{color::palettes::tailwind::*, prelude::*, sprite::Anchor};
use bevy_sightline::{DrawCone, LastSeen, prelude::*};

use crate::{
    GUARDS, Heist, Prop,
    common::{
        art::{Art, Sheet},
        hud::{self, Status},
    },
    guards::Guard,
    thief::Thief,
};

const HELP: &str = "WASD or arrows: sneak   E: light switch   Space: smoke bomb   \
                    X: why the nearest guard sees you or not   R: restart";
const METER: Vec2 = vec2(14.0, 2.0);

/// The bar over this observer.
#[derive(Component)]
struct Meter(Entity);

/// An outline of the thief, where the guards last saw one.
#[derive(Component)]
struct Memory;

pub fn plugin(app: &mut App) {
    app.add_systems(Startup, (hud::spawn(HELP), spawn_memory))
        .add_systems(OnEnter(Heist::Won), banner("You got away with the gem!"))
        .add_systems(OnEnter(Heist::Lost), banner("Caught!"))
        .add_systems(Update, (show_awareness, show_memory, write_status))
        .add_observer(spawn_meter);
}

fn banner(text: &'static str) -> impl Fn(Commands) {
    move |mut commands| {
        let node = Node { top: percent(42), width: percent(100), ..default() };
        let label = hud::label(&format!("{text}\nPress R to play again."), 40.0, node);
        commands.spawn((Prop, label, TextLayout::justify(Justify::Center)));
    }
}

fn spawn_meter(added: On<Add, Awareness>, mut commands: Commands) {
    commands.spawn((
        (Prop, Meter(added.entity), Sprite::from_color(Color::NONE, METER), Anchor::CENTER_LEFT),
        children![(
            Sprite::from_color(GRAY_950, METER + 2.0),
            Transform::from_xyz(METER.x / 2.0, 0.0, -0.1)
        )],
    ));
}

fn show_awareness(
    thief: Single<Entity, With<Thief>>,
    mut observers: Query<(&Transform, &Awareness, &mut DrawCone), Without<Meter>>,
    mut meters: Query<(&Meter, &mut Transform, &mut Sprite, &mut Visibility)>,
) -> Result {
    for (meter, mut transform, mut bar, mut visibility) in &mut meters {
        let (observer, awareness, mut cone) = observers.get_mut(meter.0)?;
        let color = match awareness.alertness(*thief) {
            Alertness::Unaware => SKY_100,
            Alertness::Suspicious => AMBER_400,
            Alertness::Alerted => RED_500,
        };
        let value = awareness.value(*thief);
        cone.color = color.with_alpha(0.14 + 0.2 * value).into();
        (bar.color, bar.custom_size) = (color.into(), Some(METER * vec2(value, 1.0)));
        transform.translation = observer.translation + vec3(-METER.x / 2.0, 11.0, 5.0);
        *visibility = if value > 0.0 { Visibility::Visible } else { Visibility::Hidden };
    }
    Ok(())
}

fn spawn_memory(sheet: Res<Sheet>, mut commands: Commands) {
    commands.spawn((Memory, sheet.tinted(Art::Thief, RED_400.with_alpha(0.5)), Visibility::Hidden));
}

fn show_memory(
    last_seen: Res<LastSeen>,
    memory: Single<(&mut Transform, &mut Visibility), With<Memory>>,
) {
    let (mut transform, mut visibility) = memory.into_inner();
    *visibility = Visibility::Hidden;
    for sighting in last_seen.iter(GUARDS) {
        (transform.translation, *visibility) = (sighting.position.extend(2.5), Visibility::Visible);
    }
}

fn write_status(
    (keys, sight): (Res<ButtonInput<KeyCode>>, Sight),
    thief: Single<(Entity, &Thief)>,
    guards: Query<Entity, With<Guard>>,
    mut status: Single<&mut Text, With<Status>>,
    mut explains: Local<bool>,
) {
    *explains ^= keys.just_pressed(KeyCode::KeyX);
    let (entity, Thief { bombs, has_gem }) = *thief;
    let explanations = guards.iter().filter_map(|guard| sight.explain(guard, entity).ok());
    let text = match explanations.min_by(|a, b| a.distance.total_cmp(&b.distance)) {
        Some(nearest) if *explains => nearest.to_string(),
        _ if *has_gem => format!("Get back to the green circle.   Smoke bombs: {bombs}"),
        _ => format!("Steal the gem. Shadows and bushes hide you.   Smoke bombs: {bombs}"),
    };
    status.set_if_neq(Text(text));
}
