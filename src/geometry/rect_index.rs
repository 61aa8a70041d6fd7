//! Finds the rectangles near a place, however many there are and whatever their sizes.

use bevy::{platform::collections::HashMap, prelude::*};

use super::Bounds;

/// A hash grid for each power of two.
///
/// A rectangle is in the grid with the smallest buckets that are as large as it is, and there in
/// the bucket of its lowest corner. So it reaches at most one bucket further along each axis, and a
/// search looks one bucket back.
pub(crate) struct RectIndex<T> {
    grids: Vec<Grid<T>>,
    smallest_bucket: f32,
}

struct Grid<T> {
    bucket_size: f32,
    buckets: HashMap<IVec2, Vec<(Rect, T)>>,
}

impl<T> Grid<T> {
    fn bucket_at(&self, point: Vec2) -> IVec2 {
        const FURTHEST: Vec2 = Vec2::splat((1 << 29) as f32);
        (point / self.bucket_size).floor().clamp(-FURTHEST, FURTHEST).as_ivec2()
    }
}

impl<T: Copy + PartialEq> RectIndex<T> {
    /// Searches are fastest if `smallest_bucket` is about as large as the usual one.
    pub fn new(smallest_bucket: f32) -> Self {
        debug_assert!(smallest_bucket > 0.0);
        Self { grids: Vec::new(), smallest_bucket }
    }

    pub fn insert(&mut self, rect: Rect, item: T) {
        let grid = self.grid_for(rect);
        grid.buckets.entry(grid.bucket_at(rect.min)).or_default().push((rect, item));
    }

    /// `rect` is the one that the item was inserted with.
    pub fn remove(&mut self, rect: Rect, item: T) {
        let grid = self.grid_for(rect);
        let key = grid.bucket_at(rect.min);
        let Some(bucket) = grid.buckets.get_mut(&key) else { return };
        bucket.retain(|entry| entry.1 != item);
        if bucket.is_empty() {
            grid.buckets.remove(&key);
        }
    }

    /// Visits each item whose rectangle touches `area`, once, in no particular order.
    pub fn visit(&self, area: Rect, mut visit: impl FnMut(T)) {
        let mut search = |bucket: &Vec<(Rect, T)>| {
            for &(rect, item) in bucket {
                if rect.min.cmple(area.max).all() && rect.max.cmpge(area.min).all() {
                    visit(item);
                }
            }
        };
        for grid in &self.grids {
            let keys = Bounds::new(grid.bucket_at(area.min) - 1, grid.bucket_at(area.max));
            if keys.size().as_i64vec2().element_product() > grid.buckets.len() as i64 {
                grid.buckets.values().for_each(&mut search);
            } else {
                keys.iter().filter_map(|key| grid.buckets.get(&key)).for_each(&mut search);
            }
        }
    }

    fn grid_for(&mut self, rect: Rect) -> &mut Grid<T> {
        let bucket_size = rect.size().max_element().max(self.smallest_bucket).log2().ceil().exp2();
        let found = self.grids.iter().position(|grid| grid.bucket_size == bucket_size);
        let index = found.unwrap_or_else(|| {
            self.grids.push(Grid { bucket_size, buckets: default() });
            self.grids.len() - 1
        });
        &mut self.grids[index]
    }
}
