//! What-if queries, searches, bent rules, exploration, and one team's part of a save.

mod bent_rules;
mod bots;
mod exploration;
mod searches;
mod team_parts;
mod what_if;
