//! Drawings that darken, tint or cover what is under them: fog, light, masks and cones.
//!
//! A *shade* is a shader that is run on some area of the ground. In 2D that is a flat drawing among the
//! sprites. In 3D it is drawn after the opaque meshes, and finds the ground under each pixel by its depth.
//!
//! Blending cannot multiply by one colour and add another in one go. So most shades have one pass that
//! multiplies, and if need be a second one that adds.
//!
//! A system hands all its shades to [`Shades::draw`] in each frame. `material` has what their shaders
//! get, `programs` builds those shaders, and `patches` uploads their textures. `blackout` hides the
//! picture until they are ready.

pub(super) mod blackout;
mod material;
mod patches;
mod programs;

use std::hash::Hash;

use bevy::{
    camera::visibility::{NoFrustumCulling, RenderLayers},
    ecs::system::SystemParam,
    platform::collections::HashSet,
    prelude::*,
};

pub(super) use material::{Area, FillUniform, FogUniform, Pass, ShadeMaterial};
pub(super) use patches::PatchedTexture;
pub(crate) use patches::TextureWrites;
#[cfg(test)]
pub(super) use programs::SHADE_WGSL;
pub(super) use programs::{Program, Programs};

use blackout::HidingDrawings;
use programs::Surface;

use super::{
    audience::Audience,
    drawings::{Appearance, Drawings},
};
use crate::{
    display::Cameras,
    space::{SightPlane, SpaceId, Spaces},
};

/// One shade to draw in this frame.
#[derive(Clone)]
pub(super) struct Shade {
    pub material: ShadeMaterial,
    pub program: Program,
    pub passes: &'static [Pass],
    /// Without this shade something hidden would show, so the camera shows nothing until it can be drawn.
    pub is_needed: bool,
    pub layers: RenderLayers,
    pub audience: Audience,
    pub space: Option<SpaceId>,
}

/// The assets that all shades of one system share.
struct SharedAssets {
    /// A shade that has no texture binds this in its place.
    blank_image: Handle<Image>,
    /// The mesh of a flat shade. The vertex shader stretches it over the area.
    square: Handle<Mesh>,
}

/// The shades that one system draws, each known by a key.
#[derive(SystemParam)]
pub(super) struct Shades<'w, 's, Key: Send + 'static> {
    drawings: Drawings<'w, 's, Handle<ShadeMaterial>, (Key, Pass)>,
    materials: ResMut<'w, Assets<ShadeMaterial>>,
    meshes: ResMut<'w, Assets<Mesh>>,
    pub images: ResMut<'w, Assets<Image>>,
    pub programs: Programs<'w>,
    hiding: ResMut<'w, HidingDrawings>,
    spaces: Res<'w, Spaces>,
    cameras: Res<'w, Cameras>,
    #[cfg(feature = "3d")]
    in_3d: super::in_3d::ShadeQueue<'w, 's>,
    shared: Local<'s, Option<SharedAssets>>,
}

impl<Key: Copy + Eq + Hash + Send> Shades<'_, '_, Key> {
    /// Returns the passes for a shade that darkens.
    ///
    /// It needs a second pass if it `adds` colour, or if it must make a see-through picture opaque.
    pub fn passes(&self, adds: bool) -> &'static [Pass] {
        if adds || self.cameras.iter().any(|camera| camera.is_see_through) {
            &[Pass::Multiply, Pass::Add]
        } else {
            &[Pass::Multiply]
        }
    }

    /// Draws these shades, and removes all others that this system drew before.
    pub fn draw(&mut self, shades: Vec<(Key, Shade)>) {
        let wanted =
            shades.iter().flat_map(|(key, shade)| shade.passes.iter().map(|&pass| (*key, pass)));
        let wanted: HashSet<_> = wanted.collect();
        self.drawings.retain(|key, _| wanted.contains(&key));

        for (key, mut shade) in shades {
            let shared = self.shared.get_or_insert_with(|| SharedAssets {
                blank_image: self.images.add(patches::blank_image::<4>(UVec2::ONE)),
                square: self.meshes.add(unit_square()),
            });
            shade.material.tiles.get_or_insert_with(|| shared.blank_image.clone());
            shade.material.beams.get_or_insert_with(|| shared.blank_image.clone());

            if self.spaces.plane == SightPlane::XY {
                let square = shared.square.clone();
                self.draw_flat(key, shade, &square);
                continue;
            }
            #[cfg(feature = "3d")]
            self.in_3d.push(&shade, |has_msaa| {
                self.programs.shader(&shade.program, Surface::Depth { has_msaa })
            });
        }
    }

    /// Draws a shade in 2D, with one entity for each pass.
    fn draw_flat(&mut self, key: Key, shade: Shade, square: &Handle<Mesh>) {
        let Shade { mut material, program, passes, is_needed, layers, audience, space } = shade;
        material.shader = self.programs.shader(&program, Surface::Flat);
        let mut z = material.area.z;
        for &pass in passes {
            material.pass = pass;
            let transform = Transform::from_xyz(0.0, 0.0, z);
            let appearance =
                Appearance { transform, is_drawn: true, layers: layers.clone(), audience, space };
            let handle = self.drawings.show((key, pass), appearance, || {
                let handle = self.materials.reserve_handle();
                let bundle =
                    (Mesh2d(square.clone()), MeshMaterial2d(handle.clone()), NoFrustumCulling);
                (bundle, handle)
            });
            if self.materials.get(&*handle) != Some(&material) {
                _ = self.materials.insert(&*handle, material.clone());
            }

            if is_needed && let Some(drawing) = self.drawings.entity_of((key, pass)) {
                self.hiding.bypass_change_detection().0.insert(drawing);
            }
            // The next pass is drawn after this one, with nothing in between.
            z = z.next_up();
        }
    }
}

fn unit_square() -> Mesh {
    Mesh::from(Rectangle::from_length(1.0)).translated_by(vec3(0.5, 0.5, 0.0))
}

pub(super) fn plugin(app: &mut App) {
    material::plugin(app);
    patches::plugin(app);
    programs::plugin(app);
    blackout::plugin(app);
}
