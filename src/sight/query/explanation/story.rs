//! Puts an `Explanation` into words: the verdict, each step with its numbers, and the cure.

use std::fmt;

use bevy::prelude::*;

use super::{Explanation, Reason};
use crate::{
    knowledge::FillFactors,
    sight::{Team, TeamMask, query::inspector::Label},
    space::SpaceKey,
};

/// What the words need, beside the public fields of the explanation.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Story {
    pub observer: Label,
    pub target: Label,
    pub blocker: Option<Label>,
    /// `None` in a game with no map.
    pub space: Option<SpaceKey>,
    /// The observer's storey, if that is not `space`.
    pub own_storey: Option<SpaceKey>,
    /// The storey of what is in the way, if there are several.
    pub blocking_storey: Option<SpaceKey>,
    /// For a target that is only too far up or down: its angle, and half the vertical field of view.
    pub vertical_angles: Option<[f32; 2]>,
    /// The teams of the observer and the target.
    pub teams: [Team; 2],
    pub is_neutral: bool,
    pub layers: u32,
    pub noticed_layers: u32,
    /// `None` for an observer that sees all round.
    pub half_fov: Option<f32>,
    /// The observer's team sees everything.
    pub sees_all: bool,
    pub is_in_true_sight: bool,
    /// The observer sees the target only by its `LoseSight`.
    pub is_kept: bool,
    /// The teams that get the observer's sight by `SharedSight`, although they are no allies.
    pub given_to: TeamMask,
    /// The allies from which `SharedSight` withholds the observer's sight.
    pub withheld_from: TeamMask,
    /// `None` for a sense.
    pub reaction: Option<Reaction>,
}

/// What can come of it when an observer sees the target.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Reaction {
    /// The observer has `Sees`.
    pub has_list: bool,
    /// The local team, if that does not see through this observer.
    pub other_local_team: Option<Team>,
    pub meter: Option<Meter>,
}

/// The observer's awareness meter for the target.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Meter {
    /// Its `Awareness` has this bad value.
    Faulty(String),
    Filling {
        best_rate: f32,
        factors: FillFactors,
        is_paused: bool,
    },
}

impl Meter {
    /// What it gains in a second, while the target is seen.
    pub fn rate(&self) -> f32 {
        match self {
            Self::Filling { best_rate, factors, is_paused: false } => best_rate * factors.product(),
            _ => 0.0,
        }
    }

    /// What keeps it at 0, and the cure.
    fn obstacle(&self) -> Option<(String, &'static str)> {
        let factors = match self {
            Self::Faulty(fault) => {
                return Some((format!("it has {fault}"), "Give its `Awareness` sound values"));
            }
            Self::Filling { is_paused: true, .. } => {
                return Some(("time is paused".into(), "Unpause `Time<SightClock>`"));
            }
            Self::Filling { factors, .. } => factors,
        };
        let (cause, _) = factors.named().into_iter().find(|&(_, factor)| factor == 0.0)?;
        Some((format!("the factor for {cause} is 0"), "To let it fill, raise that above 0"))
    }
}

impl Explanation {
    /// The verdict, and what is surprising about it.
    pub(crate) fn headline(&self) -> String {
        let Story { observer, target, reaction, .. } = &self.story;
        let verb = match (reaction.is_some(), self.is_seen()) {
            (true, true) => "sees",
            (true, false) => "does not see",
            (false, true) => "senses",
            (false, false) => "does not sense",
        };
        let verdict = format!("{observer} {verb} {target}");
        match self.why_nothing_follows() {
            Some((cause, _)) => format!("{verdict}, but {cause}"),
            None => verdict,
        }
    }

    /// Why an observer does not react to a target that it sees, and the cure.
    fn why_nothing_follows(&self) -> Option<(String, String)> {
        let Story { observer, target, teams: [own, other], reaction, .. } = &self.story;
        let reaction = reaction.as_ref()?;
        if !self.is_seen() || observer == target {
            return None;
        }
        if !reaction.has_list {
            let local = reaction.other_local_team?;
            let cause = format!("`Visible` shows only what the local team {} sees", local.0);
            let cure = format!("Read `SeenBy`, or give {observer} `Sees` or `Awareness`");
            return Some((cause, cure));
        }
        if !self.is_enemy {
            let (cause, cure) = if self.story.is_neutral {
                ("it is `Neutral`".into(), "remove `Neutral`".into())
            } else if own == other {
                (format!("both are on team {}", own.0), "give them different `Team`s".into())
            } else {
                let cause = format!("teams {} and {} are allied", own.0, other.0);
                (cause, String::from("end that in `Alliances`"))
            };
            return Some((
                format!("it is no enemy: {cause}"),
                format!("To make them enemies, {cure}"),
            ));
        }
        let (cause, cure) = reaction.meter.as_ref()?.obstacle()?;
        Some((format!("its meter stands still: {cause}"), cure.into()))
    }

