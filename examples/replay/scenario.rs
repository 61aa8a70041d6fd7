//! The scenario file format, which docs/rules.md describes.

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
    pub steps: Vec<Step>,
}

#[derive(Deserialize, Default)]
#[serde(deny_unknown_fields, default)]
pub struct Step {
    pub observers: BTreeMap<String, ObserverSpec>,
    pub targets: BTreeMap<String, TargetSpec>,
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
        if self.sealed && self.map.is_none() {
            return Err("sealed: there is no map to seal".into());
        }
        for (y, row) in self.map.iter().flatten().enumerate() {
            if let Some((x, tile)) = row.chars().enumerate().find(|(_, c)| !matches!(c, '#' | '.'))
            {
                return Err(format!("map[{y}]: {tile:?} at x = {x} is neither '#' nor '.'"));
            }
            if row.len() != size.x as usize {
                return Err(format!("map[{y}]: {} tiles, but map[0] has {}", row.len(), size.x));
            }
        }
        for (index, step) in self.steps.iter().enumerate() {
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
