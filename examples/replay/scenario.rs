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
    pub steps: Vec<Step>,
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
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CoverSpec {
    pub at: UVec2,
    pub height: f32,
}

/// It has one of `line`, `polygon` and `circle`.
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
#[serde(deny_unknown_fields)]
pub struct Expectation {
    pub visible: Option<Vec<String>>,
    pub sees: Option<BTreeMap<String, Vec<String>>>,
    pub fog: Option<Vec<String>>,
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

    pub fn size(&self) -> Option<UVec2> {
        let rows = self.map.as_ref()?;
        Some(uvec2(rows.first().map_or(0, |row| row.chars().count()) as u32, rows.len() as u32))
    }

    fn check(&self) -> Result<(), String> {
        let size = self.size().unwrap_or_default();
        if self.map.is_some() && (size.min_element() == 0 || size.max_element() > MAX_MAP_SIDE) {
            return Err(format!("map: its size is {size}, and a side must be 1 to {MAX_MAP_SIDE}"));
        }
        let needs_map = [
            ("sealed", self.sealed),
            ("wrap", self.wrap.is_some()),
            ("ground", self.ground.is_some()),
            ("cover", !self.cover.is_empty()),
        ];
        if let Some((key, _)) =
            needs_map.iter().find(|(_, is_given)| *is_given && self.map.is_none())
        {
            return Err(format!("{key}: it needs a map"));
        }
        check_rows("map", &self.map, size, "neither '#' nor '.'", |tile| {
            matches!(tile, '#' | '.')
        })?;
        check_rows("ground", &self.ground, size, "not a digit", |tile| tile.is_ascii_digit())?;
        if let Some((index, cover)) =
            self.cover.iter().enumerate().find(|(_, it)| !it.at.cmplt(size).all())
        {
            return Err(format!("cover[{index}].at: {} is off a map of size {size}", cover.at));
        }
        for (index, step) in self.steps.iter().enumerate() {
            for (name, shape) in &step.shapes {
                let kinds = [shape.line.is_some(), shape.polygon.is_some(), shape.circle.is_some()];
                if kinds.into_iter().filter(|&is_given| is_given).count() != 1 {
                    return Err(format!(
                        "steps[{index}].shapes.{name}: it needs one of line, polygon and circle"
                    ));
                }
            }
            for (key, tiles) in [("close", &step.close), ("open", &step.open)] {
                if let Some(tile) = tiles.iter().find(|tile| !tile.cmplt(size).all()) {
                    return Err(format!(
                        "steps[{index}].{key}: {tile} is off a map of size {size}"
                    ));
                }
            }
        }
        Ok(())
    }
}

fn check_rows(
    key: &str,
    rows: &Option<Vec<String>>,
    size: UVec2,
    fault: &str,
    is_tile: fn(char) -> bool,
) -> Result<(), String> {
    let Some(rows) = rows else { return Ok(()) };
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
