//! The maps on which fog or light is drawn, cut into squares that each have a texture.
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
    space::{Layout, MapId, PerSpace, SightPlane, SpaceId, Spaces},
};
use texture::{Ceiling, Ground, MapCopy, PanelTexture, Place};

pub(crate) use sheets::OverlaidMaps;
pub(super) use sheets::{Sheet, choose_sheets};

/// The functions that read a panel's texture.
pub(super) const TILES_WGSL: &str = include_str!("tiles.wgsl");

/// In cells.
const SIDE: i32 = 256;

/// A pixel reads the cells up to two away.
const BORDER: i32 = 2;

/// A panel is made when it is this near to a view, so that it is ready when it comes into that.
const LEAD: i32 = 16;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct PanelKey {
    pub holder: Entity,
    pub space: SpaceId,
    /// `None` where there is no fog, so that all are shown the same.
    pub onlooker: Option<Onlooker>,
    pub at: IVec2,
}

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
    fn has_overlay(&self, space: SpaceId) -> bool {
        self.sheets.iter().any(|sheet| sheet.space == space && sheet.overlay.is_some())
    }

    /// Whether a camera shows a part of a panel in this frame.
    pub fn is_in_view(&self, key: PanelKey) -> bool {
        self.in_view.contains(&key)
    }

    /// The panels of a sheet, each with a material that has its place and its texture.
    pub fn of(
        &self,
        sheet: &Sheet,
        spaces: &DrawnMaps,
        z: f32,
    ) -> impl Iterator<Item = (PanelKey, ShadeMaterial)> {
        let layout = &spaces.spaces[sheet.space].layout;
        let floor = spaces.floor_of(sheet.space);
        let stack = &spaces.spaces[sheet.space].stack;
        let has_fog_below =
            stack.others().any(|other| other.storeys_up < 0 && self.has_overlay(other.space));
        sheet.panels.iter().filter_map(move |&key| {
            let texture = self.textures.get(&key)?;
            let mut area = Area::new(layout, floor, key.cells(), z);
            if has_fog_below {
                area.heights.x = 0.0;
            }
            area.first_tile = texture.cells().min;
            Some((key, ShadeMaterial { area, tiles: Some(texture.image()), ..default() }))
        })
    }
}

/// A rectangle around the cells under a part of the world.
fn cells_in(view: Rect, layout: &Layout) -> Bounds {
    let corners = [view.min, view.min.with_x(view.max.x), view.max, view.max.with_x(view.min.x)];
    let points = corners.into_iter().map(|corner| layout.to_lattice(corner));
    Lattice::Square
        .cells_under(points.fold(Rect::EMPTY, |all, point| all.union_point(point)))
        .grown(2)
}

/// Runs in every sight update, so that a frame with many misses none.
pub(super) fn note_changes(
    (spaces, obstacles): (Res<Spaces>, Res<PerSpace<Obstacles>>),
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

/// Which panels of a sheet exist, each with the copies of maps that lie on it.
fn wanted_panels(
    sheet: &Sheet,
    (maps, cameras): (&DrawnMaps, &Cameras),
    old: &HashMap<PanelKey, PanelTexture>,
    in_view: &mut HashSet<PanelKey>,
) -> HashMap<PanelKey, Vec<MapCopy>> {
    let spaces = &*maps.spaces;
    let space = &spaces[sheet.space];
    let panels_under = |cells: Bounds| {
        let [min, max] = [cells.min, cells.max].map(|corner| corner.div_euclid(IVec2::splat(SIDE)));
        Bounds::new(min, max)
    };
    let mut wanted = HashMap::<PanelKey, Vec<MapCopy>>::new();
    for camera in
        cameras.iter().filter(|camera| camera.draws_fog && camera.layers.intersects(&sheet.layers))
    {
        let Some(view) = maps.view_of(camera, sheet.space) else { continue };
        let mut view = cells_in(view, &space.layout);
        if camera.is_3d && space.layout.wraps() {
            // A view to the horizon would hold copies without end.
            view = view.intersect(space.extent.unwrap_or(view));
        }
        // A panel stays until it is well out of view, since it takes a while to fill.
        let nearby = view.grown(SIDE / 2);
        // A map that wraps is drawn wherever the camera looks.
        let copies_of = |&map: &MapId| {
            space.layout.laps_into(spaces[map].footprint.cells(), nearby).map(move |lap| (map, lap))
        };
        for copy @ (map, lap) in sheet.maps.iter().flat_map(copies_of) {
            let border = if space.is_world() || space.layout.wraps() { BORDER } else { 0 };
            let cells = spaces[map].footprint.shifted(lap).cells().grown(border);
            for at in panels_under(cells).intersect(panels_under(nearby)).iter() {
                let onlooker = sheet.has_fog.then_some(camera.onlooker);
                let key = PanelKey { holder: sheet.holder, space: sheet.space, onlooker, at };
                if key.cells().overlaps(view.grown(LEAD)) || old.contains_key(&key) {
                    wanted.entry(key).or_default().push(copy);
                }
                if key.cells().overlaps(view) {
                    in_view.insert(key);
                }
            }
        }
    }
    wanted
}

pub(super) fn update_panels(
    (maps, obstacles): (DrawnMaps, Res<PerSpace<Obstacles>>),
    (cameras, buffers): (Res<Cameras>, Res<FogBuffers>),
    (mut images, mut writes): (ResMut<Assets<Image>>, Option<ResMut<TextureWrites>>),
    mut panels: ResMut<Panels>,
) {
    let panels = panels.bypass_change_detection();
    let spaces = &*maps.spaces;
    let is_3d = spaces.plane == SightPlane::XZ;
    let mut old = std::mem::take(&mut panels.textures);
    panels.in_view.clear();
    for index in 0..panels.sheets.len() {
        let id = panels.sheets[index].space;
        let space = &spaces[id];
        let above = space
            .stack
            .others()
            .filter(|other| is_3d && other.storeys_up > 0 && panels.has_overlay(other.space));
        let ceilings = above.map(|other| Ceiling {
            obstacles: &obstacles[other.space],
            offset: other.offset,
            height: snapped_height(other.floor_height) - snapped_height(space.stack.floor_height()),
        });
        let ceilings: Vec<_> = ceilings.collect();
        let ground = Ground {
            obstacles: &obstacles[id],
            layout: &space.layout,
            ceilings: &ceilings,
            shows_through_roofs: !is_3d,
        };

        for (key, shown) in
            wanted_panels(&panels.sheets[index], (&maps, &cameras), &old, &mut panels.in_view)
        {
            let cells = key.cells().grown(BORDER);
            let cells = space
                .extent
                .filter(|_| !space.layout.wraps())
                .map_or(cells, |extent| extent.intersect(cells));
            let texture = old.remove(&key).filter(|texture| texture.cells() == cells);
            let mut texture = texture.unwrap_or_else(|| PanelTexture::new(cells, &mut images));
            let shown = shown.into_iter().map(|copy @ (map, lap)| {
                let place = Place {
                    footprint: spaces[map].footprint.shifted(lap),
                    is_loading: spaces[map].is_loading,
                };
                (copy, (place, key.onlooker.and_then(|onlooker| buffers.of(map, onlooker))))
            });
            texture.update(&shown.collect(), ground, &mut writes);
            panels.textures.insert(key, texture);
            panels.sheets[index].panels.push(key);
        }
    }
}
