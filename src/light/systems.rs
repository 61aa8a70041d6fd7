//! The systems that read light sources, and redo the light where it changed.

use bevy::prelude::*;

use super::{Lamp, LightMap, LightSource, shine::ShineBuffers};
use crate::{
    changes::{Changes, Edits},
    obstacles::{Obstacles, Optics, OpticsInputs, Positions},
    placement::{Placement, Reading, Roster},
    space::{PerSpace, Spaces},
    support::warnings::Warnings,
};

/// Reads the sources that changed into the roster, and marks where their light was and is.
pub(super) fn read_lamps(
    spaces: Res<Spaces>,
    mut lights: ResMut<PerSpace<LightMap>>,
    mut lamps: ResMut<Roster<Lamp>>,
    sources: Query<(&LightSource, &Placement, Optics)>,
    edits: Edits<(LightSource, Placement), With<LightSource>>,
    optics_changes: Changes<OpticsInputs, With<LightSource>>,
    mut edited: Local<Vec<Entity>>,
    mut positions: Positions,
    obstacles: Res<PerSpace<Obstacles>>,
    mut warnings: Warnings,
) {
    edits.list(&mut edited);
    optics_changes.list(&mut edited);
    let places = lamps.iter().map(|(entity, lamp)| (entity, lamp.space, lamp.viewpoint.position));
    positions.list_newly_touched(places, &mut edited);

    lamps.sync(
        &spaces,
        edited.drain(..).map(|entity| (entity, sources.get(entity).ok())),
        lights.bypass_change_detection(),
        |lights, entity, (source, placement, optics), known| {
            if !source.enabled {
                return Reading::Unusable;
            }
            let Some(pose) = placement.pose(&spaces) else { return Reading::Unusable };

            let layout = &spaces[pose.space].layout;
            let viewpoint = positions.viewpoint(entity, &pose, &optics);
            let lamp = viewpoint.and_then(|viewpoint| Lamp::new(source, &pose, viewpoint, layout));
            let Some(lamp) = warnings.accept(entity, lamp, "it gives no light") else {
                return Reading::Unusable;
            };

            if let Some(known) = known
                && known.shines_like(&lamp, obstacles.scenery(lamp.space))
            {
                *known = lamp;
                return Reading::Kept;
            }
            mark_on_all_storeys(lamp, &spaces, lights);
            Reading::New(lamp)
        },
        |lights, _, old_lamp| mark_on_all_storeys(old_lamp, &spaces, lights),
    );
}

fn mark_on_all_storeys(lamp: Lamp, spaces: &Spaces, lights: &mut PerSpace<LightMap>) {
    for lamp in lamp.on_all_storeys(spaces) {
        lamp.mark(&mut lights[lamp.space], &spaces[lamp.space]);
    }
}

/// Redoes the light in the blocks that a change of a lamp or of an obstacle can affect.
pub(super) fn relight(
    spaces: Res<Spaces>,
    obstacles: Res<PerSpace<Obstacles>>,
    lamps: Res<Roster<Lamp>>,
    mut lights: ResMut<PerSpace<LightMap>>,
    mut buffers: Local<ShineBuffers>,
) {
    let lights = lights.bypass_change_detection();
    let all_lamps = || lamps.members().iter().flat_map(|lamp| lamp.on_all_storeys(&spaces));

    // A changed obstacle can move a shadow anywhere in the window of a lamp.
    let is_any_dark = spaces.iter().any(|(id, _)| lights[id].has_darkness());
    if is_any_dark && spaces.iter().any(|(id, _)| obstacles[id].has_changed()) {
        for lamp in all_lamps() {
            let light = &mut lights[lamp.space];
            if light.has_darkness() && obstacles.scenery(lamp.space).has_changed_in(lamp.window()) {
                lamp.mark(light, &spaces[lamp.space]);
            }
        }
    }
    if spaces.iter().all(|(id, _)| lights[id].changed.is_clean()) {
        return;
    }

    // The light of one lamp cannot be taken out of a block, so all are put out and cast again.
    for (id, _) in spaces.iter() {
        lights[id].put_out_changed();
    }
    for lamp in all_lamps() {
        let light = &mut lights[lamp.space];
        if !light.changed.is_clean() {
            lamp.relight(light, &spaces[lamp.space], obstacles.scenery(lamp.space), &mut buffers);
        }
    }
}
