//! Reveals, true sight, shared sight, brush, and the wider view for losing a target.

use std::time::Duration;

use crate::harness::*;

fn teams_that_see(game: &mut Game, target: Entity) -> Vec<u8> {
    game.update();
    game.the::<SeenBy>(target).iter().map(|team| team.0).collect()
}

#[track_caller]
fn assert_explains(game: &mut Game, [observer, target]: [Entity; 2], words: &str) {
    let text = game.explain(observer, target).to_string();
    assert!(text.contains(words), "{text}");
}

#[test]
fn a_reveal_lasts_its_time_and_reaches_those_who_share_sight() {
    let mut game = Game::new();
    game.map(&["..#.."]);
    game.resource_mut::<Alliances>().set(Team(1), Team(2), true);
    let guard = game.add((Observer::new(9.0), Team(1), Sees::all(), at(0, 0)));
    let sniper = game.add((SightOverride::default().with_reveal(Team(1), seconds(0.25)), at(4, 0)));
    assert_eq!(teams_that_see(&mut game, sniper), [1, 2]);
    assert!(game.the::<Sees>(guard).is_empty());
    assert_explains(&mut game, [guard, sniper], "shown to team 1 anyway, by its `SightOverride`");

    let snapshot = serde_json::to_string(&SightSnapshot::capture(&mut game)).unwrap();
    for _ in 0..2 {
        let counts = [(); 4].map(|()| teams_that_see(&mut game, sniper).len());
        assert_eq!(counts, [2, 2, 0, 0]);
        serde_json::from_str::<SightSnapshot>(&snapshot).unwrap().restore(&mut game);
        assert!(game.the::<SeenBy>(sniper).contains(Team(1)));
    }
}

#[test]
fn what_is_hidden_from_a_team_reaches_it_in_no_way() {
    let mut game = Game::new();
    game.map(&["....."]);
    game.resource_mut::<Alliances>().set(Team(1), Team(2), true);
    let [guard, ally] = [1, 2].map(|team| {
        game.add((Observer::new(9.0), Sense::new(9.0), Awareness::default(), Team(team), at(0, 0)))
    });
    let spy = game.add((Target, at(3, 0)));
    assert_eq!(teams_that_see(&mut game, spy), [1, 2]);

    game.set(
        spy,
        SightOverride::default()
            .with_hiding(Team(1), Duration::MAX)
            .with_reveal(Team(1), Duration::MAX),
    );
    assert_eq!(teams_that_see(&mut game, spy), [2]);
    assert_eq!(
        [guard, ally].map(|observer| game.the::<Sees>(observer).contains(spy)),
        [false, true]
    );
    assert_eq!(Vec::from_iter(game.the::<SensedBy>(spy).iter()), [Team(2)]);
    assert_eq!(game.reasons(guard, spy), [Reason::Hidden]);
    let danger = game.sight(|sight| sight.danger_map(spy, Team(1), Area::All)).unwrap();
    assert_eq!(danger.is_seen((1, 0)), Some(false));

    game.unset::<SightOverride>(spy);
    assert_eq!(teams_that_see(&mut game, spy), [1, 2]);
}

#[test]
fn true_sight_exposes_a_target_only_to_those_who_see_its_place() {
    let mut game = Game::new();
    game.map(&[".........."]);
    let spy = game.add((Target, Concealment::CLOAKED, at(5, 0)));
    let ward = game.add((TrueSight::new(2.0), Team(1), at(7, 0)));
    assert_eq!(teams_that_see(&mut game, spy), [0; 0]);
    assert_eq!(game.resource::<VisibleTiles>().of(Team(1)).count(), 0);

    let [guard, _] = [1, 2].map(|team| game.add((Observer::new(6.0), Team(team), at(0, 0))));
    assert_eq!(teams_that_see(&mut game, spy), [1]);
    assert_explains(&mut game, [guard, spy], "in `TrueSight`");
    game.set(ward, at(7.1, 0));
    assert_eq!(teams_that_see(&mut game, spy), [0; 0]);
}

