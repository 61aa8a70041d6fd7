//! Reads an entity with a `MapGrid`, and its ancestors, into a [`Layer`].

use std::sync::Arc;

use bevy::{
    ecs::{entity_disabling::Disabled, system::SystemParam},
    math::Affine3A,
    prelude::*,
};

use super::{Claim, Layer};
use crate::{
    geometry::MAX_MAP_SIDE,
    space::{
        GroundLayer, GroundOffset, Hierarchy, JustLoaded, Layout, MapGrid, MapLoading, MapWrap,
        SightMap, SightPlane,
        world::{LayerInWorld, LayerTransforms},
    },
    support::warnings::{Fault, Warnings, check},
};

/// A layer that is nearer than this to the origin of its level is on it, in tiles.
const OFFSET_TOLERANCE: f32 = 1e-3;

/// A grid whose unit normal has less z than this is seen edge-on in a 2D game.
const MIN_NORMAL_Z: f32 = 1e-3;

/// Everything that a [`Layer`] is read from.
#[derive(SystemParam)]
pub(crate) struct LayerInputs<'w, 's> {
    grids: Query<'w, 's, (&'static MapGrid, Has<SightMap>)>,
    ground_offsets: Query<'w, 's, &'static GroundOffset, Allow<Disabled>>,
    loading: Query<'w, 's, (), (With<MapLoading>, Allow<Disabled>)>,
    ground_layers: Query<'w, 's, (), (With<GroundLayer>, Allow<Disabled>)>,
    wraps: Query<'w, 's, &'static MapWrap, Allow<Disabled>>,
    just_loaded: Res<'w, JustLoaded>,
    hierarchy: Hierarchy<'w, 's>,
}

impl LayerInputs<'_, '_> {
    /// Reads an entity, or returns `None` if it has no usable grid.
    ///
    /// `known` is the layer as it was last read. A chunk that is new to its place has no name yet.
    pub fn read(
        &self,
        entity: Entity,
        known: Option<&Layer>,
        plane: SightPlane,
        warnings: &mut Warnings,
    ) -> Option<Layer> {
        let (&grid, holds_map) = self.grids.get(entity).ok()?;
        let upwards = || self.hierarchy.upwards(entity);
        let lineage = self.hierarchy.world_of(entity);
        let given_name = match &lineage {
            Some(lineage) => lineage.map_name,
            None => self.hierarchy.layer_name(entity),
        };

        let ground_offset = upwards().find_map(|ancestor| self.ground_offsets.get(ancestor).ok());
        let GroundOffset(shift) = ground_offset.copied().unwrap_or_default();
        let grid = grid.with_origin(grid.origin + shift);
        let transform = self.hierarchy.transform(entity);
        let layout = match usable_layout(grid, &transform, plane) {
            Ok(layout) => layout,
            Err((fault, consequence)) => {
                // A tilemap that the game has not made a map gets no warning.
                if given_name.is_some() || lineage.is_some() {
                    warnings.report(entity, fault, consequence);
                }
                return None;
            }
        };

        let loaded_level = self.hierarchy.loaded_level(entity);
        let branch = lineage.as_ref().map(|lineage| lineage.branch);
        let level = loaded_level.or(branch).or_else(|| self.hierarchy.holder_above(entity));

        let world = lineage.map(|lineage| {
            let transforms = LayerTransforms {
                global: transform,
                from_root: self.hierarchy.transform_in(lineage.root, entity),
                root: self.hierarchy.transform(lineage.root),
            };
            Box::new(LayerInWorld::new(&lineage, grid, plane, transforms))
        });

        Some(Layer {
            map_name: map_name(given_name, world.as_deref(), known),
            layout,
            world,
            wrap: upwards().find_map(|ancestor| self.wraps.get(ancestor).ok()).copied(),
            claim: self.claim_of(entity, holds_map),
            loaded_level,
            is_offset: level.is_some_and(|level| self.is_offset(entity, level, plane)),
            is_loading: upwards().any(|ancestor| self.loading.contains(ancestor)),
            is_just_loaded: self.just_loaded.0.contains(&entity),
            has_ground_offset: ground_offset.is_some(),
        })
    }

