//! Memories of where a target was.

use bevy::sprite::Anchor;

use crate::harness::*;

/// The player has seen a chest at (5, 0), and walked away.
fn seen_and_left(rules: Remembered) -> (Game, Entity, Entity) {
    let mut game = Game::new();
    game.map(&[".........."]);
    let player = game.add((Observer::new(2.0), at(4, 0)));
    let chest = game.add((rules, at(5, 0)));
    game.run(3);
    assert_eq!(memory(&game, chest), None);
    game.set(player, at(0, 0));
    game.update();
    (game, player, chest)
}

fn memory(game: &Game, target: Entity) -> Option<f32> {
    game.resource::<LastSeen>().get(Team(0), target).map(|sighting| sighting.position.x)
}

#[test]
fn it_says_where_and_when_for_the_team_that_saw() {
    let (game, _, chest) = seen_and_left(default());
    let last_seen = game.resource::<LastSeen>();
    let sighting = last_seen.get(Team(0), chest).unwrap();
    assert_eq!((sighting.position, sighting.time), (vec2(5.0, 0.0), seconds(0.1) * 3));
    assert_eq!(sighting.map(), Some(""));
    assert_eq!(last_seen.iter(Team(1)).count(), 0);
}

#[test]
fn it_neither_follows_a_hidden_target_nor_dies_with_it() {
    let (mut game, player, chest) = seen_and_left(default());
    game.set(chest, at(9, 0));
    game.run(50);
    game.despawn(chest);
    game.run(50);
    assert_eq!(memory(&game, chest), Some(5.0));

    game.set(player, at(3, 0));
    game.update();
    assert_eq!(memory(&game, chest), None, "its place is seen empty");
}

#[test]
fn it_ends_when_the_target_is_seen_elsewhere_or_its_time_is_up() {
    let (mut game, _, chest) = seen_and_left(default());
    game.set(chest, at(1, 0));
    game.update();
    assert_eq!(memory(&game, chest), None);

    let (mut game, _, chest) = seen_and_left(Remembered::default().with_duration(seconds(1.0)));
    game.run(9);
    assert_eq!(memory(&game, chest), Some(5.0));
    game.update();
    assert_eq!(memory(&game, chest), None);
}

#[test]
fn it_lingers_where_a_target_slipped_away_but_not_where_one_died() {
    let mut game = Game::new();
    game.add((Observer::new(2.0), at(0, 0)));
    let [thief, vase] = [(); 2].map(|()| game.add((Remembered::default(), at(2, 0))));
    game.update();
    game.set(thief, at(3, 0));
    game.despawn(vase);
    game.run(20);
    assert_eq!((memory(&game, thief), memory(&game, vase)), (Some(2.0), None));
    game.update();
    assert_eq!(memory(&game, thief), None);
}

#[test]
fn a_place_is_not_seen_empty_from_where_the_target_would_be_hidden() {
    let mut game = Game::new();
    let player = game.add((Observer::new(8.0), at(3, 0)));
    let lurker = game.add((Remembered::default(), Concealment(0.5), at(6, 0)));
    game.update();
    game.set(player, at(0, 0));
    game.run(50);
    assert_eq!(memory(&game, lurker), Some(6.0));
}

#[test]
fn a_ghost_stands_in_for_the_local_teams_memory() {
    let (mut game, player, chest) = seen_and_left(default());
    let ghosts = |game: &mut Game| {
        game.update();
        let mut sprites = game.query_filtered::<&GlobalTransform, With<Sprite>>();
        sprites.iter(game).map(|transform| transform.translation().x).collect::<Vec<_>>()
    };
    game.set(chest, (Ghost::default(), Anchor::BOTTOM_CENTER));
    assert_eq!(ghosts(&mut game), [5.0]);
    assert_eq!(
        game.query_filtered::<&Anchor, With<Sprite>>().single(&game).unwrap(),
        &Anchor::BOTTOM_CENTER
    );
    game.despawn(chest);
    game.insert_resource(LocalTeam(Team(1)));
    assert!(ghosts(&mut game).is_empty());
    game.insert_resource(LocalTeam(Team(0)));
    assert_eq!(ghosts(&mut game), [5.0]);
    game.set(player, at(5, 0));
    assert!(ghosts(&mut game).is_empty());
}

#[test]
fn a_reset_carries_nothing_into_the_next_game() {
    let mut game = Game::new();
    let player = game.add((Observer::new(2.0), at(0, 0)));
    let [old, new] = [1, 9].map(|x| game.add((Remembered::default(), at(x, 0))));
    game.update();
    game.despawn(old);
    game.set(player, at(8, 0));
    game.resource_mut::<LastSeen>().reset();
    game.update();
    assert_eq!(memory(&game, old), None);

    game.resource_mut::<LastSeen>().reset();
    game.update();
    game.set(player, at(0, 0));
    game.update();
    assert_eq!(memory(&game, new), Some(9.0), "what stayed in sight can still be lost");
}

#[test]
fn a_long_turn_does_not_use_up_a_memory_before_it_is_made() {
    let mut game = Game::with(SightlinePlugin::on_demand());
    game.add((Observer::new(2.0), at(0, 0)));
    let thief = game.add((Remembered::default().with_duration(seconds(1.0)), at(2, 0)));
    update_sight(&mut game);
    game.run(50);
    game.set(thief, at(3, 0));
    update_sight(&mut game);
    assert_eq!(memory(&game, thief), Some(2.0));
}

#[test]
fn a_sprite_with_no_depth_has_a_ghost_in_its_pose() {
    for scale in [vec3(2.0, 3.0, 0.0), vec3(-2.0, 3.0, 0.0), vec3(0.0, 3.0, 1.0)] {
        let mut game = Game::new();
        let player = game.add((Observer::new(2.0), at(0, 0)));
        let pose = at(1, 0).with_rotation(Quat::from_rotation_z(0.5)).with_scale(scale);
        game.add((Ghost::default(), pose));
        game.update();
        game.set(player, at(9, 0));
        game.update();
        let drawn = game.query_filtered::<&GlobalTransform, With<Sprite>>().single(&game).unwrap();
        let corner = drawn.transform_point(vec3(1.0, 1.0, 0.0));
        assert!(corner.is_finite());
        assert!(
            scale.x == 0.0 || corner.abs_diff_eq(pose.transform_point(vec3(1.0, 1.0, 0.0)), 1e-5)
        );
    }
}

#[test]
fn a_ghost_that_is_despawned_while_drawing_is_paused_comes_back() {
    #[derive(Resource)]
    struct Paused;
    let mut game = Game::new();
    let is_running = not(resource_exists::<Paused>);
    game.app.configure_sets(PostUpdate, SightSystems::Present.run_if(is_running));
    let player = game.add((Observer::new(2.0), at(0, 0)));
    game.add((Ghost::default(), at(1, 0)));
    game.update();
    game.set(player, at(9, 0));
    game.run(2);

    game.insert_resource(Paused);
    let ghost = game.all_with::<Sprite>()[0];
    game.despawn(ghost);
    game.run(4);
    game.remove_resource::<Paused>();
    game.update();
    assert_eq!(game.all_with::<Sprite>().len(), 1);
}
