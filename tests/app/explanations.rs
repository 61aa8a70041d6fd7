//! `explain` says why, from a missing component to the rate of a meter, and ends with the cure.

use crate::harness::*;

/// A guard at x = 0 who looks along a corridor, and a thief at x = 4.
fn corridor() -> (Game, Entity, Entity) {
    let mut game = Game::new();
    let map = game.map(&["........"]);
    game.set(map, SightMap::named("manor"));
    let eyes = Observer::new(8.0).with_fov_degrees(90.0);
    let guard = game.add((Name::new("Guard"), eyes, Awareness::default(), Team(1), at(0, 0)));
    let thief = game.add((Name::new("Thief"), Target, at(4, 0)));
    (game, guard, thief)
}

fn text(game: &mut Game, guard: Entity, thief: Entity) -> String {
    game.update();
    match game.sight(|sight| sight.explain(guard, thief)) {
        Ok(explanation) => explanation.to_string(),
        Err(error) => error.to_string(),
    }
}

#[test]
fn a_sound_pair_gets_every_step_and_the_rate_at_which_its_meter_really_fills() {
    let (mut game, guard, thief) = corridor();
    game.set(thief, Conspicuous(0.5));
    game.get_mut::<Awareness>(guard).unwrap().set_rate(thief, 2.0);
    game.update();
    let before = game.the::<Awareness>(guard).value(thief);
    game.update();
    let gain = game.the::<Awareness>(guard).value(thief) - before;
    let explanation = game.explain(guard, thief);
    assert!((explanation.fill_rate.unwrap() - gain / 0.1).abs() < 1e-4);
    let expected = "Guard sees Thief\n\
        - on the map \"manor\"\n\
        - enemies (teams 1 and 0)\n\
        - in range (4.00 of 8.00 tiles)\n\
        - inside the cone (0 of 45 degrees to the side)\n\
        - nothing in the way\n\
        - its meter gains 0.62 a second, and fills in 1.6 s (1.00 at best * 0.62 for distance * 0.50 for \
        `Conspicuous` * 2.00 for `Awareness::set_rate`)";
    assert_eq!(format!("{explanation:#}"), expected);
}

#[test]
fn each_cause_is_named_and_the_text_ends_with_its_cure() {
    type Spoil = fn(&mut Game, Entity, Entity);
    let cases: &[(Spoil, &str, &str)] = &[
        (
            |game, _, thief| game.unset::<Target>(thief),
            "Thief has no `Target`",
            "Add `Target` to it",
        ),
        (
            |game, guard, _| game.unset::<Observer>(guard),
            "Guard has no `Observer`",
            "Add `Observer` to it",
        ),
        (|game, _, thief| _ = game.despawn(thief), "does not exist", "have not been applied yet"),
        (
            |game, _, thief| game.set(thief, Disabled),
            "Thief is disabled",
            "Remove `Disabled` from it",
        ),
        (
            |game, _, thief| game.set(thief, OnMap::new("manro")),
            r#"Thief waits for the map "manro", which its `OnMap` names, and the maps are ["manor"]"#,
            "with `SightMap::named`",
        ),
        (
            |game, _, thief| game.unset::<(Transform, GlobalTransform)>(thief),
            "Thief has no position",
            "sound value",
        ),
        (
            |game, guard, _| game.set(guard, Observer::new(-1.0)),
            "Guard has a negative or non-finite range (-1.0)",
            "sound value",
        ),
        (
            |game, _, _| {
                let map = game.all_with::<SightMap>()[0];
                game.set(map, MapLoading);
            },
            "Guard stands on ground that is loading",
            "once its walls are there",
        ),
        (
            |game, _, thief| {
                let attic = game.map(&["."]);
                game.set(attic, (SightMap::named("attic"), at(0, 9)));
                game.set(thief, OnMap::new("attic"));
            },
            r#"Guard is on the map "manor", but Thief is on the map "attic""#,
            "with a `SightWorld` or a `Storey` on each",
        ),
        (
            |game, guard, _| game.unset::<Team>(guard),
            "Guard sees Thief, but it is no enemy: both are on team 0",
            "give them different `Team`s.",
        ),
        (
            |game, _, thief| game.set(thief, Neutral),
            "but it is no enemy: it is `Neutral`",
            "remove `Neutral`.",
        ),
        (
            |game, _, _| game.resource_mut::<Alliances>().set(Team(0), Team(1), true),
            "teams 1 and 0 are allied",
            "`Alliances`.",
        ),
        (
            |game, guard, _| game.unset::<(Awareness, Sees)>(guard),
            "only what the local team 0 sees",
            "`Sees` or `Awareness`.",
        ),
        (
            |game, guard, _| game.set(guard, Perception::default().with_notices(2)),
            "(0b1 against 0b10)",
            "that Guard notices.",
        ),
        (
            |game, guard, _| game.set(guard, Observer::new(3.0)),
            "out of range (4.00 of 3.00 tiles)",
            "a range of 4.00.",
        ),
        (
            |game, _, thief| game.set(thief, Concealment(0.75)),
            "cut from 8.00 by concealment 0.75",
            "`Perception::is_detector`.",
        ),
        (
            |game, guard, _| game.set(guard, Facing(Vec2::Y)),
            "90 of 45 degrees to the side",
            "to 180 degrees.",
        ),
        (
            |game, _, _| _ = game.add((Name::new("Door"), Opaque, at(2, 0))),
            "blocked by Door at tile (2, 0)",
            "a low `Height`.",
        ),
        (
            |game, _, thief| game.set(thief, Conspicuous(0.0)),
            "the factor for `Conspicuous` is 0",
            "above 0.",
        ),
        (
            |game, guard, _| game.set(guard, Awareness::default().with_at_edge(7.0)),
            "outside 0 to 1 (7.0)",
            "sound values.",
        ),
        (
            |game, _, _| game.resource_mut::<Time<SightClock>>().context_mut().pause(),
            "its meter stands still: time is paused",
            "`Time<SightClock>`.",
        ),
    ];
    for &(spoil, cause, cure) in cases {
        let (mut game, guard, thief) = corridor();
        game.update();
        spoil(&mut game, guard, thief);
        let text = text(&mut game, guard, thief);
        assert!(text.contains(cause) && text.ends_with(cure), "{cause}: {text}");
        let rate =
            game.sight(|sight| sight.explain(guard, thief)).ok().and_then(|found| found.fill_rate);
        assert_eq!(rate.unwrap_or(0.0), 0.0, "{cause}");
    }
}

#[test]
fn a_pair_that_no_update_has_seen_says_so() {
    let (mut game, guard, thief) = corridor();
    let error = game.sight(|sight| sight.explain(guard, thief)).unwrap_err();
    assert!(error.to_string().starts_with("Guard has not been in a sight update yet"), "{error}");
}

#[test]
fn sight_fits_in_a_system_that_edits_units() {
    type Units<'a> =
        (&'a mut Transform, &'a mut Awareness, &'a mut Observer, Option<&'a mut OnMap>);
    let (mut game, guard, thief) = corridor();
    game.update();
    let ask = move |sight: Sight, _: Fog, units: Query<Units>| {
        (sight.explain(guard, thief).is_ok(), units.count())
    };
    assert_eq!(
        bevy::ecs::system::RunSystemOnce::run_system_once(&mut *game, ask).unwrap(),
        (true, 1)
    );
}
