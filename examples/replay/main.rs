//! Runs a scenario file step by step, with no window: `cargo run --example replay -- FILE`.
//!
//! It is a tool for checking and reporting what the plugin sees, and shows how to test a level.
//!
//! - `scenario.rs` reads and checks the file.
//! - `stage.rs` builds the map in a headless `App`, and spawns and moves the plugin's components.
//! - `outcome.rs` asks `Sight` and `Fog` for the results, and compares them with what was expected.

mod outcome;
mod scenario;
mod stage;

use std::{error::Error, io::Write, path::PathBuf, process::ExitCode};

use bevy::{log::LogPlugin, prelude::*};
use clap::Parser;

use scenario::Scenario;

/// Runs a scenario through a headless Bevy app, and prints each step's fog and verdicts.
///
/// Exits with 1 if a step differs from its `expect`, and with 2 if the file cannot be used.
#[derive(Parser)]
struct Options {
    /// A scenario, such as tests/cases/door.json.
    file: PathBuf,
    /// Print only one JSON object a line for each step.
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    staging: stage::Staging,
}

fn main() -> ExitCode {
    let options = Options::parse();
    // The logger is global, so this one serves every app that follows.
    App::new().add_plugins(LogPlugin::default());
    match replay(&options) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("{}: {error}", options.file.display());
            ExitCode::from(2)
        }
    }
}

/// Returns whether every step went as expected.
fn replay(options: &Options) -> Result<bool, Box<dyn Error>> {
    let scenario = Scenario::load(&options.file)?;
    let outcomes = stage::play(&scenario, options.staging).map_err(|error| error.to_string())?;
    let mut out = std::io::stdout().lock();
    if let Some(about) = &scenario.about
        && !options.json
    {
        writeln!(out, "{about}")?;
    }

    let mut as_expected = true;
    for (index, (step, outcome)) in scenario.steps.iter().zip(outcomes).enumerate() {
        if options.json {
            writeln!(out, "{}", serde_json::to_string(&outcome)?)?;
        } else {
            write!(out, "\nsteps[{index}]\n{outcome}")?;
        }
        for difference in outcome.differences(step) {
            eprintln!("steps[{index}] differs in {difference}");
            as_expected = false;
        }
    }
    Ok(as_expected)
}
