//! A house with windows, an upper floor and a roof, and a bridge that leaves its upper floor.

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_sightline::prelude::*;

use crate::{
    common::{
        art::{Art, Sheet, TILE},
        plan::{self, Plan, on_tile},
    },
    terrain::LEVEL,
};

/// One storey of the level.
#[derive(Component, Clone, Copy, PartialEq)]
pub enum Floor {
    Ground,
    Upstairs,
    Roof,
}

/// The tile of the level at the lower left of the house's plan, and the size of that.
const CORNER: IVec2 = ivec2(16, 6);
const SIZE: UVec2 = uvec2(6, 13);

/// The three storeys, side by side. `#` is a wall, `w` a window, `.` a floor, `<` stairs, `=` the bridge
/// and `^` the roof.
const HOUSE: Plan = Plan(&[
    "######  ######  ^^^^^^",
    "#<...#  #<...#  ^^^^^^",
    "w....w  w....w  ^^^^^^",
    "#....#  w....w  ^^^^^^",
    "#.ww##  #w#..#  ^^^^^^",
    "           ==         ",
    "           ==         ",
    "           ==         ",
    "           ==         ",
    "           ==         ",
    "           ==         ",
    "           ==         ",
    "   <<      <<         ",
]);

impl Floor {
    pub fn name(self) -> &'static str {
        ["ground", "upstairs", "roof"][self as usize]
    }

    /// What makes a map this storey.
    pub fn storey(self) -> impl Bundle {
        let fog = FogOfWar::default().with_explored(Color::srgb(0.52, 0.54, 0.66));
        let overlay = FogOverlay::default().with_z(self.z() + 5.0);
        (Storey::new(2.5 * self as u8 as f32), SightMap::named(self.name()), fog, overlay)
    }

    /// What puts an entity on this storey.
    pub fn on_it(self) -> impl Bundle {
        (self, OnMap::new(self.name()))
    }

    /// Each storey is drawn over the one below, with its fog and its units.
    pub fn z(self) -> f32 {
        10.0 * self as u8 as f32
    }

    /// What the house has on a tile of the level, or a space.
    pub fn symbol(self, tile: IVec2) -> char {
        let is_on_plan = (tile - CORNER).as_uvec2().cmplt(SIZE).all();
        let first_column = self as i32 * (SIZE.x as i32 + 2);
        if is_on_plan { HOUSE.symbol(tile - CORNER + IVec2::X * first_column) } else { ' ' }
    }
}

pub fn plugin(app: &mut App) {
    app.add_systems(Startup, build_upper_storeys).add_systems(Update, look_into_storeys);
}

/// Where one of these tilemaps has no tile, its storey is open air.
fn build_upper_storeys(sheet: Res<Sheet>, mut explored: ResMut<Explored>, mut commands: Commands) {
    for (floor, faded_opacity) in [(Floor::Upstairs, 0.2), (Floor::Roof, 0.0)] {
        let map = commands
            .spawn((LEVEL.tilemap(&sheet), floor.storey()))
            .insert(FadeOverhead::default().with_opacity(faded_opacity))
            .insert(Transform::from_xyz(0.0, 0.0, floor.z()))
            .id();
        for (tile, _) in LEVEL.tiles() {
            build_tile(floor, map, tile, &mut commands);
        }
        explored.of_mut(floor.name()).reveal(Area::All);
    }
}

/// Spawns the house's tile at a place, and says whether it has one.
pub fn build_tile(floor: Floor, map: Entity, at: IVec2, commands: &mut Commands) -> bool {
    let symbol = floor.symbol(at);
    let (art, color) = match symbol {
        '#' if "#w".contains(floor.symbol(at - IVec2::Y)) => (Art::WallTop, Color::WHITE),
        '#' | 'w' => (Art::WallFace, Color::WHITE),
        '.' => (Art::Parquet, Color::WHITE),
        '=' => (Art::Parquet, Color::linear_rgb(1.8, 1.6, 1.2)),
        '<' if floor == Floor::Ground => (Art::StairsUp, Color::WHITE),
        '<' => (Art::StairsDown, Color::WHITE),
        '^' if floor.symbol(at + 2 * IVec2::Y) == '^' => {
            (Art::Path, Color::linear_rgb(1.3, 0.3, 0.25))
        }
        '^' => (Art::Path, Color::linear_rgb(0.8, 0.17, 0.15)),
        _ => return false,
    };
    commands
        .spawn(plan::tile(map, at, art))
        .insert(TileColor(color))
        .insert_if(Opaque, || "#w".contains(symbol))
        // One who crouches is under the sill.
        .insert_if(Opening::new(0.75, 1.75), || symbol == 'w')
        .insert_if(OpenAir, || symbol == '<' && floor == Floor::Upstairs);

    if symbol == 'w' {
        let is_in_side_wall =
            floor.symbol(at + IVec2::X) != '#' && floor.symbol(at + IVec2::X) != 'w';
        let size = if is_in_side_wall { vec2(1.0, 0.5) } else { vec2(0.5, 1.0) };
        let pane = Sprite::from_color(Color::srgb(0.6, 0.85, 1.0), size * TILE);
        commands.spawn((pane, FogTint, floor.on_it(), on_tile(at, floor.z() + 5.5)));
    }
    true
}

/// V takes the roof off, then the upper floor, and then puts both back.
fn look_into_storeys(
    keys: Res<ButtonInput<KeyCode>>,
    camera: Single<Entity, With<Camera2d>>,
    mut presses: Local<usize>,
    mut commands: Commands,
) {
    if keys.just_pressed(KeyCode::KeyV) {
        *presses += 1;
        let floor = [Floor::Roof, Floor::Upstairs, Floor::Ground][*presses % 3];
        commands.entity(*camera).insert(CameraStorey::named(floor.name()));
    }
}
