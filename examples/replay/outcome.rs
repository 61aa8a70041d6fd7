//! What one step came to, and how that compares with what was expected.

use std::{collections::BTreeMap, fmt};

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_sightline::prelude::*;
use serde::Serialize;

use super::scenario::{Step, fog_key};

type Names = BTreeMap<String, Entity>;

/// Those of one storey, row by row, each with its world position. Open air has no entity.
pub type Tiles = Vec<Vec<(Option<Entity>, Vec3)>>;

/// The name of its map.
pub fn storey_name(storey: usize) -> String {
    if storey == 0 { String::new() } else { format!("storey {storey}") }
}

/// What the tints of a storey are called, given the key of its fog.
fn tint_key(fog_key: &str) -> String {
    fog_key.replace("fog", "tint")
}

#[derive(Serialize)]
pub struct Outcome {
    visible: Vec<String>,
    sees: BTreeMap<String, Vec<String>>,
    /// The rows of fog and of tints of each storey, by their keys.
    #[serde(flatten)]
    grids: BTreeMap<String, Vec<String>>,
    /// By target, then observer.
    #[serde(skip)]
    verdicts: BTreeMap<(String, String), Result<Explanation, SightError>>,
}

impl Outcome {
    pub fn read(
        In((observers, targets, tiles)): In<(Names, Names, Vec<Tiles>)>,
        (sight, fog): (Sight, Fog),
        (visible, lists): (Query<(), With<Visible>>, Query<&Sees>),
        colors: Query<&TileColor>,
    ) -> Self {
        let names = |pick: &dyn Fn(Entity) -> bool| {
            targets
                .iter()
                .filter(|&(_, &target)| pick(target))
                .map(|(name, _)| name.clone())
                .collect()
        };
        let list =
            |observer| names(&|target| lists.get(observer).is_ok_and(|sees| sees.contains(target)));
        let rows = |storey: usize, state: &dyn Fn(Option<Entity>, Vec3) -> Option<TileState>| {
            let symbol = |&(tile, position): &(Option<Entity>, Vec3)| match state(tile, position) {
                Some(TileState::Visible) => 'V',
                Some(TileState::Explored) => 'e',
                Some(TileState::Unexplored) => '.',
                None => '?',
            };
            tiles
                .get(storey)
                .into_iter()
                .flatten()
                .map(|row| row.iter().map(symbol).collect())
                .collect()
        };
        let mut grids = BTreeMap::new();
        for storey in 0..tiles.len().max(1) {
            let name = storey_name(storey);
            let key = fog_key(storey);
            grids.insert(
                tint_key(&key),
                rows(storey, &|tile, _| state_of_tint(colors.get(tile?).ok()?.0)),
            );
            grids.insert(
                key,
                rows(storey, &|_, position| fog.state_at(SightPoint::on_map(&name, position))),
            );
        }
        let pairs = targets
            .iter()
            .flat_map(|target| observers.iter().map(move |observer| (target, observer)));
        Self {
            visible: names(&|target| visible.contains(target)),
            sees: observers
                .iter()
                .map(|(name, &observer)| (name.clone(), list(observer)))
                .collect(),
            grids,
            verdicts: pairs
                .map(|(t, o)| ((t.0.clone(), o.0.clone()), sight.explain(*o.1, *t.1)))
                .collect(),
        }
    }

    /// One line for each way in which this differs from what the step expects.
    pub fn differences(&self, step: &Step) -> Vec<String> {
        let mut lines = Vec::new();
        let mut compare = |what: String, expected: Option<&[String]>, got: Option<&[String]>| {
            if expected != got {
                let show =
                    |value: Option<&[String]>| value.map_or("nothing".into(), |v| format!("{v:?}"));
                lines.push(format!("{what}: expected {}, got {}", show(expected), show(got)));
            }
        };
        let sorted = |names: &Vec<String>| {
            let mut names = names.clone();
            names.sort();
            names
        };

        if let Some(visible) = &step.expect.visible {
            compare("visible".into(), Some(&sorted(visible)), Some(&self.visible));
        }
        for (name, targets) in step.expect.sees.iter().flatten() {
            compare(
                format!("sees.{name}"),
                Some(&sorted(targets)),
                self.sees.get(name).map(Vec::as_slice),
            );
        }
        for (key, expected) in &step.expect.fogs {
            for what in [key.clone(), tint_key(key)] {
                let got = &self.grids[&what];
                for y in 0..expected.len().max(got.len()) {
                    if !expected.get(y).zip(got.get(y)).is_some_and(|(want, row)| fits(want, row)) {
                        compare(format!("{what}[{y}]"), expected.get(y..=y), got.get(y..=y));
                    }
                }
            }
        }
        for (name, &expected) in &step.geometry {
            let verdict = self
                .verdicts
                .get(&(name.clone(), "a".into()))
                .and_then(|verdict| verdict.as_ref().ok());
            let got = verdict.map(|seen| vec3(seen.forward, seen.left, seen.distance_squared));
            let slack = 1e-3 + 1e-5 * expected[2].abs();
            if !got.is_some_and(|got| got.abs_diff_eq(expected.into(), slack)) {
                let got = got.map_or("nothing".into(), |got| got.to_string());
                lines.push(format!("geometry.{name}: expected {expected:?}, got {got}"));
            }
        }
        lines
    }
}

/// Whether a row of fog is as expected. A `?` there stands for any state.
fn fits(expected: &str, row: &str) -> bool {
    expected.len() == row.len()
        && expected.chars().zip(row.chars()).all(|(want, got)| want == '?' || want == got)
}

/// The tiles are white, so each shows its tint as it is.
fn state_of_tint(color: Color) -> Option<TileState> {
    let fog = FogOfWar::default();
    let tints = [
        (fog.visible, TileState::Visible),
        (fog.explored, TileState::Explored),
        (fog.unexplored, TileState::Unexplored),
    ];
    tints
        .into_iter()
        .find(|(tint, _)| tint.to_linear() == color.to_linear())
        .map(|(_, state)| state)
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (storey, rows) in (0..).map_while(|storey| self.grids.get(&fog_key(storey))).enumerate()
        {
            if storey > 0 {
                writeln!(f, "  {}:", storey_name(storey))?;
            }
            for (y, row) in rows.iter().enumerate() {
                writeln!(f, "  {y:>4} {row}")?;
            }
        }
        writeln!(f, "  visible: {:?}", self.visible)?;
        for ((target, observer), verdict) in &self.verdicts {
            match verdict {
                Ok(explanation) => writeln!(f, "  {target} from {observer}, {explanation}")?,
                Err(error) => writeln!(f, "  {target} from {observer}, no verdict: {error}")?,
            }
        }
        Ok(())
    }
}