    fn claim_of(&self, layer: Entity, holds_map: bool) -> Claim {
        if self.hierarchy.upwards(layer).any(|ancestor| self.ground_layers.contains(ancestor)) {
            Claim::GroundLayer
        } else if holds_map {
            Claim::HoldsMap
        } else {
            Claim::None
        }
    }

    /// Whether a layer is moved within its level.
    ///
    /// Tiled puts the origin of a plain layer on the origin of its level, and LDtk puts its corner there.
    fn is_offset(&self, layer: Entity, level: Entity, plane: SightPlane) -> bool {
        let Ok((grid, _)) = self.grids.get(layer) else { return false };
        let in_level = plane.flatten(&self.hierarchy.transform_in(level, layer));
        let tolerance = OFFSET_TOLERANCE * (in_level.matrix2 * grid.tile_size).length();
        let is_off_origin = |point| in_level.transform_point2(point).length() > tolerance;

        let corner = grid.origin - grid.tile_size / 2.0;
        is_off_origin(Vec2::ZERO) && is_off_origin(corner)
    }
}

/// The name of a layer's map: the one that the game gave, or else the one that its chunk had in this place.
fn map_name(
    given_name: Option<&str>,
    place: Option<&LayerInWorld>,
    known: Option<&Layer>,
) -> Option<Arc<str>> {
    if let Some(given_name) = given_name {
        // Sharing the known string saves an allocation.
        return match known.and_then(|known| known.map_name.as_ref()) {
            Some(known_name) if **known_name == *given_name => Some(known_name.clone()),
            _ => Some(given_name.into()),
        };
    }
    let known = known?;
    let known_place = known.world.as_deref()?;
    if place?.is_same_place_as(known_place) { known.map_name.clone() } else { None }
}

/// The layout of a grid, or else its fault and what follows from that.
fn usable_layout(
    grid: MapGrid,
    transform: &Affine3A,
    plane: SightPlane,
) -> Result<Layout, (Fault, &'static str)> {
    const OUT_OF_PLANE: &str = "it is not used as a map. For the ground of a 3D game, give the plugin \
        `with_plane(SightPlane::XZ)`. Otherwise use x and y for the map and all on it";

    check_plane(transform, plane).map_err(|fault| (fault, OUT_OF_PLANE))?;
    checked_layout(grid, transform, plane).map_err(|fault| (fault, "it is not used as a map"))
}

/// Checks that the map of a 2D game is not seen edge-on from +z.
fn check_plane(transform: &Affine3A, plane: SightPlane) -> Result<Vec3, Fault> {
    let normal = transform.matrix3.x_axis.cross(transform.matrix3.y_axis).normalize_or(Vec3A::Z);
    let faces_up = plane == SightPlane::XZ || normal.z.abs() > MIN_NORMAL_Z;
    check(faces_up, "a grid that faces along x or y", normal.round().into())
}

fn checked_layout(grid: MapGrid, transform: &Affine3A, plane: SightPlane) -> Result<Layout, Fault> {
    let MapGrid { size, tile_size, .. } = grid;
    check(size.min_element() > 0, "a map size of zero", size)?;
    check(size.max_element() <= MAX_MAP_SIDE, "a map size past the limit of 8192 a side", size)?;
    check(tile_size.is_finite() && tile_size.min_element() > 0.0, "a bad tile size", tile_size)?;

    let layout = Layout::new(grid, plane.flatten(transform));
    let first_tiles = [Vec2::ZERO, Vec2::X, Vec2::Y].map(|point| layout.to_world(point));
    const DEGENERATE: &str = "a zero or non-finite scale or position; first tiles at";
    check(layout.is_invertible(), DEGENERATE, first_tiles)?;
    Ok(layout)
}
