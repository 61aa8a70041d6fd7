//! The things that a game can do.

use std::time::Duration;

use super::{Model, NAMES, TEAMS};
use crate::{harness::*, oracle::METRICS};

const SIZES: [UVec2; 3] = [uvec2(13, 11), uvec2(13, 11), uvec2(35, 9)];

impl Model {
    pub fn act(&mut self) {
        let unit = self.rng.choice(&self.units).copied();
        match (self.rng.u8(..40), unit) {
            (0, _) => self.replace_map(),
            (1, _) if self.rng.bool() => self.resize_map(),
            (1..=4, _) => self.edit_map(),
            (5..=6, _) => self.edit_resources(),
            (7..=9, _) if self.units.len() < 12 => self.spawn_unit(),
            (_, None) => self.spawn_unit(),
            (10, Some(unit)) => _ = self.game.despawn(unit),
            (11..=12, Some(unit)) => self.reparent(unit),
            (13..=24, Some(unit)) => self.nudge(unit),
            (_, Some(unit)) => self.edit_unit(unit),
        }
        self.units.retain(|&unit| self.game.get_entity(unit).is_ok());
    }

    fn random_place(&mut self) -> Transform {
        let rng = &mut self.rng;
        let x = rng.f32() * 16.0 - 1.0 + if rng.u8(..4) == 0 { 60.0 } else { 0.0 };
        at(x, rng.f32() * 14.0 - 1.0).with_rotation(Quat::from_rotation_z(rng.f32() * 7.0))
    }

    fn spawn_unit(&mut self) {
        let place = self.random_place();
        let unit = self.game.add((
            place,
            Target,
            Observer::new(5.5),
            Sees::all(),
            Team(self.rng.u8(..TEAMS)),
        ));
        self.units.push(unit);
        (0..3).for_each(|_| self.edit_unit(unit));
    }

    fn nudge(&mut self, unit: Entity) {
        let (place, rng) = (self.random_place(), &mut self.rng);
        match (self.game.get_mut::<Transform>(unit), rng.u8(..4)) {
            (Some(mut transform), 0) => transform.rotation = place.rotation,
            (Some(mut transform), 1 | 2) => {
                transform.translation += vec3(rng.f32() - 0.5, rng.f32() - 0.5, 0.0)
            }
            _ => self.game.set(unit, place),
        }
    }

    fn reparent(&mut self, unit: Entity) {
        // Only to an older unit or a map, which rules out cycles.
        let elders = self.units.iter().copied().take_while(|&other| other != unit);
        let parents: Vec<_> =
            elders.chain(self.maps.iter().flatten().map(|tiles| tiles.map)).collect();
        match self.rng.choice(parents).filter(|_| self.rng.bool()) {
            Some(parent) => self.game.set(unit, (ChildOf(parent), at(self.rng.f32() * 3.0, 1.3))),
            None => self.game.unset::<ChildOf>(unit),
        }
    }

    fn edit_unit(&mut self, unit: Entity) {
        fn toggle<B: Bundle>(entity: &mut EntityWorldMut, is_on: bool, bundle: B) {
            if is_on {
                entity.insert(bundle)
            } else {
                entity.remove::<B>()
            };
        }
        let (rng, entity) = (&mut self.rng, &mut self.game.entity_mut(unit));
        let (often, even, seldom) = (rng.u8(..6) != 0, rng.bool(), rng.u8(..4) == 0);
        match rng.u8(..21) {
            0..=2 => {
                let range = rng.choice([0.0, 3.0, 4.5, 8.0, 8.0, 40.0, f32::NAN]).unwrap();
                let fov = rng.choice([45.0, 180.0, 300.0, 360.0]).unwrap();
                let observer = Observer::new(range).with_metric(rng.choice(METRICS).unwrap());
                toggle(entity, often, observer.with_fov_degrees(fov));
            }
            3 => toggle(entity, often, Target),
            4 => toggle(entity, often, Team(rng.u8(..TEAMS))),
            5 => {
                self.pairs.retain(|pair| pair.0 != unit);
                toggle(entity, often, if even { Sees::all() } else { Sees::enemies() });
            }
            6 => toggle(entity, seldom, Disabled),
            7 => toggle(entity, even, Opaque),
            8 => toggle(entity, even, Covers(uvec2(rng.u32(..4), rng.u32(..4)))),
            9 => toggle(entity, seldom, Haze(rng.f32() * 3.0)),
            10 => toggle(entity, often, LightSource::new(rng.f32() * 7.0).with_falloff(rng.f32())),
            11 => toggle(entity, even, Facing(Vec2::from_angle(rng.f32() * 7.0))),
            12 => toggle(entity, seldom, TilePos::new(rng.u32(..14), rng.u32(..14))),
            13 => toggle(entity, seldom, OnMap::new(rng.choice(NAMES).unwrap())),
            14 => toggle(entity, even, ExactSight),
            15 => toggle(entity, even, (NearSense::new(rng.f32() * 4.0), Detector)),
            16 => toggle(entity, even, DarkRange::new(rng.f32() * 4.0)),
            17 => toggle(entity, even, Concealment((rng.f32() * 1.3).min(1.0))),
            18 => toggle(entity, even, TargetRadius::new(rng.f32() * 1.5)),
            19 => {
                toggle(entity, seldom, Flare::new(3.5, Duration::MAX).with_blocked_by_walls(even))
            }
            _ => toggle(entity, even, SightOffset::new(Vec2::Y).with_eye(Vec2::X)),
        }
    }

