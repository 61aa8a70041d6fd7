// The sight mask. `colors[0]` covers what is not seen.

// The shares are what darkness, haze and foliage leave of the two ranges.
fn strength(beam: Beam, shares: vec2<f32>, floor: vec2<i32>) -> f32 {
    return max(within(beam, beam.range * shares.x) * in_cone(beam), within(beam, beam.near_range * shares.y));
}

fn sightline_shade(pixel: SightlinePixel) -> Shade {
    var seen = 0.0;
    for (var at = next_beam(0u, pixel); at != NO_BEAM && seen < 1.0; at = next_beam(at + HEADER_SIZE, pixel)) {
        seen = max(seen, beam_strength(read_beam(at, pixel), pixel));
    }
    let hidden = saturate(sightline_colors[0].a) * (1.0 - seen * seen);
    return Shade(vec3(1.0 - hidden), sightline_colors[0].rgb * hidden, 1.0);
}
