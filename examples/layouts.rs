//! One meadow on every kind of tilemap, under every kind of fog. The code for sight is the same for all of them.
//!
//! The first is a globe of hexes: walk east or west, and you come back to where you started.
//!
//! Keys: WASD or the arrows walk, Tab shows the next layout, O the next fog, and C switches to a cone.
//!
//! The plugin's lines follow `main`: `spawn_player` has the observer, `build_map` the map, and
//! `Look::overlay` the styles of fog.

mod common;

use std::{f32::consts::PI, time::Duration};

use bevy::{prelude::*, sprite::Anchor};
use bevy_ecs_tilemap::prelude::*;
use bevy_sightline::{Observer, prelude::*};
use common::{
    art::{Art, Sheet},
    hud::{self, Status},
    plan::{all_tiles, scatter},
};

const HELP: &str = "WASD or arrows: walk   Tab: next layout   O: next fog   C: cone   Wheel: zoom";
/// The side of each flat map, in tiles.
const SIDE: u32 = 33;

/// The globe is narrower than the screen, so that you can see it repeat.
const GLOBE: UVec2 = uvec2(18, 15);
const GLOBE_WIDTH: f32 = GLOBE.x as f32 * 28.0;

/// An index into [`LAYOUTS`].
#[derive(Resource, Default)]
struct ChosenLayout(usize);

/// An index into [`Look::ALL`].
#[derive(Resource, Default)]
struct ChosenLook(usize);

fn main() -> AppExit {
    let build_map = build_map.run_if(resource_changed::<ChosenLayout>);
    App::new()
        .add_plugins((common::window("layouts"), TilemapPlugin, SightlinePlugin::default()))
        .init_resource::<ChosenLayout>()
        .init_resource::<ChosenLook>()
        .add_systems(Startup, (spawn_player, hud::spawn(HELP)))
        .add_systems(Update, (read_keys, build_map, apply_look, walk).chain())
        .run()
}

fn spawn_player(sheet: Res<Sheet>, mut commands: Commands) {
    commands.spawn((
        // The range is in tiles, whatever shape they have.
        Observer::new(5.5),
        // The direction of the cone, when that is switched on.
        Facing::default(),
        Sprite { custom_size: Some(Vec2::splat(32.0)), ..sheet.sprite(Art::Hero) },
        (Anchor(vec2(0.0, -0.3)), Transform::from_xyz(0.0, 0.0, 100.0)),
        children![common::camera(vec2(640.0, 360.0))],
    ));
}

/// Replaces the map with one of the chosen layout.
fn build_map(
    chosen: Res<ChosenLayout>,
    assets: Res<AssetServer>,
    old_maps: Query<Entity, With<SightMap>>,
    mut commands: Commands,
) {
    for map in &old_maps {
        commands.entity(map).despawn();
    }

    let layout = LAYOUTS[chosen.0];
    let map = commands
        .spawn((
            // The plugin reads the kind of grid from the tilemap.
            layout.tilemap(&assets),
            // What was explored is kept under this name, so each layout has its own fog.
            SightMap::named(layout.name()),
            FogOfWar::default()
                .with_explored(Color::srgb(0.55, 0.6, 0.7))
                .with_fade(Duration::from_millis(200)),
        ))
        .id();
    lay_tiles(map, layout, &mut commands);

    if layout.is_globe {
        // Joins the east edge to the west edge, for sight and fog.
        commands.entity(map).insert(MapWrap::X);

        // The plugin draws the fog on every copy of the map. The ground is the game's to repeat.
        for laps in [-2.0, -1.0, 1.0, 2.0] {
            let transform = Transform::from_xyz(laps * GLOBE_WIDTH, 0.0, 0.0);
            let tilemap = TilemapBundle { transform, ..layout.tilemap(&assets) };
            let copy = commands.spawn((tilemap, ChildOf(map))).id();
            lay_tiles(copy, layout, &mut commands);
        }
    }
}