    /// The steps in the order in which the rule takes them.
    fn steps(&self) -> Vec<String> {
        let story = &self.story;
        let mut steps = vec![match (&story.space, &story.own_storey) {
            (None, _) => "with no map".into(),
            (Some(space), Some(own)) => {
                format!("from {} to {}", storey_name(own), storey_name(space))
            }
            (Some(space), _) if space.name().is_empty() => "on one map".into(),
            (Some(space), _) if space.is_world() => format!("in the world {:?}", space.name()),
            (Some(space), _) => format!("on the map {:?}", space.name()),
        }];
        if self.is_enemy {
            let [own, other] = story.teams;
            steps.push(format!("enemies (teams {} and {})", own.0, other.0));
        }
        if !self.is_noticed {
            let Story { layers, noticed_layers, .. } = story;
            steps.push(format!(
                "on no layer that is noticed ({layers:#b} against {noticed_layers:#b})"
            ));
        }
        steps.extend(self.bent_rules());
        steps.push(self.range_step());
        if self.in_near_sense {
            steps.push("within the near range".into());
        }
        if story.reaction.is_some() {
            steps.extend(self.cone_step());
            steps.push(self.obstacle_step());
            if self.is_sensed {
                steps.push("sensed".into());
            }
        }
        steps.extend(self.meter_step());
        steps
    }

    /// A step for each rule that the game has bent for this pair.
    fn bent_rules(&self) -> Vec<String> {
        let story = &self.story;
        let team = story.teams[0].0;
        let mut steps = Vec::new();
        if self.is_hidden {
            steps.push(format!("hidden from team {team} by its `SightOverride`"));
        }
        if story.sees_all {
            steps.push(format!("shown to team {team} anyway, which sees all by `SharedSight`"));
        } else if self.is_revealed {
            steps.push(format!("shown to team {team} anyway, by its `SightOverride`"));
        }
        for other in story.given_to.iter() {
            steps.push(format!("`SharedSight` gives this sight to team {}", other.0));
        }
        for other in story.withheld_from.iter() {
            steps.push(format!("`SharedSight` keeps this sight from team {}", other.0));
        }
        if story.is_in_true_sight {
            steps.push("in `TrueSight`, so its concealment does not count".into());
        }
        if story.is_kept {
            steps.push("kept in sight by the range and cone of `LoseSight`".into());
        }
        steps
    }

    fn range_step(&self) -> String {
        let verdict = if self.in_range { "in range" } else { "out of range" };
        let unit = if self.story.space.is_some() { "tiles" } else { "world units" };
        let lengths =
            format!("{:.2} of {:.2} {unit}", self.distance, self.effective_range.max(0.0));
        if self.effective_range >= self.range {
            return format!("{verdict} ({lengths})");
        }

        let darkness = if self.is_too_dark { 1.0 - self.light } else { 0.0 };
        let mut causes = Vec::new();
        for (cause, amount) in
            [("darkness", darkness), ("concealment", self.concealment), ("haze", self.haze)]
        {
            if amount > 0.0 {
                causes.push(format!("{cause} {amount:.2}"));
            }
        }
        format!("{verdict} ({lengths}, cut from {:.2} by {})", self.range, causes.join(" and "))
    }

    /// How far the target is off the facing, in degrees.
    fn angle(&self) -> f32 {
        ops::atan2(self.left.abs(), self.forward).to_degrees()
    }

    fn cone_step(&self) -> Option<String> {
        if let Some(angles) = self.story.vertical_angles {
            let [angle, allowed] = angles.map(f32::to_degrees);
            return Some(format!(
                "outside the cone ({angle:.0} of {allowed:.0} degrees up or down)"
            ));
        }
        let allowed = self.story.half_fov?.to_degrees();
        let side = if self.in_cone { "inside" } else { "outside" };
        let angle = self.angle();
        Some(format!("{side} the cone ({angle:.0} of {allowed:.0} degrees to the side)"))
    }

