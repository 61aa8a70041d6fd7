//! Saving all that is remembered in the middle of a chase, and going on from there.

use std::time::Duration;

use serde_json::json;

use crate::{chase::*, harness::*};

#[test]
fn a_rollback_from_any_tick_replays_bit_for_bit() {
    let expected = Chase::new(0).play_all(0..130);
    let mut chase = Chase::new(0);
    chase.play_all(0..56);
    for tick in (56..120).step_by(3) {
        let snapshot = SightSnapshot::capture(&mut chase.game);
        // The prediction is wrong, and goes on for longer than the flare burns.
        chase.play_all(if tick % 2 == 0 { 90..130 } else { 60..62 });
        chase.restore(&snapshot, tick - 1);
        assert_eq!(chase.play_all(tick..tick + 3), expected[tick as usize..][..3], "at {tick}");
    }
    assert_eq!(warnings(), [""; 0]);
}

#[test]
fn a_quicksave_goes_on_in_another_run_with_other_ids() {
    let (mut first, snapshot) = chase_so_far();
    let saved = serde_json::to_value(&snapshot).unwrap();
    let empty = saved.as_object().unwrap().iter().filter(|part| *part.1 == json!([]));
    assert_eq!(
        Vec::from_iter(empty.map(|part| part.0)),
        ["seen_by", "textures", "walls"],
        "the chase must have a bit of all that this version fills"
    );

    let expected = first.play_all(SAVE_AT + 1..130);
    // With some of these, the id of the dead cat is that of someone else.
    for padding in 0..4 {
        let mut second = Chase::load(&saved.to_string(), first.cast, padding);
        assert_eq!(second.play_all(SAVE_AT + 1..130), expected);
    }
    assert_eq!(warnings(), [""; 0]);
}

#[test]
fn a_memory_that_is_loaded_into_a_young_run_is_not_from_its_future() {
    let mut game = Game::new();
    game.add((Observer::new(3.0), at(0, 0)));
    let rat = game.add((Remembered::default().with_duration(seconds(2.0)), at(1, 0)));
    game.run(50);
    game.add((Flare::new(1.0, seconds(9.0)), at(50, 0)));
    game.despawn(rat);
    let scout = game.all_with::<Observer>()[0];
    game.despawn(scout);
    game.run(11);
    let snapshot = SightSnapshot::capture(&mut game);

    let mut game = Game::new();
    let others = Vec::from_iter((0..50).map(|_| game.add(Name::new("a bystander"))));
    snapshot.restore(&mut game);
    game.run(5);
    let [memory] = Vec::from_iter(game.resource::<LastSeen>().iter(Team(0)))[..] else {
        panic!("one memory")
    };
    assert_eq!((memory.time, memory.age), (Duration::ZERO, seconds(1.5)));
    assert!(game.get_entity(memory.target).is_err());
    let [flare] = game.all_with::<Flare>()[..] else { panic!("one flare") };
    assert_eq!(
        (game.the::<Flare>(flare).remaining, others.contains(&flare)),
        (seconds(7.5), false)
    );
    game.run(5);
    assert_eq!(game.resource::<LastSeen>().iter(Team(0)).count(), 0);
}

#[test]
fn a_ghost_of_the_dead_comes_back_from_its_file_and_its_part_of_an_atlas() {
    let new_game = || {
        let mut game = Game::with_assets();
        game.app.init_asset::<TextureAtlasLayout>();
        game
    };
    let mut game = new_game();
    let layout = TextureAtlasLayout::from_grid(UVec2::splat(16), 8, 5, None, None);
    let atlas = TextureAtlas { layout: game.add_asset(layout), index: 9 };
    let sprite = Sprite::from_atlas_image(game.load_asset("tiles.png"), atlas);
    let cast = [game.add((Observer::new(3.0), at(0, 0))), game.add((Ghost::new(sprite), at(1, 0)))];
    game.update();
    cast.into_iter().for_each(|it| _ = game.despawn(it));
    game.run(2);
    let text = ron::to_string(&SightSnapshot::capture(&mut game)).unwrap();

    let mut game = new_game();
    ron::from_str::<SightSnapshot>(&text).unwrap().restore(&mut game);
    game.update();
    let [ghost] = game.all_with::<Sprite>()[..] else { panic!("one ghost") };
    let Sprite { image, rect, .. } = game.the(ghost);
    assert_eq!(
        (image.path(), *rect),
        (Some(&"tiles.png".into()), Some(Rect::new(16.0, 16.0, 32.0, 32.0)))
    );
}

