//! Chooses the maps on which fog and light are drawn in this frame.

use bevy::{
    camera::visibility::RenderLayers,
    ecs::{entity_disabling::Disabled, query::QueryData},
    platform::collections::{HashMap, HashSet},
    prelude::*,
};

use super::{PanelKey, Panels};
use crate::{
    display::{Cameras, DisplayedFog, FogOfWar, Palette, Viewer},
    render::{DrawLight, FogOverlay, screen::DrawnMaps},
    space::{MapId, SightWorld, SpaceId},
};

/// The maps of one space that one entity draws on.
pub(crate) struct Sheet {
    pub holder: Entity,
    pub space: SpaceId,
    pub maps: Vec<MapId>,
    pub layers: RenderLayers,
    /// The z of its overlay, if it has one.
    pub overlay: Option<f32>,
    /// Some `FogOfWar` is shown on it, in any way.
    pub has_fog: bool,
    pub has_whole_walls: bool,
    /// Those that are near a camera.
    pub(in crate::render) panels: Vec<PanelKey>,
}

/// The maps whose fog an overlay draws in this frame, so that their tiles need no tint.
#[derive(Resource, Default, Deref)]
pub(crate) struct OverlaidMaps(HashMap<MapId, Overlaid>);

#[derive(Clone, Copy)]
pub(crate) struct Overlaid {
    pub z: f32,
    /// The tint that keeps a tall picture on an unexplored tile from sticking out of the fog.
    pub unexplored: Vec4,
    /// The unexplored is under an opaque cover.
    pub is_covered: bool,
}

impl Overlaid {
    fn new(overlay: &FogOverlay, palette: Palette) -> Self {
        let tint = palette.unexplored;
        let is_black = tint.xyz() == Vec3::ZERO;
        let cover = &overlay.unexplored;
        let alpha = cover.color.alpha();
        let is_covered = is_black && alpha > 0.0 || alpha >= 1.0 && cover.image.is_none();
        let unexplored = match (is_covered, is_black) {
            (true, _) => Vec4::ZERO,
            (false, true) => tint,
            _ => Vec4::ONE,
        };
        Self { z: overlay.z, unexplored, is_covered }
    }
}

#[derive(QueryData)]
pub(crate) struct Holder {
    entity: Entity,
    displayed: &'static DisplayedFog,
    fog: Option<&'static FogOfWar>,
    overlay: Option<&'static FogOverlay>,
    is_lit: Has<DrawLight>,
}

pub(crate) fn choose_sheets(
    holders: Query<Holder, Allow<Disabled>>,
    (spaces, cameras, viewer): (DrawnMaps, Res<Cameras>, Res<Viewer>),
    worlds: Query<(), With<SightWorld>>,
    (mut panels, mut overlaid): (ResMut<Panels>, ResMut<OverlaidMaps>),
) {
    let sheets = &mut panels.bypass_change_detection().sheets;
    let overlaid = &mut overlaid.bypass_change_detection().0;
    sheets.clear();
    overlaid.clear();
    let mut drawing: Vec<_> = holders
        .iter()
        .filter(|holder| holder.overlay.is_some() || holder.is_lit || cameras.is_split())
        .collect();
    // A map gets an overlay for a split screen only if it has none of its own.
    drawing.sort_by_key(|holder| (holder.overlay.is_none(), holder.entity));
    let mut fogged = HashSet::<MapId>::new();
    if drawing.iter().any(|holder| holder.is_lit) {
        let enabled =
            holders.iter().filter(|holder| holder.fog.is_some_and(|fog| fog.is_shown_to(&viewer)));
        fogged.extend(enabled.flat_map(|shown| shown.displayed.keys()));
    }

    let has_camera =
        |wanted: &&RenderLayers| cameras.all.iter().any(|camera| camera.layers.intersects(wanted));
    for HolderItem { entity: holder, displayed, fog, overlay, is_lit } in drawing {
        let needs_overlay =
            || cameras.is_split() && displayed.keys().any(|map| !overlaid.contains_key(map));
        let has_whole_walls = overlay.is_none_or(|overlay| overlay.whole_walls);
        let overlay = overlay.cloned().or_else(|| needs_overlay().then(FogOverlay::default));
        let overlay = (overlay.zip(fog.filter(|fog| fog.is_shown_to(&viewer))))
            .map(|(overlay, fog)| Overlaid::new(&overlay, fog.palette(&viewer)));
        if overlay.is_none() && !is_lit || !spaces.is_shown(holder) {
            continue;
        }
        let empty_sheet = |space, layers| Sheet {
            holder,
            space,
            maps: Vec::new(),
            layers,
            overlay: overlay.map(|overlay| overlay.z),
            has_fog: overlay.is_some(),
            has_whole_walls,
            panels: Vec::new(),
        };
        let own_layers = spaces.render_layers.get(holder).ok();
        // With no chunk loaded, everything is outside.
        if displayed.is_empty() && worlds.contains(holder) {
            sheets.push(empty_sheet(SpaceId::OPEN_GROUND, own_layers.cloned().unwrap_or_default()));
        }
        let first = sheets.len();
        for (id, map) in
            displayed.keys().filter(|&&id| spaces.is_there(id)).map(|&id| (id, &spaces.spaces[id]))
        {
            // A floor that the game has hidden must not darken the one that it shows.
            if spaces.spaces[map.space].is_world() && !spaces.is_map_shown(map) {
                continue;
            }
            let own = own_layers.filter(|_| !map.layers.contains(&holder)).filter(has_camera);
            let layers = own.cloned().unwrap_or_else(|| spaces.render_layers_of(map));
            let index = (first..sheets.len())
                .find(|&index| sheets[index].space == map.space)
                .unwrap_or_else(|| {
                    sheets.push(empty_sheet(map.space, RenderLayers::none()));
                    sheets.len() - 1
                });
            let sheet = &mut sheets[index];
            sheet.maps.push(id);
            sheet.layers = sheet.layers.union(&layers);
            sheet.has_fog |= fogged.contains(&id);
            overlaid.extend(overlay.map(|overlay| (id, overlay)));
        }
    }
}
