//! What a server sends to one team.

use crate::harness::*;

/// The two stories differ only in what team 0 has no way to know.
fn story(has_secrets: bool) -> (Game, Entity) {
    let mut game = Game::with_assets();
    let tiles = game.tilemap(&["....#....."], (SightMap::named("field"), FogOfWar::default()));
    game.set(tiles.at(0, 0), LastSeenTexture::default());
    let scout = game.add((Observer::new(1.0), Searcher::default(), SightKey(1), at(0, 0)));
    let tower = game.add((Remembered::default(), Team(1), SightKey(2), at(1, 0)));
    game.run(9);
    game.set(scout, at(3, 0));
    game.update();
    if has_secrets {
        game.despawn(tower);
        game.set(tiles.at(0, 0), TileTextureIndex(9));
        game.add((Observer::new(0.0), Team(1), at(1, 0)));
        game.add((Observer::new(3.0), Team(1), Awareness::default(), SightKey(3), at(8, 0)));
        game.add((
            Remembered::default(),
            Team(2),
            SightOverride::default().with_reveal(Team(1), seconds(9.0)),
            at(7, 0),
        ));
        game.add((Flare::new(1.0, seconds(9.0)), Team(1), at(9, 0)));
        game.add((SightMap::named("secret lair"), MapGrid::new(UVec2::ONE), at(50, 0)));
        game.add((Observer::new(1.0), Team(1), at(50, 0)));
    }
    game.run(2);
    (game, scout)
}

#[test]
fn the_part_of_a_team_has_no_trace_of_what_it_does_not_know() {
    let [plain, with_secrets] = [false, true].map(|has_secrets| {
        let (mut game, _) = story(has_secrets);
        let fog = game.resource::<Explored>().part_of(Team(0));
        assert_eq!(Vec::from_iter(fog.maps()), ["field"]);
        let [whole, part] =
            [SightSnapshot::capture(&mut game), SightSnapshot::capture_team(&mut game, Team(0))];
        [serde_json::to_string(&whole), serde_json::to_string(&part), serde_json::to_string(&fog)]
            .map(Result::unwrap)
    });
    assert_ne!(plain[0], with_secrets[0]);
    assert_eq!(plain[1..], with_secrets[1..]);
}

#[test]
fn a_player_who_reconnects_has_all_that_its_team_knew() {
    let (mut server, _) = story(true);
    let text = serde_json::to_string(&SightSnapshot::capture_team(&mut server, Team(0))).unwrap();

    let mut client = Game::with_assets();
    client.tilemap(&["....#....."], (SightMap::named("field"), FogOfWar::default()));
    client.add((Observer::new(1.0), Searcher::default(), SightKey(1), at(3, 0)));
    client.update();
    serde_json::from_str::<SightSnapshot>(&text).unwrap().restore(&mut client);
    client.update();
    assert_eq!(client.fog(), server.fog_of("field"));
    assert_eq!(client.fog(), ["eeVVV....."]);
    assert_eq!(client.resource::<Explored>().of(Team(1)).count(), 0);
    let memories = client.resource::<LastSeen>().iter(Team(0)).map(|sighting| sighting.position);
    assert_eq!(Vec::from_iter(memories), [vec2(1.0, 0.0)]);
    assert_eq!(warnings(), [""; 0]);
}

#[test]
fn messages_tell_a_death_from_leaving_for_sight_and_for_senses() {
    let mut game = Game::new();
    game.add((Observer::new(2.0), Sense::new(5.0), at(0, 0)));
    let [runner, victim] = [(); 2].map(|()| game.add((Target, at(1, 0))));
    let news = |game: &mut Game| {
        game.update();
        let seen: Vec<_> = game.resource_mut::<Messages<SeenByChanged>>().drain().collect();
        let sensed: Vec<_> = game.resource_mut::<Messages<SensedByChanged>>().drain().collect();
        let seen =
            seen.iter().map(|change| ("seen", change.target, change.is_seen, change.is_despawned));
        let sensed = sensed
            .iter()
            .map(|change| ("sensed", change.target, change.is_sensed, change.is_despawned));
        Vec::from_iter(seen.chain(sensed))
    };
    assert_eq!(news(&mut game).iter().filter(|change| change.2 && !change.3).count(), 4);
    game.despawn(victim);
    assert_eq!(news(&mut game), [("seen", victim, false, true), ("sensed", victim, false, true)]);
    game.set(runner, at(4, 0));
    assert_eq!(news(&mut game), [("seen", runner, false, false)]);
    game.set(runner, at(9, 0));
    assert_eq!(news(&mut game), [("sensed", runner, false, false)]);
    game.despawn(runner);
    assert_eq!(news(&mut game), []);
}
