//! Works out which teams see each body, and what each listing observer sees.

use bevy::prelude::*;

use super::{
    Alliances, Body, Eye, Lights, Scene, TeamMask,
    eyes::Listing,
    index::{BandIndex, CellIndex, Huddle, Members},
    rule::{Site, WallTest},
};
use crate::map::{Maps, Roster};

#[derive(Resource, Default)]
pub(crate) struct Detection {
    by_cell: CellIndex,
    by_band: BandIndex,
    listed: Vec<Entity>,
    /// Where each eye's part of `listed` ends.
    list_ends: Vec<u32>,
}

/// All that decides what the eyes see.
#[derive(Clone, Copy)]
pub(crate) struct Watch<'a> {
    pub maps: &'a Maps,
    pub lights: &'a Lights,
    pub alliances: &'a Alliances,
    pub eyes: &'a Roster<Eye>,
}

impl Detection {
    /// The sorted targets of the eye in `slot`.
    pub(super) fn listed_by(&self, slot: usize) -> &[Entity] {
        let start = slot.checked_sub(1).map_or(0, |before| self.list_ends[before]);
        &self.listed[start as usize..self.list_ends[slot] as usize]
    }

    /// Sets `seen_by` for bodies that are no entities. The lists of the eyes stay as they are.
    pub fn probe(&mut self, watch: Watch, bodies: &mut [Body]) {
        self.index(watch, bodies);
        for eye in watch.eyes.values() {
            self.look(watch, eye, bodies, |_, _| false, |_| {});
        }
    }

    fn index(&mut self, watch: Watch, bodies: &mut [Body]) {
        bodies.iter_mut().for_each(|body| body.seen_by = TeamMask::default());
        let eyes = watch.eyes.values();
        self.by_band.reset(eyes.get(eyes.len() / 2).map_or(1, |eye| eye.lens.window(0.0).size().y));
        self.by_cell
            .fill(watch.maps, bodies, |slot| self.by_band.push(slot, &bodies[slot as usize]));
        self.by_band.sort();
    }

    /// Tests the bodies near one eye. Those that its side already sees are skipped, unless the eye
    /// `wants` them for its list; the wanted ones that it sees go to `list`.
    #[inline]
    fn look(
        &mut self,
        watch: Watch,
        eye: &Eye,
        bodies: &mut [Body],
        wants: impl Fn(usize, &Body) -> bool,
        mut list: impl FnMut(usize),
    ) {
        let lens = &eye.lens;
        let site = Site { map: &watch.maps[lens.map], light: &watch.lights[lens.map] };
        let side = watch.alliances.side_of(lens.team);
        let mut test = |slot: usize, known_open: bool| {
            let body = &mut bodies[slot];
            let is_wanted = wants(slot, body);
            if (is_wanted || !body.seen_by.covers(side))
                && lens.sees(site, body, || known_open || eye.is_open(site, body.spot.cell))
            {
                body.seen_by.0 |= side.0;
                if is_wanted {
                    list(slot);
                }
            }
            body.seen_by
        };

        let (occupancy, huddles) =
            (&self.by_cell.maps[lens.map as usize], &mut self.by_cell.huddles);
        let mut test_huddle = |huddle: &mut Huddle, members: Members| {
            let is_settled = eye.lists.is_none() && huddle.seen_by_all.covers(side);
            if !is_settled && (!members.is_crowd() || lens.may_reach(huddle.cell)) {
                huddle.seen_by_all.0 = members.fold(u64::MAX, |all, slot| all & test(slot, true).0);
            }
        };
        let mut test_block =
            |block, cells| huddles.visit(occupancy, block, cells, &mut test_huddle);
        if lens.walls == WallTest::Exact {
            // A part of a tile can show where its centre does not, so the open cells are no guide.
            let blocks = lens.window(0.0).blocks().intersect(occupancy.cells.blocks());
            for block in blocks.iter().filter_map(|block| occupancy.cells.index_of(block)) {
                test_block(block, occupancy.cells.words()[block]);
            }
        } else {
            occupancy.cells.for_each_common(&eye.open, test_block);
        }

        if !self.by_band.is_empty() {
            let window = lens.window(self.by_band.largest_radius);
            self.by_band.visit(lens.map, window, |slot| _ = test(slot, false));
        }
    }
}

pub(super) fn detect_targets(
    mut detection: ResMut<Detection>,
    mut roster: ResMut<Roster<Body>>,
    (scene, maps, lights, eyes): (Res<Scene>, Res<Maps>, Res<Lights>, Res<Roster<Eye>>),
) {
    if !scene.changed {
        return;
    }
    let (detection, roster) =
        (detection.bypass_change_detection(), roster.bypass_change_detection());
    let watch = Watch { maps: &maps, lights: &lights, alliances: &scene.alliances, eyes: &eyes };
    detection.index(watch, roster.values_mut());
    detection.list_ends.clear();
    let mut listed = std::mem::take(&mut detection.listed);
    listed.clear();

    for (observer, eye) in eyes.iter() {
        let side = scene.alliances.side_of(eye.lens.team);
        let own_slot = roster.slot(observer);
        let (targets, bodies) = roster.split_mut();
        if let Some(slot) = own_slot {
            bodies[slot].seen_by.0 |= side.0;
        }
        let wants = |slot, body: &Body| match eye.lists {
            None => false,
            Some(Listing::All) => Some(slot) != own_slot,
            Some(Listing::Enemies) => !side.contains(body.team),
        };
        let start = listed.len();
        detection.look(watch, eye, bodies, wants, |slot| listed.push(targets[slot]));
        if eye.lists.is_some() {
            listed[start..].sort_unstable();
        }
        detection.list_ends.push(listed.len() as u32);
    }
    detection.listed = listed;
}
