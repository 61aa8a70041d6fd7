// Paints a vision cone. `sightline_colors` holds:
//   0 to 3  the colours of the whole cone, the zone, the meter and the outline
//   4       the falloff (x), the faint alpha (y), the width of the outline (z), and the index of the cone's beam (w)
//
// In place of a colour, that beam has the fullest meter (x), whether the next beam is its zone (y), and whether
// it is made of cells (z). The wall bit of a cell says that the cell is no part of the cone.

// Detection fades over this depth, in tiles.
const BAND: f32 = 0.25;

// `beams.wgsl` needs the next two items to compile. A cone does not use them.
const EDGE_PAST_LINE: f32 = 0.0;

fn strength(beam: Beam, shares: vec2<f32>, floor: vec2<i32>) -> f32 {
    return 0.0;
}

fn cell_under(beam: Beam) -> vec2<i32> {
    return sightline_cell_at(sightline_from_ground(beam.point, beam.is_hex) + beam.origin, beam.is_hex);
}

// Returns how far the pixel is from the cells that are no part of the cone.
fn depth_in_cells(beam: Beam) -> f32 {
    let cell = cell_under(beam);
    if beam_cell(beam, cell).z != 0.0 {
        return -1.0;
    }
    var steps = array(vec2(1, 0), vec2(-1, 0), vec2(0, 1), vec2(0, -1), vec2(1, -1), vec2(-1, 1));
    let inside = beam.point - sightline_to_ground(vec2<f32>(cell) - beam.origin, beam.is_hex);
    var depth = FAR;
    for (var index = 0; index < select(4, 6, beam.is_hex); index++) {
        if beam_cell(beam, cell + steps[index]).z != 0.0 {
            depth = min(depth, 0.5 - dot(inside, sightline_to_ground(vec2<f32>(steps[index]), beam.is_hex)));
        }
    }
    return depth;
}

// Returns how far inside the cone the pixel is, in tiles. Only a result up to `most` is exact.
fn depth_inside(beam: Beam, most: f32) -> f32 {
    if beam.is_hex {
        return depth_in_cells(beam);
    }
    let depth = max(min(beam.range - beam.distance, depth_in_cone(beam)), beam.near_range - beam.distance);
    if depth <= 0.0 {
        return depth;
    }
    return min(depth, min(depth_in_cells(beam), depth_in_fan(beam, most)));
}

// Returns how well darkness, haze and foliage let the observer see a target at the pixel, from 0 to 1.
fn detection(beam: Beam) -> f32 {
    if beam.is_hex {
        return beam_cell(beam, cell_under(beam)).x;
    }
    let ranges = shares_at(beam, beam.point) * vec2(beam.range, beam.near_range);
    let range = max(select(0.0, ranges.x, depth_in_cone(beam) > 0.0), ranges.y);
    return saturate((range - beam.distance) / BAND + 1.0) * saturate(range / BAND);
}

// Paints a colour over a shade, with its alpha multiplied by `share`.
fn painted(under: Shade, color: vec4<f32>, share: f32) -> Shade {
    let alpha = saturate(color.a) * share;
    return Shade(under.keep * (1.0 - alpha), mix(under.add, color.rgb, alpha), 1.0);
}

fn sightline_shade(pixel: SightlinePixel) -> Shade {
    let settings = sightline_colors[4];
    let header = u32(settings.w) * HEADER_SIZE;
    let beam = read_beam(header, pixel);
    let outline_width = settings.z * beam.pixel_size / pixel.size;
    let depth = depth_inside(beam, outline_width + beam.pixel_size);
    // In 3D it lies on the ground and on slopes, and not on walls or units.
    let inside = saturate(depth / beam.pixel_size) * smoothstep(0.6, 0.7, pixel.upwards);
    if inside == 0.0 {
        discard;
    }

    let is_ahead = beam.is_hex || depth_in_cone(beam) > 0.0;
    let range = select(beam.near_range, max(beam.range, beam.near_range), is_ahead) + select(0.0, 0.6, beam.is_hex);
    let left = saturate((1.0 - beam.distance / range) / max(settings.x, 1e-6));
    let strength = mix(settings.y, 1.0, detection(beam));
    var shade = painted(Shade(vec3(1.0), vec3(0.0), 1.0), sightline_colors[0], inside * left * strength);
    if beam.color.y != 0.0 {
        let zone = read_beam(header + HEADER_SIZE, pixel);
        let in_zone = saturate(depth_inside(zone, zone.pixel_size) / zone.pixel_size);
        shade = painted(shade, sightline_colors[1], min(inside, in_zone) * left * detection(zone));
    }
    let filled = saturate((beam.color.x * range - beam.distance) / beam.pixel_size);
    shade = painted(shade, sightline_colors[2], inside * filled * strength);
    // The outline lies inside the cone, so that it does not show behind a thin wall.
    let on_outline = saturate((outline_width - depth) / beam.pixel_size + 1.0);
    return painted(shade, sightline_colors[3], inside * on_outline);
}
