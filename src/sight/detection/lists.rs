use std::ops::Range;

use bevy::prelude::*;

/// The targets that each observer lists, for the observers that searched in this update.
#[derive(Resource, Default)]
pub(crate) struct Lists {
    targets: Vec<Entity>,
    /// By slot. It is empty if nobody with a list searched.
    ranges: Vec<Option<Range<u32>>>,
}

impl Lists {
    pub(super) fn replace<'a>(
        &mut self,
        observer_count: usize,
        lists: impl Iterator<Item = (u32, &'a [Entity])>,
    ) {
        self.targets.clear();
        self.ranges.clear();
        for (slot, list) in lists {
            let start = self.targets.len() as u32;
            self.targets.extend(list);
            self.ranges.resize(observer_count, None);
            self.ranges[slot as usize] = Some(start..self.targets.len() as u32);
        }
    }

    /// The sorted list of an observer, or `None` if it is as before.
    #[inline]
    pub(super) fn of(&self, slot: usize) -> Option<&[Entity]> {
        let Range { start, end } = self.ranges.get(slot)?.clone()?;
        Some(&self.targets[start as usize..end as usize])
    }
}