#[test]
fn sight_is_shared_one_way_and_apart_from_friendship() {
    let mut game = Game::new();
    game.map(&["..#.."]);
    let [west, east] = [(0, 0), (1, 4)]
        .map(|(team, x)| game.add((Observer::new(1.0), Target, Team(team), at(x, 0))));
    game.resource_mut::<SharedSight>().set(Team(1), Team(0), true);
    assert_eq!([west, east].map(|unit| teams_that_see(&mut game, unit)), [vec![0], vec![0, 1]]);
    assert_eq!([0, 1].map(|team| game.fog_of(Team(team)).concat()), ["VV.VV", "...VV"]);
    assert!(game.explain(east, west).is_enemy);
    assert_explains(&mut game, [east, west], "gives this sight to team 0");

    game.resource_mut::<Alliances>().set(Team(0), Team(1), true);
    game.resource_mut::<SharedSight>().set(Team(1), Team(0), false);
    game.resource_mut::<SharedSight>().set(Team(0), Team(1), false);
    assert_eq!([west, east].map(|unit| teams_that_see(&mut game, unit)), [[0], [1]]);
    assert_eq!([0, 1].map(|team| game.fog_of(Team(team)).concat()), ["VV.ee", "...VV"]);
    assert!(!game.explain(east, west).is_enemy);

    game.resource_mut::<SharedSight>().unset(Team(0), Team(1));
    assert_eq!(teams_that_see(&mut game, west), [0, 1]);
}

#[test]
fn one_switch_shows_everything_and_explores_nothing() {
    let mut game = Game::with_assets();
    let tiles = game.tilemap(&["...#.."], FogOfWar::default());
    let player = game.add((Observer::new(0.0), at(0, 0)));
    let spy = game.add((HideWhenUnseen, Concealment::CLOAKED, Team(1), at(5, 0)));
    let stairs = game.add((HideWhenUnexplored, at(4, 0)));
    let is_shown =
        |game: &Game| [spy, stairs].map(|entity| game.the::<InheritedVisibility>(entity).get());
    game.update();
    game.resource_mut::<SharedSight>().set_sees_all(Team(0), true);
    game.update();
    game.set(player, at(1, 0));
    game.update();
    assert_eq!(
        (game.fog().concat(), game.tints(&tiles).concat(), is_shown(&game)),
        ("VVVVVV".into(), "VVVVVV".into(), [true; 2])
    );
    assert_explains(&mut game, [player, spy], "sees all by `SharedSight`");

    game.resource_mut::<SharedSight>().set_sees_all(Team(0), false);
    game.update();
    assert_eq!(
        (game.fog().concat(), game.tints(&tiles).concat(), is_shown(&game)),
        ("eV....".into(), "eV....".into(), [false; 2])
    );
}

#[test]
fn those_in_brush_see_out_and_are_seen_only_from_the_same_patch() {
    let mut game = Game::new();
    game.map(&["........."]);
    let bushes = [2, 3, 4, 6].map(|x| game.add((Brush, at(x, 0))));
    let [outside, inside, neighbour, other] =
        [0, 2, 4, 6].map(|x| game.add((Observer::new(9.0), Target, Sees::all(), at(x, 0))));
    let seers = |game: &mut Game, target| {
        game.update();
        [outside, inside, neighbour, other]
            .map(|observer| game.the::<Sees>(observer).contains(target))
    };
    assert_eq!(seers(&mut game, outside), [false, true, true, true]);
    assert_eq!(seers(&mut game, inside), [false, false, true, false]);
    assert_eq!(game.reasons(outside, inside), [Reason::Brush]);

    game.add((Brush, at(5, 0)));
    assert_eq!(seers(&mut game, inside), [false, false, true, true]);
    game.despawn(bushes[1]);
    assert_eq!(seers(&mut game, inside), [false; 4]);
    game.add((Flare::new(3.0, seconds(1.0)), Team(5), at(0, 0)));
    assert_eq!(teams_that_see(&mut game, inside), [0, 5]);
    game.set(bushes[0], Height(0.9));
    assert_eq!(seers(&mut game, inside), [true, false, true, true]);
}