    fn obstacle_step(&self) -> String {
        if self.unobstructed {
            return "nothing in the way".into();
        }
        let (verdict, kind) = match self.obstacle {
            Reason::Unloaded => ("behind", "ground that is not loaded"),
            Reason::Floor => ("blocked by", "the floor"),
            Reason::Lintel => ("behind the lintel of", "an opening"),
            Reason::Cover => ("behind the cover of", "a low wall"),
            Reason::Foliage => ("behind the foliage of", "a plant"),
            Reason::Brush => ("inside the `Brush` of", "a bush"),
            Reason::Ground => ("behind", "the ground"),
            Reason::HighGround => ("on", "high ground"),
            _ => ("blocked by", "a wall"),
        };
        let mut blocker = match &self.story.blocker {
            Some(label) => label.to_string(),
            None => kind.to_string(),
        };
        if let Some(storey) = &self.story.blocking_storey {
            blocker += &format!(" of {}", storey_name(storey));
        }
        // The tile of a chunk does not say which chunk that is.
        let tile = self.blocking_tile.filter(|tile| tile.world_cell().is_none());
        match (tile, self.blocking_position.or(self.blocked_at)) {
            (Some(tile), _) => format!("{verdict} {blocker} at tile ({}, {})", tile.x, tile.y),
            (_, Some(Vec2 { x, y })) => {
                format!("{verdict} {blocker} at the position ({x:.1}, {y:.1})")
            }
            (None, None) => "blocked by walls".into(),
        }
    }

    fn meter_step(&self) -> Option<String> {
        let rate = self.fill_rate.filter(|&rate| rate > 0.0)?;
        let meter = self.story.reaction.as_ref()?.meter.as_ref()?;
        let Meter::Filling { best_rate, factors, .. } = meter else { return None };

        let mut terms = format!("{best_rate:.2} at best");
        for (cause, factor) in factors.named() {
            if factor != 1.0 {
                terms += &format!(" * {factor:.2} for {cause}");
            }
        }
        Some(format!(
            "its meter gains {rate:.2} a second, and fills in {:.1} s ({terms})",
            1.0 / rate
        ))
    }

    /// A sentence for each thing that the game could change.
    fn cures(&self) -> Vec<String> {
        if let Some((_, cure)) = self.why_nothing_follows() {
            return vec![cure];
        }
        self.reasons().map(|reason| self.cure_for(reason)).collect()
    }

    fn cure_for(&self, reason: Reason) -> String {
        let Story { observer, target, .. } = &self.story;
        match reason {
            Reason::OutOfRange if self.story.space.is_none() => format!(
                "It takes a range of {:.2}. If there is a tilemap, put `SightMap` on it for ranges in tiles",
                self.distance
            ),
            Reason::OutOfRange if self.effective_range < self.range => {
                format!("It takes a range of {:.2}, and nothing that cuts it short", self.distance)
            }
            Reason::OutOfRange => format!("It takes a range of {:.2}", self.distance),
            Reason::Darkness => {
                format!("Put a `LightSource` near {target}, or raise `Perception::dark_range`")
            }
            Reason::Concealment => {
                format!("Lower the `Concealment` of {target}, or set `Perception::is_detector`")
            }
            Reason::Haze => "Thin the `Haze`, or give it a layer that is seen through".into(),
            Reason::OutsideCone if self.story.vertical_angles.is_some() => {
                "Widen `Perception::vertical_fov`".into()
            }
            Reason::Floor => {
                "To open the floor there, remove that tile or give it `OpenAir`".into()
            }
            Reason::Lintel => {
                "To see under it, raise the top of the `Opening`, or lower either end".into()
            }
            Reason::OutsideCone => format!(
                "Turn {observer} or set its `Facing`, or widen its cone to {:.0} degrees",
                (2.0 * self.angle()).ceil()
            ),
            Reason::Wall => {
                "To clear the way, remove that obstacle, or give it a low `Height`".into()
            }
            Reason::Cover | Reason::Ground => {
                format!(
                    "To see over it, raise the `EyeHeight` of {observer} or the `Height` of {target}"
                )
            }
            Reason::HighGround => {
                format!("Bring {observer} as high, or remove `HighGround` from the map")
            }
            Reason::Unloaded => {
                "Move that chunk, remove its `MapLoading`, or set `SightWorld::open_when_unloaded`"
                    .into()
            }
            Reason::Foliage => {
                "Raise the depth of the `Foliage`, or give it a layer that is seen through".into()
            }
            Reason::Brush => {
                format!("Bring {observer} into the same patch, or light a `Flare` over it")
            }
            Reason::Hidden => format!("Call `SightOverride::end` on {target} for that team"),
            Reason::NotNoticed => format!("Give {target} `SightLayers` that {observer} notices"),
        }
    }
}

fn storey_name(storey: &SpaceKey) -> String {
    match &**storey.name() {
        "" => "the unnamed storey".into(),
        name => format!("the storey {name:?}"),
    }
}

impl fmt::Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let headline = self.headline();
        let steps = self.steps();
        let before_cure = if f.alternate() {
            write!(f, "{headline}\n- {}", steps.join("\n- "))?;
            "\n"
        } else {
            write!(f, "{headline}. Checked: {}.", steps.join("; "))?;
            " "
        };
        for cure in self.cures() {
            write!(f, "{before_cure}{cure}.")?;
        }
        Ok(())
    }
}
