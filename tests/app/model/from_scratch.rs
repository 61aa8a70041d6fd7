//! Results do not depend on what happened before, also right on an edge.

use std::collections::BTreeSet;

use bevy::ecs::entity::EntityHashMap;

use super::{Model, tile_set};
use crate::harness::*;

macro_rules! copy {
    ($from:ident => $to:ident: $($component:ident)*) => {
        $(if let Some(value) = $from.get::<$component>() {
            $to.insert(value.clone());
        })*
        // Some bring others along, which the original may have lost since.
        $(if !$from.contains::<$component>() {
            $to.remove::<$component>();
        })*
    };
}

/// An app that is given the model's world anew at each step.
pub struct Copy {
    game: Game,
    entities: EntityHashMap<Entity>,
}

impl Copy {
    pub fn new() -> Self {
        Self { game: Game::with(SightlinePlugin::on_demand()), entities: default() }
    }

    fn rebuild(&mut self, model: &Model) {
        let Self { game, entities } = self;
        entities.drain().for_each(|(_, copy)| _ = game.try_despawn(copy));
        update_sight(game);
        game.insert_resource(Explored::default());
        game.insert_resource(model.game.resource::<Alliances>().clone());
        game.insert_resource(*model.game.resource::<LocalTeam>());

        let levels = model.levels.iter().flatten();
        let walls = levels.clone().flat_map(|level| &level.tiles);
        let walls = walls.filter(|&&tile| {
            model.scale.has_storeys || model.game.entity(tile).contains::<Opaque>()
        });
        let originals: Vec<_> =
            levels.map(|level| &level.tilemap).chain(walls).chain(&model.units).collect();
        entities.extend(originals.iter().map(|&&original| (original, game.spawn_empty().id())));
        for original in originals {
            let (from, mut to) =
                (model.game.entity(*original), game.entity_mut(entities[original]));
            copy! { from => to:
                SightMap TilemapSize TilemapGridSize TilemapType MapWalls Ambient SealedCorners
                MapLoading MapEdges MapElevation HighGround Occluder Height EyeHeight Elevation
                Transform TilePos Facing SightOffset OnMap Disabled Team
                Opaque Covers Haze LightSource Target Concealment TargetRadius
                Observer Flare ExactSight Perception Sees
                SightLayers Neutral Foliage Sense
                Storey TileTextureIndex Opening OpenAir
            }
            if let Some(parent) = from.get::<ChildOf>() {
                to.insert(ChildOf(entities[&parent.0]));
            }
            if let Some(tilemap) = from.get::<TilemapId>() {
                to.insert(TilemapId(entities[&tilemap.0]));
            }
        }
        update_sight(game);
    }

    pub fn check(&mut self, model: &Model) {
        self.rebuild(model);
        // The copy makes the same mistakes as the model, whose own warnings have been checked.
        warnings();
        let (game, fresh) = (&model.game, &self.game);
        for (&unit, copy) in model.units.iter().map(|unit| (unit, self.entities[unit])) {
            let teams =
                |game: &Game, entity| game.get::<SeenBy>(entity).copied().unwrap_or_default();
            assert_eq!(teams(game, unit), teams(fresh, copy));
            assert_eq!(game.is_visible(unit), fresh.is_visible(copy));
            assert_eq!(game.get::<SensedBy>(unit), fresh.get::<SensedBy>(copy));
            if let Some(sees) = game.get::<Sees>(unit) {
                let listed: BTreeSet<_> =
                    sees.iter().map(|target| self.entities[&target]).collect();
                assert_eq!(listed, fresh.the::<Sees>(copy).iter().collect());
            }
        }
        for scope in model.scopes() {
            let tiles = |game: &Game| tile_set(game.resource::<VisibleTiles>().of(scope).iter());
            assert_eq!(tiles(game), tiles(fresh));
        }
    }
}
