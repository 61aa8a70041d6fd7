//! The scenario files, through the code of the `replay` example.

#[path = "../../examples/replay/outcome.rs"]
mod outcome;
#[path = "../../examples/replay/scenario.rs"]
mod scenario;
#[path = "../../examples/replay/stage.rs"]
mod stage;

use scenario::Scenario;
use stage::{Layout, Plane, Staging};

fn differences(scenario: &Scenario, staging: Staging) -> Vec<String> {
    let outcomes = stage::play(scenario, staging).unwrap();
    outcomes
        .iter()
        .zip(&scenario.steps)
        .flat_map(|(outcome, step)| outcome.differences(step))
        .collect()
}

fn play_all(staging: Staging) {
    let files: Vec<_> =
        std::fs::read_dir("tests/cases").unwrap().map(|file| file.unwrap().path()).collect();
    assert!(files.len() >= 45);
    for file in files {
        let scenario = Scenario::load(&file).unwrap();
        if scenario.wrap.is_some() && staging.chunks.is_some() {
            assert!(stage::play(&scenario, staging).is_err(), "a world cannot wrap");
            continue;
        }
        assert_eq!(differences(&scenario, staging), [""; 0], "{file:?}: {:?}", scenario.about);
    }
}

#[test]
fn every_case_passes() {
    play_all(Staging::default());
}

#[test]
fn every_case_passes_on_an_isometric_map() {
    play_all(Staging { layout: Layout::Diamond, ..Staging::default() });
}

#[test]
fn every_case_passes_with_a_save_and_load_after_each_step() {
    play_all(Staging { reload: true, ..Staging::default() });
}

#[test]
fn every_case_passes_in_chunks() {
    play_all(Staging { chunks: 3.try_into().ok(), ..Staging::default() });
    play_all(Staging { chunks: 7.try_into().ok(), ..Staging::default() });
}

#[test]
fn every_case_passes_on_the_ground_plane() {
    play_all(Staging { plane: Plane::Xz, ..Staging::default() });
}

#[test]
fn every_case_passes_with_every_option_at_once() {
    let (layout, chunks) = (Layout::Diamond, 5.try_into().ok());
    play_all(Staging { layout, chunks, plane: Plane::Xz, reload: true });
}

#[test]
fn each_wrong_expectation_is_reported() {
    let text = r#"{"map": ["..."], "steps": [{
        "observers": {"a": {"at": [0, 0], "range": 1}}, "targets": {"t": {"at": [1, 0]}},
        "expect": {"visible": [], "sees": {"a": []}, "fog": ["VVV"]}, "geometry": {"t": [0, 1, 1]}}]}"#;
    let found = differences(&Scenario::parse(text.as_bytes()).unwrap(), Staging::default());
    let keys: Vec<_> = found.iter().map(|line| line.split(':').next().unwrap()).collect();
    assert_eq!(keys, ["visible", "sees.a", "fog[0]", "tint[0]", "geometry.t"]);
}

#[test]
fn a_bad_file_gets_a_message_that_names_the_place() {
    for (text, message) in [
        (r#"{"map": ["..", "."], "steps": []}"#, "map[1]: 1 tiles, but map[0] has 2"),
        (r#"{"map": [".x"], "steps": []}"#, "map[0]: 'x' at x = 1"),
        (r#"{"map": [], "steps": []}"#, "map: its size is [0, 0]"),
        (r#"{"map": ["."], "steps": [{}, {"open": [[1, 0]]}]}"#, "steps[1].open: [1, 0] is off"),
        (
            r#"{"steps": [{"observers": {"a": {"at": [0, 0]}}}]}"#,
            "observers.a: missing field `range`",
        ),
        (r#"{"map": [".."], "ground": ["1x"], "steps": []}"#, "ground[0]: 'x' at x = 1"),
        (r#"{"map": [".."], "ground": [], "steps": []}"#, "ground: 0 rows, but map has 1"),
        (r#"{"ground": ["1"], "steps": []}"#, "ground: it needs a map"),
        (r#"{"map": ["."], "cover": [{"at": [0, 1], "height": 1}], "steps": []}"#, "cover[0].at"),
        (r#"{"steps": [{"shapes": {"door": {}}}]}"#, "steps[0].shapes.door: it needs one of"),
        (
            r#"{"map": ["."], "storeys": [{"at": 0, "map": ["_"]}], "steps": []}"#,
            "storeys[0].at: 0 is not above",
        ),
        (
            r#"{"map": ["."], "storeys": [{"at": 2, "map": ["x"]}], "steps": []}"#,
            "storeys[0].map[0]: 'x'",
        ),
        (
            r#"{"map": ["."], "openings": [{"at": [0, 0], "from": 0, "to": 1}], "steps": []}"#,
            "openings[0].at",
        ),
        (
            r##"{"map": ["#"], "openings": [{"at": [0, 0], "from": 2, "to": 1}], "steps": []}"##,
            "openings[0]: from 2",
        ),
        (
            r#"{"steps": [{"targets": {"t": {"at": [0, 0], "storey": 1}}}]}"#,
            "targets.t.storey: there is no",
        ),
        (r#"{"steps": [{"expect": {"fog_1": []}}]}"#, "steps[0].expect.fog_1: unknown"),
        (r#"{"steps": [{"targts": {}}]}"#, "steps[0].targts: unknown field"),
        ("{\"steps\": [\n{},\n]}", "line 3"),
    ] {
        let error = Scenario::parse(text.as_bytes()).err().unwrap().to_string();
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn a_file_saved_on_windows_reads_the_same() {
    let text = "\u{feff}{\r\n\"about\": \"é\", \"steps\": [{}]}\r\n";
    let utf16: Vec<_> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [text.as_bytes(), &utf16] {
        assert_eq!(Scenario::parse(bytes).unwrap().about.unwrap(), "é");
    }
}
