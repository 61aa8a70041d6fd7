//! Observers, targets, teams and their events.

use std::f32::consts::FRAC_PI_2;

use crate::harness::*;

#[test]
fn visible_is_right_in_the_spawn_frame_and_written_only_when_it_changes() {
    let mut game = Game::new();
    game.add((Observer::new(5.0), at(0, 0)));
    let (near, far) = (game.add((Target, at(3, 4))), game.add((Target, at(4, 4))));
    assert_eq!(game.written_in_update::<Visible>(), [near]);

    game.set(near, at(1, 1));
    game.set(far, at(2, 2));
    assert_eq!(game.written_in_update::<Visible>(), [far]);

    game.set(near, at(9, 9));
    game.update();
    assert!(!game.is_visible(near));
}

#[test]
fn edges_are_inside_and_just_past_them_is_outside() {
    for origin in [Vec2::ZERO, vec2(180.3, -77.7)] {
        let mut game = Game::new();
        let turned = at(origin.x, origin.y).with_rotation(Quat::from_rotation_z(FRAC_PI_2));
        game.add((Observer::new(10.0).with_fov_degrees(90.0), turned));
        let edge = FRAC_PI_2 / 2.0;
        let targets =
            [(0.0, 10.0, true), (0.0, 10.002, false), (edge, 7.0, true), (-edge, 7.0, true)]
                .into_iter()
                .chain([(edge + 5e-4, 7.0, false), (-edge - 5e-4, 7.0, false), (3.0, 0.0, true)])
                .map(|(angle, distance, is_seen)| {
                    let point = origin + Vec2::from_angle(FRAC_PI_2 + angle) * distance;
                    (game.add((Target, at(point.x, point.y))), is_seen)
                })
                .collect::<Vec<_>>();
        game.update();
        for (index, (target, is_seen)) in targets.into_iter().enumerate() {
            assert_eq!(game.is_visible(target), is_seen, "target {index} from {origin}");
        }
    }
}

#[test]
fn a_range_in_world_units_follows_the_scale_of_the_map() {
    let mut game = Game::new();
    let scaled = Transform::from_scale(Vec3::splat(3.0));
    game.tilemap(&["......"], (SightMap::default(), TilemapGridSize::new(16.0, 16.0), scaled));
    game.add((Observer::new(Length::World(96.0)), at(0, 0)));
    game.update();
    assert_eq!(game.fog(), ["VVV..."]);
}

#[test]
fn a_tile_position_wins_over_a_sliding_transform_and_an_offset_moves_the_eye() {
    let mut game = Game::new();
    game.map(&["......"]);
    let player = game.add((Observer::new(0.0), TilePos::new(4, 0), at(1.3, 0)));
    game.update();
    assert_eq!(game.fog(), ["....V."]);

    game.unset::<TilePos>(player);
    game.set(player, SightOffset::default().with_eye(Vec2::X));
    game.update();
    assert_eq!(game.fog(), ["..V.e."]);
}

#[test]
fn teams_see_for_themselves_and_for_their_allies() {
    let mut game = Game::new();
    let scout = game.add((Observer::new(2.0), Target, Team(1), at(0, 0)));
    let chest = game.add((Target, at(1, 0)));
    let teams = |game: &Game, target| {
        game.the::<SeenBy>(target).iter().map(|team| team.0).collect::<Vec<_>>()
    };
    game.update();
    assert_eq!((teams(&game, scout), teams(&game, chest)), (vec![1], vec![1]));
    assert!(!game.is_visible(chest));

    game.resource_mut::<Alliances>().set(Team(1), Team(63), true);
    game.resource_mut::<Alliances>().set(Team(63), Team(5), true);
    game.insert_resource(LocalTeam(Team(63)));
    game.update();
    assert_eq!(teams(&game, chest), [1, 63], "an ally's ally sees nothing");
    assert!(game.is_visible(chest));
}

#[test]
fn a_target_is_spotted_once_and_lost_once_even_when_despawned() {
    let mut game = Game::new();
    let spotted = game.record(|event: &Spotted| (event.observer, event.target));
    let lost = game.record(|event: &Lost| (event.observer, event.target));
    let guard = game.add((Observer::new(5.0), Target, Team(1), Sees::enemies(), at(0, 0)));
    game.add((Target, Team(1), at(1, 0)));
    let thief = game.add((Target, at(2, 0)));
    game.run(3);
    assert_eq!((spotted.take(), lost.take()), (vec![(guard, thief)], vec![]));

    game.despawn(thief);
    game.run(3);
    assert_eq!((spotted.take(), lost.take()), (vec![], vec![(guard, thief)]));
    assert!(game.the::<Sees>(guard).is_empty());
}

