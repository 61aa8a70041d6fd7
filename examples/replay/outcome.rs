//! The result of one step, and how it compares with what was expected.

use std::{collections::BTreeMap, fmt};

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_sightline::prelude::*;
use serde::Serialize;

use super::scenario::{Expectation, Step, fog_key};

/// Entities by the names that they have in the file.
pub type Names = BTreeMap<String, Entity>;

/// The tiles of one storey, row by row.
pub type Tiles = Vec<Vec<Tile>>;

#[derive(Clone, Copy)]
pub struct Tile {
    /// Open air has no entity.
    pub entity: Option<Entity>,
    /// The world position of its centre.
    pub position: Vec3,
}

/// Returns the name of a storey's map.
pub fn storey_name(storey: usize) -> String {
    if storey == 0 { String::new() } else { format!("storey {storey}") }
}

/// Returns what the tints of a storey are called, given the key of its fog.
fn tint_key(fog_key: &str) -> String {
    fog_key.replace("fog", "tint")
}

#[derive(Serialize)]
pub struct Outcome {
    /// The targets that are `Visible`.
    visible: Vec<String>,
    /// The targets that each observer sees.
    sees: BTreeMap<String, Vec<String>>,
    /// The rows of fog and of tints of each storey, by their keys.
    #[serde(flatten)]
    grids: BTreeMap<String, Vec<String>>,
    /// By target, then observer.
    #[serde(skip)]
    verdicts: BTreeMap<(String, String), Result<Explanation, SightError>>,
}

impl Outcome {
    /// A system that reads the outcome, given the observers, the targets and each storey's tiles.
    pub fn read(
        In((observers, targets, storeys)): In<(Names, Names, Vec<Tiles>)>,
        sight: Sight,
        fog: Fog,
        visible: Query<(), With<Visible>>,
        lists: Query<&Sees>,
        colors: Query<&TileColor>,
    ) -> Self {
        let mut sees = BTreeMap::new();
        let mut verdicts = BTreeMap::new();
        for (observer_name, &observer) in &observers {
            let is_listed = |target| lists.get(observer).is_ok_and(|list| list.contains(target));
            sees.insert(observer_name.clone(), names_where(&targets, is_listed));

            for (target_name, &target) in &targets {
                let key = (target_name.clone(), observer_name.clone());
                verdicts.insert(key, sight.explain(observer, target));
            }
        }

        // A scenario with no map still has the grids of the ground, with no rows.
        let storeys = if storeys.is_empty() { vec![Tiles::new()] } else { storeys };
        let mut grids = BTreeMap::new();
        for (storey, tiles) in storeys.iter().enumerate() {
            let map = storey_name(storey);
            let by_query = |tile: Tile| fog.state_at(SightPoint::on_map(&map, tile.position));
            let by_tint = |tile: Tile| state_of_tint(colors.get(tile.entity?).ok()?.0);

            let key = fog_key(storey);
            grids.insert(tint_key(&key), draw_rows(tiles, by_tint));
            grids.insert(key, draw_rows(tiles, by_query));
        }

        let visible = names_where(&targets, |target| visible.contains(target));
        Self { visible, sees, grids, verdicts }
    }

    /// Returns one line for each way in which this differs from what the step expects.
    pub fn differences(&self, step: &Step) -> Vec<String> {
        let mut lines = Vec::new();
        self.compare_targets(&step.expect, &mut lines);
        for (key, expected) in &step.expect.fogs {
            self.compare_grid(key, expected, &mut lines);
            self.compare_grid(&tint_key(key), expected, &mut lines);
        }
        for (target, &expected) in &step.geometry {
            self.compare_geometry(target, expected, &mut lines);
        }
        lines
    }

    fn compare_targets(&self, expect: &Expectation, lines: &mut Vec<String>) {
        if let Some(expected) = &expect.visible {
            compare("visible", Some(&sorted(expected)), Some(&self.visible), lines);
        }
        for (observer, expected) in expect.sees.iter().flatten() {
            let got = self.sees.get(observer).map(Vec::as_slice);
            compare(&format!("sees.{observer}"), Some(&sorted(expected)), got, lines);
        }
    }

    fn compare_grid(&self, key: &str, expected: &[String], lines: &mut Vec<String>) {
        let got = &self.grids[key];
        for y in 0..expected.len().max(got.len()) {
            let is_in_both = y < expected.len() && y < got.len();
            if !is_in_both || !row_fits(&expected[y], &got[y]) {
                compare(&format!("{key}[{y}]"), expected.get(y..=y), got.get(y..=y), lines);
            }
        }
    }

    /// Compares where a target is from the observer that is called `a`.
    fn compare_geometry(&self, target: &str, expected: [f32; 3], lines: &mut Vec<String>) {
        let Some(Ok(explanation)) = self.verdicts.get(&(target.into(), "a".into())) else {
            lines.push(format!("geometry.{target}: expected {expected:?}, got nothing"));
            return;
        };
        let got = vec3(explanation.forward, explanation.left, explanation.distance_squared);
        let tolerance = 1e-3 + 1e-5 * expected[2].abs();
        if !got.abs_diff_eq(expected.into(), tolerance) {
            lines.push(format!("geometry.{target}: expected {expected:?}, got {got}"));
        }
    }
}

fn names_where(entities: &Names, is_wanted: impl Fn(Entity) -> bool) -> Vec<String> {
    let wanted = entities.iter().filter(|&(_, &entity)| is_wanted(entity));
    wanted.map(|(name, _)| name.clone()).collect()
}

/// Writes the state of each tile as a letter, in the form that a file uses.
fn draw_rows(tiles: &Tiles, state_of: impl Fn(Tile) -> Option<TileState>) -> Vec<String> {
    let symbol = |&tile: &Tile| match state_of(tile) {
        Some(TileState::Visible) => 'V',
        Some(TileState::Explored) => 'e',
        Some(TileState::Unexplored) => '.',
        None => '?',
    };
    tiles.iter().map(|row| row.iter().map(symbol).collect()).collect()
}

/// The tiles are white, so each shows its tint as it is.
fn state_of_tint(color: Color) -> Option<TileState> {
    let fog = FogOfWar::default();
    let color = color.to_linear();
    if color == fog.visible.to_linear() {
        Some(TileState::Visible)
    } else if color == fog.explored.to_linear() {
        Some(TileState::Explored)
    } else if color == fog.unexplored.to_linear() {
        Some(TileState::Unexplored)
    } else {
        None
    }
}

/// Adds a line to `lines` if the two lists differ.
fn compare(
    what: &str,
    expected: Option<&[String]>,
    got: Option<&[String]>,
    lines: &mut Vec<String>,
) {
    let show = |list: Option<&[String]>| match list {
        Some(list) => format!("{list:?}"),
        None => "nothing".into(),
    };
    if expected != got {
        lines.push(format!("{what}: expected {}, got {}", show(expected), show(got)));
    }
}

fn sorted(names: &[String]) -> Vec<String> {
    let mut names = names.to_vec();
    names.sort();
    names
}

/// Returns whether a row of fog is as expected. A `?` in `expected` stands for any state.
fn row_fits(expected: &str, row: &str) -> bool {
    expected.len() == row.len()
        && expected.chars().zip(row.chars()).all(|(want, got)| want == '?' || want == got)
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for storey in 0.. {
            let Some(rows) = self.grids.get(&fog_key(storey)) else { break };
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
