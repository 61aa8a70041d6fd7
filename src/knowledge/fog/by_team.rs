use crate::sight::Team;

/// A value for each team that has needed one.
#[derive(Clone)]
pub(crate) struct ByTeam<T> {
    /// By team, one more than the index of its value, or 0.
    slots: [u8; Team::COUNT as usize],
    values: Vec<(Team, T)>,
}

impl<T> Default for ByTeam<T> {
    fn default() -> Self {
        Self { slots: [0; _], values: Vec::new() }
    }
}

impl<T> ByTeam<T> {
    #[inline]
    pub fn get(&self, team: Team) -> Option<&T> {
        let index = self.slots.get(usize::from(team.0))?.checked_sub(1)?;
        Some(&self.values[usize::from(index)].1)
    }

    #[inline]
    pub fn get_mut(&mut self, team: Team) -> Option<&mut T> {
        let index = self.slots.get(usize::from(team.0))?.checked_sub(1)?;
        Some(&mut self.values[usize::from(index)].1)
    }

    /// `team` must be valid.
    #[inline]
    pub fn get_or_make(&mut self, team: Team, make: impl FnOnce() -> T) -> &mut T {
        let slot = &mut self.slots[usize::from(team.0)];
        if *slot == 0 {
            self.values.reserve_exact(1);
            self.values.push((team, make()));
            *slot = self.values.len() as u8;
        }
        &mut self.values[usize::from(*slot - 1)].1
    }

    /// In the order of their teams.
    pub fn sorted(&self) -> impl Iterator<Item = (Team, &T)> {
        (0..Team::COUNT).filter_map(|team| Some((Team(team), self.get(Team(team))?)))
    }

    /// In no particular order.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = (Team, &T)> {
        self.values.iter().map(|(team, value)| (*team, value))
    }

    #[inline]
    pub fn iter_mut(&mut self) -> impl Iterator<Item = (Team, &mut T)> {
        self.values.iter_mut().map(|(team, value)| (*team, value))
    }
}
