//! Reads an entity with a `MapGrid` into a `Layer`.

pub(super) mod checks;
mod chunk_names;
mod grid_choice;
pub(super) mod holders;
pub(super) mod resolve;
pub(super) mod watch;

use std::sync::Arc;

use bevy::{
    ecs::{entity_disabling::Disabled, system::SystemParam},
    math::{Affine3A, FloatOrd},
    prelude::*,
};

use crate::space::{
    GroundLayer, GroundOffset, Hierarchy, JustLoaded, Layout, MapGrid, MapLoading, MapWrap,
    SightMap, SightPlane, world::LayerInWorld,
};
use crate::{
    geometry::MAX_MAP_SIDE,
    support::warnings::{Fault, Warnings, check},
};

/// An entity with a usable `MapGrid`. It need not be part of a map.
#[derive(Clone, PartialEq)]
pub(crate) struct Layer {
    pub map_name: Option<Arc<str>>,
    pub layout: Layout,
    pub(in crate::space) world: Option<Box<LayerInWorld>>,
    pub(in crate::space) wrap: Option<MapWrap>,
    pub(in crate::space) claim: Claim,
    /// The map that a loader made it for, which [`Hierarchy::loaded_level`] finds.
    pub(in crate::space) loaded_level: Option<Entity>,
    /// Neither its origin nor its corner lies on the origin of its level.
    is_offset: bool,
    pub(in crate::space) is_loading: bool,
    pub(in crate::space) is_just_loaded: bool,
    pub(in crate::space) has_ground_offset: bool,
}

/// How plainly the game has said that a layer gives its map the grid. The plainest comes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Claim {
    GroundLayer,
    /// The `SightMap` is on this entity, and not on an ancestor.
    HoldsMap,
    None,
}

impl Layer {
    /// How far it may be drawn from the ground. Less is better.
    pub(in crate::space) fn displacement(&self) -> (bool, FloatOrd) {
        (self.is_offset, FloatOrd(self.layout.grid.picture_overhang().abs().element_sum()))
    }
}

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
        let name = lineage
            .as_ref()
            .map_or_else(|| self.hierarchy.layer_name(entity), |lineage| lineage.map_name);
        let offset = upwards().find_map(|ancestor| self.ground_offsets.get(ancestor).ok());
        let grid = grid.with_origin(grid.origin + offset.map_or(Vec2::ZERO, |offset| offset.0));
        let transform = self.hierarchy.transform(entity);
        let layout = match (check_plane(&transform, plane), usable_layout(grid, &transform, plane))
        {
            (Ok(_), Ok(layout)) => layout,
            _ if name.is_none() && lineage.is_none() => return None,
            (Err(fault), _) => return warnings.accept(entity, Err(fault), OUT_OF_PLANE),
            (_, bad) => warnings.accept(entity, bad, "it is not used as a map")?,
        };
        let loaded_level = self.hierarchy.loaded_level(entity);
        let branch = lineage.as_ref().map(|lineage| lineage.branch);
        let level = loaded_level.or(branch).or_else(|| self.hierarchy.holder_above(entity));
        let is_offset = level.is_some_and(|level| self.is_offset(entity, level, plane));
        let claim = if upwards().any(|ancestor| self.ground_layers.contains(ancestor)) {
            Claim::GroundLayer
        } else if holds_map {
            Claim::HoldsMap
        } else {
            Claim::None
        };
        let world = lineage.map(|lineage| {
            let relative = self.hierarchy.transform_in(lineage.root, entity);
            let transforms = [transform, relative, self.hierarchy.transform(lineage.root)];
            Box::new(LayerInWorld::new(&lineage, grid, plane, transforms))
        });

        let place = |world: &LayerInWorld| {
            (world.is_named, world.branch, world.world_name.clone(), world.first_cell())
        };
        let keeps_name = |known: &&Layer| match name {
            Some(name) => known.map_name.as_deref() == Some(name),
            None => {
                world.is_some() && world.as_deref().map(place) == known.world.as_deref().map(place)
            }
        };
        let known_name = known.filter(keeps_name).and_then(|known| known.map_name.clone());
        Some(Layer {
            map_name: known_name.or_else(|| name.map(Arc::from)),
            layout,
            world,
            wrap: upwards().find_map(|ancestor| self.wraps.get(ancestor).ok()).copied(),
            claim,
            loaded_level,
            is_offset,
            is_loading: upwards().any(|ancestor| self.loading.contains(ancestor)),
            is_just_loaded: self.just_loaded.0.contains(&entity),
            has_ground_offset: offset.is_some(),
        })
    }

    /// Tiled puts the origin of a plain layer on that of its level, and LDtk puts its corner there.
    fn is_offset(&self, layer: Entity, level: Entity, plane: SightPlane) -> bool {
        let Ok((grid, _)) = self.grids.get(layer) else { return false };
        let in_level = plane.flatten(&self.hierarchy.transform_in(level, layer));
        let tolerance = 1e-3 * (in_level.matrix2 * grid.tile_size).length();
        let corner = grid.origin - grid.tile_size / 2.0;
        [Vec2::ZERO, corner]
            .iter()
            .all(|&point| in_level.transform_point2(point).length() > tolerance)
    }
}

const OUT_OF_PLANE: &str = "it is not used as a map. For the ground of a 3D game, give the plugin \
    `with_plane(SightPlane::XZ)`. Otherwise use x and y for the map and all on it";

/// Checks that the map of a 2D game is not seen edge-on from +z.
fn check_plane(transform: &Affine3A, plane: SightPlane) -> Result<Vec3, Fault> {
    let normal = transform.matrix3.x_axis.cross(transform.matrix3.y_axis).normalize_or(Vec3A::Z);
    let faces_up = plane == SightPlane::XZ || normal.z.abs() > 1e-3;
    check(faces_up, "a grid that faces along x or y", normal.round().into())
}

fn usable_layout(grid: MapGrid, transform: &Affine3A, plane: SightPlane) -> Result<Layout, Fault> {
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
