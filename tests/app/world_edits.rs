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

#[test]
fn a_clone_starts_like_a_new_entity() {
    let mut game = Game::new();
    let spotted = game.record(|event: &Spotted| event.observer);
    let lost = game.record(|event: &Lost| event.observer);
    game.map(&["........."]);
    let guard = game.add((Observer::new(2.0), Team(1), Awareness::new(seconds(0.5)), at(0, 0)));
    let thief = game.add((Target, Observer::new(0.0), TilePos::new(0, 0), at(0, 0)));
    game.run(10);
    spotted.take();

    let [near, far] = [(); 2].map(|()| game.entity_mut(guard).clone_and_spawn());
    game.set(far, at(5, 0));
    let twin = game
        .entity_mut(thief)
        .clone_and_spawn_with_opt_out(|copy| _ = copy.deny::<(TilePos, Observer)>());
    game.set(twin, at(8, 0));
    assert!(!game.is_visible(twin));
    game.update();
    assert_eq!((spotted.take(), lost.take()), (vec![near], vec![]));
    assert_eq!(game.the::<Awareness>(near).alertness(thief), Alertness::Unaware);
    assert!(!game.is_visible(twin));
}

#[test]
fn no_tile_is_left_changed_when_its_tilemap_goes_late_in_the_frame() {
    for is_despawned in [true, false] {
        let mut game = Game::new();
        let tiles = game.tilemap(&["..."], FogOfWar::default());
        game.set(tiles.at(2, 0), (LastSeenTexture::default(), HideWhenUnseen));
        let player = game.add((Observer::new(0.0), at(0, 0)));
        game.update();
        game.set(tiles.at(2, 0), TileTextureIndex(1));
        game.update();

        let remove = move |mut commands: Commands| match is_despawned {
            true => commands.entity(tiles.map).despawn(),
            false => _ = commands.entity(tiles.map).insert(Disabled),
        };
        game.app.add_systems(Last, remove.run_if(run_once));
        game.set(player, at(2, 0));
        let mut changed = game.query_filtered::<(), Or<(
            Changed<TileColor>,
            Changed<TileTextureIndex>,
            Changed<TileVisible>,
        )>>();
        let before = game.increment_change_tick();
        game.update();
        assert_eq!(game.last_change_tick_scope(before, |world| changed.iter(world).count()), 0);

        if !is_despawned {
            game.unset::<Disabled>(tiles.map);
            assert_eq!(game.written_in_update::<TileColor>().len(), 2, "the renderer catches up");
        }
    }
}

#[test]
fn a_loaded_fog_image_leaves_other_images_alone() {
    let mut game = Game::with_assets();
    let (map, image) = (game.map(&["..."]), game.resource::<Assets<Image>>().reserve_handle());
    game.set(map, FogTexture::new(image));
    let text = game.save(|all| {
        all.deny_all()
            .allow_component::<FogTexture>()
            .allow_component::<SightMap>()
            .allow_component::<MapGrid>()
            .extract_entity(map)
    });
    // Bevy warns that it cannot save the handle.
    warnings();
    game.despawn(map);
    game.load(&text);
    game.run(3);

    let own = game.query::<&FogTexture>().single(&game).unwrap().image.clone();
    let sizes = [Handle::default(), own]
        .map(|it| game.resource::<Assets<Image>>().get(&it).unwrap().size());
    assert_eq!(sizes, [uvec2(1, 1), uvec2(3, 1)]);
    assert_one_warning(&["FogTexture::image"]);
}

#[test]
fn drawings_that_were_saved_with_the_sprites_are_cleaned_up() {
    let mut game = Game::with_assets();
    let player = game.add((Observer::new(2.0), at(0, 0)));
    game.add((Sprite::default(), Ghost::default(), at(1, 0)));
    game.update();
    game.set(player, at(9, 0));
    game.update();
    let sprites = game.all_with::<Sprite>();
    assert_eq!(sprites.len(), 2);
    let text = game.save(|all| {
        all.deny_all()
            .allow_component::<Sprite>()
            .allow_component::<Transform>()
            .allow_component::<SightDrawing>()
            .extract_entities(sprites.into_iter())
    });

    let mut loaded = Game::with_assets();
    loaded.load(&text);
    loaded.update();
    assert_eq!(loaded.all_with::<Sprite>().len(), 1);
}

#[test]
fn a_tag_that_the_game_adds_or_removes_is_put_right() {
    let mut game = Game::new();
    game.add((Observer::new(2.0), at(0, 0)));
    let [near, far] = [1, 5].map(|x| game.add((Target, at(x, 0))));
    game.update();
    game.unset::<Visible>(near);
    game.update();
    assert!(game.is_visible(near));
    game.set(far, Visible);
    game.update();
    assert!(!game.is_visible(far));
}
