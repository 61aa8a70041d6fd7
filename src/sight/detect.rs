//! Works out which teams see each body, and what each listing observer sees.

use bevy::prelude::*;

use super::{
    Alliances, Lights, ObserverState, SightChanges, TargetState, band_index::BandIndex,
    cell_index::CellIndex, eyes::Listing, rule::Surroundings,
};
use crate::map::{MapId, Maps, Roster};

/// How many eyes are searched together.
const BATCH: usize = 64;

#[derive(Resource, Default)]
pub(crate) struct Detection {
    by_cell: CellIndex,
    by_band: BandIndex,
    /// For one batch: an eye's index in it, and the first body of a cell.
    candidates: Vec<(u32, u32)>,
    /// The slot of an eye and a target that it lists, sorted.
    listed: Vec<(u32, Entity)>,
}

/// All that decides what the eyes see.
#[derive(Clone, Copy)]
pub(crate) struct SightInputs<'a> {
    pub maps: &'a Maps,
    pub lights: &'a Lights,
    pub alliances: &'a Alliances,
    pub eyes: &'a Roster<ObserverState>,
}

impl<'a> SightInputs<'a> {
    #[inline]
    fn surroundings(self, map: MapId) -> Surroundings<'a> {
        Surroundings { map: &self.maps[map], light: &self.lights[map] }
    }
}

impl Detection {
    /// The sorted targets of the eye in `slot`.
    pub(super) fn listed_by(&self, slot: usize) -> &[(u32, Entity)] {
        let rest = &self.listed[self.listed.partition_point(|pair| (pair.0 as usize) < slot)..];
        &rest[..rest.iter().take_while(|pair| pair.0 as usize == slot).count()]
    }

    /// Sets `seen_by` for bodies that are no entities. The lists of the eyes stay as they are.
    pub fn probe(&mut self, watch: SightInputs, bodies: &mut [TargetState]) {
        self.index(watch, bodies);
        self.look(watch, bodies, |_, _, _| false, |_, _| {});
    }

    fn index(&mut self, watch: SightInputs, bodies: &mut [TargetState]) {
        let eyes = watch.eyes.values();
        self.by_band
            .reset(eyes.get(eyes.len() / 2).map_or(1, |eye| eye.vision.window(0.0).size().y));
        self.by_cell.fill(watch.maps, bodies, |slot, body| self.by_band.push(slot, body));
        self.by_band.sort();
    }

    /// Leaves only the candidates that need the whole rule. With no branch to miss, this also brings
    /// all their bodies into the cache at once.
    fn settle_plain_pairs(
        &mut self,
        watch: SightInputs,
        batch: &[ObserverState],
        bodies: &mut [TargetState],
    ) {
        let (pairs, mut kept) = (&mut self.candidates, 0);
        for at in 0..pairs.len() {
            let pair @ (index, head) = pairs[at];
            let (ObserverState { vision, lists, .. }, body) =
                (&batch[index as usize], &mut bodies[head as usize]);
            let is_seen = vision.plainly_sees(watch.surroundings(vision.map), body);
            body.seen_by.0 |= watch.alliances.side_of(vision.team).0 * u64::from(is_seen);
            pairs[kept] = pair;
            kept += usize::from(!is_seen | lists.is_some() | self.by_cell.is_crowd(head));
        }
        pairs.truncate(kept);
    }

    /// Tests the bodies near each eye. Those that its side already sees are skipped, unless the eye
    /// `wants` them for its list; the wanted ones that it sees go to `list`. Both get slots: the
    /// eye's, then the body's.
    fn look(
        &mut self,
        watch: SightInputs,
        bodies: &mut [TargetState],
        wants: impl Fn(usize, usize, &TargetState) -> bool,
        mut list: impl FnMut(usize, usize),
    ) {
        let eyes = watch.eyes.values();
        let mut test = |eye_slot: usize, slot: usize, body: &mut TargetState, known_open: bool| {
            let eye @ ObserverState { vision, .. } = &eyes[eye_slot];
            let surroundings = watch.surroundings(vision.map);
            let side = watch.alliances.side_of(vision.team);
            let is_wanted = eye.lists.is_some() && wants(eye_slot, slot, body);
            if is_wanted || !body.seen_by.covers(side) {
                let is_seen = vision.sees(surroundings, body, || {
                    known_open || eye.is_open(surroundings, body.position.cell)
                });
                body.seen_by.0 |= side.0 * u64::from(is_seen);
                if is_wanted && is_seen {
                    list(eye_slot, slot);
                }
            }
            body.seen_by
        };

        for (first, batch) in (0..).step_by(BATCH).zip(eyes.chunks(BATCH)) {
            self.by_cell.find(batch, &mut self.candidates);
            self.settle_plain_pairs(watch, batch, bodies);
            for &(index, head) in &self.candidates {
                let (eye, eye_slot) = (&batch[index as usize], first + index as usize);
                if !self.by_cell.is_crowd(head) {
                    test(eye_slot, head as usize, &mut bodies[head as usize], true);
                    continue;
                }
                if !eye.vision.may_reach(bodies[head as usize].position.cell) {
                    continue;
                }
                let (seen_by_all, members) = self.by_cell.crowd(head);
                let is_settled = eye.lists.is_none()
                    && seen_by_all.covers(watch.alliances.side_of(eye.vision.team));
                if !is_settled {
                    seen_by_all.0 = members.fold(u64::MAX, |all, slot| {
                        all & test(eye_slot, slot, &mut bodies[slot], true).0
                    });
                }
            }
        }
        for (eye_slot, ObserverState { vision, .. }) in
            eyes.iter().enumerate().take_while(|_| !self.by_band.is_empty())
        {
            let window = vision.window(self.by_band.largest_radius);
            self.by_band.visit(vision.map, window, |slot| {
                _ = test(eye_slot, slot, &mut bodies[slot], false)
            });
        }
    }
}

pub(super) fn detect_targets(
    mut detection: ResMut<Detection>,
    mut roster: ResMut<Roster<TargetState>>,
    (changes, maps, lights, eyes): (
        Res<SightChanges>,
        Res<Maps>,
        Res<Lights>,
        Res<Roster<ObserverState>>,
    ),
) {
    if !changes.changed {
        return;
    }
    let (detection, roster) =
        (detection.bypass_change_detection(), roster.bypass_change_detection());
    let watch =
        SightInputs { maps: &maps, lights: &lights, alliances: &changes.alliances, eyes: &eyes };
    detection.index(watch, roster.values_mut());
    for (observer, eye) in eyes.iter() {
        if let Some(own_body) = roster.get_mut(observer) {
            own_body.seen_by.0 |= changes.alliances.side_of(eye.vision.team).0;
        }
    }

    let (targets, bodies) = roster.split_mut();
    let wants = |eye_slot: usize, slot: usize, body: &TargetState| {
        let eye = &eyes.values()[eye_slot];
        match eye.lists {
            None => false,
            Some(Listing::All) => eyes.slot(targets[slot]) != Some(eye_slot),
            Some(Listing::Enemies) => !changes.alliances.are_allied(eye.vision.team, body.team),
        }
    };
    let mut listed = std::mem::take(&mut detection.listed);
    listed.clear();
    detection.look(watch, bodies, wants, |eye, slot| listed.push((eye as u32, targets[slot])));
    listed.sort_unstable();
    detection.listed = listed;
}
