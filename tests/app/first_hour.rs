//! Each mistake of a first game gets one warning, and the game that it was made in gets none.

use std::f32::consts::FRAC_PI_2;

use crate::harness::*;

/// A sound little stealth game on a tilemap of 12 × 8 tiles of 16 pixels.
struct Heist {
    game: Game,
    map: Entity,
    player: Entity,
    guard: Entity,
}

fn sprite() -> Sprite {
    Sprite::from_color(Color::WHITE, Vec2::splat(16.0))
}

impl Heist {
    fn with(plugin: SightlinePlugin) -> Self {
        let mut game = Game::with(plugin);
        let grid = (TilemapGridSize::new(16.0, 16.0), TilemapTileSize::new(16.0, 16.0));
        let map = game
            .tilemap(&["............"; 8], (SightMap::named("cellar"), FogOfWar::default(), grid))
            .map;
        let player =
            game.add((Name::new("Player"), sprite(), Observer::new(6.0), Target, at(32, 32)));
        let eyes = Observer::new(6.0).with_fov_degrees(90.0);
        let guard = game.add((sprite(), eyes, Awareness::default(), Team(1), Target, at(96, 32)));
        Self { game, map, player, guard }
    }

    fn remove_map(&mut self) {
        for entity in self.game.all_with::<TilemapId>().into_iter().chain([self.map]) {
            self.game.despawn(entity);
        }
    }

    fn edit_eyes(&mut self, edit: impl FnOnce(&mut Observer)) -> Entity {
        edit(&mut self.game.get_mut(self.guard).unwrap());
        self.guard
    }
}

/// Ten seconds, which is twice as long as a level may take to load.
const FRAMES: usize = 100;