#[test]
fn a_handler_finds_tags_up_to_date_and_may_despawn() {
    let mut game = Game::new();
    game.spawn((Observer::new(5.0), Sees::all(), at(0, 0))).observe(
        |spotted: On<Spotted>, visible: Query<(), With<Visible>>, mut commands: Commands| {
            assert!(visible.contains(spotted.target));
            commands.entity(spotted.target).despawn();
            commands.entity(spotted.observer).try_despawn();
        },
    );
    let first = game.add((Target, at(1, 0)));
    game.run(2);
    assert!(game.get_entity(first).is_err());
}

#[test]
fn explain_gives_each_verdict() {
    let mut game = Game::new();
    game.map(&[".....", "..#..", "....."]);
    let guard = game.add((Observer::new(6.0).with_fov_degrees(90.0), Facing(Vec2::Y), at(0, 1)));
    let thief = game.add((Target, at(4, 1)));
    game.update();

    let why = game.explain(guard, thief);
    assert_eq!((why.forward, why.left, why.distance_squared), (0.0, -4.0, 16.0));
    assert_eq!(game.reasons(guard, thief), [Reason::OutsideCone, Reason::Wall]);
    assert!(why.to_string().contains("blocked by a wall at tile (2, 1)"));
    game.sight(|sight| {
        assert!(matches!(sight.explain(thief, thief), Err(SightError::NotAnObserver(who, _)) if who == thief));
        assert!(matches!(sight.explain(guard, guard), Err(SightError::NotATarget(who, _)) if who == guard));
        assert_eq!(sight.line_of_sight(vec2(0.0, 1.0), vec2(4.0, 1.0)), Ok(false));
        assert_eq!(sight.line_of_sight(TilePos::new(0, 0), uvec2(4, 0)), Ok(true));
        assert_eq!(sight.line_of_sight(Vec2::NAN, Vec2::ZERO), Err(SightError::NoSuchPlace));
    });
}

#[test]
fn what_if_queries_find_watchers_and_cover() {
    let mut game = Game::new();
    game.map(&[".......", "...#...", "......."]);
    let guard = game.add((Observer::new(9.0), Team(1), at(0, 1)));
    let shy = game.add((Target, Concealment(0.9), at(6, 1)));
    game.update();
    game.sight(|sight| {
        assert_eq!(sight.who_would_see(uvec2(2, 1), None), Ok(vec![guard]));
        assert_eq!(sight.who_would_see(uvec2(2, 1), Some(shy)), Ok(vec![]));
        assert_eq!(sight.who_would_see(uvec2(4, 1), None), Ok(vec![]));
        let cover = |team, within: f32| {
            sight
                .nearest_unseen_tile(uvec2(2, 1), Team(team), within, None)
                .map(|found| found.map(|tile| *tile))
        };
        assert_eq!(cover(1, 9.0), Ok(Some(uvec2(4, 1))));
        assert_eq!(cover(1, 1.5), Ok(None));
        assert_eq!(cover(2, 9.0), Ok(Some(uvec2(2, 1))));
    });
}

#[test]
fn an_idle_update_changes_no_component_and_no_resource_that_a_game_reads() {
    let mut game = Game::new();
    let tiles = game.tilemap(&["..#..", "....."], (FogOfWar::default(), Ambient(0.5)));
    game.set(tiles.at(0, 0), LastSeenTexture::default());
    game.add((Observer::new(3.0), Sees::all(), Target, LightSource::new(2.0), at(0, 0)));
    game.add((Observer::new(3.0), Team(1), Awareness::new(seconds(0.1)), HideWhenUnseen, at(1, 1)));
    game.add((Remembered::default(), Haze(1.0), HideWhenUnexplored, TilePos::new(1, 0)));
    game.run(20);

    let before = game.increment_change_tick();
    game.update();
    let (now, mut changed) = (game.change_tick(), Vec::new());
    for entity in game.iter_entities() {
        for &id in entity.archetype().components() {
            let name = game.components().get_name(id).unwrap().to_string();
            let is_changed = entity.get_change_ticks_by_id(id).unwrap().is_changed(before, now);
            let is_resource = entity.contains::<bevy::ecs::resource::IsResource>();
            let is_public =
                ["::Explored", "::VisibleTiles", "::LastSeen", "::LocalTeam", "::Alliances"]
                    .iter()
                    .any(|public| name.ends_with(public));
            if is_changed && (is_public || !is_resource) {
                changed.push(name);
            }
        }
    }
    assert_eq!(changed, [""; 0]);
}
