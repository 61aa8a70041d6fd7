//! The castle, as the camera sees it. The plugin knows nothing of these meshes.

use bevy::prelude::*;
use bevy_sightline::prelude::*;

use crate::{
    castle::{ARCH_HEIGHT, CRATE_HEIGHT, Floor, SIZE, StoreyOf, UPSTAIRS, WINDOW, step_height},
    common::plan::scatter,
};

const STONE: Srgba = Srgba::rgb(0.62, 0.6, 0.58);
const WOOD: Srgba = Srgba::rgb(0.55, 0.37, 0.2);
const GRASS: Srgba = Srgba::rgb(0.33, 0.52, 0.25);
const ROOF: Srgba = Srgba::rgb(0.68, 0.24, 0.2);

/// Joins coloured shapes into one mesh.
#[derive(Default)]
pub struct Shapes(Option<Mesh>);

impl Shapes {
    pub fn add(&mut self, shape: impl Into<Mesh>, centre: Vec3, color: Srgba) {
        let shape = shape.into().translated_by(centre);
        let colors = vec![LinearRgba::from(color).to_f32_array(); shape.count_vertices()];
        let shape = shape.with_inserted_attribute(Mesh::ATTRIBUTE_COLOR, colors);
        match &mut self.0 {
            Some(all) => all.merge(&shape).expect("Bevy's shapes have the same attributes"),
            None => self.0 = Some(shape),
        }
    }

    /// A square block, from one height over a point up to another.
    fn block(&mut self, at: Vec3, width: f32, [bottom, top]: [f32; 2], color: Srgba) {
        self.add(
            Cuboid::new(width, top - bottom, width),
            at + Vec3::Y * bottom.midpoint(top),
            color,
        );
    }

    /// Courses of stones, each a little lighter or darker.
    fn wall(&mut self, tile: IVec2, at: Vec3, [bottom, top]: [f32; 2]) {
        let courses = ((top - bottom) / 0.45).ceil();
        for course in 0..courses as i32 {
            let heights =
                [course, course + 1].map(|course| bottom.lerp(top, course as f32 / courses));
            let pattern = tile + course * 31;
            self.block(at, scatter(pattern, &[0.96, 0.98, 1.0]), heights, mottled(STONE, pattern));
        }
    }

    pub fn finish(self) -> Mesh {
        self.0.expect("it has a shape")
    }
}

fn mottled(color: Srgba, tile: IVec2) -> Srgba {
    (color * scatter(tile, &[0.9, 0.95, 1.0, 1.0, 1.05])).with_alpha(1.0)
}