#[test]
fn each_mistake_gets_one_warning_with_its_entity_and_its_cure() {
    let mistakes: &[(fn(&mut Heist) -> Entity, &str)] = &[
        (
            |heist| {
                heist.game.unset::<Target>(heist.player);
                heist.game.unset::<Target>(heist.guard);
                heist.guard
            },
            "Put `Target` on",
        ),
        (|heist| heist.game.entity_mut(heist.guard).remove::<Team>().id(), "Give it a `Team(1)`"),
        (|heist| heist.game.entity_mut(heist.guard).insert(Team(0)).id(), "different `Team`s"),
        (
            |heist| {
                heist.game.set(heist.player, Neutral);
                heist.guard
            },
            "Remove `Neutral`",
        ),
        (
            |heist| heist.game.entity_mut(heist.guard).insert(OnMap::new("celler")).id(),
            r#"The maps are ["cellar"]"#,
        ),
        (
            |heist| heist.game.entity_mut(heist.player).insert(OnMap::new("basement")).id(),
            r#""Player" has an OnMap"#,
        ),
        (
            |heist| {
                heist.game.insert_resource(CurrentMap::named("basement"));
                heist.map
            },
            r#"one of ["cellar"]"#,
        ),
        (|heist| heist.edit_eyes(|eyes| eyes.fov = 90.0), "`with_fov_degrees(90.0)`"),
        (
            |heist| heist.edit_eyes(|eyes| *eyes = eyes.with_fov_degrees(FRAC_PI_2)),
            "`with_fov_degrees(90.0)`",
        ),
        (|heist| heist.edit_eyes(|eyes| eyes.range = 96.0.into()), "`Length::World(96.0)`"),
        (|heist| heist.edit_eyes(|eyes| eyes.range = Length::World(6.0)), "a plain number"),
        (
            |heist| {
                heist.remove_map();
                heist.edit_eyes(|eyes| eyes.range = 200.0.into());
                heist.player
            },
            "give the range in pixels",
        ),
        (
            |heist| {
                heist.game.set(heist.guard, TilePos::new(6, 2));
                heist.game.update();
                heist.game.entity_mut(heist.guard).insert(at(160, 32)).id()
            },
            "Keep the `TilePos` up to date",
        ),
        (
            |heist| {
                heist
                    .game
                    .entity_mut(heist.map)
                    .insert((FogOverlay::default(), Transform::from_xyz(0.0, 0.0, 950.0)))
                    .id()
            },
            "raise the overlay",
        ),
        (
            |heist| heist.game.add((Awareness::default(), at(0, 0))),
            "Put `Observer` on the same entity",
        ),
        (|heist| heist.game.add((DrawCone::default(), ChildOf(heist.guard))), "(DrawCone)"),
        (
            |heist| heist.game.add((Perception::default().with_detector(true), at(0, 0))),
            "(Perception)",
        ),
        (|heist| heist.game.add((Concealment(0.5), at(0, 0))), "Put `Target` on the same entity"),
        (
            |heist| {
                heist.game.insert_resource(LocalTeam(Team(2)));
                heist.player
            },
            "set `LocalTeam`",
        ),
        (
            |heist| heist.game.entity_mut(heist.player).insert(at(-300, 32)).id(),
            "run from [0, 0] to [176, 112]",
        ),
        (
            |heist| {
                heist.game.set(heist.guard, Transform::from_xyz(96.0, 32.0, 40.0));
                heist.game.add((
                    Camera3d::default(),
                    Transform::from_xyz(0.0, 90.0, 90.0).looking_at(Vec3::ZERO, Vec3::Y),
                ))
            },
            "`SightlinePlugin::default().with_plane(SightPlane::XZ)`",
        ),
        (|heist| heist.game.add(MapGrid::new(uvec2(9, 9))), "Add `SightMap` to it"),
        (
            |heist| {
                heist.remove_map();
                let grid = MapGrid::new(uvec2(80, 45)).with_tile_size(Vec2::splat(16.0));
                heist.game.add((SightMap::default(), grid));
                heist.edit_eyes(|eyes| eyes.range = 150.0.into())
            },
            "`Length::World(150.0)`",
        ),
        (
            |heist| {
                heist.game.add((SightMap::named("attic"), MapGrid::new(uvec2(9, 9)), at(900, 0)));
                heist.game.add((Target, TilePos::new(1, 1)))
            },
            "give it `OnMap`",
        ),
        (
            |heist| {
                heist.game.unset::<Observer>(heist.player);
                heist.game.unset::<FogOfWar>(heist.map);
                heist.game.set(heist.player, Team(1));
                heist.guard
            },
            "different `Team`s",
        ),
        (
            |heist| {
                let cart = heist.game.add((TilePos::new(1, 1), at(16, 16)));
                heist.game.set(heist.guard, (ChildOf(cart), at(0, 0)));
                heist.game.run(5);
                heist.game.set(cart, (TilePos::new(2, 1), at(32, 16)));
                heist.game.run(5);
                heist.game.entity_mut(cart).insert(at(128, 16)).id()
            },
            "Keep the `TilePos` up to date",
        ),
        (
            |heist| heist.game.entity_mut(heist.map).insert(Opaque).id(),
            "on each tile that is a wall",
        ),
        (
            |heist| {
                heist.game.add((Opaque, TilePos::new(2, 2)));
                heist.player
            },
            "not on the floors",
        ),
    ];
    for &(make, cure) in mistakes {
        let mut heist = Heist::with(default());
        let entity = make(&mut heist);
        heist.game.run(FRAMES);
        assert_one_warning(&[&format!("Entity {entity} "), cure]);
    }
}

#[test]
fn an_observer_in_an_app_without_the_plugin_gets_a_warning() {
    let mut game = Game::bare(());
    game.app.add_systems(Update, |mut commands: Commands| _ = commands.spawn(Observer::default()));
    game.run_on_this_thread();
    game.run(2);
    assert_one_warning(&["Add `SightlinePlugin::default()`"]);
}

#[test]
fn sight_on_demand_that_is_never_run_gets_a_warning() {
    let mut heist = Heist::with(SightlinePlugin::on_demand());
    heist.game.run(FRAMES);
    assert_one_warning(&["Add `update_sight`"]);
}

