//! The things that a game can do.

use std::time::Duration;

use super::{Level, Model, NAMES, TEAMS};
use crate::{harness::*, oracle::METRICS};

pub fn toggle<B: Bundle>(entity: &mut EntityWorldMut, is_on: bool, bundle: B) {
    if is_on {
        entity.insert(bundle)
    } else {
        entity.remove::<B>()
    };
}

/// Adds to an entity's `Perception`, or takes all of that away.
pub fn perceive(
    entity: &mut EntityWorldMut,
    is_on: bool,
    edit: impl FnOnce(Perception) -> Perception,
) {
    let old = entity.get().copied().unwrap_or_default();
    toggle(entity, is_on, edit(old));
}

impl Model {
    pub fn act(&mut self) {
        let kind = self.rng.u8(..40);
        self.act_as(kind);
    }

    pub fn act_on_a_unit(&mut self) {
        let kind = self.rng.u8(7..40);
        self.act_as(kind);
    }

    fn act_as(&mut self, kind: u8) {
        let unit = self.rng.choice(&self.units).copied();
        match (kind, unit) {
            // A large game must keep its map for long enough to reach the paths that spare work.
            (0, _) if self.rng.usize(..self.scale.most_units) < 12 => self.replace_map(),
            (1, _) if self.rng.usize(..self.scale.most_units) < 6 => self.resize_map(),
            (2, _) if self.scale.has_storeys => self.edit_storey(),
            (3..=4, _) if self.scale.has_shapes_and_heights => self.edit_the_ground(),
            (0..=4, _) => self.edit_map(),
            (5..=6, _) => self.edit_resources(),
            (7..=9, _) if self.units.len() < self.scale.most_units => self.spawn_unit(),
            (_, None) => self.spawn_unit(),
            (10, Some(unit)) => _ = self.game.despawn(unit),
            (11..=12, Some(unit)) => self.reparent(unit),
            (13..=24, Some(unit)) => self.nudge(unit),
            (_, Some(unit)) => self.edit_unit(unit),
        }
        self.units.retain(|&unit| self.game.get_entity(unit).is_ok());
        self.put_units_on_floors();
    }

    /// Starts with a map, or with every floor, and many units.
    pub fn populate(&mut self) {
        self.spawn_level(0);
        if self.scale.has_floors {
            for index in 1..NAMES.len() {
                self.spawn_level(index);
            }
        }
        (10..self.scale.most_units).for_each(|_| self.spawn_unit());
        self.put_units_on_floors();
    }

    fn random_place(&mut self) -> Transform {
        let (rng, scale) = (&mut self.rng, self.scale);
        let cluster = *rng.choice(scale.clusters).unwrap();
        let (index, corner) =
            if rng.usize(..4 * scale.clusters.len()) == 0 { (1, Vec2::ZERO) } else { (0, cluster) };
        let mut point = vec2(rng.f32() * 16.0 - 1.0, rng.f32() * 14.0 - 1.0);
        if rng.u8(..6) == 0 {
            // On a border or a centre.
            point = (point * 2.0).round() / 2.0;
        }
        // A cluster lies on the same tiles whatever the map's type.
        let kind = self.levels[index]
            .as_ref()
            .map(|level| *self.game.the(level.tilemap))
            .unwrap_or_default();
        let (size, side) = (TilemapSize::new(1, 1), Vec2::ONE);
        point += TilePos::from(corner.as_uvec2()).center_in_world(
            &size,
            &side.into(),
            &side.into(),
            &kind,
            &default(),
        );
        at(point.x + scale.second_map * index as f32, point.y)
            .with_rotation(Quat::from_rotation_z(rng.f32() * 7.0))
    }

