//! Drawings that darken, tint or cover what is under them: fog, light, masks and cones.
//!
//! A *shade* is a shader that is run on some area of the ground. In 2D that is a flat drawing among the
//! sprites. In 3D it is drawn after the opaque meshes, and finds the ground under each pixel by its depth.
//!
//! Blending cannot multiply by one colour and add another in one go. So most shades have one pass that
//! multiplies, and if need be a second one that adds.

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

#[derive(Clone)]
pub(super) struct Shade {
    pub material: ShadeMaterial,
    pub program: Program,
    pub passes: &'static [Pass],
    /// Without it something hidden would show, so until it can be drawn the camera shows nothing.
    pub is_needed: bool,
    pub layers: RenderLayers,
    pub audience: Audience,
    pub space: Option<SpaceId>,
}

/// What a shade that has no texture binds in its place, and the square that a flat one is drawn with.
struct Blanks {
    image: Handle<Image>,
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
    blanks: Local<'s, Option<Blanks>>,
}

impl<Key: Copy + Eq + Hash + Send> Shades<'_, '_, Key> {
    /// The passes of a shade that darkens. It needs the second if it `adds` colour, or must make a picture opaque.
    pub fn passes(&self, adds: bool) -> &'static [Pass] {
        if adds || self.cameras.iter().any(|camera| camera.is_see_through) {
            &[Pass::Multiply, Pass::Add]
        } else {
            &[Pass::Multiply]
        }
    }

    /// Draws these, and no others.
    pub fn draw(&mut self, shades: Vec<(Key, Shade)>) {
        let wanted =
            shades.iter().flat_map(|(key, shade)| shade.passes.iter().map(|&pass| (*key, pass)));
        let wanted: HashSet<_> = wanted.collect();
        self.drawings.retain(|key, _| wanted.contains(&key));

        for (key, mut shade) in shades {
            let blanks = self.blanks.get_or_insert_with(|| Blanks {
                image: self.images.add(patches::blank_image::<4>(UVec2::ONE)),
                square: self.meshes.add(unit_square()),
            });
            shade.material.tiles.get_or_insert_with(|| blanks.image.clone());
            shade.material.beams.get_or_insert_with(|| blanks.image.clone());
            if self.spaces.plane == SightPlane::XY {
                let square = blanks.square.clone();
                self.draw_flat(key, shade, &square);
                continue;
            }
            #[cfg(feature = "3d")]
            self.in_3d.push(&shade, |has_msaa| {
                self.programs.shader(&shade.program, Surface::Depth { has_msaa })
            });
        }
    }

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
                ((Mesh2d(square.clone()), MeshMaterial2d(handle.clone()), NoFrustumCulling), handle)
            });
            if self.materials.get(&*handle) != Some(&material) {
                _ = self.materials.insert(&*handle, material.clone());
            }
            if is_needed {
                self.hiding
                    .bypass_change_detection()
                    .0
                    .extend(self.drawings.entity_of((key, pass)));
            }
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
