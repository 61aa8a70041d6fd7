//! Games that clear their world, remove our resources, or clone entities.

use bevy::ecs::resource::IsResource;

use crate::harness::*;

#[test]
fn a_level_built_after_every_entity_was_despawned_works() {
    let mut game = Game::new();
    for _ in 0..3 {
        let tiles = game.tilemap(&["..#.."], FogOfWar::default());
        let player = game.add((Observer::new(9.0), TilePos::new(0, 0), at(4, 0)));
        game.update();
        assert_eq!(game.tints(&tiles), ["VVV.."]);
        game.unset::<TilePos>(player);
        game.update();
        assert_eq!(game.tints(&tiles), ["eeVVV"]);
        game.unset::<Opaque>(tiles.at(2, 0));
        game.update();
        assert_eq!(game.tints(&tiles), ["VVVVV"]);

        game.add((Opaque, at(1, 0)));
        game.update();
        let mut all = game.query_filtered::<Entity, Without<IsResource>>();
        let mut all: Vec<_> = all.iter(&game).collect();
        all.sort_by_key(|entity| entity.index_u32());
        all.into_iter().for_each(|entity| _ = game.despawn(entity));
        game.resource_mut::<Explored>().reset();
    }
}

#[test]
fn a_removed_resource_comes_back_as_its_default() {
    for plugin in [SightlinePlugin::default(), SightlinePlugin::on_demand()] {
        let mut game = Game::with(plugin);
        game.app.add_systems(Update, |fog: Fog| _ = fog.state((0, 0)));
        let tiles = game.tilemap(&["..."], FogOfWar::default());
        let player = game.add((Observer::new(0.0), at(0, 0)));
        game.add((Observer::new(0.0), Team(1), at(2, 0)));
        game.insert_resource(LocalTeam(Team(1)));
        game.resource_mut::<Alliances>().set(Team(0), Team(1), true);
        update_sight(&mut game);
        game.update();
        game.set(player, at(1, 0));

        game.remove_resource::<Explored>();
        game.remove_resource::<VisibleTiles>();
        game.remove_resource::<LocalTeam>();
        game.remove_resource::<Alliances>();
        game.remove_resource::<LastSeen>();
        game.remove_resource::<SightGizmos>();
        game.update();
        update_sight(&mut game);
        game.update();
        assert_eq!(game.tints(&tiles), [".V."]);
    }
}
