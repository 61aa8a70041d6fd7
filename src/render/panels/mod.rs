//! Keeps the fog of each cell in textures, for the overlay and the light to read.
//!
//! A *sheet* is the maps of one space that one entity draws on, and `sheets` chooses them in each frame.
//! A sheet is cut into squares of [`SIDE`] cells, called *panels*. Each panel has a texture for each
//! onlooker, which `texture` fills and `tiles.wgsl` reads.
//!
//! Only the panels near a camera exist, so a map can be of any size.

mod sheets;
mod texture;

use bevy::{
    platform::collections::{HashMap, HashSet},
    prelude::*,
};

use super::{
    screen::{DrawnMaps, snapped_height},
    shade::{Area, ShadeMaterial, TextureWrites},
};
use crate::{
    display::{Cameras, FogBuffers, Onlooker},
    geometry::Lattice,
    grid::Bounds,
    obstacles::Obstacles,
    space::{Layout, PerSpace, SightPlane, Space, SpaceId, Spaces},
};
use texture::{Ceiling, Ground, MapCopy, MapOnPanel, PanelTexture, Place};

pub(crate) use sheets::OverlaidMaps;
pub(super) use sheets::{Sheet, choose_sheets};

/// The functions that read a panel's texture.
pub(super) const TILES_WGSL: &str = include_str!("tiles.wgsl");

/// The side of a panel, in cells.
const SIDE: i32 = 256;

/// How many cells a texture holds around its panel. A pixel reads the cells up to two away.
const BORDER: i32 = 2;

/// A panel is made when it is this many cells from a view, so that it is ready when it comes into view.
const MAKE_WITHIN: i32 = 16;

/// A panel is kept until it is this many cells from every view, since it takes a while to fill.
const KEEP_WITHIN: i32 = SIDE / 2;

/// Names one panel.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct PanelKey {
    pub holder: Entity,
    pub space: SpaceId,
    /// `None` where there is no fog, so that all onlookers share one panel.
    pub onlooker: Option<Onlooker>,
    /// Its position, counted in panels.
    pub at: IVec2,
}

/// The sheets and the panels of this frame.
#[derive(Resource, Default)]
pub(super) struct Panels {
    pub sheets: Vec<Sheet>,
    textures: HashMap<PanelKey, PanelTexture>,
    in_view: HashSet<PanelKey>,
}

impl PanelKey {
    pub fn cells(self) -> Bounds {
        Bounds::new(self.at * SIDE, self.at * SIDE + SIDE - 1)
    }
}

impl Panels {
    pub fn has_overlay(&self, space: SpaceId) -> bool {
        self.sheets.iter().any(|sheet| sheet.space == space && sheet.overlay_z.is_some())
    }

    /// Whether a camera shows a part of a panel in this frame.
    pub fn is_in_view(&self, key: PanelKey) -> bool {
        self.in_view.contains(&key)
    }

    /// Returns the panels of a sheet, each with a material that has its area and its texture.
    pub fn materials_of(
        &self,
        sheet: &Sheet,
        maps: &DrawnMaps,
        z: f32,
    ) -> impl Iterator<Item = (PanelKey, ShadeMaterial)> {
        let layout = &maps.spaces[sheet.space].layout;
        let floor = maps.floor_of(sheet.space);
        let stack = &maps.spaces[sheet.space].stack;
        let has_fog_below =
            stack.others().any(|other| other.storeys_up < 0 && self.has_overlay(other.space));
        sheet.panels.iter().filter_map(move |&key| {
            let texture = self.textures.get(&key)?;
            let mut area = Area::new(layout, floor, key.cells(), z);
            if has_fog_below {
                // What is below this storey's floor is left to the fog of the storey below.
                area.heights.x = 0.0;
            }
            area.first_tile = texture.cells().min;
            Some((key, ShadeMaterial { area, tiles: Some(texture.image()), ..default() }))
        })
    }

    /// Returns the storeys above a space that have fog of their own, lowest first.
    fn ceilings_over<'a>(
        &self,
        space: &Space,
        obstacles: &'a PerSpace<Obstacles>,
    ) -> Vec<Ceiling<'a>> {
        let floor_height = snapped_height(space.stack.floor_height());
        let above = space
            .stack
            .others()
            .filter(|other| other.storeys_up > 0 && self.has_overlay(other.space));
        let ceilings = above.map(|other| Ceiling {
            obstacles: &obstacles[other.space],
            offset: other.offset,
            height: snapped_height(other.floor_height) - floor_height,
        });
        ceilings.collect()
    }
}

/// Returns a rectangle around the cells under a part of the world.
fn cells_under(view: Rect, layout: &Layout) -> Bounds {
    let corners = [view.min, view.min.with_x(view.max.x), view.max, view.max.with_x(view.min.x)];
    let mut in_lattice = Rect::EMPTY;
    for corner in corners {
        in_lattice = in_lattice.union_point(layout.to_lattice(corner));
    }
    Lattice::Square.cells_under(in_lattice).grown(2)
}

/// Returns the positions of the panels that hold some cells.
fn panels_under(cells: Bounds) -> Bounds {
    let side = IVec2::splat(SIDE);
    Bounds::new(cells.min.div_euclid(side), cells.max.div_euclid(side))
}