fn lay_tiles(map: Entity, layout: Layout, commands: &mut Commands) {
    for at in all_tiles(layout.size()) {
        let picture = layout.picture_at(at.as_uvec2());
        let tile = TileBundle {
            position: at.as_uvec2().into(),
            texture_index: TileTextureIndex(picture),
            tilemap_id: TilemapId(map),
            ..default()
        };
        let blocks_sight = picture == ROCK || picture == TREE;
        commands.spawn((tile, ChildOf(map))).insert_if(Opaque, || blocks_sight);
    }
}

/// A style of fog.
#[derive(Clone, Copy, Debug)]
enum Look {
    Clouds,
    Parchment,
    Night,
    Mist,
    Embers,
    Tints,
}

impl Look {
    const ALL: [Self; 6] =
        [Self::Clouds, Self::Parchment, Self::Night, Self::Mist, Self::Embers, Self::Tints];

    fn overlay(self, assets: &AssetServer) -> Option<FogOverlay> {
        // The soft edge runs over the trees too, and all that is off the map looks unexplored.
        let overlay = FogOverlay::default().with_whole_walls(false).with_fills_outside(true);
        match self {
            Self::Clouds => {
                let clouds = FogFill::image(assets.load("clouds.png"))
                    .with_size(Vec2::splat(420.0))
                    .with_drift(vec2(9.0, 3.0));
                let wisps = clouds.clone().with_color(Color::WHITE.with_alpha(0.08));
                Some(overlay.with_unexplored(clouds).with_explored(wisps))
            }
            Self::Parchment => {
                let paper = FogFill::image(assets.load("parchment.png"));
                let sketch = paper.clone().with_color(Color::WHITE.with_alpha(0.3));
                Some(overlay.with_unexplored(paper).with_explored(sketch).with_softness(0.5))
            }
            Self::Night => Some(overlay.with_saturation(0.1)),
            Self::Mist => {
                let mist = FogFill::color(Color::srgb(0.8, 0.85, 0.88));
                Some(overlay.with_unexplored(mist).with_softness(1.5))
            }
            Self::Embers => Some(overlay.with_shader(assets.load("embers.wgsl"))),
            // With no `FogOverlay`, each tile is tinted.
            Self::Tints => None,
        }
    }
}

/// Puts the chosen style of fog on the map, when either of the two is new.
fn apply_look(
    chosen: Res<ChosenLook>,
    assets: Res<AssetServer>,
    map: Single<(Entity, Ref<SightMap>)>,
    mut status: Single<&mut Text, With<Status>>,
    mut commands: Commands,
) {
    let (map, sight_map) = map.into_inner();
    if !chosen.is_changed() && !sight_map.is_added() {
        return;
    }

    let look = Look::ALL[chosen.0];
    match look.overlay(&assets) {
        Some(overlay) => commands.entity(map).insert(overlay),
        None => commands.entity(map).remove::<FogOverlay>(),
    };
    let look_name = format!("{look:?}").to_lowercase();
    status.0 = format!("{} under {look_name}", sight_map.name);
}

fn read_keys(
    keys: Res<ButtonInput<KeyCode>>,
    mut layout: ResMut<ChosenLayout>,
    mut look: ResMut<ChosenLook>,
    player: Single<(&mut Observer, &mut Transform)>,
) {
    let (mut observer, mut transform) = player.into_inner();
    if keys.just_pressed(KeyCode::KeyC) {
        let has_cone = observer.fov < PI;
        *observer = observer.with_fov_degrees(if has_cone { 360.0 } else { 100.0 });
    }
    if keys.just_pressed(KeyCode::KeyO) {
        look.0 = (look.0 + 1) % Look::ALL.len();
    }
    if keys.just_pressed(KeyCode::Tab) {
        layout.0 = (layout.0 + 1) % LAYOUTS.len();
        // The player starts in the middle of each map.
        transform.translation.x = 0.0;
        transform.translation.y = 0.0;
    }
}

