//! All tests that go through a real `App`. They share one binary because Bevy is slow to link.

mod awareness;
mod bad_input;
mod cases;
mod counting_allocator;
mod drawing;
mod exact_sight;
mod fog;
mod game_time;
mod geometry;
mod harness;
mod hiding;
mod last_seen;
mod layouts;
mod levels;
mod limits;
mod model;
mod oracle;
mod pixels;
mod range_modifiers;
mod readme;
mod saves;
mod schedules;
mod sight;
mod tints;
mod walls;
mod world_edits;
