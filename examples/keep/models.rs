//! The castle, as the camera sees it: one mesh for each storey, and the water of the moat.

use bevy::prelude::*;
use bevy_sightline::prelude::*;

use crate::{
    castle::{EXPLORED_TINT, StoreyOf},
    masonry::storey_mesh,
    plan::{Floor, SIZE},
};

pub fn spawn(
    storeys: Query<(Entity, &StoreyOf)>,
    images: Res<Assets<Image>>,
    mut meshes: ResMut<Assets<Mesh>>,
    mut materials: ResMut<Assets<StandardMaterial>>,
    mut fogged_materials: ResMut<Assets<FoggedMaterial>>,
    mut commands: Commands,
) {
    // An opaque material needs nothing of the plugin's, since the camera's `DrawFog` fogs it.
    let matte = StandardMaterial { perceptual_roughness: 0.95, reflectance: 0.1, ..default() };
    let matte = materials.add(matte);

    for (storey, &StoreyOf(floor)) in &storeys {
        commands.spawn((
            // As a child of its map, the mesh is left out when the camera leaves out that storey.
            ChildOf(storey),
            Mesh3d(meshes.add(storey_mesh(floor))),
            MeshMaterial3d(matte.clone()),
        ));

        if floor == Floor::Ground {
            // Water is transparent, so its material reads the fog from a texture of the map.
            let fog = FogTexture::new(images.reserve_handle())
                .with_smooth(true)
                .with_explored(EXPLORED_TINT);
            let water = fogged_materials.add(FoggedMaterial {
                base: StandardMaterial::from(Color::srgba(0.12, 0.42, 0.7, 0.75)),
                extension: FogExtension::new(&fog),
            });

            let size = SIZE.as_vec2() - 2.0;
            commands.entity(storey).insert(fog).with_child((
                Mesh3d(meshes.add(Plane3d::new(Vec3::Y, size / 2.0))),
                MeshMaterial3d(water),
                Transform::from_xyz(size.x / 2.0, -0.25, size.y / 2.0),
            ));
        }
    }
}