#[test]
fn a_target_that_was_not_given_its_new_id_gets_a_warning() {
    let mut game = Game::new();
    game.add((Observer::new(5.0), Team(1), Awareness::default(), at(0, 0)));
    let thief = game.add((Target, at(1, 0)));
    game.run(2);
    let snapshot = SightSnapshot::capture(&mut game);
    game.despawn(thief);
    game.add((Target, at(1, 0)));
    snapshot.restore(&mut game);
    assert_one_warning(&[&thief.to_string(), "the new id of every target"]);
}

#[test]
fn restoring_before_the_level_is_there_says_so() {
    let (_, snapshot) = chase_so_far();
    snapshot.restore(&mut Game::new());
    assert_one_warning(&["map_entities"]);

    serde_json::from_str::<SightSnapshot>(crate::snapshot_files::VERSION_1)
        .unwrap()
        .restore(&mut Game::new());
    assert!(warnings()[1].contains("Spawn the level"));
}

#[test]
fn a_restore_shows_at_once_also_from_the_handler_of_an_event() {
    let mut game = Game::with(SightlinePlugin::on_demand());
    let tiles = game.tilemap(&["....."], FogOfWar::default());
    let player = game.add((Observer::new(1.0), Sees::all(), at(0, 0)));
    game.add((Target, at(4, 0)));
    update_sight(&mut game);
    let checkpoint = SightSnapshot::capture(&mut game);
    game.set(player, at(2, 0));
    update_sight(&mut game);
    game.update();
    game.add_observer(move |_: On<Spotted>, mut commands: Commands| {
        let checkpoint = checkpoint.clone();
        commands.entity(player).insert(at(0, 0));
        commands.queue(move |world: &mut World| checkpoint.restore(world));
    });
    game.set(player, at(3, 0));
    update_sight(&mut game);
    game.update();
    assert_eq!((game.tints(&tiles), warnings()), (vec!["VV...".into()], vec![]));
}

#[test]
fn each_of_the_dead_keeps_a_memory_of_its_own_in_another_run() {
    let mut game = Game::new();
    let watcher = game.add((Observer::new(5.0), at(0, 0)));
    let cast = Vec::from_iter((0..4).map(|x| game.add((Remembered::default(), at(x, 0)))));
    game.update();
    game.despawn(watcher);
    cast.into_iter().for_each(|it| _ = game.despawn(it));
    game.update();
    let snapshot = SightSnapshot::capture(&mut game);
    let mut game = Game::new();
    snapshot.restore(&mut game);
    assert_eq!(game.resource::<LastSeen>().iter(Team(0)).count(), 4);
}

#[test]
fn the_checksum_follows_the_state_and_not_the_ids() {
    let checksum = |spare_ids: usize, ticks: usize, is_revealed: bool| {
        let mut game = Game::with(SightlinePlugin::on_demand());
        (0..spare_ids).for_each(|_| _ = game.add(()));
        game.map(&["....#.."]);
        game.add((SightKey(0), Observer::new(5.0), Awareness::default(), Team(1), at(0, 0)));
        game.add((SightKey(1), Target, at(2, 0)));
        if is_revealed {
            game.resource_mut::<Explored>().reveal(Area::All);
        }
        (0..ticks).for_each(|_| step_sight(&mut game, seconds(0.1)));
        SightSnapshot::capture(&mut game).checksum()
    };
    let plain = checksum(0, 2, false);
    assert_eq!(checksum(9, 2, false), plain);
    assert!(checksum(0, 3, false) != plain && checksum(0, 2, true) != plain);
}