#[test]
fn a_target_is_lost_further_out_than_it_is_gained() {
    let mut game = Game::new();
    game.map(&["...................."; 9]);
    let lose_sight = LoseSight::new(15.0).with_fov_degrees(120.0);
    let guard =
        game.add((Observer::new(5.0).with_fov_degrees(60.0), lose_sight, Team(1), at(0, 0)));
    let thief = game.add((Target, at(0, 0)));
    let is_seen_at = |game: &mut Game, x: f32, y: f32| {
        game.set(thief, at(x, y));
        let is_seen = teams_that_see(game, thief) == [1];
        assert_eq!(
            [game.the::<Sees>(guard).contains(thief), game.explain(guard, thief).is_seen()],
            [is_seen; 2]
        );
        is_seen
    };
    let walk = [
        (6.0, 0.0),
        (5.0, 0.0),
        (15.0, 0.0),
        (15.1, 0.0),
        (6.0, 0.0),
        (2.0, 3.0),
        (3.0, 1.0),
        (2.0, 3.0),
        (1.0, 3.0),
    ];
    assert_eq!(
        walk.map(|(x, y)| is_seen_at(&mut game, x, y)),
        [false, true, true, false, false, false, true, true, false]
    );

    assert!(is_seen_at(&mut game, 4.0, 0.0) && is_seen_at(&mut game, 14.0, 0.0));
    assert_explains(&mut game, [guard, thief], "`LoseSight`");
    let snapshot = SightSnapshot::capture(&mut game);
    let wall = game.add((Opaque, at(12, 0)));
    assert_eq!(teams_that_see(&mut game, thief), [0; 0]);
    game.despawn(wall);
    assert_eq!(teams_that_see(&mut game, thief), [0; 0]);
    snapshot.restore(&mut game);
    assert!(game.the::<SeenBy>(thief).contains(Team(1)));
    game.despawn(guard);
    assert_eq!(teams_that_see(&mut game, thief), [0; 0]);
}

