//! Tags, lists, explanations, fog and light, each against the oracle.

use bevy::{ecs::system::SystemState, platform::collections::HashMap};

use super::{Model, TEAMS};
use crate::{
    harness::*,
    oracle::{Answer, Oracle, Tally},
};

/// The oracle's answers of each kind.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tallies {
    /// Whether one unit sees or senses another.
    pub targets: Tally,
    /// Whether a team sees a tile.
    pub tiles: Tally,
    /// How lit a tile near a lamp is.
    pub light: Tally,
}

impl Tallies {
    pub fn add(&mut self, other: Self) {
        self.targets.add(other.targets);
        self.tiles.add(other.tiles);
        self.light.add(other.light);
    }
}

impl Model {
    /// Gives the units that stand too near a border for the oracle to judge this step.
    pub fn check_against_oracle(&mut self) -> Vec<Entity> {
        let units = &self.units;
        let pairs = || {
            units.iter().flat_map(|&observer| units.iter().map(move |&target| (observer, target)))
        };
        let explained: HashMap<_, _> = self.game.sight(|sight| {
            pairs()
                .map(|pair| (pair, sight.explain(pair.0, pair.1).is_ok_and(|why| why.is_seen())))
                .collect()
        });
        let mut sight = SystemState::<Sight>::new(&mut self.game);
        let oracle = Oracle::new(&self.game);
        let mut tallies = Tallies::default();
        if oracle.on_edge().is_empty() {
            for pair @ (observer, target) in pairs() {
                let answer = oracle.sees(observer, target);
                if observer != target {
                    tallies.targets.count(answer);
                }
                assert!(
                    answer.allows(explained[&pair]),
                    "{observer} and {target}: the oracle says {answer:?}"
                );
            }
            self.check_tags_and_lists(&oracle, &explained);
            self.check_senses(&oracle, &mut tallies.targets);
            self.check_views(&oracle, &mut tallies.tiles);
            let sight = sight.get(&self.game).unwrap();
            for (map, tile, [least, most]) in oracle.light_levels() {
                tallies.light.count(if least == most { Answer::Yes } else { Answer::Either });
                let level = sight.light_at(SightPoint::on_map(map, tile)).unwrap();
                assert!(
                    (least - 1e-4..most + 1e-4).contains(&level.into()),
                    "{tile} has {level}, not {least} to {most}"
                );
            }
        }
        self.tallies.add(tallies);
        oracle.on_edge()
    }

    /// They must agree with the explanations, which have been checked.
    fn check_tags_and_lists(&self, oracle: &Oracle, is_seen: &HashMap<(Entity, Entity), bool>) {
        let (game, alliances) = (&self.game, self.game.resource::<Alliances>());
        let is_ally = |observer, team| {
            oracle.observer(observer).is_some_and(|it| alliances.are_allied(it.0, team))
        };
        for &unit in &self.units {
            let sees_it = |&team: &Team| {
                self.units.iter().any(|&it| is_ally(it, team) && is_seen[&(it, unit)])
            };
            let teams: Vec<_> = (0..TEAMS).map(Team).filter(sees_it).collect();
            assert_eq!(
                Vec::from_iter(game.get::<SeenBy>(unit).into_iter().flat_map(SeenBy::iter)),
                teams
            );
            assert_eq!(game.is_visible(unit), teams.contains(&game.resource::<LocalTeam>().0));

            let Some(sees) = game.get::<Sees>(unit) else { continue };
            // The kind of list shows only in its debug form.
            let lists_allies = format!("{sees:?}").contains("enemies_only: false");
            for &target in &self.units {
                let team = game.get(target).copied().unwrap_or_default();
                let layers = game.get::<SightLayers>(target).map_or(1, |it| it.0);
                let is_enemy =
                    game.get::<Perception>(unit).is_some_and(|own| own.suspects.0 & layers != 0)
                        || !is_ally(unit, team) && game.get::<Neutral>(target).is_none();
                let is_wanted = target != unit && (lists_allies || is_enemy);
                assert_eq!(sees.contains(target), is_wanted && is_seen[&(unit, target)]);
            }
        }
    }

    fn check_senses(&self, oracle: &Oracle, tally: &mut Tally) {
        let (game, alliances) = (&self.game, self.game.resource::<Alliances>());
        let finds = |unit, target| game.get::<Sense>(unit).is_some_and(|it| it.contains(target));
        for &target in &self.units {
            for &unit in &self.units {
                let answer = oracle.senses(unit, target);
                tally.count(answer);
                assert!(
                    answer.allows(finds(unit, target)),
                    "{unit} senses {target}: the oracle says {answer:?}"
                );
            }
            let senses_it = |&team: &Team| {
                let is_ally =
                    |unit| alliances.are_allied(game.get(unit).copied().unwrap_or_default(), team);
                self.units.iter().any(|&unit| finds(unit, target) && is_ally(unit))
            };
            let teams = Vec::from_iter((0..TEAMS).map(Team).filter(senses_it));
            assert_eq!(
                Vec::from_iter(game.get::<SensedBy>(target).into_iter().flat_map(SensedBy::iter)),
                teams
            );
            assert_eq!(
                game.get::<Sensed>(target).is_some(),
                teams.contains(&game.resource::<LocalTeam>().0)
            );
        }
    }

    fn check_views(&self, oracle: &Oracle, tally: &mut Tally) {
        let views: Vec<_> = self
            .units
            .iter()
            .filter_map(|&it| Some((oracle.observer(it)?, oracle.view(it))))
            .collect();
        for scope @ (name, team) in self.scopes() {
            let mut expected = HashMap::<UVec2, Answer>::new();
            for ((own_team, _), view) in &views {
                if self.game.resource::<Alliances>().are_allied(*own_team, team) {
                    for &(_, tile, answer) in view.iter().filter(|(map, ..)| *map == name) {
                        expected
                            .entry(tile)
                            .and_modify(|best| *best = answer.max(*best))
                            .or_insert(answer);
                    }
                }
            }
            for &answer in expected.values() {
                tally.count(answer);
            }
            let visible = self.game.resource::<VisibleTiles>().of(scope);
            for tile in visible.iter().map(|tile| *tile).chain(expected.keys().copied()) {
                let answer = expected.get(&tile).copied().unwrap_or(Answer::No);
                assert!(
                    answer.allows(visible.contains(tile) == Some(true)),
                    "{scope:?}, {tile}: the oracle says {answer:?}"
                );
            }
        }
    }
}
