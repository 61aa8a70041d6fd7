//! Entities under parents that move, change places, and come and go.

use crate::harness::*;

/// The map and the tile of an entity, from a plain walk up its ancestors.
fn expected_place(world: &World, entity: Entity) -> (String, UVec2) {
    let line = std::iter::successors(Some(entity), |&it| world.get(it).map(ChildOf::parent));
    let steps = line.clone().filter_map(|it| world.get::<Transform>(it));
    let position: Vec3 = steps.map(|step| step.translation).sum();
    let named = line.filter_map(|it| world.get::<OnMap>(it)).next();
    let tile = position.xy().as_uvec2();
    (named.map_or("west".into(), |map| map.0.clone()), tile)
}

#[test]
fn a_child_follows_every_change_of_its_ancestors() {
    let (mut game, mut rng) = (Game::new(), Rng::with_seed(56));
    for (name, x) in [("west", 0), ("east", 500)] {
        game.add((SightMap::named(name), MapGrid::new(uvec2(200, 200)), at(x, 0)));
    }
    let mut family: Vec<Entity> = Vec::new();
    for _ in 0..steps(600) {
        family.retain(|&entity| game.get_entity(entity).is_ok());
        while family.len() < 40 {
            family.push(game.add(at(1, 1)));
        }
        for _ in 0..rng.usize(..5) {
            let index = rng.usize(..family.len());
            let (entity, elder) = (family[index], rng.choice(&family[..index]).copied());
            if [Some(entity), elder].into_iter().flatten().any(|it| game.get_entity(it).is_err()) {
                continue;
            }
            match (rng.u8(..16), elder) {
                // Only an older entity becomes a parent, which rules out cycles.
                (0..6, Some(elder)) => game.set(entity, ChildOf(elder)),
                (6, _) => game.unset::<ChildOf>(entity),
                (7, _) => game.set_if(rng.bool(), entity, OnMap::new("east")),
                (8, _) => game.unset::<OnMap>(entity),
                (9, _) if rng.u8(..4) == 0 => _ = game.despawn(entity),
                (10..12, _) => game.set(entity, Target),
                _ => game.set(entity, at(rng.u8(..4), rng.u8(..4))),
            }
        }
        game.update();
        for target in game.all_with::<Target>() {
            let (map, tile) = expected_place(&game, target);
            let found = game.sight(|sight| {
                (
                    sight.map_at(target).ok().map(String::from),
                    sight.tile_at(target).ok().map(|tile| *tile),
                )
            });
            // On the eastern map it lies far off to the west, on no tile.
            assert_eq!(found, (Some(map.clone()), (map == "west").then_some(tile)));
        }
    }
}

#[test]
fn a_child_follows_a_disabled_parent_and_one_with_only_a_global_transform() {
    let mut game = Game::new();
    game.map(&["........"]);
    let root = game.add(GlobalTransform::from_xyz(1.0, 0.0, 0.0));
    let parent = game.add((at(1, 0), ChildOf(root), Disabled));
    let child = game.add((Target, at(1, 0), ChildOf(parent)));
    let column = |game: &mut Game| {
        update_sight(game);
        game.sight(|sight| sight.tile_at(child).unwrap().x)
    };
    assert_eq!(column(&mut game), 3);
    game.set(parent, at(2, 0));
    assert_eq!(column(&mut game), 4);
    game.set(root, GlobalTransform::from_xyz(3.0, 0.0, 0.0));
    assert_eq!(column(&mut game), 6);
    game.unset::<Transform>(parent);
    game.unset::<GlobalTransform>(parent);
    assert_eq!(column(&mut game), 4);
}

#[test]
fn a_child_follows_again_after_the_games_own_disabling_component_hid_it() {
    #[derive(Component)]
    struct Asleep;
    let plugin = |app: &mut App| app.register_disabling_component::<Asleep>();
    let mut game = Game::with((plugin, SightlinePlugin::default()));
    game.map(&["........"]);
    let parent = game.add(at(1, 0));
    let child = game.add((Target, at(1, 0), ChildOf(parent)));
    game.update();
    game.set(child, Asleep);
    game.set(parent, at(2, 0));
    game.update();
    game.unset::<Asleep>(child);
    game.set(parent, at(3, 0));
    game.update();
    assert_eq!(game.sight(|sight| sight.tile_at(child).map(|tile| *tile)), Ok(uvec2(4, 0)));
}
