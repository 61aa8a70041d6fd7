//! The README's program is the one that the smoke test runs.

#[test]
fn its_first_rust_block_is_the_minimal_example() {
    let readme = include_str!("../../README.md").lines();
    let block = readme.skip_while(|line| !line.starts_with("```rust")).skip(1);
    let block: Vec<_> = block.take_while(|&line| line != "```").collect();
    let example = include_str!("../../examples/minimal.rs").lines();
    assert_eq!(block, example.skip_while(|line| !line.starts_with("use ")).collect::<Vec<_>>());
}