    pub fn teleport(&mut self, unit: Entity) {
        let place = self.random_place();
        self.game.set(unit, place);
        self.game.unset::<ChildOf>(unit);
        self.put_units_on_floors();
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
        self.game.set_if(self.rng.u8(..3) == 0, unit, LightSource::new(5.5));
        // What only moves, and sees nothing, must mark its own changes.
        if self.rng.u8(..3) == 0 {
            self.game.unset::<Observer>(unit);
        }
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
            _ => self.teleport(unit),
        }
    }

    fn reparent(&mut self, unit: Entity) {
        // Only to an older unit or a map, which rules out cycles.
        let elders = self.units.iter().copied().take_while(|&other| other != unit);
        let parents: Vec<_> =
            elders.chain(self.levels.iter().flatten().map(|level| level.tilemap)).collect();
        match self.rng.choice(parents).filter(|_| self.rng.bool()) {
            Some(parent) => self.game.set(unit, (ChildOf(parent), at(self.rng.f32() * 3.0, 1.3))),
            None => self.teleport(unit),
        }
    }

    fn edit_unit(&mut self, unit: Entity) {
        if self.scale.has_openings && self.rng.u8(..4) == 0 {
            return self.edit_opening(unit);
        }
        if self.scale.has_layers_and_senses && self.rng.u8(..5) < 2 {
            return self.edit_layers_or_senses(unit);
        }
        if self.scale.has_shapes_and_heights && self.rng.u8(..5) < 2 {
            return self.edit_shape_or_height(unit);
        }
        let (rng, entity) = (&mut self.rng, &mut self.game.entity_mut(unit));
        let (often, even, seldom) = (rng.u8(..6) != 0, rng.bool(), rng.u8(..4) == 0);
        match rng.u8(..21) {
            0..=2 => {
                let range = *rng.choice(self.scale.ranges).unwrap();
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
            9 => toggle(entity, seldom, Haze(f32::from(rng.u8(..48)) / 16.0)),
            10 => toggle(
                entity,
                often,
                LightSource::new(f32::from(rng.u8(..28)) / 4.0).with_falloff(rng.f32()),
            ),
            11 => toggle(entity, even, Facing(Vec2::from_angle(rng.f32() * 7.0))),
            12 => toggle(entity, seldom, TilePos::new(rng.u32(..14), rng.u32(..14))),
            13 => toggle(entity, seldom, OnMap::new(*rng.choice(self.scale.map_names()).unwrap())),
            14 => toggle(entity, even, ExactSight),
            15 => {
                let near_range = rng.f32() * 4.0;
                perceive(entity, even, |old| old.with_near_range(near_range).with_detector(true));
            }
            16 => {
                let dark_range = rng.f32() * 4.0;
                perceive(entity, even, |old| old.with_dark_range(dark_range));
            }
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
        let index = self.rng.usize(..self.scale.map_names().len());
        if let Some(old) = self.levels[index].take() {
            old.tiles
                .into_iter()
                .chain([old.tilemap])
                .for_each(|entity| _ = self.game.despawn(entity));
        }
        if self.rng.u8(..4) != 0 {
            self.spawn_level(index);
        }
    }

    fn spawn_level(&mut self, index: usize) {
        let kind = if self.rng.bool() {
            TilemapType::Square
        } else {
            self.rng.choice(TILEMAP_TYPES).unwrap()
        };
        let kind = self.type_of_storeys().unwrap_or(kind);
        let grid = (TilemapGridSize::new(1.0, 1.0), TilemapTileSize::new(1.0, 1.0), kind);
        let place = at(self.scale.second_map * index as f32, 0);
        let tilemap =
            self.game.add((SightMap::named(NAMES[index]), FogOfWar::default(), grid, place));
        self.game.set_if(self.rng.u8(..3) != 0, tilemap, Ambient(0.4));
        self.game.set_if(self.rng.bool(), tilemap, SealedCorners);
        if self.scale.has_loading && self.rng.bool() {
            self.game.set(tilemap, MapLoading);
        }
        self.levels[index] = Some(Level { tilemap, size: UVec2::ZERO, tiles: Vec::new() });
        self.lay_tiles(index);
    }

    fn resize_map(&mut self) {
        let index = self.rng.usize(..self.scale.map_names().len());
        self.lay_tiles(index);
    }

    /// Gives a level a size and new walls. Only the tiles of the first cluster are entities.
    fn lay_tiles(&mut self, index: usize) {
        let (game, rng) = (&mut self.game, &mut self.rng);
        let Some(Level { tilemap, size, tiles }) = &mut self.levels[index] else { return };
        tiles.drain(..).for_each(|tile| _ = game.despawn(tile));
        *size = rng.choice(self.scale.map_sizes).unwrap();
        let with_entities = size.min(uvec2(35, 14));
        *tiles =
            game.lay_tiles(*tilemap, &strs(&random_rows(rng, with_entities, 0.1))).rows.concat();
        let walls =
            MapWalls::from_fn(*size, |tile| !tile.cmplt(with_entities).all() && rng.f32() < 0.04);
        game.set(*tilemap, (TilemapSize::from(*size), walls));
        if self.scale.has_shapes_and_heights {
            self.shape_the_ground(index);
        }
        self.open_up(index);
    }

    /// Picks a level about as often as units stand on it.
    pub fn level_to_edit(&mut self) -> usize {
        if self.scale.has_floors {
            return self.rng.usize(..NAMES.len());
        }
        usize::from(self.rng.usize(..=self.scale.clusters.len()) == 0)
    }

    fn edit_map(&mut self) {
        let index = self.level_to_edit();
        let (game, rng) = (&mut self.game, &mut self.rng);
        let Some(level) = &self.levels[index] else { return self.spawn_level(index) };
        let (tilemap, tile) = (level.tilemap, *rng.choice(&level.tiles).unwrap());
        let cluster = rng.choice(self.scale.clusters).unwrap().as_uvec2();
        match rng.usize(..self.scale.most_units) {
            0 => game.set(tilemap, Ambient(rng.choice([0.0, 0.4, 1.0]).unwrap())),
            1 => game.unset::<Ambient>(tilemap),
            // Storeys must keep to one grid.
            2 | 3 if self.scale.has_storeys => {}
            2 => game.get_mut::<Transform>(tilemap).unwrap().translation.y += rng.f32() - 0.5,
            3 => game.set(tilemap, rng.choice(TILEMAP_TYPES).unwrap()),
            4 if game.entity(tilemap).contains::<SealedCorners>() => {
                game.unset::<SealedCorners>(tilemap)
            }
            4 => game.set(tilemap, SealedCorners),
            10.. => {
                let wall = cluster + uvec2(rng.u32(..14), rng.u32(..14));
                let mut walls = game.get_mut::<MapWalls>(tilemap).unwrap();
                let is_wall = walls.contains(wall) == Some(true);
                walls.set(wall, !is_wall);
            }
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
