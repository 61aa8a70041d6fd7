//! Shows what the guards think: meters, the colour of each cone, and where they believe the thief to be.

use bevy::{color::palettes::tailwind::*, prelude::*, sprite::Anchor};
use bevy_sightline::prelude::*;

use crate::{
    Heist, Play,
    common::{
        art::{Art, Sheet},
        hud::{self, Status},
    },
    guards::Guard,
    saves::SaveNews,
    thief::{CROUCHED, Thief},
    tricks::{Bomb, Coin},
};

const HELP: &str = "WASD: run   C: crouch   Q: throw the coin   Space: smoke   E: light switch   \
                    F5: save   F9: load   R: restart";
/// The size of a full meter.
const METER: Vec2 = vec2(14.0, 2.0);

/// The bar over this observer.
#[derive(Component)]
struct Meter(Entity);

/// An outline of the thief, where this observer is about to look.
#[derive(Component)]
struct Belief(Entity);

#[derive(Component)]
struct Banner;

/// A short message that takes the place of the goal.
#[derive(Resource, Default)]
struct News {
    text: &'static str,
    until_seconds: f32,
}

pub fn plugin(app: &mut App) {
    let show = (show_awareness, show_beliefs, show_banner, write_status);
    app.init_resource::<News>()
        .add_systems(Startup, (hud::spawn(HELP), spawn_banner))
        .add_systems(Update, (add_cones_and_meters, show).chain().after(Play::Manor))
        .add_observer(note_save);
}

/// Gives each guard and camera a drawn cone, a [`Meter`] and a [`Belief`].
fn add_cones_and_meters(
    added: Query<Entity, Added<Awareness>>,
    sheet: Res<Sheet>,
    mut commands: Commands,
) {
    for observer in &added {
        // The zone is the part of the cone in which even a thief who crouches is seen.
        let cone = DrawCone::new(SKY_300.with_alpha(0.08))
            .with_zone_color(SKY_100.with_alpha(0.1))
            .with_zone_height(CROUCHED)
            .with_falloff(0.15)
            .with_outline(Color::NONE, 0.5);
        commands.entity(observer).insert(cone);

        let bar = (Sprite::from_color(Color::NONE, METER), Anchor::CENTER_LEFT);
        let frame = (
            Sprite::from_color(GRAY_950, METER + 2.0),
            Transform::from_xyz(METER.x / 2.0, 0.0, -0.1),
        );
        commands.spawn((Meter(observer), bar, children![frame]));

        let outline = sheet.tinted(Art::Thief, RED_400.with_alpha(0.4));
        commands.spawn((Belief(observer), outline, Visibility::Hidden));
    }
}

/// Colours each cone and meter by the observer's alertness, and fills the meter.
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
        cone.outline_color = color.with_alpha(0.3).into();
        cone.awareness_color = color.with_alpha(0.25).into();

        // The value goes from 0 to 1.
        let value = awareness.value(*thief);
        bar.color = color.into();
        bar.custom_size = Some(METER * vec2(value, 1.0));
        transform.translation = observer.translation + vec3(-METER.x / 2.0, 11.0, 5.0);
        *visibility = if value > 0.0 { Visibility::Visible } else { Visibility::Hidden };
    }
    Ok(())
}

fn show_beliefs(
    guards: Query<&Guard>,
    mut beliefs: Query<(&Belief, &mut Transform, &mut Visibility)>,
) {
    for (belief, mut transform, mut visibility) in &mut beliefs {
        let lead = guards.get(belief.0).ok().and_then(|guard| guard.lead);
        if let Some(lead) = lead {
            transform.translation = lead.place.extend(2.5);
            *visibility = Visibility::Visible;
        } else {
            *visibility = Visibility::Hidden;
        }
    }
}

fn spawn_banner(mut commands: Commands) {
    let label = hud::label("", 40.0, Node { top: percent(42), width: percent(100), ..default() });
    commands.spawn((Banner, label, TextLayout::justify(Justify::Center), Visibility::Hidden));
}

fn show_banner(heist: Res<Heist>, banner: Single<(&mut Text, &mut Visibility), With<Banner>>) {
    let (mut text, mut visibility) = banner.into_inner();
    visibility.set_if_neq(if *heist == Heist::On {
        Visibility::Hidden
    } else {
        Visibility::Visible
    });
    let outcome = if *heist == Heist::Won { "You got away with the gem!" } else { "Caught!" };
    text.set_if_neq(Text(format!("{outcome}\nR: play again   F9: load")));
}

fn note_save(message: On<SaveNews>, time: Res<Time>, mut news: ResMut<News>) {
    *news = News { text: message.0, until_seconds: time.elapsed_secs() + 2.0 };
}

fn write_status(
    time: Res<Time>,
    news: Res<News>,
    thief: Single<&Thief>,
    coin: Single<&Coin>,
    bombs: Query<&Bomb>,
    mut status: Single<&mut Text, With<Status>>,
) {
    let goal = if time.elapsed_secs() < news.until_seconds {
        news.text
    } else if thief.has_gem {
        "Get back to the green circle."
    } else {
        "Steal the gem. Guards hear you run."
    };
    let coins = u8::from(**coin == Coin::InPocket);
    let bombs = bombs.iter().filter(|bomb| bomb.seconds_left.is_none()).count();
    status.set_if_neq(Text(format!("{goal}   Coin: {coins}   Smoke bombs: {bombs}")));
}
