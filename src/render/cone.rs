use bevy::{
    camera::visibility::{NoFrustumCulling, RenderLayers},
    prelude::*,
    sprite_render::AlphaMode2d,
};

use super::{
    drawings::{Appearance, Drawings, flat_mesh},
    screen::DrawnMaps,
};
use crate::{
    placement::Roster,
    sight::{Flare, Observer, ObserverState, Sight},
};

/// Draws what an observer sees as a filled shape, cut by walls, darkness and haze.
///
/// The shape is that of [`Sight::cone_triangles`]. It is hidden whenever the observer is.
#[derive(Component, Clone, Debug, PartialEq, Reflect)]
#[reflect(Component, Default)]
#[require(Visibility)]
#[non_exhaustive]
#[type_path = "bevy_sightline"]
pub struct DrawCone {
    /// Its colour. Give it some transparency.
    pub color: Color,
    /// Its z, relative to the observer's. The default of -0.1 puts it just underneath.
    pub z_offset: f32,
}

impl Default for DrawCone {
    /// A faint yellow.
    fn default() -> Self {
        Self::new(Color::srgba(1.0, 0.9, 0.4, 0.2))
    }
}

impl DrawCone {
    /// Fills the shape with this colour.
    pub fn new(color: impl Into<Color>) -> Self {
        Self { color: color.into(), z_offset: -0.1 }
    }

    /// Sets [`z_offset`](Self::z_offset).
    pub fn with_z_offset(self, z_offset: f32) -> Self {
        Self { z_offset, ..self }
    }
}

pub(super) struct DrawnCone {
    mesh: Handle<Mesh>,
    material: Handle<ColorMaterial>,
    /// The update whose shape it has.
    update: Option<u32>,
    triangles: Vec<Triangle2d>,
}

pub(super) fn draw_cones(
    cones: Query<
        (
            Entity,
            &DrawCone,
            Option<&GlobalTransform>,
            Option<&InheritedVisibility>,
            Option<&RenderLayers>,
        ),
        Or<(With<Observer>, With<Flare>)>,
    >,
    (sight, states, maps): (Sight, Res<Roster<ObserverState>>, DrawnMaps),
    (mut meshes, mut materials): (ResMut<Assets<Mesh>>, ResMut<Assets<ColorMaterial>>),
    mut drawings: Drawings<DrawnCone>,
) {
    drawings.retain(|owner, _| cones.contains(owner));
    for (observer, cone, transform, inherited, layers) in &cones {
        let z = transform.map_or(0.0, |transform| transform.translation().z) + cone.z_offset;
        let state = states.get(observer).filter(|state| maps.get(state.vision.map).is_some());
        let state = state.filter(|_| inherited.is_none_or(|inherited| inherited.get()));
        let appearance = Appearance {
            transform: Transform::from_xyz(0.0, 0.0, z),
            is_drawn: state.is_some(),
            layers: layers.cloned().unwrap_or_default(),
        };
        let drawn = drawings.show(observer, appearance, || {
            let mesh = meshes.add(flat_mesh(std::iter::empty()));
            let material =
                materials.add(ColorMaterial { alpha_mode: AlphaMode2d::Blend, ..default() });
            let bundle = (Mesh2d(mesh.clone()), MeshMaterial2d(material.clone()), NoFrustumCulling);
            (bundle, DrawnCone { mesh, material, update: None, triangles: Vec::new() })
        });

        if let Some(mut material) = materials.get_mut(&drawn.material)
            && material.color != cone.color
        {
            material.color = cone.color;
        }
        if state.is_some_and(|it| drawn.update.replace(it.changed_in) != Some(it.changed_in)) {
            let triangles = sight.cone_triangles(observer).unwrap_or_default();
            if let Some(mut mesh) =
                meshes.get_mut(&drawn.mesh).filter(|_| triangles != drawn.triangles)
            {
                let corners = triangles.iter().flat_map(|triangle| triangle.vertices);
                *mesh = flat_mesh(corners.map(|corner| (corner, Vec2::ZERO)));
                drawn.triangles = triangles;
            }
        }
    }
}