fn walk(
    keys: Res<ButtonInput<KeyCode>>,
    time: Res<Time>,
    sight: Sight,
    layout: Res<ChosenLayout>,
    player: Single<(&mut Transform, &mut Facing)>,
) {
    let (mut transform, mut facing) = player.into_inner();
    if let Some(direction) = common::steering(&keys).as_vec2().try_normalize() {
        facing.0 = direction;
        let step = direction * 110.0 * time.delta_secs();
        // The plugin finds the tile at a position, on any kind of grid.
        common::slide(&mut transform, step, 2.0, |at| sight.is_wall(at) == Ok(true));
    }

    if LAYOUTS[layout.0].is_globe {
        // Every copy looks the same, so nobody notices the jump back to the middle one.
        transform.translation.x -= (transform.translation.x / GLOBE_WIDTH).round() * GLOBE_WIDTH;
    }
}

#[derive(Clone, Copy)]
struct Layout {
    map_type: TilemapType,
    pictures: &'static str,
    grid_size: Vec2,
    is_globe: bool,
}

const fn flat(map_type: TilemapType, pictures: &'static str, grid_size: Vec2) -> Layout {
    Layout { map_type, pictures, grid_size, is_globe: false }
}

const LAYOUTS: [Layout; 10] = {
    use {HexCoordSystem::*, IsoCoordSystem::*, TilemapType::*};
    [
        Layout { is_globe: true, ..flat(Hexagon(RowOdd), "meadow_hex_row.png", vec2(28.0, 32.0)) },
        flat(Square, "meadow_square.png", vec2(32.0, 32.0)),
        flat(Isometric(Diamond), "meadow_isometric.png", vec2(32.0, 16.0)),
        flat(Hexagon(RowOdd), "meadow_hex_row.png", vec2(28.0, 32.0)),
        flat(Hexagon(ColumnOdd), "meadow_hex_column.png", vec2(32.0, 28.0)),
        flat(Isometric(Staggered), "meadow_isometric.png", vec2(32.0, 16.0)),
        flat(Hexagon(RowEven), "meadow_hex_row.png", vec2(28.0, 32.0)),
        flat(Hexagon(ColumnEven), "meadow_hex_column.png", vec2(32.0, 28.0)),
        flat(Hexagon(Row), "meadow_hex_row.png", vec2(28.0, 32.0)),
        flat(Hexagon(Column), "meadow_hex_column.png", vec2(32.0, 28.0)),
    ]
};

// Each layout's image has four pictures: grass, flowers, a rock and a tree.
const GRASS: u32 = 0;
const ROCK: u32 = 2;
const TREE: u32 = 3;

/// The pictures to pick from at random, each as often as it should come up.
const MEADOW: [u32; 22] = [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 2, 3];

impl Layout {
    fn name(self) -> String {
        if self.is_globe { "A globe of hexes".into() } else { format!("{:?}", self.map_type) }
    }

    fn size(self) -> UVec2 {
        if self.is_globe { GLOBE } else { UVec2::splat(SIDE) }
    }

    fn tilemap(self, assets: &AssetServer) -> TilemapBundle {
        TilemapBundle {
            map_type: self.map_type,
            size: self.size().into(),
            grid_size: self.grid_size.into(),
            tile_size: TilemapTileSize::new(32.0, 32.0),
            texture: TilemapTexture::Single(assets.load(self.pictures)),
            anchor: TilemapAnchor::Center,
            // The map is drawn row by row, so that isometric trees cover what stands behind them.
            render_settings: TilemapRenderSettings {
                render_chunk_size: uvec2(SIDE, 1),
                y_sort: true,
            },
            ..default()
        }
    }

    /// The meadow has a border of trees, which a globe has only at its poles, and a clearing in the middle.
    fn picture_at(self, tile: UVec2) -> u32 {
        let size = self.size();
        let is_top_or_bottom = tile.y == 0 || tile.y == size.y - 1;
        let is_left_or_right = tile.x == 0 || tile.x == size.x - 1;
        if is_top_or_bottom || (is_left_or_right && !self.is_globe) {
            TREE
        } else if tile.chebyshev_distance(size / 2) <= 2 {
            GRASS
        } else {
            scatter(tile.as_ivec2(), &MEADOW)
        }
    }
}
