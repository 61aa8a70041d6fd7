//! Random sequences of all that a game can do. After each, every result must equal that of an app
//! which is given the same world from scratch.

mod actions;

use std::collections::{BTreeMap, BTreeSet};

use bevy::ecs::entity::EntityHashMap;

use crate::harness::*;

const NAMES: [&str; 2] = ["", "cellar"];
const TEAMS: u8 = 3;
const STEPS_PER_SEED: u64 = 200;

type TileSet = BTreeSet<[u32; 2]>;

struct Model {
    game: Game,
    rng: Rng,
    units: Vec<Entity>,
    maps: [Option<Tiles>; 2],
    /// By map name, map size and team.
    explored: BTreeMap<(&'static str, [u32; 2], u8), TileSet>,
    visible: BTreeMap<(&'static str, [u32; 2], u8), TileSet>,
    save: Option<(String, BTreeMap<(&'static str, [u32; 2], u8), TileSet>)>,
    /// Who sees whom, as told by events alone.
    pairs: BTreeSet<(Entity, Entity)>,
}

macro_rules! copy {
    ($from:expr, $to:expr, $($component:ty),*) => {
        $(if let Some(value) = $from.get::<$component>() {
            $to.insert(value.clone());
        })*
    };
}

impl Model {
    /// Empties `fresh`, and builds the game's world in it again.
    fn copy_into(&self, fresh: &mut Game, copies: &mut EntityHashMap<Entity>) {
        copies.drain().for_each(|(_, copy)| _ = fresh.try_despawn(copy));
        update_sight(fresh);
        fresh.insert_resource(Explored::default());
        fresh.insert_resource(self.game.resource::<Alliances>().clone());
        fresh.insert_resource(*self.game.resource::<LocalTeam>());

        let tilemaps = self.maps.iter().flatten();
        let walls = tilemaps.clone().flat_map(|tiles| tiles.rows.concat());
        let walls = walls.filter(|&tile| self.game.entity(tile).contains::<Opaque>());
        let originals: Vec<_> =
            tilemaps.map(|tiles| tiles.map).chain(walls).chain(self.units.clone()).collect();
        copies.extend(originals.iter().map(|&original| (original, fresh.spawn_empty().id())));
        for original in originals {
            let (from, mut to) = (self.game.entity(original), fresh.entity_mut(copies[&original]));
            copy!(
                from,
                to,
                SightMap,
                TilemapSize,
                TilemapGridSize,
                TilemapType,
                Ambient,
                Transform,
                TilePos
            );
            copy!(
                from,
                to,
                Observer,
                Target,
                Team,
                Facing,
                SightOffset,
                OnMap,
                Opaque,
                Covers,
                Haze,
                Disabled
            );
            copy!(
                from,
                to,
                ExactSight,
                NearSense,
                Detector,
                DarkRange,
                Concealment,
                TargetRadius,
                LightSource
            );
            copy!(from, to, Sees, Flare);
            if let Some(parent) = from.get::<ChildOf>() {
                to.insert(ChildOf(copies[&parent.0]));
            }
            if let Some(tilemap) = from.get::<TilemapId>() {
                to.insert(TilemapId(copies[&tilemap.0]));
            }
        }
        update_sight(fresh);
    }

    fn check_units(&mut self, fresh: &Game, copies: &EntityHashMap<Entity>) {
        for &unit in &self.units {
            let teams =
                |game: &Game, entity| game.get::<SeenBy>(entity).copied().unwrap_or_default();
            assert_eq!(teams(&self.game, unit), teams(fresh, copies[&unit]));
            assert_eq!(self.game.is_visible(unit), fresh.is_visible(copies[&unit]));
            let Some(sees) = self.game.get::<Sees>(unit) else { continue };
            let listed: BTreeSet<_> = sees.iter().map(|target| copies[&target]).collect();
            assert_eq!(listed, fresh.the::<Sees>(copies[&unit]).iter().collect());
            assert!(
                sees.iter().eq(self.pairs.iter().filter(|pair| pair.0 == unit).map(|pair| pair.1))
            );
        }

        let (units, alliances) = (&self.units, self.game.resource::<Alliances>().clone());
        let teams: Vec<_> =
            units.iter().map(|&unit| self.game.get(unit).copied().unwrap_or_default()).collect();
        let explained: Vec<Vec<_>> = self.game.sight(|sight| {
            let sees =
                |observer, target| sight.explain(observer, target).is_ok_and(|why| why.is_seen());
            let seen_by = |team, target| {
                units
                    .iter()
                    .zip(&teams)
                    .any(|(&unit, &own)| alliances.are_allied(own, team) && sees(unit, target))
            };
            units
                .iter()
                .map(|&target| (0..TEAMS).map(Team).filter(|&team| seen_by(team, target)).collect())
                .collect()
        });
        for (&unit, teams) in units.iter().zip(explained) {
            assert_eq!(
                self.game
                    .get::<SeenBy>(unit)
                    .iter()
                    .flat_map(|seen| seen.iter())
                    .collect::<Vec<_>>(),
                teams
            );
        }
    }

    fn check_tiles(&mut self, fresh: &Game) {
        let set =
            |tiles: &mut dyn Iterator<Item = UVec2>| tiles.map(Into::into).collect::<TileSet>();
        let before = std::mem::take(&mut self.visible);
        for (name, tiles) in NAMES.into_iter().zip(&self.maps) {
            let Some(tiles) = tiles else { continue };
            for team in 0..TEAMS {
                let (key, scope) = (
                    (name, [tiles.rows[0].len() as u32, tiles.rows.len() as u32], team),
                    (name, Team(team)),
                );
                let now = set(&mut fresh.resource::<VisibleTiles>().of(scope).iter());
                let before = before.get(&key).cloned().unwrap_or_default();
                let visible = self.game.resource::<VisibleTiles>().of(scope);
                assert_eq!(set(&mut visible.iter()), now);
                assert_eq!(
                    (set(&mut visible.entered()), set(&mut visible.left())),
                    (&now - &before, &before - &now)
                );

                let explored = self.explored.entry(key).or_default();
                explored.extend(&now);
                assert_eq!(&set(&mut self.game.resource::<Explored>().of(scope).iter()), explored);
                self.visible.insert(key, now);
            }
        }
    }

    fn check_tints(&mut self) {
        for (name, tiles) in NAMES.into_iter().zip(&self.maps) {
            if let Some(tiles) = tiles {
                assert_eq!(self.game.tints(tiles), self.game.fog_of(name));
            }
        }
    }
}

fn play(seed: u64) {
    let is_on_demand = seed % 2 == 1;
    let mut game = Game::with(if is_on_demand { SightlinePlugin::on_demand() } else { default() });
    let spotted = game.record(|event: &Spotted| (event.observer, event.target));
    let lost = game.record(|event: &Lost| (event.observer, event.target));
    let (units, maps, explored, visible, save, pairs) = default();
    let mut model =
        Model { game, rng: Rng::with_seed(seed), units, maps, explored, visible, save, pairs };
    let (mut fresh, mut copies) = (Game::with(SightlinePlugin::on_demand()), default());

    for _ in 0..STEPS_PER_SEED {
        (0..model.rng.u8(..5)).for_each(|_| model.act());
        if is_on_demand {
            (0..model.rng.u8(..4).saturating_sub(1)).for_each(|_| model.game.update());
            update_sight(&mut model.game);
        } else {
            model.game.update();
        }
        assert!(lost.take().iter().all(|pair| model.pairs.remove(pair)));
        assert!(spotted.take().into_iter().all(|pair| model.pairs.insert(pair)));

        model.copy_into(&mut fresh, &mut copies);
        model.check_units(&fresh, &copies);
        model.check_tiles(&fresh);
        if !is_on_demand || model.rng.bool() {
            if is_on_demand {
                model.game.update();
            }
            model.check_tints();
        }
        warnings();
    }
}

#[test]
fn every_update_equals_one_from_scratch() {
    for seed in 0..steps(2400) / STEPS_PER_SEED {
        assert!(std::panic::catch_unwind(|| play(seed)).is_ok(), "seed {seed}");
    }
}
