//! Every component works in `bsn!`, and the prelude fits beside those of other crates.

use bevy::scene::ScenePlugin;

use crate::harness::*;

fn game_with_scenes() -> Game {
    Game::with((AssetPlugin::default(), ScenePlugin, SightlinePlugin::default()))
}

/// Spawns each component in a scene of its own, and gives their names.
macro_rules! spawn_each {
    ($game:ident: $($Component:ident)*) => {
        [$({
            let entity = $game.spawn_scene(bsn! { $Component }).unwrap();
            assert!(entity.contains::<$Component>());
            stringify!($Component)
        }),*]
    };
}

#[test]
fn every_component_can_be_named_in_a_scene() {
    let mut game = game_with_scenes();
    let spawned = spawn_each! { game:
        Brush Fugitive LoseSight Passage Searcher SightOverride Terrain TerrainColors TrueSight
        AltitudeFromTransform CameraStorey FadeOverhead MapFloor OpenAir Opening Storey
        Ambient Awareness CameraTeam Concealment Conspicuous Covers DrawCone DrawLight Elevation ExactSight
        EyeHeight Facing Flare FogOfWar FogOverlay FogTexture FogTint Foliage Ghost GroundLayer GroundOffset
        Haze Hearing Height HideWhenUnexplored HideWhenUnseen HighGround LastSeenTexture LightSource MapEdges
        MapElevation MapGrid MapLoading MapWalls MapWrap Muffles Neutral Observer Occluder OnMap Opaque
        OpaqueIndices Perception Remembered SealedCorners SeenBy Sees Sense Sensed SensedBy SightDrawing
        SightKey SightLayers SightMap SightMask SightOffset SightWorld Target TargetRadius Team TileBaseColor
        TileBaseVisible Visible
    };
    #[cfg(feature = "3d")]
    let spawned = [&spawned[..], &spawn_each! { game: DrawFog GhostModel }].concat();
    let registry = game.resource::<AppTypeRegistry>().read();
    for kind in crate::saved_worlds::saved_types(&registry) {
        let name = kind.type_info().type_path_table().short_path();
        let is_public_component =
            !kind.contains::<ReflectResource>() && !name.starts_with("Retired");
        assert!(
            spawned.contains(&name) || !is_public_component || name == "ShadeMaterial",
            "{name}"
        );
    }
}

#[test]
fn a_level_that_is_written_as_a_scene_plays() {
    let mut game = game_with_scenes();
    let level = bsn! {
        SightMap::named("yard")
        MapGrid { size: {uvec2(8, 1)} }
        MapWrap::X
        Ambient(0.0)
        Transform
        Children [
            (Observer::new(7.0) Perception { dark_range: Length::Tiles(0.0) } Transform),
            (LightSource { range: Length::Tiles(1.0) } Transform::from_xyz(2.0, 0.0, 0.0)),
            (Target Height(0.5) Transform::from_xyz(2.0, 0.0, 0.0)),
            (Occluder::circle(0.4) Transform::from_xyz(5.0, 0.0, 0.0)),
        ]
    };
    game.spawn_scene(level).unwrap();
    game.update();
    assert_eq!(game.fog_of("yard"), ["VVVV...."]);
    assert_eq!(game.all_with::<Visible>().len(), 1);
}

/// A name that two glob imports share cannot be used, so this would not compile.
mod preludes {
    #![allow(unused_imports, reason = "the imports are the test")]

    use bevy::prelude::*;
    use bevy_ecs_ldtk::prelude::*;
    use bevy_ecs_tiled::prelude::*;
    use bevy_sightline::prelude::*;

    #[test]
    fn the_short_names_of_the_prelude_are_ours() {
        macro_rules! names {
            ($($Type:ident)*) => { [$(std::any::type_name::<$Type>()),*] };
        }
        let names = names! {
            Ambient Area Clue Covers Elevation Explanation Facing Flare Foliage Ghost GridShape Haze Heard
            Height Length LightSource LoadError Lost MapEdges MapGrid MapTile MapWalls MapWrap Metric Neutral
            Noise Occluder Opaque Perception RayHit Reason Sense Sighting Target Team TileState Visible
        };
        assert!(names.iter().all(|name| name.starts_with("bevy_sightline::")), "{names:?}");
    }
}