/// On an open plain the rule is short enough to write out again. The crowd is dense enough for every fast path.
#[test]
fn a_crowd_under_every_bent_rule_sees_what_the_rules_say() {
    struct Unit {
        entity: Entity,
        tile: IVec2,
        team: u8,
        is_cloaked: bool,
        keeps: bool,
        hidden_from: Option<u8>,
        revealed_to: Option<u8>,
        sees: Vec<usize>,
    }
    let mut rng = Rng::with_seed(first_seed());
    let mut game = Game::new();
    game.add((SightMap::default(), MapGrid::new(uvec2(120, 16))));
    // Each stripe of brush is one patch.
    let patch_of = |tile: IVec2| (tile.x % 10 < 2).then_some(tile.x / 10);
    for x in (0..120).step_by(10) {
        game.add((Brush, Covers(uvec2(2, 16)), at(x, 7)));
    }
    let any_tile = |rng: &mut Rng| {
        ivec2(if rng.bool() { rng.i32(0..14) } else { rng.i32(0..120) }, rng.i32(0..16))
    };
    let mut units = Vec::new();
    for _ in 0..240 {
        let (tile, team, is_cloaked, keeps) =
            (any_tile(&mut rng), rng.u8(..4), rng.u8(..5) == 0, rng.u8(..12) == 0);
        let entity =
            game.add((Observer::new(3.5), Target, Team(team), Sees::enemies(), at(tile.x, tile.y)));
        game.set_if(is_cloaked, entity, Concealment::CLOAKED);
        game.set_if(keeps, entity, LoseSight::new(9.5));
        units.push(Unit {
            entity,
            tile,
            team,
            is_cloaked,
            keeps,
            hidden_from: None,
            revealed_to: None,
            sees: Vec::new(),
        });
    }
    let ward = game.add((TrueSight::new(6.5), Team(1), at(0, 0)));
    let mut ward_tile = IVec2::ZERO;
    let mut gives = [[false; 4]; 4];
    game.resource_mut::<Alliances>().set(Team(2), Team(3), true);
    (gives[2][3], gives[3][2]) = (true, true);

    for step in 0..steps(150) {
        let unit = &mut units[rng.usize(..240)];
        match rng.u8(..8) {
            0 => {
                let (from, to, is_shared) = (rng.u8(..4), rng.u8(..4), rng.bool());
                game.resource_mut::<SharedSight>().set(Team(from), Team(to), is_shared);
                gives[usize::from(from)][usize::from(to)] = is_shared;
            }
            1 => {
                ward_tile = any_tile(&mut rng);
                game.set(ward, at(ward_tile.x, ward_tile.y));
            }
            2 | 3 => {
                (unit.hidden_from, unit.revealed_to) = (Some(rng.u8(..4)), Some(rng.u8(..4)));
                let orders = SightOverride::default()
                    .with_hiding(Team(unit.hidden_from.unwrap()), Duration::MAX);
                game.set(
                    unit.entity,
                    orders.with_reveal(Team(unit.revealed_to.unwrap()), Duration::MAX),
                );
            }
            _ => {
                for _ in 0..8 {
                    let unit = &mut units[rng.usize(..240)];
                    unit.tile = (unit.tile + ivec2(rng.i32(-5..=5), rng.i32(-2..=2)))
                        .clamp(IVec2::ZERO, ivec2(119, 15));
                    game.set(unit.entity, at(unit.tile.x, unit.tile.y));
                }
            }
        }
        game.update();

        let shares = |from: u8, to: u8| from == to || gives[usize::from(from)][usize::from(to)];
        let is_enemy = |a: &Unit, b: &Unit| a.team != b.team && a.team.min(b.team) < 2;
        let sees = |observer: &Unit, index: usize| {
            let target = &units[index];
            let range = if observer.keeps && observer.sees.contains(&index) { 9.5 } else { 3.5 };
            let is_exposed = shares(1, observer.team)
                && target.tile.as_vec2().distance(ward_tile.as_vec2()) <= 6.5;
            observer.tile.as_vec2().distance(target.tile.as_vec2()) <= range
                && (!target.is_cloaked || is_exposed)
                && target.hidden_from != Some(observer.team)
                && patch_of(target.tile).is_none_or(|patch| patch_of(observer.tile) == Some(patch))
        };
        let mut lists = Vec::new();
        for (index, unit) in units.iter().enumerate() {
            let is_seen_by = |&team: &u8| {
                let is_revealed = unit
                    .revealed_to
                    .is_some_and(|own| unit.hidden_from != Some(own) && shares(own, team));
                let is_found = units
                    .iter()
                    .any(|observer| shares(observer.team, team) && sees(observer, index));
                unit.hidden_from != Some(team)
                    && (is_revealed || is_found || shares(unit.team, team))
            };
            let teams = Vec::from_iter(game.the::<SeenBy>(unit.entity).iter().map(|team| team.0));
            assert_eq!(
                teams,
                Vec::from_iter((0..4).filter(is_seen_by)),
                "step {step}, unit {index}"
            );

            let list = Vec::from_iter(
                (0..240).filter(|&other| is_enemy(unit, &units[other]) && sees(unit, other)),
            );
            let listed = game.the::<Sees>(unit.entity);
            assert!(
                listed.len() == list.len()
                    && list.iter().all(|&other| listed.contains(units[other].entity)),
                "step {step}, unit {index}"
            );
            lists.push(list);
        }
        units.iter_mut().zip(lists).for_each(|(unit, list)| unit.sees = list);
    }
}
