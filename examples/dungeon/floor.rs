//! The floors. Each is a map with its own name, so it keeps its fog while it is despawned.

use std::time::Duration;

use bevy::{camera::visibility::VisibilitySystems, prelude::*};
use bevy_ecs_tilemap::prelude::*;
use bevy_sightline::prelude::*;

use crate::{
    common::{
        art::{Art, Sheet},
        plan::{self, Plan, on_tile, scatter},
    },
    doors::Door,
    hud::Minimap,
    monsters::monster,
};

/// `#` wall, `o` pillar, `+` door, `<` `>` stairs, `?` scroll, `%` bones, `s` `b` `k` monsters.
pub const FLOORS: [(&str, Plan); 2] = [
    (
        "The halls",
        Plan(&[
            "############################################",
            "#########...............####.......#########",
            "#.......#...............####...s...#.......#",
            "#..?....#...o...o...o...+..+.......+...k...#",
            "#.......+......b........####..%....#.......#",
            "#...%...#...............####.......#..o.o..#",
            "#.......#...o...o...o...#######.####.......#",
            "####.####...............#######.####...>...#",
            "####.####...............#######.####.......#",
            "####.###########+##############.############",
            "#.......###.............###.........########",
            "#.......###.............###.........########",
            "#.......###..o.......o..###..o...o..###....#",
            "#...@........................s......+......#",
            "#.......###..o.......o..###..o...o..###..b.#",
            "#.......###.........s...###.........###....#",
            "#.......###.............###....%....####.###",
            "####+############.#############+########.###",
            "####.############.#############.########.###",
            "##.......####.........######.........###.###",
            "##..k....####..%...o..######...o.o.......###",
            "##.........+..........+....+.....k...#######",
            "##....%..####..o..b...######...o.o...#######",
            "##.......####.........######.........#######",
            "############################################",
        ]),
    ),
    (
        "The crypt",
        Plan(&[
            "####################################",
            "###.....######.........######......#",
            "#.........####..%...k..######......#",
            "#...b..#....##.........+....+...<..#",
            "##....###...##..o.o.o..######......#",
            "###....#.....+.........######......#",
            "####.......######+#############.####",
            "######..#########.#############.####",
            "#####...####...........######......#",
            "###.....####.o.o.o.o.o.#####...s...#",
            "##...s.............k...+......##...#",
            "#...##....##.o.o.o.o.o.#####..##..##",
            "#...##..%.##.....%.....######.....##",
            "##.......########+#############..###",
            "####...########.....#########....###",
            "###############..?..#######...b...##",
            "###############..k..+..........%..##",
            "####################################",
        ]),
    ),
];

/// Which of [`FLOORS`] the player is on. Changing it builds that floor.
#[derive(Resource, Default)]
pub struct Depth(pub usize);

impl Depth {
    pub fn plan(&self) -> Plan {
        FLOORS[self.0].1
    }
}

#[derive(Component)]
pub struct Scroll;

/// The kinds of tile that the player remembers, for the minimap and for auto-explore.
pub const DOOR: Terrain = Terrain(1);
pub const STAIRS: Terrain = Terrain(2);

pub fn plugin(app: &mut App) {
    app.init_resource::<Depth>().add_systems(
        PostUpdate,
        build
            .run_if(resource_changed::<Depth>)
            .before(TransformSystems::Propagate)
            .before(VisibilitySystems::VisibilityPropagate),
    );
}

fn build(
    (depth, sheet, minimap): (Res<Depth>, Res<Sheet>, Res<Minimap>),
    old_floors: Query<Entity, With<SightMap>>,
    mut commands: Commands,
) {
    old_floors.iter().for_each(|floor| commands.entity(floor).despawn());

    let (name, plan) = FLOORS[depth.0];
    let fog = FogOfWar::default().with_fade(Duration::from_millis(180));
    let minimap = FogTexture::new(minimap.0.clone())
        .with_visible(Color::srgb(1.0, 0.9, 0.6))
        .with_explored(Color::srgb(0.55, 0.6, 0.75))
        .with_unexplored(Color::NONE)
        .with_walls(Color::srgb(0.4, 0.42, 0.55));
    let colors = TerrainColors::default()
        .with(DOOR, Color::srgb(1.0, 0.55, 0.2))
        .with(STAIRS, Color::srgb(0.3, 1.0, 0.4));
    let floor =
        commands.spawn((plan.tilemap(&sheet), SightMap::named(name), fog, minimap, colors)).id();

    for (at, symbol) in plan.tiles() {
        let mut tile = commands.spawn(plan::tile(floor, at, ground(plan, at)));
        let fixture = |art| {
            (sheet.sprite(art), on_tile(at, 1.0), HideWhenUnexplored, FogTint, ChildOf(floor))
        };
        let monster = |art| (monster(&sheet, art, at), ChildOf(floor));
        match symbol {
            '#' | 'o' => _ = tile.insert(Opaque),
            // A door that a skeleton opens out of sight still looks shut.
            '+' => _ = tile.insert((Door, Opaque, Passage::Door, DOOR, LastSeenTexture::default())),
            '>' => _ = commands.spawn((fixture(Art::StairsDown), STAIRS)),
            '<' => _ = commands.spawn((fixture(Art::StairsUp), STAIRS)),
            '?' => _ = commands.spawn((fixture(Art::Scroll), Scroll, TilePos::from(at.as_uvec2()))),
            's' => _ = commands.spawn(monster(Art::Slime)),
            'b' => _ = commands.spawn(monster(Art::Bat)),
            'k' => _ = commands.spawn(monster(Art::Skeleton)),
            _ => {}
        }
    }
}

fn ground(plan: Plan, at: IVec2) -> Art {
    match plan.symbol(at) {
        '#' if plan.wall_art(at) == Art::WallFace && at.x % 6 == 2 => Art::Torch,
        '#' => plan.wall_art(at),
        'o' => Art::Pillar,
        '+' => Art::Door,
        '%' => Art::Bones,
        _ => scatter(
            at,
            &[Art::Slab, Art::Slab, Art::Slabs, Art::Flagstones, Art::Slab, Art::Cracked],
        ),
    }
}
