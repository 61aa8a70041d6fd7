//! Meters, levels and their timing.

use Alertness::{Alerted, Suspicious, Unaware};

use crate::harness::*;

fn post() -> (Game, Entity, Entity) {
    let mut game = Game::new();
    let observer = Observer::new(10.0).with_fov_degrees(90.0);
    let guard = game.add((observer, Team(1), Awareness::default(), at(0, 0)));
    let thief = game.add((Target, at(0, 0)));
    (game, guard, thief)
}

fn meter(game: &Game, guard: Entity, thief: Entity) -> f32 {
    game.the::<Awareness>(guard).value(thief)
}

#[test]
fn it_fills_faster_when_near_central_lit_and_unconcealed() {
    let corner = 4.0 / 2_f32.sqrt();
    for (place, ambient, concealment, rate) in [
        (at(0, 0), 1.0, 0.0, 1.0),
        (at(4, 0), 1.0, 0.0, 0.7),
        (at(corner, corner), 1.0, 0.0, 0.35),
        (at(4, 0), 0.5, 0.0, 0.525),
        (at(4, 0), 1.0, 0.5, 0.35),
    ] {
        let (mut game, guard, thief) = post();
        let map = game.map(&["......"; 6]);
        game.set(map, Ambient(ambient));
        game.set(thief, (place, Concealment(concealment)));
        game.run(5);
        assert!((meter(&game, guard, thief) - rate / 2.0).abs() < 1e-4, "{rate}");
    }
}

#[test]
fn the_same_play_has_the_same_timing_at_30_and_240_frames_a_second() {
    let timeline = |rate: u32| {
        let (mut game, guard, thief) = post();
        game.set_frame_time(seconds(1.0) / rate);
        let changes = game.record(|change: &AlertnessChanged| change.to);
        let (mut events, mut values) = (Vec::new(), Vec::new());
        for frame in 0..rate * 9 {
            game.set(thief, at(if frame < 2 * rate { 4 } else { 40 }, 0));
            game.update();
            let time = f64::from(frame + 1) / f64::from(rate);
            events.extend(changes.take().into_iter().map(|level| (level, time)));
            values.extend(((frame + 1) % rate == 0).then(|| meter(&game, guard, thief)));
        }
        (events, values)
    };
    for rate in [30, 240] {
        let (events, values) = timeline(rate);
        let expected =
            [(Suspicious, 0.3 / 0.7), (Alerted, 1.0 / 0.7), (Suspicious, 5.0), (Unaware, 7.8)];
        assert_eq!(events.len(), 4);
        for ((level, time), (expected_level, expected_time)) in events.into_iter().zip(expected) {
            assert!(
                level == expected_level && (time - expected_time).abs() <= 1.01 / f64::from(rate)
            );
        }
        let expected = [0.7, 1.0, 1.0, 1.0, 0.75, 0.5, 0.25, 0.0, 0.0];
        assert!(
            values.iter().zip(expected).all(|(got, value)| (got - value).abs() < 1e-4),
            "{values:?}"
        );
    }
}

#[test]
fn it_stops_while_time_is_paused_and_extra_updates_add_nothing() {
    let (mut game, guard, thief) = post();
    game.update();
    (0..3).for_each(|_| update_sight(&mut game));
    game.resource_mut::<Time<Virtual>>().pause();
    game.run(5);
    assert_eq!(meter(&game, guard, thief), 0.1);
}

#[test]
fn a_game_can_raise_it_and_each_level_gets_its_event() {
    let (mut game, guard, thief) = post();
    let changes = game.record(|change: &AlertnessChanged| (change.from, change.to));
    game.set(thief, at(40, 0));
    game.get_mut::<Awareness>(guard).unwrap().raise(thief, 5.0);
    game.update();
    assert_eq!(changes.take(), [(Unaware, Suspicious), (Suspicious, Alerted)]);

    game.despawn(thief);
    game.run(10);
    assert_eq!(
        game.the::<Awareness>(guard).alertness(thief),
        Alerted,
        "it cannot know of the death"
    );
    game.run(60);
    assert_eq!(changes.take(), [(Alerted, Suspicious), (Suspicious, Unaware)]);
    assert_eq!(game.the::<Awareness>(guard).targets().len(), 0);
}

#[test]
fn allies_have_no_meter() {
    let (mut game, guard, thief) = post();
    game.set(guard, Sees::all());
    game.run(5);
    game.resource_mut::<Alliances>().set(Team(0), Team(1), true);
    game.update();
    let awareness = game.the::<Awareness>(guard);
    assert_eq!((awareness.value(thief), awareness.alertness(thief)), (0.0, Unaware));
}
