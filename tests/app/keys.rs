//! With `SightKey`, nothing depends on the ids of entities.

use crate::harness::*;

/// Two guards of one name, each near some of four thieves.
struct Peer {
    game: Game,
    events: [Log<(Entity, Entity)>; 3],
}

impl Peer {
    /// Its entities get other ids, in another order, for each seed.
    fn new(seed: u64) -> Self {
        let mut game = Game::with(SightlinePlugin::on_demand());
        let mut ids: Vec<_> = (0..300).map(|_| game.add(())).collect();
        Rng::with_seed(seed).shuffle(&mut ids);
        for (key, &id) in (0..6).zip(&ids) {
            game.set(id, SightKey(key));
            if key < 2 {
                let eyes = (Observer::new(4.0), Awareness::new(seconds(0.3)), Team(1));
                game.set(id, (Name::new("Guard"), eyes, at(key as u32 * 3, 0)));
            } else {
                game.set(id, (Remembered::default(), at(key as u32 - 2, 1)));
            }
        }
        let events = [
            game.record(|event: &Spotted| (event.observer, event.target)),
            game.record(|event: &AlertnessChanged| (event.observer, event.target)),
            game.record(|event: &Lost| (event.observer, event.target)),
        ];
        Self { game, events }
    }

    fn entity(&mut self, key: u64) -> Entity {
        let mut keyed = self.game.query::<(Entity, &SightKey)>();
        keyed.iter(&self.game).find(|(_, own)| own.0 == key).unwrap().0
    }

    fn keys(&self, entities: impl Iterator<Item = Entity>) -> Vec<u64> {
        entities.map(|entity| self.game.the::<SightKey>(entity).0).collect()
    }

    fn move_thieves(&mut self, y: u32) {
        for key in 2..6 {
            let thief = self.entity(key);
            self.game.set(thief, at(key as u32 - 2, y));
        }
    }

    /// Plays a tick, and describes every list and event by keys.
    fn tick(&mut self) -> String {
        step_sight(&mut self.game, seconds(0.1));
        let messages: Vec<_> =
            self.game.resource_mut::<Messages<SeenByChanged>>().drain().collect();
        let mut lists = vec![self.keys(messages.iter().map(|message| message.target))];
        for log in &self.events {
            lists.push(self.keys(log.take().into_iter().flat_map(<[Entity; 2]>::from)));
        }
        lists.push(
            self.keys(self.game.resource::<LastSeen>().iter(Team(1)).map(|memory| memory.target)),
        );
        let mut values = Vec::new();
        for guard in [self.entity(0), self.entity(1)] {
            let awareness = self.game.the::<Awareness>(guard);
            lists.push(self.keys(self.game.the::<Sees>(guard).iter()));
            lists.push(self.keys(awareness.targets()));
            values.extend(awareness.targets().map(|target| awareness.value(target)));
        }
        format!("{lists:?} {values:?}")
    }

    fn save(&mut self) -> String {
        serde_json::to_string(&SightSnapshot::capture(&mut self.game)).unwrap()
    }
}

#[test]
fn peers_agree_on_every_list_event_and_save() {
    let play = |seed| {
        let mut peer = Peer::new(seed);
        let mut story = Vec::new();
        for y in [1, 1, 1, 1, 9, 9, 2] {
            peer.move_thieves(y);
            story.extend([peer.tick(), peer.save()]);
        }
        story
    };
    let expected = play(0);
    assert!(
        expected[0].starts_with("[[2, 3, 4, 5], [0, 2, 0, 3, 0, 4, 0, 5, 1, 2,"),
        "{}",
        expected[0]
    );
    for seed in 1..5 {
        assert_eq!(play(seed), expected);
    }
}

#[test]
fn guards_of_one_name_each_get_their_own_meters_back() {
    let mut first = Peer::new(1);
    first.tick();
    first.tick();
    let save = first.save();

    let mut second = Peer::new(2);
    serde_json::from_str::<SightSnapshot>(&save).unwrap().restore(&mut second.game);
    second.game.resource_mut::<Messages<SeenByChanged>>().clear();
    assert_eq!(second.save(), save);
    for _ in 0..4 {
        assert_eq!(second.tick(), first.tick());
    }
    assert_eq!(warnings(), [""; 0]);
}

#[test]
fn a_rollback_finds_a_target_that_was_despawned_and_spawned_again() {
    let mut peer = Peer::new(1);
    peer.tick();
    let [guard, thief] = [0, 2].map(|key| peer.entity(key));
    let value = peer.game.the::<Awareness>(guard).value(thief);
    let snapshot = SightSnapshot::capture(&mut peer.game);
    peer.game.despawn(thief);
    step_sight(&mut peer.game, seconds(0.1));

    let thief = peer.game.add((SightKey(2), Remembered::default(), at(0, 1)));
    snapshot.restore(&mut peer.game);
    assert!(value > 0.0);
    assert_eq!(peer.game.the::<Awareness>(guard).value(thief), value);
    assert!(peer.game.the::<Sees>(guard).contains(thief));
}

#[test]
fn a_key_that_two_entities_have_gets_a_warning() {
    let mut game = Game::new();
    game.add((Target, SightKey(1), at(0, 0)));
    game.add((Target, SightKey(1), at(1, 0)));
    game.run(3);
    assert_one_warning(&["SightKey", "Give each its own"]);
}

#[test]
fn a_target_that_is_absent_at_a_load_costs_nobody_a_meter_in_the_next_save() {
    let mut first = Peer::new(1);
    first.tick();
    let load = |save: &str, seed| {
        let mut peer = Peer::new(seed);
        let absent = peer.entity(2);
        peer.game.despawn(absent);
        serde_json::from_str::<SightSnapshot>(save).unwrap().restore(&mut peer.game);
        peer
    };
    let mut third = load(&load(&first.save(), 2).save(), 3);
    let meter = |peer: &mut Peer| {
        let [guard, thief] = [0, 3].map(|key| peer.entity(key));
        peer.game.the::<Awareness>(guard).value(thief)
    };
    assert!(meter(&mut first) > 0.0);
    assert_eq!(meter(&mut third), meter(&mut first));
}
