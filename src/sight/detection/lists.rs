use bevy::prelude::*;

/// The targets that each observer lists, for the observers that searched in this update.
#[derive(Resource, Default)]
pub(crate) struct Lists {
    /// An observer's slot and a target, in the order in which they were found.
    pairs: Vec<(u32, Entity)>,
    /// By observer, and sorted within each.
    targets: Vec<Entity>,
    /// By slot, where an observer's targets start. It is empty if nobody lists anything.
    starts: Vec<u32>,
}

impl Lists {
    #[inline]
    pub(super) fn push(&mut self, observer_slot: usize, target: Entity) {
        self.pairs.push((observer_slot as u32, target));
    }

    /// Replaces the lists with the pairs that were pushed since the last time.
    pub(super) fn finish(&mut self, observer_count: usize) {
        let Self { pairs, targets, starts } = self;
        starts.clear();
        if pairs.is_empty() {
            return;
        }
        starts.resize(observer_count + 1, 0);
        pairs.iter().for_each(|&(slot, _)| starts[slot as usize] += 1);
        (1..starts.len()).for_each(|slot| starts[slot] += starts[slot - 1]);
        targets.resize(pairs.len(), Entity::PLACEHOLDER);
        for (slot, target) in pairs.drain(..) {
            starts[slot as usize] -= 1;
            targets[starts[slot as usize] as usize] = target;
        }
        starts
            .windows(2)
            .for_each(|ends| targets[ends[0] as usize..ends[1] as usize].sort_unstable());
    }

    #[inline]
    pub(super) fn of(&self, slot: usize) -> &[Entity] {
        self.starts
            .get(slot..slot + 2)
            .map_or(&[], |ends| &self.targets[ends[0] as usize..ends[1] as usize])
    }
}
