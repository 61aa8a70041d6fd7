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

/// From one floor to the next, in tiles.
const STOREY_HEIGHT: f32 = 2.5;

/// One storey of the level.
#[derive(Component, Clone, Copy, PartialEq)]
pub enum Floor {
    Ground,
    Upstairs,
    Roof,
}

impl Floor {
    /// The name of this storey's map.
    pub fn name(self) -> &'static str {
        match self {
            Self::Ground => "ground",
            Self::Upstairs => "upstairs",
            Self::Roof => "roof",
        }
    }

    /// The components that make a map this storey.
    pub fn storey(self) -> impl Bundle {
        (
            // Stacks the map on the others at this height, so that sight passes between them.
            Storey::new(STOREY_HEIGHT * self.number()),
            // Each storey needs its own name, which units refer to.
            SightMap::named(self.name()),
            FogOfWar::default().with_explored(Color::srgb(0.52, 0.54, 0.66)),
            // The fog of a storey is drawn over its tiles, and under the storey above.
            FogOverlay::default().with_z(self.z() + 5.0),
        )
    }

    /// The components that put an entity on this storey. The plugin goes by the `OnMap`.
    pub fn occupant(self) -> impl Bundle {
        (self, OnMap::new(self.name()))
    }

    /// Each storey is drawn over the one below, with its fog and its units.
    pub fn z(self) -> f32 {
        10.0 * self.number()
    }

    /// The ground is number 0.
    fn number(self) -> f32 {
        f32::from(self as u8)
    }

    /// Returns what the house has on a tile of the level, or a space if it has nothing there.
    pub fn symbol(self, tile: IVec2) -> char {
        let in_house = tile - CORNER;
        if !in_house.as_uvec2().cmplt(SIZE).all() {
            return ' ';
        }
        // Two blank columns lie between the storeys of the plan.
        let first_column = self as i32 * (SIZE.x as i32 + 2);
        HOUSE.symbol(in_house + IVec2::X * first_column)
    }

    pub fn has_house_on(self, tile: IVec2) -> bool {
        self.symbol(tile) != ' '
    }
}

pub fn plugin(app: &mut App) {
    app.add_systems(Startup, build_upper_storeys).add_systems(Update, look_into_storeys);
}

/// Where one of these tilemaps has no tile, its storey is open air.
fn build_upper_storeys(sheet: Res<Sheet>, mut explored: ResMut<Explored>, mut commands: Commands) {
    for (floor, faded_opacity) in [(Floor::Upstairs, 0.2), (Floor::Roof, 0.0)] {
        let map = commands
            .spawn((
                LEVEL.tilemap(&sheet),
                floor.storey(),
                // Fades the part of the storey that is over one of the player's units.
                FadeOverhead::default().with_opacity(faded_opacity),
            ))
            .insert(Transform::from_xyz(0.0, 0.0, floor.z()))
            .id();

        for (tile, _) in LEVEL.tiles() {
            if floor.has_house_on(tile) {
                build_tile(floor, map, tile, &mut commands);
            }
        }
        explored.of_mut(floor.name()).reveal(Area::All);
    }
}

/// Spawns one tile of the house.
pub fn build_tile(floor: Floor, map: Entity, at: IVec2, commands: &mut Commands) {
    let (art, color) = tile_look(floor, at);
    let mut tile = commands.spawn(plan::tile(map, at, art));
    tile.insert(TileColor(color));

    match floor.symbol(at) {
        '#' => {
            tile.insert(Opaque);
        }
        'w' => {
            // A window is a wall with a gap between two heights. One who crouches is under the sill.
            tile.insert((Opaque, Opening::new(0.75, 1.75)));
            commands.spawn(window_pane(floor, at));
        }
        '<' if floor == Floor::Upstairs => {
            // The stairwell has a tile, but sight passes through it as through a hole.
            tile.insert(OpenAir);
        }
        _ => {}
    }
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
        // The camera draws nothing that is above this storey.
        commands.entity(*camera).insert(CameraStorey::named(floor.name()));
    }
}

/// The glass of a window, which is only a picture.
fn window_pane(floor: Floor, at: IVec2) -> impl Bundle {
    let is_in_side_wall = !"#w".contains(floor.symbol(at + IVec2::X));
    let size = if is_in_side_wall { vec2(1.0, 0.5) } else { vec2(0.5, 1.0) };
    (
        // The pane is drawn above the overlay, so it needs this to be darkened with its tile.
        FogTint,
        floor.occupant(),
        Sprite::from_color(Color::srgb(0.6, 0.85, 1.0), size * TILE),
        on_tile(at, floor.z() + 5.5),
    )
}

fn tile_look(floor: Floor, at: IVec2) -> (Art, Color) {
    match floor.symbol(at) {
        '#' if "#w".contains(floor.symbol(at - IVec2::Y)) => (Art::WallTop, Color::WHITE),
        '#' | 'w' => (Art::WallFace, Color::WHITE),
        '=' => (Art::Parquet, Color::linear_rgb(1.8, 1.6, 1.2)),
        '<' if floor == Floor::Ground => (Art::StairsUp, Color::WHITE),
        '<' => (Art::StairsDown, Color::WHITE),
        // The far slope of the roof is darker than the near one.
        '^' if floor.symbol(at + 2 * IVec2::Y) == '^' => {
            (Art::Path, Color::linear_rgb(1.3, 0.3, 0.25))
        }
        '^' => (Art::Path, Color::linear_rgb(0.8, 0.17, 0.15)),
        _ => (Art::Parquet, Color::WHITE),
    }
}

/// The tile of the level on which the house has its lower left corner.
const CORNER: IVec2 = ivec2(16, 6);

/// The size of one storey in [`HOUSE`].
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
