//! Files that repeat each other must stay in step.

#[test]
fn the_first_rust_block_of_the_readme_is_the_minimal_example() {
    let readme = include_str!("../../README.md").lines();
    let block = readme.skip_while(|line| !line.starts_with("```rust")).skip(1);
    let block: Vec<_> = block.take_while(|&line| line != "```").collect();
    let example = include_str!("../../examples/minimal.rs").lines();
    assert_eq!(block, example.skip_while(|line| !line.starts_with("use ")).collect::<Vec<_>>());
}

#[test]
fn the_manifest_for_bevy_0_20_has_the_same_features_and_dependencies() {
    let shared_part = |manifest: &'static str| {
        let (_, rest) = manifest.split_once("[features]").unwrap();
        rest.split_once("[dev-dependencies]").unwrap().0
    };
    let mut expected = shared_part(include_str!("../../Cargo.toml")).to_string();
    for [old, new] in [["0.19", "0.20"], ["0.7", "0.8"], ["0.44", "0.45"]] {
        expected = expected.replace(&format!("\"{old}\""), &format!("\"{new}\""));
    }
    // bevy_ggrs has no release for it.
    let expected: Vec<_> = expected.lines().filter(|line| !line.contains("ggrs")).collect();
    let actual = shared_part(include_str!("../../bevy-0.20/Cargo.toml"));
    assert_eq!(Vec::from_iter(actual.lines()), expected);
}
