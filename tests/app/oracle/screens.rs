//! The haze and the foliage on one line.

use bevy::platform::collections::HashMap;

use super::{obstacles::Lines, scene::Map, storeys::grazed};
use crate::harness::*;

type Amounts = HashMap<IVec2, Vec<(Entity, f64)>>;

impl Lines<'_> {
    /// For each step and each side of a tie, the amounts that the line is in there.
    fn amounts_along(&self, kind: for<'m> fn(&'m Map<'m>) -> &'m Amounts) -> Vec<[Vec<f64>; 2]> {
        if self.tiers.iter().all(|tier| kind(tier.map).is_empty()) || self.cell == self.from.cell {
            return Vec::new();
        }
        let cells = self.map.grid.line(self.from.cell, self.cell);
        let amounts_at = |step: usize, cell: IVec2| {
            let height = self.height_at(step as f64 / (cells.len() - 1) as f64);
            let tier = self.tiers[self.storey_at(height)];
            let mut amounts = Vec::new();
            for &(entity, amount) in kind(tier.map).get(&(cell + tier.offset)).into_iter().flatten()
            {
                let top = tier.map.tops.get(&entity);
                let is_under_top = top.is_none_or(|&top| height - tier.ground(cell) < grazed(top));
                if is_under_top && !tier.map.sees_through(self.viewer, entity) {
                    amounts.push(amount);
                }
            }
            amounts
        };
        cells
            .iter()
            .enumerate()
            .map(|(step, pair)| pair.map(|cell| amounts_at(step, cell)))
            .collect()
    }

    fn step_length(&self) -> f64 {
        let grid = &self.map.grid;
        grid.centre(self.cell - self.from.cell).length()
            / f64::from(grid.steps_between(self.from.cell, self.cell))
    }

    pub fn haze(&self) -> f64 {
        let steps = self.amounts_along(|map| &map.haze);
        let mut total = 0.0;
        for (step, pair) in steps.iter().enumerate() {
            let share = if step == 0 || step == steps.len() - 1 { 0.25 } else { 0.5 };
            total += pair.iter().flatten().sum::<f64>() * share * self.step_length();
        }
        total
    }

    /// The line must be in foliage only at its two ends, and there for less than the depth.
    pub fn is_behind_foliage(&self) -> bool {
        let steps = self.amounts_along(|map| &map.foliage);
        let hides = |side: usize| {
            let depths = Vec::from_iter(
                steps.iter().map(|pair| pair[side].iter().copied().reduce(f64::min)),
            );
            let runs = depths.split(Option::is_none);
            let mut inner_runs = runs.clone().skip(1).take(runs.count().saturating_sub(2));
            let between = depths[1..depths.len() - 1].iter().flatten();
            inner_runs.any(|run| !run.is_empty())
                || between.map(|depth| self.step_length() / depth.max(1.0)).sum::<f64>() > 0.9999
        };
        !steps.is_empty() && hides(0) && hides(1)
    }
}
