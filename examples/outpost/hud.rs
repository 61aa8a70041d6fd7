//! Puts the rules on the screen: signs on the land, and what each sentry makes of the selected unit.

use bevy::{color::palettes::tailwind::*, prelude::*};
use bevy_sightline::{Height, LastSeen, Reason, prelude::*};

use crate::{
    common::{
        art::TILE,
        hud::{self, Status},
    },
    sentries::Sentry,
    squad::{CROUCHING, FLYING, Selected},
    terrain::Gem,
};

const HELP: &str = "WASD or arrows: move   Tab: next unit   C: crouch   E: gate   \
                    Reach the gem. A unit that is watched for too long goes back to camp.";

const SIGNS: [(&str, Vec2); 7] = [
    ("A cliff hides its top from below,\nbut not what flies", vec2(6.5, 13.0)),
    ("Climb a tower\nto see further", vec2(3.0, 6.3)),
    ("Crouch behind\nlow walls", vec2(11.0, 11.8)),
    ("A hill hides\nwhat is behind it", vec2(15.5, 1.4)),
    ("A tower looks\nover the fence", vec2(30.0, 5.6)),
    ("The gate\nswings", vec2(25.6, 12.3)),
    ("Only the hawk and the heights see over a fence", vec2(31.5, 17.3)),
];

/// The words on the line of sight from this sentry.
#[derive(Component)]
struct Verdict(Entity);

pub fn plugin(app: &mut App) {
    app.add_systems(Startup, (hud::spawn(HELP), spawn_signs))
        .add_systems(Update, (write_status, (spawn_verdicts, show_verdicts).chain()));
}

fn spawn_verdicts(sentries: Query<Entity, Added<Sentry>>, mut commands: Commands) {
    for sentry in &sentries {
        commands.spawn((Verdict(sentry), sign("", Vec2::ZERO)));
    }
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
    SIGNS.into_iter().for_each(|(text, tile)| _ = commands.spawn(sign(text, tile)));
}

fn write_status(
    (selected, sight): (Res<Selected>, Sight),
    (units, gems): (Query<(&Name, &Height, &Transform)>, Query<(), With<Gem>>),
    mut status: Single<&mut Text, With<Status>>,
    mut gizmos: Gizmos,
) -> Result {
    let (name, &height, sprite) = units.get(**selected)?;
    gizmos.circle_2d(sprite.translation.xy(), 0.7 * TILE, AMBER_200);
    let stance = match height {
        _ if height == CROUCHING => "crouching",
        _ if height == FLYING => "flying",
        _ => "standing",
    };
    let ground = sight.elevation_at(**selected).unwrap_or(0.0);
    let won = if gems.is_empty() { "You have the gem. The outpost is yours!   " } else { "" };
    let text = format!("{won}{name}, {stance}: height {} on ground {ground}", height.0);
    status.set_if_neq(Text(text));
    Ok(())
}

/// Draws the line from each known sentry in range, as far as it gets.
fn show_verdicts(
    (selected, sight, last_seen): (Res<Selected>, Sight, Res<LastSeen>),
    bodies: Query<(&Transform, Has<Visible>), Without<Verdict>>,
    mut verdicts: Query<(&Verdict, &mut Text2d, &mut TextColor, &mut Transform)>,
    mut gizmos: Gizmos,
) -> Result {
    let unit = bodies.get(**selected)?.0.translation.xy();
    for (&Verdict(sentry), mut text, mut color, mut place) in &mut verdicts {
        let (post, is_visible) = bodies.get(sentry)?;
        let is_known = is_visible || last_seen.get(Team(0), sentry).is_some();
        let explanation = sight.explain(sentry, **selected).ok();
        let Some(seen) = explanation.filter(|it| it.in_range && (is_known || it.is_seen())) else {
            text.0.clear();
            continue;
        };
        let (words, tint) = match seen.reasons().last() {
            None => ("sees you!", RED_400),
            Some(Reason::Cover) => ("stopped by cover", LIME_300),
            Some(Reason::Ground) => ("stopped by the ground", LIME_300),
            Some(Reason::HighGround) => ("you are on high ground", LIME_300),
            Some(Reason::Wall) => ("stopped by a tree", LIME_300),
            Some(_) => ("looks away", AMBER_300),
        };
        let end = sight.cast_ray(sentry, **selected)?.map_or(unit, |hit| hit.point);
        gizmos.line_2d(post.translation.xy(), end, tint);
        gizmos.cross_2d(end, 2.0, tint);
        (text.0, color.0) = (words.into(), tint.into());
        place.translation = (post.translation.xy().midpoint(end) + Vec2::Y * 6.0).extend(10.0);
    }
    Ok(())
}
