//! The searchers of one party, and the latest clue that they have of each target.

use std::{collections::BTreeMap, time::Duration};

use bevy::prelude::*;

use super::{Search, Searcher};
use crate::{
    knowledge::{Awareness, Clue},
    sight::{ObserverState, Sees},
    space::Spot,
};

/// A searcher that takes part in this update.
pub(super) struct Member<'a> {
    pub entity: Entity,
    pub settings: &'a Searcher,
    /// The range of its settings, in steps.
    pub range: u16,
    pub awareness: &'a Awareness,
    pub sees: &'a Sees,
    pub state: &'a ObserverState,
}

/// The latest that a party knows of one target.
pub(super) struct Lead<'a> {
    /// The member that has the clue.
    pub member: &'a Member<'a>,
    pub spot: Spot,
    /// When the target was there, by `Clock::now`.
    pub time: Duration,
    pub clue: Clue,
    /// Some member is alarmed enough to start a search.
    pub is_alarming: bool,
}

impl Lead<'_> {
    /// The lead with the higher rank counts. A later one wins. Of two at one moment, a sighting wins over a
    /// call, and a call over a noise.
    fn rank(&self) -> impl Ord + use<> {
        (self.time, self.clue == Clue::Seen, self.clue == Clue::Told)
    }

    /// Whether a search should start again from this lead.
    pub fn is_news_to(&self, search: &Search) -> bool {
        self.time > search.clue_time || (self.time == search.clue_time && self.spot != search.clue)
    }
}

/// The best lead that any member has of each target.
pub(super) fn leads_of<'a>(members: &'a [Member], now: Duration) -> BTreeMap<Entity, Lead<'a>> {
    let mut leads = BTreeMap::<Entity, Lead>::new();
    for member in members {
        for known in member.awareness.tracks.positions() {
            let Some(spot) = known.spot else { continue };
            let is_alarming = member.awareness.alertness(known.target) >= member.settings.starts_at;
            let time = now.saturating_sub(known.age);
            let lead = Lead { member, spot, time, clue: known.clue, is_alarming };

            let Some(best) = leads.get_mut(&known.target) else {
                leads.insert(known.target, lead);
                continue;
            };
            let is_any_alarmed = is_alarming || best.is_alarming;
            if lead.rank() > best.rank() {
                *best = lead;
            }
            best.is_alarming = is_any_alarmed;
        }
    }
    leads
}