#[test]
fn what_only_looks_like_a_mistake_gets_no_warning() {
    let sound: &[(&str, fn(&mut Heist))] = &[
        ("the game as it is", |_| {}),
        ("fog with no targets", |heist| {
            heist.game.despawn(heist.guard);
            heist.game.unset::<Target>(heist.player);
        }),
        ("a squad that waits for the first wave", |heist| {
            heist.game.set(heist.player, Sees::enemies());
            heist.game.despawn(heist.guard);
            heist.game.add((Observer::new(6.0), Sees::enemies(), Target, at(0, 0)));
        }),
        ("guards and loot before the player comes", |heist| {
            heist.game.unset::<Target>(heist.player);
            heist.game.add((Neutral, at(0, 0)));
        }),
        ("the last enemy is gone", |heist| {
            heist.game.run(5);
            heist.game.set(heist.player, Team(1));
        }),
        ("a monster on a floor that is not loaded", |heist| {
            _ = heist.game.add((Target, at(0, 0), OnMap::new("attic")))
        }),
        ("a stunned guard", |heist| {
            heist.game.run(5);
            heist.game.unset::<Observer>(heist.guard);
        }),
        ("a blind guard", |heist| {
            _ = heist.game.add((Awareness::default(), Hearing::default(), Team(1), at(0, 0)))
        }),
        ("a tripwire", |heist| _ = heist.edit_eyes(|eyes| *eyes = eyes.with_fov_degrees(2.0))),
        ("a range with no limit", |heist| _ = heist.edit_eyes(|eyes| eyes.range = 1000.0.into())),
        ("a player who walks off the map", |heist| {
            heist.game.run(5);
            heist.game.set(heist.player, at(-300, 0));
        }),
        ("a sprite that follows its tile", |heist| {
            for x in 0..12 {
                heist.game.set(heist.guard, (TilePos::new(x, 2), at(16 * x, 32)));
                heist.game.run(3);
            }
        }),
        ("a side view in 3D", |heist| {
            heist.game.add((
                Camera3d::default(),
                Transform::from_xyz(0.0, 20.0, 200.0).looking_at(Vec3::ZERO, Vec3::Y),
            ));
        }),
        ("a level that loads for a long time", |heist| {
            heist.game.set(heist.player, OnMap::new("attic"));
            heist.game.add((SightMap::named("attic"), MapGrid::new(uvec2(64, 64)), MapLoading));
        }),
        ("a player who comes after a hitch and a few seconds", |heist| {
            heist.game.unset::<(Observer, Target)>(heist.player);
            heist.game.set_frame_time(seconds(20.0));
            heist.game.run(2);
            heist.game.set_frame_time(seconds(0.1));
            heist.game.run(35);
            heist.game.set(heist.player, (Observer::new(6.0), Target));
        }),
        ("a long load, and the player after it", |heist| {
            heist.game.unset::<(Observer, Target)>(heist.player);
            heist.game.unset::<Target>(heist.guard);
            heist.game.set(heist.map, MapLoading);
            heist.game.run(FRAMES);
            heist.game.unset::<MapLoading>(heist.map);
            heist.game.set(heist.player, (Observer::new(6.0), Target));
        }),
        ("a tower before the first wave", |heist| {
            heist.game.despawn(heist.guard);
            heist.game.entity_mut(heist.player).remove::<Target>().insert(Sees::enemies());
        }),
        ("a pet before the first enemy", |heist| {
            heist.game.despawn(heist.guard);
            heist.game.set(heist.player, Sees::enemies());
            heist.game.add((Target, at(0, 0)));
        }),
        ("a player who waits in a menu", |heist| {
            heist.remove_map();
            heist.game.despawn(heist.guard);
        }),
        ("a server", |heist| {
            heist.game.unset::<FogOfWar>(heist.map);
            heist.game.set(heist.player, Team(2));
        }),
    ];
    for &(name, play) in sound {
        let mut heist = Heist::with(default());
        play(&mut heist);
        heist.game.run(FRAMES);
        assert_eq!(warnings(), [""; 0], "{name}");
    }
}
