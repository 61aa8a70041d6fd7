//! A small map from teams to values, which takes room only for the teams in use.

use crate::sight::Team;

/// A value for each team that has needed one.
#[derive(Clone)]
pub(crate) struct ByTeam<T> {
    /// For each team, the index of its entry in `values` plus one, or 0 if it has no entry.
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

    /// Returns the value of a team, and makes it first if there is none. `team` must be valid.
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

    /// The values in the order of their teams.
    pub fn sorted(&self) -> impl Iterator<Item = (Team, &T)> {
        (0..Team::COUNT).filter_map(|team| Some((Team(team), self.get(Team(team))?)))
    }

    /// The values in no particular order.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = (Team, &T)> {
        self.values.iter().map(|(team, value)| (*team, value))
    }

    #[inline]
    pub fn iter_mut(&mut self) -> impl Iterator<Item = (Team, &mut T)> {
        self.values.iter_mut().map(|(team, value)| (*team, value))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_team_keeps_its_first_value_and_is_listed_in_order() {
        let mut names = ByTeam::default();
        names.get_or_make(Team(5), || "five");
        names.get_or_make(Team(2), || "two");
        names.get_or_make(Team(5), || "another");

        assert!(names.sorted().eq([(Team(2), &"two"), (Team(5), &"five")]));
        assert_eq!(names.get(Team(3)), None);
        assert_eq!(names.get(Team(Team::COUNT)), None);
    }
}