    /// Despawns a map, and mostly spawns one of its name again, of the same size or another.
    fn replace_map(&mut self) {
        let index = self.rng.usize(..2);
        if let Some(old) = self.maps[index].take() {
            old.rows
                .concat()
                .into_iter()
                .chain([old.map])
                .for_each(|entity| _ = self.game.despawn(entity));
        }
        if self.rng.u8(..4) != 0 {
            let size = self.rng.choice(SIZES).unwrap();
            let kind = if self.rng.bool() {
                TilemapType::Square
            } else {
                self.rng.choice(TILEMAP_TYPES).unwrap()
            };
            let extras = (
                SightMap::named(NAMES[index]),
                FogOfWar::default(),
                kind,
                at(60.3 * index as f32, 0),
            );
            let rows = random_rows(&mut self.rng, size, 0.1);
            self.maps[index] = Some(self.game.tilemap(&strs(&rows), extras));
        }
    }

    fn resize_map(&mut self) {
        let Some(tiles) = &mut self.maps[self.rng.usize(..2)] else { return };
        tiles.rows.concat().into_iter().for_each(|tile| _ = self.game.despawn(tile));
        let size = self.rng.choice(SIZES).unwrap();
        *tiles = self.game.lay_tiles(tiles.map, &strs(&random_rows(&mut self.rng, size, 0.1)));
    }

    fn edit_map(&mut self) {
        let (game, rng) = (&mut self.game, &mut self.rng);
        let Some(tiles) = &self.maps[rng.usize(..2)] else { return self.replace_map() };
        let tile = rng.choice(tiles.rows.concat()).unwrap();
        match rng.u8(..12) {
            0 => game.set(tiles.map, Ambient(rng.choice([0.0, 0.4, 1.0]).unwrap())),
            1 => game.unset::<Ambient>(tiles.map),
            2 => game.get_mut::<Transform>(tiles.map).unwrap().translation.y += rng.f32() - 0.5,
            3 => game.set(tiles.map, rng.choice(TILEMAP_TYPES).unwrap()),
            _ if game.entity(tile).contains::<Opaque>() => game.unset::<Opaque>(tile),
            _ => game.set(tile, Opaque),
        }
    }

    fn edit_resources(&mut self) {
        let (game, rng) = (&mut self.game, &mut self.rng);
        let [a, b] = [(); 2].map(|()| Team(rng.u8(..TEAMS)));
        match (rng.u8(..8), &self.save) {
            (0, _) => game.insert_resource(LocalTeam(a)),
            (1, _) => {
                game.resource_mut::<Explored>().reset();
                self.explored.clear();
            }
            (2, _) => {
                self.save = Some((
                    ron::to_string(game.resource::<Explored>()).unwrap(),
                    self.explored.clone(),
                ))
            }
            (3, Some((text, explored))) => {
                game.insert_resource(ron::from_str::<Explored>(text).unwrap());
                self.explored = explored.clone();
            }
            _ => game.resource_mut::<Alliances>().set(a, b, rng.bool()),
        }
    }
}
