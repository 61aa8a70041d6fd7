// Covers all that no beam reaches with `sightline_colors[0]`.

// The floor meets the wall that it lies before, with no dark crack.
const EDGE_PAST_LINE: f32 = 0.5;

// The shares are what darkness, haze and foliage leave of the two ranges.
fn strength(beam: Beam, shares: vec2<f32>, floor: vec2<i32>) -> f32 {
    return max(within(beam, beam.range * shares.x) * in_cone(beam), within(beam, beam.near_range * shares.y));
}

fn sightline_shade(pixel: SightlinePixel) -> Shade {
    var seen = 0.0;
    for (var at = next_beam(0u, pixel); at != NO_BEAM && seen < 1.0; at = next_beam(at + HEADER_SIZE, pixel)) {
        // In place of a colour, a beam has the lowest (x) and the highest (y) height of its storey.
        let beam = read_beam(at, pixel);
        if pixel.height >= beam.color.x && pixel.height < beam.color.y {
            seen = max(seen, beam_strength(beam, pixel));
        }
    }
    let hidden = saturate(sightline_colors[0].a) * (1.0 - seen * seen);
    return Shade(vec3(1.0 - hidden), sightline_colors[0].rgb * hidden, 1.0);
}
