//! The scenario file format, which docs/scenarios.md describes.

use std::{collections::BTreeMap, error::Error, path::Path};

use bevy::prelude::*;
use bevy_sightline::{Metric, geometry::MAX_MAP_SIDE};
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Scenario {
    pub about: Option<String>,
    pub map: Option<Vec<String>>,
    #[serde(default)]
    pub sealed: bool,
    pub wrap: Option<Wrap>,
    /// Rows of digits, each the height of a tile's ground.
    pub ground: Option<Vec<String>>,
    #[serde(default)]
    pub cover: Vec<CoverSpec>,
    #[serde(default)]
    pub openings: Vec<OpeningSpec>,
    /// The upper storeys, lowest first.
    #[serde(default)]
    pub storeys: Vec<StoreySpec>,
    pub steps: Vec<Step>,
}

#[derive(Deserialize, Clone)]
#[serde(deny_unknown_fields)]
pub struct StoreySpec {
    /// The height of its floor.
    pub at: f32,
    pub map: Vec<String>,
    pub ground: Option<Vec<String>>,
    #[serde(default)]
    pub cover: Vec<CoverSpec>,
    #[serde(default)]
    pub openings: Vec<OpeningSpec>,
}

#[derive(Deserialize, Clone)]
#[serde(deny_unknown_fields)]
pub struct OpeningSpec {
    pub at: UVec2,
    pub from: f32,
    pub to: f32,
}

#[derive(Deserialize, Clone, Copy)]
#[serde(rename_all = "lowercase")]
pub enum Wrap {
    X,
    Y,
    Xy,
}

#[derive(Deserialize, Default)]
#[serde(deny_unknown_fields, default)]
pub struct Step {
    pub observers: BTreeMap<String, ObserverSpec>,
    pub targets: BTreeMap<String, TargetSpec>,
    pub shapes: BTreeMap<String, ShapeSpec>,
    pub close: Vec<UVec2>,
    pub open: Vec<UVec2>,
    pub expect: Expectation,
    /// Forward, left and squared distance of each target from the observer `a`.
    pub geometry: BTreeMap<String, [f32; 3]>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ObserverSpec {
    pub at: Vec2,
    pub range: f32,
    #[serde(default, with = "MetricName")]
    pub metric: Metric,
    pub fov: Option<f32>,
    pub facing: Option<Vec2>,
    #[serde(default)]
    pub team: u8,
    pub eye: Option<f32>,
    #[serde(default)]
    pub storey: usize,
}

#[derive(Deserialize)]
#[serde(remote = "Metric", rename_all = "lowercase")]
enum MetricName {
    Euclidean,
    Manhattan,
    Chebyshev,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TargetSpec {
    pub at: Vec2,
    pub height: Option<f32>,
    #[serde(default)]
    pub storey: usize,
}

#[derive(Deserialize, Clone)]
#[serde(deny_unknown_fields)]
pub struct CoverSpec {
    pub at: UVec2,
    pub height: f32,
}

/// A shape has exactly one of `line`, `polygon` and `circle`.
#[derive(Deserialize, Default)]
#[serde(deny_unknown_fields, default)]
pub struct ShapeSpec {
    pub line: Option<Vec<Vec2>>,
    pub polygon: Option<Vec<Vec2>>,
    /// The centre and the radius.
    pub circle: Option<Vec3>,
    pub one_way: bool,
    pub height: Option<f32>,
}

#[derive(Deserialize, Default)]
pub struct Expectation {
    pub visible: Option<Vec<String>>,
    pub sees: Option<BTreeMap<String, Vec<String>>>,
    /// By the [`fog_key`] of a storey.
    #[serde(flatten)]
    pub fogs: BTreeMap<String, Vec<String>>,
}

/// Returns what the fog of a storey is called in a file.
pub fn fog_key(storey: usize) -> String {
    if storey == 0 { "fog".into() } else { format!("fog_{storey}") }
}

impl Scenario {
    pub fn load(path: &Path) -> Result<Self, Box<dyn Error>> {
        Self::parse(&std::fs::read(path)?)
    }

    pub fn parse(bytes: &[u8]) -> Result<Self, Box<dyn Error>> {
        let (text, ..) = encoding_rs::UTF_8.decode(bytes);
        let mut json = serde_json::Deserializer::from_str(&text);
        let scenario: Self = serde_path_to_error::deserialize(&mut json)?;
        json.end()?;
        scenario.check()?;
        Ok(scenario)
    }

    /// Returns the size of the map, if there is one.
    pub fn size(&self) -> Option<UVec2> {
        let rows = self.map.as_ref()?;
        let width = rows.first().map_or(0, |row| row.chars().count());
        Some(uvec2(width as u32, rows.len() as u32))
    }

    /// The file's own map, if it has one, and then the upper storeys.
    pub fn all_storeys(&self) -> Vec<StoreySpec> {
        let ground = self.map.clone().map(|map| StoreySpec {
            at: 0.0,
            map,
            ground: self.ground.clone(),
            cover: self.cover.clone(),
            openings: self.openings.clone(),
        });
        ground.into_iter().chain(self.storeys.iter().cloned()).collect()
    }