fn add_tile(shapes: &mut Shapes, floor: Floor, tile: IVec2, symbol: char) {
    let at = vec3(tile.x as f32, floor.height(), tile.y as f32);
    let is_outside = floor == Floor::Ground
        && [-1, 1].iter().any(|&side| ",T".contains(floor.symbol(tile + IVec2::X * side)));
    let (ground, width) = match symbol {
        '~' => return shapes.block(at, 1.0, [-0.8, -0.6], Srgba::rgb(0.1, 0.2, 0.25)),
        ',' | 'T' => (GRASS, 1.0),
        'x' if is_outside => (GRASS, 1.0),
        '.' | '=' | '$' => (WOOD, 0.97),
        _ => (Srgba::rgb(0.6, 0.55, 0.46), 0.95),
    };
    let depth = if floor == Floor::Ground { -0.8 } else { -0.12 };
    shapes.block(at, 1.0, [depth, -0.02], (ground * 0.6).with_alpha(1.0));
    shapes.block(at, width, [-0.02, 0.0], mottled(ground, tile));

    // A wall stops short of the floor above, so that the two do not flicker.
    let top = if floor == Floor::Ground { UPSTAIRS - 0.12 } else { 1.7 };
    match symbol {
        '#' => shapes.wall(tile, at, [0.0, top]),
        'w' => {
            shapes.wall(tile, at, [0.0, WINDOW[0]]);
            shapes.wall(tile, at, [WINDOW[1], top]);
        }
        'A' => shapes.wall(tile, at, [ARCH_HEIGHT, top]),
        'O' => {
            shapes.wall(tile, at, [0.0, 3.0]);
            shapes.add(Cone::new(0.49, 1.2), at + Vec3::Y * 3.6, ROOF);
        }
        'x' => {
            shapes.block(at, 0.84, [0.0, CRATE_HEIGHT], Srgba::rgb(0.75, 0.55, 0.3));
            for rim in [0.0, CRATE_HEIGHT - 0.14] {
                shapes.block(at, 0.92, [rim, rim + 0.12], WOOD);
            }
        }
        'T' => {
            shapes.block(at, 0.2, [0.0, 0.5], WOOD);
            for (radius, y) in [(0.48, 0.9), (0.38, 1.4), (0.27, 1.85)] {
                shapes.add(
                    Cone::new(radius, 1.0),
                    at + Vec3::Y * y,
                    mottled(Srgba::rgb(0.14, 0.38, 0.22), tile),
                );
            }
        }
        '1'..='4' => shapes.wall(tile, at, [0.0, step_height(symbol)]),
        _ => {}
    }
    let is_open_to_sky = floor == Floor::Upper || Floor::Upper.symbol(tile) == ' ';
    if "#wA".contains(symbol) && is_open_to_sky && (tile.x + tile.y) % 2 == 0 {
        shapes.block(at, 0.8, [top, top + 0.3], mottled(STONE, tile));
    }
    for side in [IVec2::X, IVec2::Y, IVec2::NEG_X, IVec2::NEG_Y] {
        if symbol == '=' && " ~".contains(floor.symbol(tile + side)) {
            let edge = at + vec3(side.x as f32, 0.0, side.y as f32) * 0.4;
            shapes.block(edge, 0.1, [0.0, 0.45], WOOD);
            shapes.add(
                Cuboid::new(side.y.abs() as f32 + 0.06, 0.06, side.x.abs() as f32 + 0.06),
                edge + Vec3::Y * 0.4,
                WOOD,
            );
        }
    }
}

pub fn build(
    storeys: Query<(Entity, &StoreyOf)>,
    (mut meshes, images): (ResMut<Assets<Mesh>>, Res<Assets<Image>>),
    (mut plain, mut fogged): (ResMut<Assets<StandardMaterial>>, ResMut<Assets<FoggedMaterial>>),
    mut commands: Commands,
) {
    let matte =
        plain.add(StandardMaterial { perceptual_roughness: 0.95, reflectance: 0.1, ..default() });
    for (storey, &StoreyOf(floor)) in &storeys {
        let mut shapes = Shapes::default();
        for (tile, symbol) in floor.tiles() {
            add_tile(&mut shapes, floor, tile, symbol);
        }
        // As a child of its map, it is left out with that storey.
        commands.spawn((
            Mesh3d(meshes.add(shapes.finish())),
            MeshMaterial3d(matte.clone()),
            ChildOf(storey),
        ));
        if floor == Floor::Upper {
            continue;
        }

        // Water is transparent, so it gets its fog from a texture.
        let fog = FogTexture::new(images.reserve_handle())
            .with_smooth(true)
            .with_explored(Color::srgb(0.42, 0.47, 0.66));
        let base = StandardMaterial::from(Color::srgba(0.12, 0.42, 0.7, 0.75));
        let water = fogged.add(FoggedMaterial { base, extension: FogExtension::new(&fog) });
        let size = SIZE.as_vec2() - 2.0;
        commands.entity(storey).insert(fog).with_child((
            Mesh3d(meshes.add(Plane3d::new(Vec3::Y, size / 2.0))),
            MeshMaterial3d(water),
            Transform::from_xyz(size.x / 2.0, -0.25, size.y / 2.0),
        ));
    }
}
