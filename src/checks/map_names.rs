//! Finds an `OnMap` or a `CurrentMap` that names no map.
//!
//! An entity may rightly wait on a floor that is not loaded, so most absent names are no mistake. One that is nearly
//! the name of a map is taken for a typo. Floors are often numbered or lettered, so each name is first split into its
//! *words* and its *labels*, and only the words may differ:
//!
//! ```text
//!   name         words      labels
//!   "Cellar 2"   "cellar"   "2"
//!   "celler_2"   "celler"   "2"      a typo for the first
//!   "Cellar B"   "cellar"   "b"      another floor
//! ```

use bevy::{platform::collections::HashMap, prelude::*};

use super::{MOST_SUSPECTS, Patience, Suspicions};
use crate::{
    placement::{AbsentMaps, Placement},
    sight::{CurrentMap, Observer, Target, Team, Teams},
    space::Spaces,
    support::warnings::describe,
};

/// Finds the names of absent maps that cannot be meant.
///
/// The name in an `OnMap` counts as wrong if it is a typo, if it leaves the player nowhere, or if no map has a name and
/// at most one unit has a place.
pub(super) fn check_map_names(
    absent: Res<AbsentMaps>,
    spaces: Res<Spaces>,
    current: Res<CurrentMap>,
    teams: Res<Teams>,
    observers: Query<(&Placement, Option<&Team>), With<Observer>>,
    placed: Query<(), With<Placement>>,
    units: Query<&Placement, Or<(With<Observer>, With<Target>)>>,
    mut suspicions: Suspicions,
) {
    let absent_current = current.0.as_deref().filter(|name| spaces.named(name).is_none());
    if absent.is_empty() && absent_current.is_none() {
        return;
    }

    let names = names_of_maps(&spaces);
    let is_local = |team: Option<&Team>| team.copied().unwrap_or_default() == teams.local;
    let is_player_somewhere = observers
        .iter()
        .any(|(placement, team)| is_local(team) && placement.pose(&spaces).is_some());
    let is_alone = units.iter().filter(|unit| unit.pose(&spaces).is_some()).nth(1).is_none();
    let map_lacks_name = is_alone && names.iter().all(|name| name.is_empty());

    // Many entities can wait for one map, so each name is compared only once.
    let mut is_typo_by_name = HashMap::new();
    let mut suspects = Vec::new();
    for (&entity, name) in absent.iter() {
        if !placed.contains(entity) {
            continue;
        }
        let is_typo = *is_typo_by_name
            .entry(name)
            .or_insert_with(|| names.iter().any(|other| is_typo_for(name, other)));
        let is_player = observers.get(entity).is_ok_and(|(_, team)| is_local(team));
        if is_typo || map_lacks_name || (is_player && !is_player_somewhere) {
            suspects.push((entity, name));
        }
    }
    // Each round must pick the same suspects, or their patience would start again.
    suspects.sort_unstable();

    let present = spaces.list_names(spaces.iter().map(|(id, _)| id));
    for (entity, name) in suspects.into_iter().take(MOST_SUSPECTS) {
        let fault = describe("an OnMap that names no map", name);
        let advice = format!(
            "it neither sees nor is seen. The maps are [{present}]: correct the name, or give the map \
             `SightMap::named({name:?})`"
        );
        suspicions.raise(entity, Patience::Long, fault, &advice);
    }

    if let Some(name) = absent_current
        && let Some(map) = spaces.iter().find_map(|(id, _)| spaces.entity_of(id))
    {
        let fault = describe("a map, but CurrentMap names one that is absent", name);
        let advice = format!("calls that name no map get no answer. Set it to one of [{present}]");
        suspicions.raise(map, Patience::Long, fault, &advice);
    }
}

/// Returns the name of each space, and of each named map.
fn names_of_maps(spaces: &Spaces) -> Vec<&str> {
    let of_spaces = spaces.iter().map(|(_, space)| &**space.key.name());
    let of_maps = spaces.maps().filter(|(_, map)| map.is_named).map(|(_, map)| &*map.name);
    of_spaces.chain(of_maps).collect()
}

/// A name in lower case, without its spaces and punctuation.
#[derive(Default)]
struct NameParts {
    /// The letters of its words.
    words: String,
    /// Its digits, its minus signs and its lone letters, such as the "B" in "wing B".
    labels: String,
}

fn split_name(name: &str) -> NameParts {
    let chars: Vec<char> = name.chars().collect();
    let mut parts = NameParts::default();
    for (index, &character) in chars.iter().enumerate() {
        if character.is_numeric() || character == '-' || is_lone_letter(&chars, index) {
            parts.labels.extend(character.to_lowercase());
        } else if character.is_alphabetic() {
            parts.words.extend(character.to_lowercase());
        }
    }
    parts
}

/// Whether a character is a word of one letter. A capital after a small letter starts a word, as in "wingB".
fn is_lone_letter(chars: &[char], index: usize) -> bool {
    let character = chars[index];
    let starts_word = chars[..index].last().is_none_or(|before| {
        !before.is_alphabetic() || (before.is_lowercase() && character.is_uppercase())
    });
    let ends_word = chars.get(index + 1).is_none_or(|after| !after.is_alphabetic());
    character.is_alphabetic() && starts_word && ends_word
}

/// Whether `name` looks like a typo for `other`: they have the same labels, and their words are at most one edit apart.
fn is_typo_for(name: &str, other: &str) -> bool {
    /// Longer names are not compared, since the work grows with the square of the length.
    const LONGEST: usize = 64;

    let name = split_name(name);
    let other = split_name(other);
    if name.labels != other.labels || name.words.len().max(other.words.len()) > LONGEST {
        return false;
    }
    if name.words == other.words {
        return true;
    }

    // Short words often differ in one letter, as "hall" and "wall" do.
    let has_one_other_letter = strsim::hamming(&name.words, &other.words) == Ok(1);
    let shortest = if has_one_other_letter { 5 } else { 4 };
    other.words.len() >= shortest && strsim::osa_distance(&name.words, &other.words) == 1
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_words_of_a_name_may_differ_in_a_typo() {
        let NameParts { words, labels } = split_name("Cellar B");
        assert_eq!([words, labels], ["cellar", "b"]);
        assert!(is_typo_for("celler_2", "Cellar 2"));
        assert!(!is_typo_for("Cellar B", "Cellar 2"));
    }

    #[test]
    fn a_typo_is_told_from_the_name_of_another_floor() {
        for typo in ["celler", "Cellar", "cellr", "clelar", "cellar ", "cellat"] {
            assert!(is_typo_for(typo, "cellar"), "{typo}");
        }
        assert!(is_typo_for("cvae", "cave"));
        let floors = [
            ("floor 1", "floor 2"),
            ("wing_a", "wing_b"),
            ("1st", "2nd"),
            ("a_wing", "b_wing"),
            ("wingA", "wingB"),
            ("hall", "wall"),
            ("east", "west"),
        ];
        for (name, other) in
            floors.into_iter().chain([("depth -1", "depth 1"), ("attic", "cellar")])
        {
            assert!(!is_typo_for(name, other), "{name}");
        }
    }
}