/// Returns the cells that the texture of a panel holds. It needs none off a map that does not wrap.
fn texture_cells(key: PanelKey, space: &Space) -> Bounds {
    let cells = key.cells().grown(BORDER);
    match space.extent {
        Some(extent) if !space.layout.wraps() => extent.intersect(cells),
        _ => cells,
    }
}

/// Drops the panels of spaces that went, and tells the others where shapes changed.
///
/// This runs in every sight update, so that a frame with many updates misses no change.
pub(super) fn note_changes(
    spaces: Res<Spaces>,
    obstacles: Res<PerSpace<Obstacles>>,
    mut panels: ResMut<Panels>,
) {
    panels.bypass_change_detection().textures.retain(|key, texture| {
        let stays = spaces.contains(key.space) && !spaces.added_spaces.contains(&key.space);
        if stays && key.onlooker.is_some() {
            texture.note_changes(&obstacles[key.space]);
        }
        stays
    });
}

/// Returns the panels that a sheet needs, each with the copies of maps that lie on it. The panels that
/// a camera shows are also added to `in_view`.
fn wanted_panels(
    sheet: &Sheet,
    maps: &DrawnMaps,
    cameras: &Cameras,
    old: &HashMap<PanelKey, PanelTexture>,
    in_view: &mut HashSet<PanelKey>,
) -> HashMap<PanelKey, Vec<MapCopy>> {
    let spaces = &*maps.spaces;
    let space = &spaces[sheet.space];
    // Where maps meet, each is also drawn into the borders of the panels beside it.
    let border = if space.is_world() || space.layout.wraps() { BORDER } else { 0 };

    let mut wanted = HashMap::<PanelKey, Vec<MapCopy>>::new();
    for camera in cameras.iter() {
        if !camera.draws_fog || !camera.layers.intersects(&sheet.layers) {
            continue;
        }
        let Some(view) = maps.view_of(camera, sheet.space) else { continue };
        let mut view = cells_under(view, &space.layout);
        if camera.is_3d && space.layout.wraps() {
            // A view to the horizon would hold copies without end.
            view = view.intersect(space.extent.unwrap_or(view));
        }
        let nearby = view.grown(KEEP_WITHIN);
        let onlooker = sheet.has_fog.then_some(camera.onlooker);

        for &map in &sheet.maps {
            let footprint = spaces[map].footprint;
            // A map that wraps is drawn wherever the camera looks.
            for lap in space.layout.laps_into(footprint.cells(), nearby) {
                let cells = footprint.shifted(lap).cells().grown(border);
                for at in panels_under(cells).intersect(panels_under(nearby)).iter() {
                    let key = PanelKey { holder: sheet.holder, space: sheet.space, onlooker, at };
                    if key.cells().overlaps(view.grown(MAKE_WITHIN)) || old.contains_key(&key) {
                        wanted.entry(key).or_default().push(MapCopy { map, lap });
                    }
                    if key.cells().overlaps(view) {
                        in_view.insert(key);
                    }
                }
            }
        }
    }
    wanted
}

/// Makes the panels that are needed in this frame, brings their textures up to date, and drops the rest.
pub(super) fn update_panels(
    maps: DrawnMaps,
    obstacles: Res<PerSpace<Obstacles>>,
    cameras: Res<Cameras>,
    buffers: Res<FogBuffers>,
    mut images: ResMut<Assets<Image>>,
    mut writes: Option<ResMut<TextureWrites>>,
    mut panels: ResMut<Panels>,
) {
    let panels = panels.bypass_change_detection();
    let spaces = &*maps.spaces;
    let is_3d = spaces.plane == SightPlane::XZ;
    let mut old = std::mem::take(&mut panels.textures);
    panels.in_view.clear();

    for index in 0..panels.sheets.len() {
        let sheet = &panels.sheets[index];
        let space = &spaces[sheet.space];
        let ceilings = if is_3d { panels.ceilings_over(space, &obstacles) } else { Vec::new() };
        let ground = Ground {
            obstacles: &obstacles[sheet.space],
            layout: &space.layout,
            ceilings: &ceilings,
            shows_through_roofs: !is_3d,
        };

        for (key, copies) in wanted_panels(sheet, &maps, &cameras, &old, &mut panels.in_view) {
            let cells = texture_cells(key, space);
            let mut texture = match old.remove(&key) {
                Some(texture) if texture.cells() == cells => texture,
                _ => PanelTexture::new(cells, &mut images),
            };

            let shown = copies.into_iter().map(|copy| {
                let map = &spaces[copy.map];
                let footprint = map.footprint.shifted(copy.lap);
                let place = Place { footprint, is_loading: map.is_loading };
                let fog = key.onlooker.and_then(|onlooker| buffers.of(copy.map, onlooker));
                (copy, MapOnPanel { place, fog })
            });
            texture.update(&shown.collect(), ground, &mut writes);

            panels.textures.insert(key, texture);
            panels.sheets[index].panels.push(key);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cells_before_the_origin_are_in_panel_minus_one() {
        let cells = Bounds::new(ivec2(-1, 0), ivec2(256, 255));
        assert_eq!(panels_under(cells), Bounds::new(ivec2(-1, 0), ivec2(1, 0)));
    }
}