    /// Finds the first fault that the types cannot rule out. Its message starts with its place in the file.
    fn check(&self) -> Result<(), String> {
        let size = self.size().unwrap_or_default();
        if self.map.is_none() {
            self.check_needs_no_map()?;
        } else if size.min_element() == 0 || size.max_element() > MAX_MAP_SIDE {
            return Err(format!("map: its size is {size}, and a side must be 1 to {MAX_MAP_SIDE}"));
        }

        self.check_storeys(size)?;
        for (index, step) in self.steps.iter().enumerate() {
            step.check(size, self.storeys.len())
                .map_err(|error| format!("steps[{index}].{error}"))?;
        }
        Ok(())
    }

    fn check_needs_no_map(&self) -> Result<(), String> {
        for (key, is_given) in [
            ("sealed", self.sealed),
            ("wrap", self.wrap.is_some()),
            ("ground", self.ground.is_some()),
            ("cover", !self.cover.is_empty()),
            ("openings", !self.openings.is_empty()),
            ("storeys", !self.storeys.is_empty()),
        ] {
            if is_given {
                return Err(format!("{key}: it needs a map"));
            }
        }
        Ok(())
    }

    fn check_storeys(&self, size: UVec2) -> Result<(), String> {
        let mut height_below = f32::MIN;
        for (index, storey) in self.all_storeys().iter().enumerate() {
            // The fields of the ground are at the top of the file.
            let is_upper = index > 0;
            let path = if is_upper { format!("storeys[{}].", index - 1) } else { String::new() };

            if storey.at <= height_below {
                return Err(format!("{path}at: {} is not above the storey before", storey.at));
            }
            height_below = storey.at;
            storey.check(size, is_upper).map_err(|error| format!("{path}{error}"))?;
        }
        Ok(())
    }
}

impl Step {
    fn check(&self, size: UVec2, top_storey: usize) -> Result<(), String> {
        let observers = self.observers.iter().map(|(name, spec)| ("observers", name, spec.storey));
        let targets = self.targets.iter().map(|(name, spec)| ("targets", name, spec.storey));
        for (key, name, storey) in observers.chain(targets) {
            if storey > top_storey {
                return Err(format!("{key}.{name}.storey: there is no storey {storey}"));
            }
        }

        for key in self.expect.fogs.keys() {
            if !(0..=top_storey).any(|storey| fog_key(storey) == *key) {
                return Err(format!("expect.{key}: unknown field, or no such storey"));
            }
        }

        for (name, shape) in &self.shapes {
            let kinds = [shape.line.is_some(), shape.polygon.is_some(), shape.circle.is_some()];
            if kinds.into_iter().filter(|&is_given| is_given).count() != 1 {
                return Err(format!("shapes.{name}: it needs one of line, polygon and circle"));
            }
        }

        for (key, tiles) in [("close", &self.close), ("open", &self.open)] {
            if let Some(tile) = tiles.iter().find(|tile| !tile.cmplt(size).all()) {
                return Err(format!("{key}: {tile} is off a map of size {size}"));
            }
        }
        Ok(())
    }
}

impl StoreySpec {
    fn check(&self, size: UVec2, is_upper: bool) -> Result<(), String> {
        if is_upper {
            check_rows("map", &self.map, size, "none of '#', '.' and '_'", |tile| {
                "#._".contains(tile)
            })?;
        } else {
            check_rows("map", &self.map, size, "neither '#' nor '.'", |tile| "#.".contains(tile))?;
        }
        if let Some(ground) = &self.ground {
            check_rows("ground", ground, size, "not a digit", |tile| tile.is_ascii_digit())?;
        }
        for (index, CoverSpec { at, .. }) in self.cover.iter().enumerate() {
            if !at.cmplt(size).all() {
                return Err(format!("cover[{index}].at: {at} is off a map of size {size}"));
            }
        }
        for (index, &OpeningSpec { at, from, to }) in self.openings.iter().enumerate() {
            if !at.cmplt(size).all() || self.map[at.y as usize].as_bytes()[at.x as usize] != b'#' {
                return Err(format!("openings[{index}].at: {at} is no wall of the map"));
            }
            if !(0.0..to).contains(&from) {
                return Err(format!(
                    "openings[{index}]: from {from} to {to} does not go up from 0 or more"
                ));
            }
        }
        Ok(())
    }
}

/// Checks that the rows have the map's size, and only valid tiles. `fault` describes one that is not.
fn check_rows(
    key: &str,
    rows: &[String],
    size: UVec2,
    fault: &str,
    is_tile: fn(char) -> bool,
) -> Result<(), String> {
    if rows.len() != size.y as usize {
        return Err(format!("{key}: {} rows, but map has {}", rows.len(), size.y));
    }
    for (y, row) in rows.iter().enumerate() {
        if let Some((x, tile)) = row.chars().enumerate().find(|&(_, tile)| !is_tile(tile)) {
            return Err(format!("{key}[{y}]: {tile:?} at x = {x} is {fault}"));
        }
        if row.len() != size.x as usize {
            return Err(format!("{key}[{y}]: {} tiles, but map[0] has {}", row.len(), size.x));
        }
    }
    Ok(())
}
